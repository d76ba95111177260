//! Security labels: confidentiality codes, and the privacy annotations of entries (DS4P).

use anamnesis_core::Label;
use itertools::Itertools;

use super::element::Element;

/// The codes of observations whose value is a confidentiality level or a sensitivity.
const SECURITY_OBSERVATIONS: &[&str] = &["SECCATOBS", "SECCLASSOBS"];

/// Those of a document, a body or a section.
pub fn own(element: Element) -> Vec<Label> {
    labels(element.children().filter(|child| child.name() == "confidentialityCode"))
}

/// Those anywhere in an entry, all of whose records they cover.
pub fn within(entry: Element) -> Vec<Label> {
    labels(entry.descendants().filter_map(|inner| match inner.name() {
        "confidentialityCode" => Some(inner),
        "observation" if SECURITY_OBSERVATIONS.contains(&inner.code("code")) => inner.first("value"),
        _ => None,
    }))
}

/// Whether it is about privacy alone, and not about the patient.
pub fn is_annotation(statement: Element) -> bool {
    let is_security = |observation: &Element| {
        let code = observation.code("code");
        code.starts_with("SEC") && code.ends_with("OBS")
    };
    let members = statement.all("component/*");
    is_security(&statement) || !members.is_empty() && members.iter().all(is_security)
}

pub fn joined(one: &[Label], other: impl IntoIterator<Item = Label>) -> Vec<Label> {
    one.iter().cloned().chain(other).unique().collect()
}

/// XML from which [`own`] reads them again.
pub fn xml(labels: &[Label]) -> String {
    labels
        .iter()
        .map(|label| format!("<confidentialityCode code=\"{}\"/>", quick_xml::escape::escape(&label.0)))
        .join("")
}

fn labels<'a>(coded: impl Iterator<Item = Element<'a>>) -> Vec<Label> {
    let codes = coded.filter_map(|element| element.attribute("code"));
    codes.filter(|code| *code != "N").unique().map(|code| Label(code.into())).collect()
}
