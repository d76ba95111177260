//! The facts of a clinical resource: what its layout says, then what is particular to its type.

use anamnesis_core::{
    Assertion, ClinicalTime, Component, Concept, Detail, DetailKind, Fact, FactKind, Link, Range, Role, Standing,
    Status, Subject, Value,
};

use itertools::Itertools;

use super::element::Element;
use super::layouts::{self, Layout, SHARED_DETAILS, SHARED_LINKS, STATUSES};
use super::references::type_and_id;
use super::{directory, dosage};
use crate::readers::{absence, course, relatives, systems};

/// The types that, as the focus of an observation, leave it a result of the patient's own.
const OWN_FOCUS: &[&str] = &[
    "AllergyIntolerance",
    "BodyStructure",
    "CarePlan",
    "Condition",
    "DiagnosticReport",
    "Encounter",
    "Goal",
    "ImagingStudy",
    "Immunization",
    "MedicationAdministration",
    "MedicationRequest",
    "MedicationStatement",
    "Observation",
    "Procedure",
    "ServiceRequest",
    "Specimen",
];

pub fn state(resource: Element) -> (Status, Standing) {
    let known = |code: &str| STATUSES.iter().find(|(known, ..)| known.eq_ignore_ascii_case(code));
    let states: Vec<_> =
        resource.codes("status clinicalStatus verificationStatus docStatus").into_iter().filter_map(known).collect();
    let standing = states.iter().map(|(.., standing)| *standing).max().unwrap_or_default();
    (states.first().map(|(_, status, _)| *status).unwrap_or_default(), standing)
}

pub fn read(resource: Element, layout: &Layout) -> Vec<Fact> {
    let fact = fact(resource, layout);
    let mut facts = if layout.resource == "FamilyMemberHistory" { relatives(resource, &fact) } else { vec![fact] };
    // A report may carry its results inside it, and they have no record of their own.
    let members = resource.all("result hasMember").into_iter().filter_map(Element::contained);
    for member in members.unique_by(|member| member.text("id")) {
        if let Some(layout) = member.text("resourceType").and_then(layouts::of)
            && state(member).1 != Standing::Withdrawn
        {
            let result = self::fact(member, layout);
            facts.push(Fact { time: result.time.or(facts.first().and_then(|report| report.time)), ..result });
        }
    }
    facts.into_iter().filter_map(absence::settle).collect()
}

fn fact(resource: Element, layout: &Layout) -> Fact {
    let time = |paths: &str| if paths.is_empty() { None } else { resource.time(paths) };
    let mut fact = Fact {
        kind: layout.kind,
        status: state(resource).0,
        time: time(layout.time),
        end: time(layout.end),
        documented: time(layout.documented),
        ..Fact::default()
    };
    for (kind, paths) in SHARED_DETAILS.iter().chain(layout.details) {
        add_details(&mut fact, *kind, resource, paths);
    }
    for (role, paths) in SHARED_LINKS.iter().chain(layout.links) {
        fact.links.extend(resource.all(paths).into_iter().filter_map(|reference| reference.as_link(*role)));
    }
    if layout.concept.is_empty() {
        return fact;
    }
    fact.concept = resource.concept(layout.concept).unwrap_or_default();
    match layout.kind {
        FactKind::Problem | FactKind::Allergy => condition(resource, &mut fact),
        FactKind::Result => observation(resource, &mut fact),
        FactKind::Report => fact.value = resource.text("conclusion").map(|text| Value::Text(text.into())),
        FactKind::Encounter => encounter(resource, &mut fact),
        FactKind::CarePlan => care_plan(resource, &mut fact),
        FactKind::Vaccine => fact.dosage = dosage::of(resource),
        kind if kind.is_drug() => drug(resource, &mut fact),
        _ => {}
    }
    if matches!(layout.kind, FactKind::DrugOrder | FactKind::Request) {
        request(resource, &mut fact);
    }
    if fact.kind.is_drug() {
        course::end(&mut fact, dosage::prescribed(resource));
    }
    if fact.concept.label.is_empty() && fact.links(Role::Drug).next().is_none() {
        match layout.kind {
            FactKind::Encounter | FactKind::CarePlan | FactKind::Specimen | FactKind::Device => {
                fact.concept = Concept::named(layout.resource);
            }
            // The element is there, with only an extension to say why it is empty.
            _ if resource
                .first(layout.concept)
                .is_some_and(|code| code.first("extension coding.extension").is_some()) =>
            {
                fact.concept = Concept::named("Unknown");
            }
            kind if kind.is_drug() => _ = resource.fault::<()>("medication[x] is missing"),
            _ => _ = resource.fault::<()>("its code is missing"),
        }
    }
    fact
}

