//! Drugs, places and staff.

use anamnesis_core::{Concept, DirectoryEntry, Link, Role};
use itertools::Itertools;

use super::element::Element;
use super::patient;

pub const TYPES: &[&str] = &["Location", "Medication", "Practitioner"];

/// Also names any contained resource.
pub fn entry(resource: Element) -> DirectoryEntry {
    let concept = match resource.text("resourceType") {
        Some("Medication") => return medication(resource),
        Some("Patient" | "Practitioner" | "RelatedPerson") => {
            patient::names(resource).first().map(|name| Concept::named(name.to_string()))
        }
        _ => resource.concept("name alias code type"),
    };
    DirectoryEntry { concept: concept.unwrap_or_default(), parts: Vec::new() }
}

fn medication(resource: Element) -> DirectoryEntry {
    let parts: Vec<_> = resource.all("ingredient").into_iter().filter_map(ingredient).collect();
    let mut concept = resource.concept("code").unwrap_or_default();
    if resource.first("code.text code.coding.display").is_none() {
        let names: Option<Vec<_>> = parts.iter().map(|part| part.name.as_deref()).collect();
        let listed = names.filter(|names| !names.is_empty()).map(|names| names.iter().join(" / "));
        concept.label = name_in_identifier(resource).or(listed).unwrap_or(concept.label);
    }
    if concept.label.is_empty() && parts.is_empty() {
        concept.label = resource.text("identifier.value").unwrap_or_default().into();
    }
    DirectoryEntry { concept, parts }
}

fn name_in_identifier(resource: Element) -> Option<String> {
    let holds_name = |identifier: &Element| {
        let kinds = identifier.texts("system type.text type.coding.code type.coding.display");
        kinds.iter().any(|kind| kind.to_lowercase().ends_with("name"))
    };
    resource.all("identifier").into_iter().find(holds_name)?.text("value").map(Into::into)
}

fn ingredient(ingredient: Element) -> Option<Link> {
    if ingredient.boolean("isActive") == Some(false) {
        return None;
    }
    let item = ingredient.first("itemReference");
    // One level only: contained drugs may name each other in a circle.
    let contained = item.and_then(Element::contained);
    let coded = contained.unwrap_or(ingredient).concept("itemCodeableConcept code").map(|concept| concept.label);
    let name = coded.or_else(|| item?.text("display").map(Into::into));
    let target = item.filter(|_| contained.is_none()).and_then(|item| item.target("Medication"));
    (name.is_some() || target.is_some()).then(|| Link::new(Role::Drug, target, name))
}
