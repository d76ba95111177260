//! What the rules read of one patient.

use std::cell::OnceCell;

use anamnesis_core::{Assertion, ClinicalTime, Concept, Fact, FactKind, Memory, Status, Subject, Value};
use anamnesis_memory::Chart;
use anamnesis_memory::query::{Context, DRUG_LISTS, Executor, current_among, drug_conflicts};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::measures::Measure;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::drug::Drug;
use super::finding::Entry;
use super::readings::Reading;
use super::{Proposal, Proposed};

const DAY: f64 = 86_400_000.0;
/// A drug given within this many days may still be at work.
const RECENTLY_GIVEN: f64 = 1.0;

pub(super) struct Case<'a> {
    pub chart: &'a Chart,
    pub ontology: &'a Ontology,
    pub context: &'a Context,
    pub drugs: Vec<Drug<'a>>,
    /// With those that are denied or resolved, which the checks tell apart.
    pub allergies: Vec<Entry<'a>>,
    pub problems: Vec<Entry<'a>>,
    pub supposed_results: Vec<Entry<'a>>,
    pub readings: OnceCell<FxHashMap<&'static str, Vec<Reading<'a>>>>,
}

pub(super) fn when(fact: &Fact) -> Option<ClinicalTime> {
    fact.time.or(fact.documented)
}

pub(super) fn days_old(fact: &Fact, context: &Context) -> Option<f64> {
    when(fact).map(|time| days_since(time, context))
}

pub(super) fn days_since(time: ClinicalTime, context: &Context) -> f64 {
    (context.present().instant() - time.instant()) as f64 / DAY
}

pub(crate) fn is_known(fact: &Memory<Fact>, context: &Context) -> bool {
    fact.subject == Subject::Patient && !context.hides(when(fact).unwrap_or_else(|| fact.recorded.into()))
}

/// A result's own value, and those of its components.
pub(super) fn values(fact: &Fact) -> impl Iterator<Item = (&Concept, &Value)> {
    let is_result =
        fact.kind == FactKind::Result && fact.assertion == Assertion::Present && fact.status != Status::Cancelled;
    let parts = fact.components.iter().map(|part| (&part.concept, &part.value));
    let all = parts.chain([(&fact.concept, &fact.value)]).filter(move |_| is_result);
    all.filter_map(|(concept, value)| Some((concept, value.as_ref()?)))
}

/// Identifies each distinct concept once, since a chart repeats a few of them many times.
#[derive(Default)]
pub(super) struct KnownMeasures<'a>(FxHashMap<&'a Concept, Option<&'static Measure>>);

impl<'a> KnownMeasures<'a> {
    pub fn of(&mut self, concept: &'a Concept, ontology: &Ontology) -> Option<&'static Measure> {
        *self.0.entry(concept).or_insert_with(|| ontology.measures.identify(concept))
    }
}

impl<'a> Case<'a> {
    pub fn new(chart: &'a Chart, ontology: &'a Ontology, context: &'a Context) -> Self {
        let (drugs, allergies, problems, supposed_results) = Default::default();
        let mut case =
            Self { chart, ontology, context, drugs, allergies, problems, supposed_results, readings: OnceCell::new() };
        let mut given = Vec::new();
        for entry in case.entries(&[FactKind::Allergy, FactKind::Problem, FactKind::DrugGiven]).collect_vec() {
            let was_given =
                entry.kind == FactKind::DrugGiven && matches!(entry.status, Status::Active | Status::Completed);
            if was_given && days_old(&entry, context).is_some_and(|days| (0.0..=RECENTLY_GIVEN).contains(&days)) {
                given.push(entry);
            } else {
                case.file(entry);
            }
        }
        // Apart, so that a hidden order never changes which of the shown drugs are current.
        let shown = current_among(chart.of_kinds(&DRUG_LISTS), ontology, context).into_iter().map(Entry::Shown);
        let hidden = current_among(&chart.hidden, ontology, context).into_iter().map(Entry::Hidden);
        let latest = shown
            .chain(hidden)
            .rev()
            .unique_by(|entry| (entry.is_hidden(), entry.concept.label.to_lowercase()))
            .collect_vec();
        case.drugs.extend(latest.into_iter().rev().map(|entry| Drug::charted(entry, ontology)));
        let disputed = drug_conflicts(chart, ontology, context).into_iter().filter(|conflict| !conflict.is_ordered);
        let others = disputed.map(|conflict| Entry::Shown(conflict.report)).chain(given.into_iter().rev());
        others.unique_by(|entry| entry.concept.label.clone()).for_each(|entry| case.add_unlisted(entry));
        case
    }

