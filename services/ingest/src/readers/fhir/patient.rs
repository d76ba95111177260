//! Patient, and its links to other records of the same person.

use anamnesis_core::{Content, Identifier, Name, Person, Reference};

use super::element::Element;
use crate::readers::systems;

pub fn person(patient: Element) -> Person {
    let death = patient.time("deceasedDateTime");
    let address = |address: Element| {
        let parts = address.texts("line city district state postalCode");
        if parts.is_empty() { address.texts("text") } else { parts }
    };
    let origin = |name| {
        let extension = patient.extension(name)?;
        let concept = extension.extension("text").unwrap_or(extension).concept("valueString extension.valueCoding");
        concept.map(|concept| concept.label)
    };
    let maiden_name = patient.extension("mothersMaidenName").and_then(|name| name.text("valueString"));
    let maiden_name = maiden_name.map(|name| Name { given: Vec::new(), family: name.into() });
    Person {
        identifiers: patient.all("identifier").into_iter().filter_map(identifier).collect(),
        names: names(patient),
        birth: patient.time("birthDate"),
        sex: patient.text("gender").and_then(systems::sex),
        deceased: death.is_some() || patient.boolean("deceasedBoolean") == Some(true),
        death,
        telecoms: patient.texts("telecom.value contact.telecom.value"),
        addresses: in_use_first(patient.all("address")).into_iter().map(address).filter(|a| !a.is_empty()).collect(),
        contacts: patient.all("contact").into_iter().flat_map(names).chain(maiden_name).collect(),
        marital_status: patient.concept("maritalStatus").map(|concept| concept.label),
        race: origin("us-core-race"),
        ethnicity: origin("us-core-ethnicity"),
        language: patient.concept("communication.language").map(|concept| concept.label),
    }
}

pub fn names(person: Element) -> Vec<Name> {
    let name = |name: Element| {
        let given = name.texts("given");
        let family = name.text(if given.is_empty() { "family text" } else { "family" }).unwrap_or_default();
        Some(Name { given, family: family.into() }).filter(|name| *name != Name::default())
    };
    in_use_first(person.all("name")).into_iter().filter_map(name).collect()
}

fn in_use_first<'r, 'a>(mut elements: Vec<Element<'r, 'a>>) -> Vec<Element<'r, 'a>> {
    elements.sort_by_key(|element| {
        let purpose = element.text("use");
        let is_past = matches!(purpose, Some("old" | "maiden")) || element.first("period.end").is_some();
        (is_past, !matches!(purpose, Some("official" | "home")))
    });
    elements
}

fn identifier(identifier: Element) -> Option<Identifier> {
    let system = identifier.text("system").map(systems::uri);
    let kinds = identifier.codes("type");
    let is = |kind| systems::is_record_number(kind, system.as_deref());
    let is_record_number = if kinds.is_empty() { is(None) } else { kinds.into_iter().map(Some).any(is) };
    Some(Identifier { value: identifier.text("value")?.into(), system, is_record_number })
}

pub fn merges(patient: Element, own: &Reference) -> Vec<Content> {
    let merge = |link: Element| {
        let other = link.first("other")?.references("Patient");
        match link.text("type").filter(|_| !other.is_empty())? {
            "replaced-by" => Some(Content::Merge { retired: vec![own.clone()], survivor: other }),
            "replaces" => Some(Content::Merge { retired: other, survivor: vec![own.clone()] }),
            _ => None,
        }
    };
    patient.all("link").into_iter().filter_map(merge).collect()
}
