//! Drugs that were ordered, dispensed or given, and vaccines.

use anamnesis_core::{
    Concept, DetailKind, Dosage, Event, Fact, FactKind, Part, Quantity, Range, Role, Standing, Status, Value, system,
};

use super::field::{Field, Segment};
use super::{Chart, find, order_number};
use crate::readers::course::{self, Prescribed};
use crate::readers::draft::{add_details, add_names, key_of, type_of};
use crate::readers::{look_up, measure, schedule};

/// ORC-1, where it changes the order's status.
const CONTROLS: &[(&str, Status)] =
    &[("CA CR OC", Status::Cancelled), ("DC DR OD RP RU", Status::Stopped), ("HD HR OH", Status::OnHold)];

/// ORC-1, where it ends a hold.
const RELEASES: [&str; 3] = ["OE", "OR", "RL"];

/// ORC-1, where it asks for, approves or reports a refill.
const REFILLS: [&str; 4] = ["AF", "FU", "OF", "RF"];

/// ORC-1, where it places an order, or says that a stop did not succeed.
const OPENINGS: &[(&str, Event)] = &[("NW RO", Event::Begin), ("UC UD", Event::Status)];

/// ORC-5.
const ORDER_STATUSES: &[(&str, Status)] =
    &[("CA", Status::Cancelled), ("CM", Status::Completed), ("DC RP", Status::Stopped), ("HD", Status::OnHold)];

/// What registries send for an amount that is not known.
const UNKNOWN_AMOUNT: &str = "999";
/// The CVX code of an RXA that only carries observations.
const NO_VACCINE: &str = "998";

pub fn read(chart: &mut Chart, segments: &[Segment]) {
    for group in segments.chunk_by(|_, next| next.name() != "ORC") {
        let orc = find(group, "ORC");
        let is_drug_order = ["RXE", "RXO"].iter().any(|name| find(group, name).is_present());
        let is_bare = chart.kind() == "ORM" && group.len() == 1 && changes_by_number(orc);
        if is_drug_order || is_bare || orc.is_present() && matches!(chart.kind(), "OMP" | "RDE") {
            order(chart, group);
        }
        for event in group.chunk_by(|_, next| !matches!(next.name(), "RXA" | "RXD")) {
            match event[0].name() {
                "RXA" => administration(chart, [orc, event[0], find(event, "RXR")]),
                "RXD" => dispense(chart, [orc, event[0], find(event, "RXR")]),
                _ => {}
            }
        }
    }
}

pub fn order_status(orc: Segment) -> Status {
    look_up(CONTROLS, orc.field(1).code()).or(look_up(ORDER_STATUSES, orc.field(5).code())).unwrap_or(Status::Active)
}

fn event(orc: Segment) -> Event {
    let (control, status) = (orc.field(1).code(), order_status(orc));
    look_up(OPENINGS, control).unwrap_or(match status {
        _ if status == Status::OnHold || status == Status::Active && RELEASES.contains(&control) => {
            Event::HoldOrRelease
        }
        Status::Active if orc.field(5).is_empty() && REFILLS.contains(&control) => Event::Refill,
        Status::Active if orc.field(5).is_empty() => Event::Update,
        _ => Event::Status,
    })
}

/// A stop, a hold or its release may give only the order's number.
fn changes_by_number(orc: Segment) -> bool {
    let is_change = matches!(order_status(orc), Status::Stopped | Status::Cancelled | Status::OnHold);
    (is_change || RELEASES.contains(&orc.field(1).code())) && !orc.field(2).or(orc.field(3)).code().is_empty()
}

fn order(chart: &mut Chart, group: &[Segment]) {
    let segments = ["ORC", "RXO", "RXE", "TQ1", "RXR"].map(|name| find(group, name));
    let [orc, rxo, rxe, tq1, rxr] = segments;
    // What the pharmacy encoded outranks what was requested.
    let (drug, first) = if rxe.field(2).is_empty() { (rxo, 1) } else { (rxe, 2) };
    let Some(concept) = drug.field(first).concept().or_else(|| changes_by_number(orc).then(Concept::default)) else {
        return chart.reject("RXE-2: the order names no drug; send RXE or RXO with every change to an order");
    };
    let timing = rxe.field(1).or(orc.field(7));
    let frequency = tq1.field(3).component(1).or(timing.component(2));
    let frequency = frequency.subcomponent(1).text().or_else(|| frequency.subcomponent(2).text());
    let instructions = drug.field(7).repeats().filter_map(|line| line.component(2).or(line.component(1)).text());
    let dosage = Dosage {
        dose: amount(drug.field(first + 1), drug.field(first + 2), drug.field(first + 3)),
        rate: measure::quantity(rxe.field(23).raw(), &rxe.field(24).unit()).map(Value::Quantity),
        route: rxr.field(1).concept(),
        as_needed: tq1.field(9).code() == "PRN" || frequency.as_ref().is_some_and(|code| code.contains("PRN")),
        frequency,
        times_per_day: None,
        text: instructions.reduce(|all, line| format!("{all} {line}")).or_else(|| tq1.field(11).text()),
        start: tq1.field(7).or(timing.component(4)).time(),
    };
    let (status, transaction) = (order_status(orc), orc.field(9).time());
    let planned_end = tq1.field(8).or(timing.component(5)).time();
    let mut fact = Fact::new(FactKind::DrugOrder, concept);
    // ORC-9 is the time of this transaction, which for a stop is not when the drug was ordered.
    (fact.time, fact.end) = match status {
        Status::Active => (transaction.or(dosage.start), planned_end),
        Status::Stopped | Status::Cancelled => (dosage.start, orc.field(15).time().or(transaction).or(planned_end)),
        _ => (dosage.start, planned_end),
    };
    (fact.status, fact.dosage) = (status, boxed(dosage));
    if status == Status::OnHold {
        fact.documented = orc.field(15).time().or(transaction);
    }
    let refills = measure::number(rxe.field(12).or(rxo.field(13)).raw());
    course::end(&mut fact, Prescribed { duration: duration(tq1, timing), supply: None, refills });
    let reason_kind = if status == Status::Active { DetailKind::Reason } else { DetailKind::StatusReason };
    add_details(&mut fact, reason_kind, orc.field(16).concept());
    add_details(&mut fact, DetailKind::Reason, rxe.field(27).or(rxo.field(20)).concepts());
    add_names(&mut fact, Role::Requester, orc.field(12).staff());

    let mut key = order_number(orc.field(2).or(orc.field(3)));
    // Without a number, a later message may as well be a new order.
    let event = (!key.is_empty()).then(|| event(orc));
    if key.is_empty() {
        key = key_of(&fact.concept).into();
    }
    let standing = if orc.field(5).code() == "ER" { Standing::Withdrawn } else { Standing::Final };
    let is_partial = fact.concept.label.is_empty() || fact.time.is_none() && status != Status::Active;
    let is_hold = fact.concept.label.is_empty() && matches!(status, Status::Active | Status::OnHold);
    let source = chart.id(type_of(FactKind::DrugOrder), &[&key]);
    let mut draft = chart.draft(source, standing, Some(fact), None);
    chart.know(&mut draft, &[&key]);
    draft.effect.event = event;
    let of_drug = [(first + 1, Part::Dose), (7, Part::Directions)];
    let of_timing = tq1.cleared(&[(3, Part::Frequency), (8, Part::End)]).chain(rxe.cleared(&[(1, Part::Frequency)]));
    draft.effect.cleared = drug.cleared(&of_drug).chain(of_timing).chain(rxr.cleared(&[(1, Part::Route)])).collect();
    if is_partial && standing != Standing::Withdrawn {
        draft.amend(is_hold);
    }
    chart.keep(draft, &segments);
}