fn add_details(fact: &mut Fact, kind: DetailKind, element: Element, paths: &str) {
    let values = element.all(paths).into_iter().filter_map(Element::as_concept);
    fact.details.extend(values.map(|value| Detail { kind, value }));
}

fn add_onset_age(fact: &mut Fact, element: Element) {
    if let Some(age @ (Value::Quantity(_) | Value::Range(_))) = element.choice("onset") {
        fact.details.push(Detail { kind: DetailKind::OnsetAge, value: Concept::named(age.to_string()) });
    }
}

fn condition(resource: Element, fact: &mut Fact) {
    let assertion = |code| match code {
        "refuted" => Some(Assertion::Absent),
        "differential" | "provisional" | "unconfirmed" => Some(Assertion::Possible),
        _ => None,
    };
    fact.assertion = resource.codes("verificationStatus").into_iter().find_map(assertion).unwrap_or_default();
    let has_abated = fact.end.is_some() || resource.first("abatementAge abatementRange abatementString").is_some();
    if fact.status == Status::Unknown && has_abated {
        fact.status = Status::Resolved;
    }
    fact.documented = fact.documented.or_else(|| resource.extension("assertedDate")?.time("valueDateTime"));
    add_onset_age(fact, resource);
    if fact.kind == FactKind::Problem && fact.time.is_none() {
        let words = resource.text("onsetString");
        fact.time = words.and_then(|words| words.parse().ok());
        let is_undated = fact.time.is_none() && (words.is_some() || resource.first("onsetAge onsetRange").is_some());
        // The day it was written down would otherwise stand in for an onset that is known to be another.
        if let Some(recorded) = fact.documented.take_if(|_| is_undated) {
            let value = Concept::named(format!("recorded {}", recorded.day().spelled()));
            fact.details.push(Detail { kind: DetailKind::Comment, value });
        }
    }
}

/// Whom or what an observation is about, if not the patient in whose chart it lies.
fn other_focus(resource: Element) -> Option<Subject> {
    let patient = resource.first("subject").map(|subject| subject.references("Patient")).unwrap_or_default();
    resource.all("focus").into_iter().find_map(|focus| {
        let name = focus.name().unwrap_or_default().to_lowercase();
        if ["fetus", "foetus", "embryo"].iter().any(|word| name.contains(word)) {
            return Some(Subject::Other("fetus".into()));
        }
        let in_url = || type_and_id(focus.text("reference")?)?.split('/').next();
        let kind =
            focus.contained().and_then(|inner| inner.text("resourceType")).or_else(in_url).or(focus.text("type"));
        let is_own = kind.is_some_and(|kind| OWN_FOCUS.contains(&kind))
            || focus.references("Patient").iter().any(|name| patient.contains(name));
        (!is_own).then(|| Subject::Other(if kind == Some("Device") { "device" } else { "someone else" }.into()))
    })
}

fn observation(resource: Element, fact: &mut Fact) {
    if resource.has("focus") {
        fact.subject = other_focus(resource).unwrap_or_default();
    }
    if fact.status == Status::Cancelled {
        return;
    }
    (fact.value, fact.normal) = measured(resource);
    let component = |part: Element| {
        let (value, normal) = measured(part);
        let concept = part.concept("code").or_else(|| part.fault("its code is missing"))?;
        Some(Component { concept, value, normal })
    };
    fact.components = resource.all("component").into_iter().filter_map(component).collect();
}

fn measured(element: Element) -> (Option<Value>, Option<Range>) {
    let is_normal = |range: &Element| !range.has("type") || range.codes("type").contains(&"normal");
    let normal = element.all("referenceRange").into_iter().filter(is_normal).find_map(Element::as_range);
    // Some senders fill in a zero beside the reason that there is no value.
    (element.choice("value").filter(|_| !element.has("dataAbsentReason")), normal)
}

