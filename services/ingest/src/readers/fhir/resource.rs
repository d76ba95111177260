//! One resource becomes one record.

use anamnesis_core::{
    Content, Digest, Effect, Original, Reach, Record, Reference, Result, Role, SourceId, Standing, Version,
};

use super::element::{Element, Reading};
use super::json::Json;
use super::{MEDIA_TYPE, directory, facts, labels, layouts, notes, patient};
use crate::readers::Read;
use crate::readers::original::Context;

pub fn is_read(kind: &str) -> bool {
    kind == "Patient" || directory::TYPES.contains(&kind) || notes::TYPES.contains(&kind) || layouts::of(kind).is_some()
}

/// `json` is of a type that is read, and has its id and its final references.
pub fn read(json: &Json, urn: Option<&str>, place: &dyn Fn() -> String) -> Result<Vec<Read>> {
    let reading = Reading::new(json);
    let resource = reading.root();
    let kind = resource.text("resourceType").unwrap_or_default();
    let source = SourceId::new(kind, resource.text("id").unwrap_or_default());
    let version = version(resource);
    refuse_unknown_modifiers(resource);

    let content = match kind {
        "Patient" => Some(Content::Patient(Box::new(patient::person(resource)))),
        _ if directory::TYPES.contains(&kind) => Some(Content::Directory(directory::entry(resource))),
        _ => clinical(resource, kind, version.standing),
    };
    let Some(content) = content else {
        reading.finish()?;
        return Ok(vec![Read::skipped(format!("{kind} (of no patient)"))]);
    };
    let is_named_by_identifier = matches!(kind, "Patient" | "Encounter" | "Specimen" | "DocumentReference")
        || matches!(content, Content::Directory(_));
    let mut aliases = if is_named_by_identifier { resource.identifiers(kind) } else { Vec::new() };
    aliases.extend(urn.map(|urn| Reference::Id(urn.into())));
    let merges = if kind == "Patient" { patient::merges(resource, &Reference::from(&source)) } else { Vec::new() };
    let labels = labels::of(resource);
    let members = if version.standing == Standing::Withdrawn { resource.all("result hasMember") } else { Vec::new() };
    let members = members.into_iter().filter_map(|member| member.as_link(Role::Member)?.target);
    let effect = Effect { targets: members.map(|name| (Reach::WithdrawsMembers, name)).collect(), ..Effect::default() };
    let unread = reading.finish()?;

    let original = original(json, urn);
    let fingerprint = Digest::of(&original.text);
    let record = Record { source, aliases, version, labels, fingerprint, content, effect, original };
    let merges: Vec<_> = merges.into_iter().map(|merge| merge_record(merge, &record).into()).collect();
    let unread = unread.into_iter().map(|reason| Read::Unread { source: place(), reason });
    Ok(std::iter::once(record.into()).chain(merges).chain(unread).collect())
}

pub fn original(json: &Json, urn: Option<&str>) -> Original {
    Context { urn: urn.map(Into::into), ..Context::default() }.original(MEDIA_TYPE, json.canonical())
}

fn version(resource: Element) -> Version {
    Version {
        updated: resource.time("meta.lastUpdated"),
        number: resource.text("meta.versionId").and_then(|number| number.parse().ok()),
        standing: facts::state(resource).1,
    }
}

/// A modifier can reverse the meaning of everything else in its resource.
fn refuse_unknown_modifiers(resource: Element) {
    let is_request = matches!(resource.text("resourceType"), Some("MedicationRequest" | "ServiceRequest"));
    for modifier in resource.descendants("modifierExtension") {
        if !(is_request && modifier.text("url").is_some_and(|url| url.ends_with("doNotPerform"))) {
            modifier.fault::<()>("an unknown modifier may change what the record means, so it is not read");
        }
    }
}

/// `None` for a resource about a group, a place or a device, and for stock that no patient has yet.
fn clinical(resource: Element, kind: &str, standing: Standing) -> Option<Content> {
    let subject = resource.first("subject patient");
    let patient = subject.map(|subject| subject.references("Patient")).unwrap_or_default();
    match patient.first() {
        None if standing == Standing::Withdrawn => return Some(Content::Deletion),
        None if subject.is_none() && matches!(kind, "Device" | "Specimen") => return None,
        None => return subject.unwrap_or(resource).fault("no patient is named by reference or by identifier"),
        Some(Reference::Id(id)) if id.split_once('/').is_some_and(|(kind, _)| is_other_subject(kind)) => return None,
        Some(Reference::Identifier { kind, .. }) if is_other_subject(kind) => return None,
        Some(_) => {}
    }
    if standing == Standing::Withdrawn {
        return Some(Content::Clinical { patient, facts: Vec::new(), notes: Vec::new(), replaces: Vec::new() });
    }
    let facts = layouts::of(kind).map(|layout| facts::read(resource, layout)).unwrap_or_default();
    Some(Content::Clinical { patient, facts, notes: notes::read(resource, kind), replaces: notes::replaced(resource) })
}

fn is_other_subject(kind: &str) -> bool {
    matches!(kind, "Device" | "Group" | "Location" | "Practitioner" | "Substance")
}

/// Both patients of a link may state it, and it is the same request.
fn merge_record(content: Content, patient: &Record) -> Record {
    let fingerprint = Digest::of(serde_json::to_vec(&content).unwrap_or_default());
    let source = SourceId::new("PatientLink", &fingerprint.to_string());
    let context = Context { record: Some(source.clone()), ..Context::default() };
    let original = context.original(MEDIA_TYPE, patient.original.text.clone());
    let (version, effect) = (patient.version, Effect::default());
    Record { source, aliases: Vec::new(), version, labels: Vec::new(), fingerprint, content, effect, original }
}
