//! Sources send "no known allergy" as an allergy, and "not asked" too. Neither is one.

use anamnesis_core::{Assertion, Concept, Fact, FactKind, Status};

/// Codes of SNOMED CT and of the International Patient Summary, and labels, that say that there is none.
const NONE_KNOWN: &[&str] = &[
    "160244002",
    "160245001",
    "160266009",
    "409137002",
    "428197003",
    "428607008",
    "429625007",
    "716184000",
    "716186003",
    "787481004",
    "denies allergies",
    "nka",
    "nkda",
    "nkfa",
    "nkma",
    "no active problems",
    "no allergies",
    "no allergy",
    "no current medications",
    "no drug allergies",
    "no medications",
    "no medications administered",
    "no problems",
    "none",
    "none known",
];

/// Codes that say that nobody knows.
const NOT_KNOWN: &[&str] = &[
    "1631000175102",
    "no-allergy-info",
    "no-device-info",
    "no-immunization-info",
    "no-medication-info",
    "no-problem-info",
    "no-procedure-info",
];

/// The same in words, anywhere in an uncoded label.
const PLACEHOLDERS: &[&str] =
    &["no data", "no information", "not asked", "not available", "not documented", "not on file", "unable to assess"];

/// The fact as it should be kept, or `None` if it says nothing.
pub fn settle(mut fact: Fact) -> Option<Fact> {
    if matches!(fact.kind, FactKind::Result | FactKind::Report | FactKind::Encounter | FactKind::Specimen) {
        return Some(fact);
    }
    let label = fact.concept.label.to_lowercase().replace('.', "");
    let is_placeholder = fact.concept.codings.is_empty() && PLACEHOLDERS.iter().any(|words| label.contains(words));
    if is_placeholder || is_listed(NOT_KNOWN, &label, &fact.concept) {
        return None;
    }
    let is_summary_code = fact.concept.codings.iter().any(|coding| coding.code.starts_with("no-known-"));
    if is_summary_code || label.starts_with("no known ") || is_listed(NONE_KNOWN, &label, &fact.concept) {
        // Refuted or ended, "none known" no longer holds, and names nothing in its place.
        if fact.assertion == Assertion::Absent || fact.status == Status::Resolved {
            return None;
        }
        fact.assertion = Assertion::Absent;
    }
    Some(fact)
}

fn is_listed(table: &[&str], label: &str, concept: &Concept) -> bool {
    table.contains(&label) || concept.codings.iter().any(|coding| table.contains(&coding.code.as_str()))
}