fn encounter(resource: Element, fact: &mut Fact) {
    // A class is often sent as its code alone, which means nothing to a reader.
    let classes = fact.details.iter_mut().filter(|detail| detail.kind == DetailKind::Class);
    for concept in classes.map(|class| &mut class.value).chain([&mut fact.concept]) {
        let is_bare = concept.codes(systems::ACT_CODE).any(|code| code == concept.label);
        if let Some(class) = systems::encounter_class(&concept.label).filter(|_| is_bare) {
            concept.label = class.label;
        }
    }
    for participant in resource.all("participant") {
        let role = if participant.codes("type").contains(&"REF") { Role::Requester } else { Role::Performer };
        fact.links.extend(participant.first("individual").and_then(|person| person.as_link(role)));
    }
    let stay = |stay: Element| {
        let place = stay.first("location")?.as_link(Role::Place)?;
        Some(Link { start: stay.time("period.start"), end: stay.time("period.end"), ..place })
    };
    fact.links.extend(resource.all("location").into_iter().filter_map(stay));
    if fact.links(Role::Place).next().is_none()
        && let Some(name) = resource.first("serviceProvider").and_then(Element::name)
    {
        fact.links.push(Link::new(Role::Place, None, Some(name)));
    }
}

/// US Core puts the same category on every plan, before the one that says what the plan is for.
fn care_plan(resource: Element, fact: &mut Fact) {
    let is_particular = |category: &&Concept| category.codings.iter().all(|coding| coding.code != "assess-plan");
    let particular = fact.details(DetailKind::Category).find(is_particular).cloned();
    if let Some(category) = particular.filter(|_| !resource.has("title")) {
        fact.concept = category;
    }
}

fn drug(resource: Element, fact: &mut Fact) {
    fact.dosage = dosage::of(resource);
    let Some(reference) = resource.first("medicationReference") else { return };
    if let Some(medication) = reference.contained() {
        let entry = directory::entry(medication);
        fact.concept = entry.concept;
        if fact.concept.label.is_empty() {
            fact.links.extend(entry.parts);
        }
        return;
    }
    match reference.as_link(Role::Drug) {
        Some(Link { target: None, name: Some(name), .. }) => fact.concept = Concept::named(name),
        link => fact.links.extend(link),
    }
}

fn request(resource: Element, fact: &mut Fact) {
    let extended = || resource.extension("doNotPerform")?.boolean("valueBoolean");
    if resource.boolean("doNotPerform").or_else(extended) == Some(true) {
        fact.status = Status::Prohibited;
    } else if fact.status == Status::Active && matches!(resource.text("intent"), Some("proposal" | "option")) {
        fact.status = Status::Planned;
    }
    if fact.kind == FactKind::DrugOrder {
        fact.end = order_end(resource, fact.status);
        let is_reported = resource.boolean("reportedBoolean") == Some(true) || resource.has("reportedReference");
        if is_reported && resource.text("intent") == Some("plan") {
            fact.kind = FactKind::DrugReported;
        }
    }
}

/// A drug is still taken after the last day on which it can be dispensed, so that day does not end an active order.
fn order_end(resource: Element, status: Status) -> Option<ClinicalTime> {
    let last_step =
        resource.all("dosageInstruction").pop().and_then(|step| step.time("timing.repeat.boundsPeriod.end"));
    last_step.or_else(|| resource.time("dispenseRequest.validityPeriod.end").filter(|_| status != Status::Active))
}

fn relatives(resource: Element, shared: &Fact) -> Vec<Fact> {
    let relation = resource.concept("relationship").as_ref().map(relatives::subject);
    let subject = relation.unwrap_or(Subject::Relative("family".into()));
    let problem = |condition: Element| {
        let concept = condition.concept("code").or_else(|| condition.fault("its code is missing"))?;
        let time = condition.time("onsetPeriod.start");
        let mut fact = Fact { concept, time, subject: subject.clone(), status: Status::Unknown, ..shared.clone() };
        add_onset_age(&mut fact, condition);
        add_details(&mut fact, DetailKind::Comment, condition, "outcome onsetString note");
        Some(fact)
    };
    resource.all("condition").into_iter().filter_map(problem).collect()
}
