//! One line for a fact, for tests to compare.

use anamnesis_core::{Assertion, Fact, Status, Subject};

/// Such as "Problem gout absent of:mother". What is unknown or usual is left out.
pub fn brief(fact: &Fact) -> String {
    let lower = |debug: String| debug.to_lowercase();
    let mut parts = vec![format!("{:?} {}", fact.kind, fact.concept.label.to_lowercase())];
    parts.extend(
        fact.value.iter().chain(fact.components.iter().flat_map(|part| &part.value)).map(|value| format!("={value}")),
    );
    parts.extend((fact.assertion != Assertion::Present).then(|| lower(format!("{:?}", fact.assertion))));
    parts.extend((fact.status != Status::Unknown).then(|| lower(format!("{:?}", fact.status))));
    if let Subject::Relative(relation) | Subject::Other(relation) = &fact.subject {
        parts.push(format!("of:{relation}"));
    }
    parts.extend(fact.side.map(|side| lower(format!("side:{side:?}"))));
    parts.extend(fact.time.map(|time| format!("at:{time}")));
    parts.extend(fact.end.map(|time| format!("until:{time}")));
    if let Some(dosage) = &fact.dosage {
        parts.extend(dosage.dose.as_ref().map(|dose| format!("[{dose}]")));
        parts.extend(dosage.route.as_ref().map(|route| format!("[{}]", route.label)));
        parts.extend(dosage.times_per_day.map(|times| format!("[{times}/day]")));
        parts.extend(dosage.as_needed.then(|| "[prn]".into()));
    }
    parts.extend(fact.details.iter().map(|detail| format!("{:?}:{}", detail.kind, detail.value.label)));
    parts.extend(fact.links.iter().map(|link| format!("{:?}:{}", link.role, link.name.as_deref().unwrap_or_default())));
    parts.join(" ")
}
