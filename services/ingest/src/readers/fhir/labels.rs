//! Security labels, wherever FHIR lets a sender put them.

use anamnesis_core::{Error, Label, Result};
use itertools::Itertools;

use super::element::{Element, Reading};
use super::json::Json;

/// A contained resource is read as part of its container, which so takes its labels.
const PATHS: &str =
    "meta.security.code securityLabel.coding.code contained.meta.security.code contained.securityLabel.coding.code";

pub fn of(resource: Element) -> Vec<Label> {
    resource.texts(PATHS).into_iter().unique().map(Label).collect()
}

/// The codes that a Bundle's `meta`, a Composition or a Binary passes on. "Normal" says nothing.
pub fn passed_on(json: &Json, paths: &str) -> Result<Vec<String>> {
    let reading = Reading::new(json);
    let codes = reading.root().texts(paths).into_iter().filter(|code| code != "N").collect();
    reading.finish().map(|_| codes)
}

/// They go into the resource itself, so that they are in its original and its fingerprint.
pub fn add(resource: &mut Json, codes: Vec<String>) -> Result<()> {
    for code in codes.into_iter().sorted().dedup() {
        let security = resource.field("meta", Json::Object(Vec::new()));
        let Some(Json::List(labels)) = security.and_then(|meta| meta.field("security", Json::List(Vec::new()))) else {
            return Err(Error::invalid("meta.security: should be a list"));
        };
        if labels.iter().all(|label| label.text("code") != Some(&code)) {
            labels.push(Json::Object(vec![("code".into(), Json::Text(code.into()))]));
        }
    }
    Ok(())
}