    pub fn entries(&self, kinds: &'static [FactKind]) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let context = self.context;
        let shown = self.chart.of_kinds(kinds).filter(move |fact| is_known(fact, context));
        self.hidden(kinds).chain(shown.map(Entry::Shown))
    }

    pub fn hidden(&self, kinds: &'static [FactKind]) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let context = self.context;
        self.chart
            .hidden
            .iter()
            .filter(move |fact| kinds.contains(&fact.kind) && is_known(fact, context))
            .map(Entry::Hidden)
    }

    fn file(&mut self, entry: Entry<'a>) {
        // Hospitals code allergies as diagnoses too: "Allergy status to penicillin".
        let names_allergy =
            || ["allergy", "allergic to"].iter().any(|word| entry.concept.label.to_lowercase().contains(word));
        match entry.kind {
            FactKind::Allergy => self.allergies.push(entry),
            FactKind::Problem if names_allergy() => self.allergies.push(entry),
            FactKind::Problem => self.problems.push(entry),
            _ => {}
        }
    }

    fn add_unlisted(&mut self, entry: Entry<'a>) {
        let drug = Drug::charted(entry, self.ontology);
        if !self.drugs.iter().any(|listed| listed.ingredients == drug.ingredients && !listed.is_hidden()) {
            self.drugs.push(drug);
        }
    }

    /// Takes in what the question states, and gives the drugs to check. A current drug that is replaced, changed or
    /// itself asked about leaves the list.
    pub fn suppose(&mut self, proposal: &Proposal) -> Vec<Drug<'a>> {
        self.drugs.retain(|drug| !proposal.replacing.iter().any(|set| set.matches(&drug.ingredients)));
        for fact in proposal
            .stated
            .iter()
            .filter(|fact| fact.subject == Subject::Patient && fact.assertion != Assertion::Absent)
        {
            let entry = Entry::Supposed(Box::new(Fact { assertion: Assertion::Present, ..fact.clone() }));
            match fact.kind {
                FactKind::Result => self.supposed_results.push(entry),
                kind if kind.is_drug() => self.add_unlisted(entry),
                _ => self.file(entry),
            }
        }
        let mut drugs = Vec::new();
        for proposed in &proposal.drugs {
            let is_same =
                |drug: &mut Drug| !proposed.is_new && !drug.is_hidden() && drug.ingredients == proposed.set.members();
            let current = self.drugs.extract_if(.., is_same).collect_vec();
            if current.is_empty() || proposed.dose.is_some() {
                let ordered = current.last().and_then(|order| order.times_per_day);
                let goes_on = !proposed.is_single && proposed.later.is_empty();
                let times_per_day = proposed.times_per_day.or(ordered.filter(|_| goes_on));
                let route = proposed.route.or_else(|| current.last()?.route.filter(|route| !route.is_local()));
                drugs.push(Drug::proposed(&Proposed { times_per_day, route, ..proposed.clone() }, self.ontology));
            } else {
                drugs.extend(current);
            }
        }
        drugs
    }

    pub fn age(&self) -> Option<i16> {
        Executor::new(self.chart, self.ontology, self.context).age_at(self.context.present())
    }
}
