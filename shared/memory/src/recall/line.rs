//! A fact as one line of text. Whatever changes its sense (a denial, a relative, a status) stands before its name.

use anamnesis_core::{Assertion, DetailKind, Dosage, Fact, FactKind, Role, Side, Status, Subject, Value};
use anamnesis_ontology::measures::specimens;
use itertools::Itertools;

/// "14 March 2024. Result (completed): Creatinine 1.4 mg/dL; High".
pub fn line(fact: &Fact) -> String {
    let date = match (fact.time, fact.end, fact.documented) {
        (Some(time), Some(end), _) if time.day() != end.day() => {
            format!("{} to {}", time.day().spelled(), end.day().spelled())
        }
        (Some(time), ..) => time.spelled(),
        (None, Some(end), _) => format!("Until {}", end.day().spelled()),
        (None, None, Some(documented)) => format!("Recorded {}", documented.day().spelled()),
        (None, None, None) => "Undated".to_owned(),
    };
    format!("{date}. {}", describe(fact, |value| Some(value.to_string())))
}

/// The line without its date and measurements: what all the results of one test share.
pub fn gist(fact: &Fact) -> String {
    describe(fact, |value| matches!(value, Value::Text(_) | Value::Concept(_)).then(|| value.to_string()))
}

fn describe(fact: &Fact, show: impl Fn(&Value) -> Option<String>) -> String {
    let subject = match &fact.subject {
        Subject::Patient => None,
        Subject::Relative(who) => Some(format!("family history: {who}")),
        Subject::Other(who) => Some(format!("about: {who}")),
    };
    let qualifiers = subject.as_deref().into_iter().chain(assertion(fact.assertion)).chain(status(fact.status));
    let qualifiers = qualifiers.format(", ").to_string();
    let qualifiers = if qualifiers.is_empty() { qualifiers } else { format!(" ({qualifiers})") };

    let valued = |label: &str, value: &Option<Value>| match value.as_ref().and_then(&show) {
        Some(value) => format!("{label} {value}"),
        None => label.to_owned(),
    };
    let mut parts = vec![valued(&specimens::label(&fact.concept), &fact.value)];
    parts.extend(fact.side.map(|side| side_name(side).to_owned()));
    parts.extend(fact.components.iter().map(|part| valued(&part.concept.label, &part.value)));
    parts.extend(fact.dosage.as_deref().map(|dosage| dose(dosage, &show)));
    parts.extend(fact.details.iter().filter_map(|one| Some(format!("{}{}", detail(one.kind)?, one.value.label))));
    parts.extend(fact.links.iter().filter_map(|link| Some(format!("{}{}", role(link.role)?, link.name.as_ref()?))));
    format!("{}{qualifiers}: {}", heading(fact.kind), parts.iter().filter(|part| !part.is_empty()).format("; "))
}

fn dose(dosage: &Dosage, show: impl Fn(&Value) -> Option<String>) -> String {
    let amounts = [&dosage.dose, &dosage.rate].into_iter().flatten().filter_map(show);
    let route = dosage.route.as_ref().map(|route| route.label.clone());
    let as_needed = dosage.as_needed.then(|| "as needed".to_owned());
    let coded = || amounts.chain(route).chain(dosage.frequency.clone()).chain(as_needed).join(" ");
    [Some(coded()), dosage.text.clone()].into_iter().flatten().filter(|part| !part.is_empty()).dedup().join("; ")
}

fn heading(kind: FactKind) -> &'static str {
    match kind {
        FactKind::Problem => "Problem",
        FactKind::Allergy => "Allergy",
        FactKind::Result => "Result",
        FactKind::Report => "Report",
        FactKind::DrugOrder => "Medication order",
        FactKind::DrugGiven => "Medication administration",
        FactKind::DrugDispensed => "Medication dispensing",
        FactKind::DrugReported => "Reported medication",
        FactKind::Procedure => "Procedure",
        FactKind::Vaccine => "Vaccine",
        FactKind::Encounter => "Encounter",
        FactKind::CarePlan => "Care plan",
        FactKind::Request => "Request",
        FactKind::Device => "Device",
        FactKind::Specimen => "Specimen",
        FactKind::Personal => "Personal",
    }
}

fn assertion(assertion: Assertion) -> Option<&'static str> {
    match assertion {
        Assertion::Present => None,
        Assertion::Absent => Some("denied or ruled out"),
        Assertion::Possible => Some("possible"),
        Assertion::Hypothetical => Some("hypothetical"),
    }
}

fn status(status: Status) -> Option<&'static str> {
    match status {
        Status::Unknown => None,
        Status::Active => Some("active"),
        Status::Completed => Some("completed"),
        Status::Preliminary => Some("preliminary"),
        Status::Planned => Some("planned"),
        Status::OnHold => Some("on hold"),
        Status::Stopped => Some("stopped"),
        Status::Resolved => Some("resolved"),
        Status::Cancelled => Some("cancelled"),
        Status::NotDone => Some("not done"),
        Status::Prohibited => Some("must not be given or done"),
    }
}

fn side_name(side: Side) -> &'static str {
    match side {
        Side::Left => "left",
        Side::Right => "right",
        Side::Both => "both sides",
    }
}

/// `None` for the details that only file a fact.
fn detail(kind: DetailKind) -> Option<&'static str> {
    use DetailKind::*;
    match kind {
        Category | Priority | Method => None,
        Class | Service | Interpretation | Severity | Site | Activity | Comment => Some(""),
        AdmitSource => Some("from "),
        Disposition => Some("disposition: "),
        Reason => Some("for "),
        StatusReason => Some("because of "),
        AbsentReason => Some("no value: "),
        Reaction => Some("reaction: "),
        OnsetAge => Some("onset at "),
    }
}

fn role(role: Role) -> Option<&'static str> {
    match role {
        Role::Reason => Some("for "),
        Role::Performer | Role::Requester => Some("by "),
        Role::Place => Some("at "),
        _ => None,
    }
}
