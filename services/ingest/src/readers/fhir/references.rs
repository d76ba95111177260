//! The many ways in which one resource names another.

use anamnesis_core::{Link, Reference, Role};

use super::directory;
use super::element::Element;
use crate::readers::systems;

/// The `Type/id` of a relative, absolute or versioned URL.
pub fn type_and_id(url: &str) -> Option<&str> {
    let url = url.split_once("/_history/").map_or(url, |(url, _)| url);
    let mut parts = url.rsplit('/');
    let (id, kind) = (parts.next()?, parts.next()?);
    let is_plain = is_type(kind) && !id.is_empty() && !url.contains('?');
    is_plain.then(|| &url[url.len() - id.len() - kind.len() - 1..])
}

pub fn is_type(text: &str) -> bool {
    let is_capitalised = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    is_capitalised && text.len() <= 40 && text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// A search such as `Patient?identifier=system|value`.
pub fn conditional(url: &str) -> Option<Reference> {
    let (kind, query) = url.split_once('?')?;
    let token = percent_decoded(query.strip_prefix("identifier=").filter(|token| !token.contains('&'))?);
    let (system, value) = token.split_once('|').unwrap_or(("", &token));
    let system = (!system.is_empty()).then(|| systems::uri(system));
    Some(Reference::Identifier { kind: kind.rsplit('/').next()?.into(), system, value: value.into() })
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Element<'_, '_> {
    /// The contained resource that a Reference or an Attachment points to.
    pub fn contained(self) -> Option<Self> {
        let id = self.text("reference url")?.strip_prefix('#').filter(|id| !id.is_empty())?;
        self.contained_with_id(id).or_else(|| self.fault("names a contained resource that is not there"))
    }

    /// Every way in which a Reference names its target, the best first. `kind` is the type that is expected.
    pub fn references(self, kind: &str) -> Vec<Reference> {
        if let Some(resource) = self.contained() {
            return resource.identifiers(resource.text("resourceType").unwrap_or(kind));
        }
        let literal = self.text("reference").map(|url| conditional(url).unwrap_or_else(|| Reference::Id(url.into())));
        literal.into_iter().chain(self.identifiers(self.text("type").unwrap_or(kind))).collect()
    }

    pub fn identifiers(self, kind: &str) -> Vec<Reference> {
        let reference = |identifier: Self| {
            let system = identifier.text("system").map(systems::uri);
            Some(Reference::Identifier { kind: kind.into(), system, value: identifier.text("value")?.into() })
        };
        self.all("identifier").into_iter().filter_map(reference).collect()
    }

    pub fn target(self, kind: &str) -> Option<Reference> {
        self.references(kind).into_iter().next()
    }

    /// What a Reference calls its target.
    pub fn name(self) -> Option<String> {
        let contained = self.contained().map(|resource| directory::entry(resource).concept.label);
        contained.filter(|name| !name.is_empty()).or_else(|| self.text("display").map(Into::into))
    }

    pub fn as_link(self, role: Role) -> Option<Link> {
        let kind = match role {
            Role::Encounter | Role::PartOf => "Encounter",
            Role::Drug => "Medication",
            Role::Place => "Location",
            Role::Performer | Role::Requester => "Practitioner",
            Role::Specimen => "Specimen",
            Role::Reason => "Condition",
            Role::Member | Role::DerivedFrom => "Observation",
            Role::Order => "ServiceRequest",
        };
        let (target, name) = (self.target(kind).filter(|_| self.contained().is_none()), self.name());
        (target.is_some() || name.is_some()).then(|| Link::new(role, target, name))
    }
}
