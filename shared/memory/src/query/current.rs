//! The one definition of "currently taking".
//!
//! Orders decide. A drug that is only reported counts if the chart has no order for it, until a later report ends it.

use std::rc::Rc;

use anamnesis_core::{Assertion, ClinicalTime, Fact, FactKind, Memory, Status, Subject};
use anamnesis_ontology::Ontology;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::window::is_after;
use super::{Context, words};
use crate::Chart;

/// The kinds of fact that say what is being taken.
pub const DRUG_LISTS: [FactKind; 2] = [FactKind::DrugOrder, FactKind::DrugReported];

/// A report that says the opposite of the order that decides.
pub struct DrugConflict<'a> {
    pub order: &'a Memory<Fact>,
    pub report: &'a Memory<Fact>,
    /// Whether the order is the one that says the drug is being taken.
    pub is_ordered: bool,
}

pub fn current_drugs<'a>(chart: &'a Chart, ontology: &Ontology, now: ClinicalTime) -> Vec<&'a Memory<Fact>> {
    current_among(chart.of_kinds(&DRUG_LISTS), ontology, &Context::at(now))
}

/// As [`current_drugs`], over any facts and with a cut.
pub fn current_among<'a>(
    facts: impl IntoIterator<Item = &'a Memory<Fact>>,
    ontology: &Ontology,
    context: &Context,
) -> Vec<&'a Memory<Fact>> {
    let ledger = Ledger::new(facts, ontology, context);
    let ordered = ledger.orders.iter().filter(|order| is_taken(order, context));
    let reported = ledger.reports.iter().filter(|(report, orders)| orders.is_empty() && is_taken(report, context));
    ordered.chain(reported.map(|(report, _)| report)).copied().collect()
}

/// Where the latest report of a drug, made since its order, disagrees with it.
pub fn drug_conflicts<'a>(chart: &'a Chart, ontology: &Ontology, context: &Context) -> Vec<DrugConflict<'a>> {
    let conflict = |(report, orders): (&'a Memory<Fact>, Vec<&'a Memory<Fact>>)| {
        let active = orders.iter().filter(|order| is_taken(order, context)).max_by_key(|order| when(order));
        let order = *active.or_else(|| orders.iter().max_by_key(|order| when(order)))?;
        let is_ordered = active.is_some();
        let decided = if is_ordered { order.time } else { order.end.or(order.time) };
        let is_newer = decided.zip(said(report)).is_none_or(|(decided, said)| !is_after(decided, said));
        // A course that ran out, as every inpatient order does, says nothing against taking the drug at home.
        let is_firm = is_ordered || order.status != Status::Completed && !context.doubts(order);
        (is_newer && is_firm && is_taken(report, context) != is_ordered).then_some(DrugConflict {
            order,
            report,
            is_ordered,
        })
    };
    Ledger::new(chart.of_kinds(&DRUG_LISTS), ontology, context).reports.into_iter().filter_map(conflict).collect()
}

struct Ledger<'a> {
    orders: Vec<&'a Memory<Fact>>,
    /// The latest report of each drug, with the orders for that drug.
    reports: Vec<(&'a Memory<Fact>, Vec<&'a Memory<Fact>>)>,
}

impl<'a> Ledger<'a> {
    fn new(facts: impl IntoIterator<Item = &'a Memory<Fact>>, ontology: &Ontology, context: &Context) -> Self {
        let counts = |fact: &&Memory<Fact>| {
            DRUG_LISTS.contains(&fact.kind)
                && fact.subject == Subject::Patient
                && matches!(fact.assertion, Assertion::Present | Assertion::Absent)
                && fact.status != Status::Planned
                && !is_yet_to_resume(fact, context)
                // A list of products in a note says neither that they are taken nor that they were stopped.
                && (fact.status != Status::Unknown || fact.origin.quote().is_none())
                && (context.as_of.is_none() || !context.hides(fact.time.or(fact.documented).unwrap_or(fact.recorded.into())))
        };
        let (orders, mut reports): (Vec<_>, Vec<_>) =
            facts.into_iter().filter(counts).partition(|fact| fact.kind == FactKind::DrugOrder);
        if reports.is_empty() {
            return Self { orders, reports: Vec::new() };
        }
        let mut known = FxHashMap::<&str, Rc<str>>::default();
        let mut drug = |fact: &'a Memory<Fact>| {
            let identify = || match ontology.drugs.identify(&fact.concept).as_slice() {
                [] => words::key(&fact.concept.label).into(),
                ingredients => ingredients.iter().map(|ingredient| ingredient.name()).join("/").into(),
            };
            known.entry(&fact.concept.label).or_insert_with(identify).clone()
        };
        let mut by_drug = orders.iter().map(|&order| (drug(order), order)).into_group_map();
        reports.sort_by_key(|report| (said(report).map(|time| time.instant()), report.recorded, when(report)));
        let latest = reports.into_iter().rev().map(|report| (drug(report), report)).unique_by(|(drug, _)| drug.clone());
        let mut reports =
            latest.map(|(drug, report)| (report, by_drug.remove(&drug).unwrap_or_default())).collect_vec();
        reports.reverse();
        Self { orders, reports }
    }
}

/// A note that holds a drug for two days tells that it is taken from a later day on.
fn is_yet_to_resume(fact: &Fact, context: &Context) -> bool {
    let is_ahead = |(time, written)| is_after(time, written) && is_after(time, context.present());
    fact.origin.quote().is_some() && fact.time.zip(fact.documented).is_some_and(is_ahead)
}

/// When a report was made, which may be long after what it tells of.
fn said(fact: &Fact) -> Option<ClinicalTime> {
    fact.documented.or(fact.end).or(fact.time)
}

fn when(fact: &Fact) -> Option<i64> {
    fact.time.or(fact.documented).map(|time| time.instant())
}

fn is_taken(fact: &Fact, context: &Context) -> bool {
    let goes_on = match fact.status {
        // Sources leave an order active after its course has run.
        Status::Active | Status::Unknown => fact.end.is_none_or(|end| !is_after(context.present(), end)),
        Status::Completed | Status::Stopped | Status::OnHold => fact.end.is_some_and(|end| context.hides(end)),
        _ => false,
    };
    goes_on && fact.assertion == Assertion::Present
}