/// In days: TQ1-6, or the older "D7" and "W2".
fn duration(tq1: Segment, timing: Field) -> Option<f64> {
    let stated = tq1.field(6);
    let stated = measure::number(stated.code()).zip(stated.component(2).subcomponent(1).text());
    stated.and_then(|(length, unit)| schedule::days(length, &unit)).or_else(|| {
        let (unit, length) = timing.component(3).raw().split_at_checked(1)?;
        schedule::days(measure::number(length)?, look_up(&[("D", "d"), ("H", "h"), ("W", "wk")], unit)?)
    })
}

fn administration(chart: &mut Chart, segments: [Segment; 3]) {
    let [_, rxa, rxr] = segments;
    let Some(concept) = rxa.field(5).concept() else { return chart.reject("RXA-5: the drug or vaccine is missing") };
    let is_vaccine = chart.kind() == "VXU" || concept.codes(system::CVX).next().is_some();
    if is_vaccine && rxa.field(5).code() == NO_VACCINE {
        return;
    }
    let is_unknown = is_vaccine && rxa.field(6).raw() == UNKNOWN_AMOUNT;
    let dose = amount(rxa.field(6), rxa.field(6), rxa.field(7)).filter(|_| !is_unknown);
    let is_withheld = matches!(rxa.field(20).code(), "NA" | "RE") || !rxa.field(18).is_empty();
    let time = rxa.field(3).time();
    let mut fact = Fact {
        status: if is_withheld { Status::NotDone } else { Status::Completed },
        time,
        end: rxa.field(4).time().filter(|end| Some(*end) != time),
        dosage: boxed(Dosage { dose, route: rxr.field(1).concept(), ..Dosage::default() }),
        ..Fact::new(if is_vaccine { FactKind::Vaccine } else { FactKind::DrugGiven }, concept)
    };
    add_details(&mut fact, DetailKind::StatusReason, rxa.field(18).concepts());
    add_details(&mut fact, DetailKind::Site, rxr.field(2).concept());
    add_names(&mut fact, Role::Performer, rxa.field(10).staff());
    let standing = if rxa.field(21).code() == "D" { Standing::Withdrawn } else { Standing::Final };
    chart.keep_fact(fact, standing, &[rxa.field(5).code(), rxa.field(3).code()], &segments);
}

fn dispense(chart: &mut Chart, segments: [Segment; 3]) {
    let [_, rxd, rxr] = segments;
    let Some(concept) = rxd.field(2).concept() else { return chart.reject("RXD-2: the drug is missing") };
    let dosage = boxed(Dosage { route: rxr.field(1).concept(), ..Dosage::default() });
    let time = rxd.field(3).time();
    let mut fact = Fact { status: Status::Completed, time, dosage, ..Fact::new(FactKind::DrugDispensed, concept) };
    add_details(&mut fact, DetailKind::Comment, rxd.field(9).text().map(Concept::named));
    chart.keep_fact(fact, Standing::Final, &[rxd.field(2).code(), rxd.field(3).code()], &segments);
}

fn amount(least: Field, most: Field, unit: Field) -> Option<Value> {
    let quantity = |field: Field| measure::number(field.raw()).map(|number| Quantity::new(number, unit.unit()));
    match (quantity(least)?, quantity(most)) {
        (low, Some(high)) if high.number > low.number => Some(Value::Range(Range { low: Some(low), high: Some(high) })),
        (dose, _) => Some(Value::Quantity(dose)),
    }
}

fn boxed(dosage: Dosage) -> Option<Box<Dosage>> {
    (dosage != Dosage::default()).then(|| Box::new(dosage))
}
