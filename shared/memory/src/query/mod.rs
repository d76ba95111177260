//! Typed plans, and the one executor that runs them over a chart.
//!
//! A [`Selection`] says which facts are meant, a [`Field`] what to read from each, and a [`Reduce`] what to make of that.

mod attributes;
mod catalog;
mod compare;
mod criterion;
mod current;
mod doses;
mod echoes;
mod fields;
mod latest;
pub(crate) mod markers;
mod names;
mod plan;
mod reduce;
mod relate;
mod row;
mod scores;
mod select;
mod states;
mod synonyms;
mod topics;
mod units;
mod validate;
mod verdict;
mod window;
pub mod words;

use anamnesis_core::{ClinicalTime, Fact, Memory, Status};
use anamnesis_ontology::Ontology;

pub use catalog::Catalog;
pub use compare::Compared;
pub use current::{DRUG_LISTS, DrugConflict, current_among, current_drugs, drug_conflicts};
pub use fields::Datum;
pub use latest::Latest;
pub use names::{Fit, Naming};
pub use plan::{
    Clock, Comparison, Contrast, Criterion, Demographic, End, Field, Period, Pick, Plan, Query, Reach, Reduce,
    Relation, Score, Selection, Sequence, State, Stretch, Threshold, Times, Topic,
};
pub use reduce::{Figure, Outcome, Reading};
pub use row::{Dated, Row, is_passing};
pub use scores::{Computed, Input};
pub use select::{Omission, Selected};
pub use units::Units;
pub use window::Window;

use crate::Chart;

/// What a question is read against.
#[derive(Clone, Copy)]
pub struct Context {
    /// Anchors "today" and "currently". It hides nothing.
    pub now: ClinicalTime,
    /// Cuts the chart at a clinical time.
    pub as_of: Option<ClinicalTime>,
    /// Whether 03/04/2024 is the third of April.
    pub day_first: bool,
    /// The units in which the text also gives each result. `values` stay in the record's own.
    pub units: Option<Units>,
}

impl Context {
    pub fn at(now: ClinicalTime) -> Self {
        Self { now, as_of: None, day_first: false, units: None }
    }

    /// The moment that "currently" means.
    pub fn present(&self) -> ClinicalTime {
        self.as_of.unwrap_or(self.now)
    }

    /// Whether something that happened at `time` lies past the cut.
    pub fn hides(&self, time: ClinicalTime) -> bool {
        self.as_of.is_some_and(|cut| window::is_after(time, cut))
    }

    /// Whether a drug was stopped or held on no known day, which may lie past the cut.
    pub fn doubts(&self, fact: &Memory<Fact>) -> bool {
        self.as_of.is_some()
            && DRUG_LISTS.contains(&fact.kind)
            && matches!(fact.status, Status::Cancelled | Status::Completed | Status::OnHold | Status::Stopped)
            && fact.end.is_none()
            && fact.origin.quote().is_none()
            && self.hides(fact.documented.unwrap_or(fact.recorded.into()))
    }

    /// A fact's status at the cut: active where it ended later, and unknown where it may have.
    pub fn status(&self, fact: &Memory<Fact>) -> Status {
        match fact.end {
            Some(end) if self.hides(end) => Status::Active,
            _ if self.doubts(fact) => Status::Unknown,
            _ => fact.status,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Executor<'a> {
    pub chart: &'a Chart,
    pub ontology: &'a Ontology,
    pub context: &'a Context,
    catalog: &'a Catalog,
}

impl<'a> Executor<'a> {
    pub fn new(chart: &'a Chart, ontology: &'a Ontology, context: &'a Context) -> Self {
        Self { chart, ontology, context, catalog: chart.catalog.get_or_init(|| Catalog::build(chart, ontology)) }
    }
}
