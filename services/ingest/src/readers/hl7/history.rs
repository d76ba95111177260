//! Allergies, diagnoses, problems and procedures: one segment each.

use anamnesis_core::{Assertion, Concept, DetailKind, Fact, FactKind, Part, Reach, Role, Standing, Status};

use super::Chart;
use super::field::{Field, Segment};
use crate::readers::draft::{add_details, add_names, key_of, type_of};
use crate::readers::look_up;

const ALLERGEN_TYPES: &[(&str, &str)] = &[("AA EA LA PA", "environment"), ("DA", "medication"), ("FA", "food")];
const SEVERITIES: &[(&str, &str)] = &[("MI", "mild"), ("MO", "moderate"), ("SV", "severe")];
const ALLERGY_FIELDS: &[(usize, Part)] = &[
    (2, Part::Detail(DetailKind::Category)),
    (4, Part::Detail(DetailKind::Severity)),
    (5, Part::Detail(DetailKind::Reaction)),
];

pub fn read(chart: &mut Chart, segments: &[Segment]) {
    // Without action codes, the diagnoses of an ADT are the visit's whole list, unless their numbers carry on from earlier ones.
    let mut diagnoses = segments.iter().filter(|segment| segment.name() == "DG1").peekable();
    let is_whole_list =
        diagnoses.peek().is_some_and(|first| matches!(first.field(1).code().trim_start_matches('0'), "" | "1"))
            && diagnoses.all(|dg1| dg1.field(21).is_empty());
    segments.iter().for_each(|segment| entry(chart, *segment, is_whole_list));
}

fn entry(chart: &mut Chart, segment: Segment, is_whole_list: bool) {
    let (read, action): (fn(Segment) -> Option<Fact>, _) = match segment.name() {
        "AL1" => (allergy, ""),
        "IAM" => (allergy, if segment.field(17).code() == "E" { "D" } else { segment.field(6).code() }),
        "DG1" => (diagnosis, segment.field(21).code()),
        "PRB" => (problem, segment.field(1).code()),
        "PR1" => (procedure, segment.field(20).code()),
        _ => return,
    };
    let Some(fact) = read(segment) else {
        return segment.field(3).report_unread("it is empty, so the segment says nothing");
    };
    let occasion = match segment.name() {
        "DG1" => chart.encounter.as_ref().map(ToString::to_string).or(fact.time.map(|time| time.to_string())),
        "PR1" => fact.time.map(|time| time.day().to_string()),
        _ => None,
    };
    let standing = if matches!(action, "D" | "DE") { Standing::Withdrawn } else { Standing::Final };
    let (key, occasion) = (key_of(&fact.concept).to_owned(), occasion.unwrap_or_default());
    let (kind, visit) = (fact.kind, chart.visit.clone().filter(|_| segment.name() == "DG1"));
    let source = chart.id(type_of(kind), &[&key, &occasion]);
    let mut draft = chart.draft(source, standing, Some(fact), None);
    chart.know(&mut draft, &[&key, visit.as_ref().unwrap_or(&occasion)]);
    if kind == FactKind::Allergy {
        draft.effect.cleared = segment.cleared(ALLERGY_FIELDS).collect();
    }
    if let Some(visit) = visit.filter(|_| chart.kind() == "ADT") {
        // Final diagnoses settle the working ones, and leave standing what the patient was admitted for.
        let (stage, list) = (segment.field(6).code(), |stage| chart.name("List", &[&visit, stage]));
        draft.effect.names.push(list(stage));
        let settled = [stage].into_iter().chain((stage == "F").then_some("W"));
        draft.reach(Reach::ReplacesOlder, settled.filter(|_| is_whole_list).map(list));
    }
    chart.keep(draft, &[segment]);
}

fn allergy(segment: Segment) -> Option<Fact> {
    let mut fact = Fact { status: Status::Active, ..Fact::new(FactKind::Allergy, segment.field(3).concept()?) };
    let named = |table, field: Field| look_up(table, field.code()).map(Concept::named).or_else(|| field.concept());
    add_details(&mut fact, DetailKind::Category, named(ALLERGEN_TYPES, segment.field(2)));
    add_details(&mut fact, DetailKind::Severity, named(SEVERITIES, segment.field(4)));
    add_details(&mut fact, DetailKind::Reaction, segment.field(5).concepts());
    if segment.name() == "AL1" {
        return Some(Fact { documented: segment.field(6).time(), ..fact });
    }
    match segment.field(17).code() {
        "I" => fact.status = Status::Resolved,
        "D" | "P" | "S" | "U" => fact.assertion = Assertion::Possible,
        _ => {}
    }
    Some(Fact { time: segment.field(11).time(), documented: segment.field(13).time(), ..fact })
}

/// Before version 2.5 the system and the text had fields of their own, on either side of the code.
fn described(segment: Segment) -> Option<Concept> {
    let description = segment.field(4).text();
    let mut concept = segment.field(3).concept().or(description.clone().map(Concept::named))?;
    if let Some(coding) = concept.codings.first_mut() {
        if coding.system.is_empty() {
            coding.system = crate::readers::systems::uri(segment.field(2).code());
        }
        if coding.code == concept.label {
            concept.label = description.unwrap_or(concept.label);
        }
    }
    Some(concept)
}

fn diagnosis(dg1: Segment) -> Option<Fact> {
    let is_working = dg1.field(6).code() == "W";
    let assertion = if is_working { Assertion::Possible } else { Assertion::Present };
    let mut fact = Fact { assertion, time: dg1.field(5).time(), ..Fact::new(FactKind::Problem, described(dg1)?) };
    add_details(&mut fact, DetailKind::Category, [Concept::named("encounter-diagnosis")]);
    add_names(&mut fact, Role::Performer, dg1.field(16).staff());
    Some(fact)
}

fn problem(prb: Segment) -> Option<Fact> {
    let (time, end) = (prb.field(16).or(prb.field(7)).time(), prb.field(9).time());
    let life_cycle = prb.field(14).lines().to_lowercase();
    let is_over = end.is_some() || life_cycle.contains("resolved") || life_cycle.contains("inactive");
    let status = if is_over { Status::Resolved } else { Status::Active };
    Some(Fact { status, time, end, ..Fact::new(FactKind::Problem, prb.field(3).concept()?) })
}

fn procedure(pr1: Segment) -> Option<Fact> {
    let time = pr1.field(5).time();
    let mut fact = Fact { status: Status::Completed, time, ..Fact::new(FactKind::Procedure, described(pr1)?) };
    add_details(&mut fact, DetailKind::Reason, pr1.field(15).concept());
    add_names(&mut fact, Role::Performer, pr1.field(11).or(pr1.field(12)).staff());
    Some(fact)
}
