//! FHIR CodeSystem, ValueSet and ConceptMap resources in JSON (R4 or R5), alone or in a Bundle.

use anamnesis_core::{Error, Result, system};
use serde::Deserialize;

use super::source::Source;
use crate::terms::icd;
use crate::terms::release::{Class, Key, Rank, Release};

/// The relations under which the target is true of whatever the source is true of.
const IMPLIED: [&str; 5] = ["equal", "equivalent", "source-is-narrower-than-target", "subsumes", "wider"];

pub fn recognises(opening: &str) -> bool {
    let names = |kind| opening.contains(&format!("\"{kind}\""));
    opening.starts_with('{') && ["CodeSystem", "ValueSet", "ConceptMap"].into_iter().any(names)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    resource_type: String,
    url: Option<String>,
    /// A supplement's codes are those of the system that it names.
    supplements: Option<String>,
    hierarchy_meaning: Option<String>,
    concept: Vec<Item>,
    compose: Compose,
    expansion: Item,
    group: Vec<Group>,
    entry: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    resource: Resource,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Compose {
    include: Vec<Item>,
}

/// A code wherever one stands, with those nested in it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    system: Option<String>,
    code: Option<String>,
    display: Option<String>,
    inactive: bool,
    designation: Vec<Designation>,
    property: Vec<Property>,
    #[serde(alias = "contains", alias = "target")]
    concept: Vec<Item>,
    #[serde(alias = "relationship")]
    equivalence: String,
    depends_on: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Designation {
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Property {
    code: String,
    value_code: Option<String>,
    value_boolean: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    source: Option<String>,
    target: Option<String>,
    element: Vec<Item>,
}

pub fn read(source: &Source, release: &mut Release) -> Result<()> {
    add(&serde_json::from_str(&source.text()?).map_err(Error::invalid)?, release)
}

fn required<'a>(value: Option<&'a String>, field: &str) -> Result<&'a str> {
    let value = value.map(|value| value.trim()).filter(|value| !value.is_empty() && !value.contains('\n'));
    value.ok_or_else(|| Error::invalid(format!("`{field}` is missing or not one line")))
}

fn key(system: &str, code: &str) -> Key {
    let system = system.split('|').next().unwrap_or(system);
    Key::new(system, &icd::dotted(system, code).unwrap_or_else(|| code.into()))
}

fn add(resource: &Resource, release: &mut Release) -> Result<()> {
    match resource.resource_type.as_str() {
        "Bundle" => resource.entry.iter().try_for_each(|entry| add(&entry.resource, release)),
        "CodeSystem" => {
            let system = required(resource.supplements.as_ref().or(resource.url.as_ref()), "CodeSystem.url")?;
            let nests = resource.hierarchy_meaning.as_ref().is_none_or(|meaning| meaning == "is-a");
            resource.concept.iter().try_for_each(|item| define(system, item, None, nests, release))
        }
        "ValueSet" => {
            let mut parts = resource.compose.include.iter().chain([&resource.expansion]);
            parts.try_for_each(|part| list(part.system.as_ref(), part, release))
        }
        "ConceptMap" => resource.group.iter().try_for_each(|group| map(group, release)),
        _ => Ok(()),
    }
}

fn define(system: &str, item: &Item, parent: Option<&Key>, nests: bool, release: &mut Release) -> Result<()> {
    let own = key(system, required(item.code.as_ref(), "CodeSystem.concept.code")?);
    name(&own, item, release);
    let term = release.terms.entry(own.clone()).or_default();
    if let Some(display) = &item.display {
        term.title = Class::split_tag(display).0.into();
    }
    if own.system == system::ICD10CM {
        term.class = super::icd::class(&own.code);
    }
    term.parents.extend(parent.cloned());
    for property in &item.property {
        match (property.code.as_str(), property.value_code.as_deref(), property.value_boolean) {
            ("parent" | "subsumedBy", Some(code), _) => term.parents.push(key(system, code)),
            ("inactive", _, Some(true)) | ("status", Some("retired"), _) => term.retired = true,
            _ => {}
        }
    }
    item.concept.iter().try_for_each(|child| define(system, child, nests.then_some(&own), nests, release))
}

fn list(system: Option<&String>, item: &Item, release: &mut Release) -> Result<()> {
    let system = item.system.as_ref().or(system);
    if let Some(code) = &item.code {
        name(&key(required(system, "system")?, code), item, release);
    }
    item.concept.iter().try_for_each(|member| list(system, member, release))
}

/// A display is only one more name, unless it is SNOMED CT's fully specified one.
fn name(key: &Key, item: &Item, release: &mut Release) {
    let term = release.terms.entry(key.clone()).or_default();
    term.retired |= item.inactive;
    for name in item.display.iter().chain(item.designation.iter().map(|designation| &designation.value)) {
        match Class::split_tag(name) {
            (title, Some(class)) if key.system == system::SNOMED => (term.title, term.class) = (title.into(), class),
            _ => term.names.push((Rank::Synonym, name.clone())),
        }
    }
}

fn map(group: &Group, release: &mut Release) -> Result<()> {
    let from = required(group.source.as_ref(), "ConceptMap.group.source")?;
    let to = required(group.target.as_ref(), "ConceptMap.group.target")?;
    for element in &group.element {
        let Some(code) = &element.code else { continue };
        let implied = element.concept.iter().filter(|target| IMPLIED.contains(&target.equivalence.as_str()));
        for target in implied.filter(|target| target.depends_on.is_empty()) {
            release
                .map(key(from, code), key(to, required(target.code.as_ref(), "ConceptMap.group.element.target.code")?));
        }
    }
    Ok(())
}
