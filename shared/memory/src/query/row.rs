//! One selected record, as the executor hands it out.

use std::sync::LazyLock;

use anamnesis_core::{
    Citation, ClinicalTime, Component, Concept, Fact, FactKind, Memory, Quantity, Range, Status, Value, system,
};

use super::catalog::{Group, Item, Part, untagged};
use super::words;
use super::{Clock, Executor, Topic, markers};

const SYSTOLIC: (&str, &str) = ("8480-6", "systolic");
const DIASTOLIC: (&str, &str) = ("8462-4", "diastolic");

/// Where a record's time comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dated {
    Exactly,
    /// An order that does not say when it starts: the time of ordering.
    Ordered,
    /// When it was written down.
    Documented,
    /// The start of its visit.
    ByVisit,
}

/// A fact, or one component, ingredient or ward stay of it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub fact: &'a Memory<Fact>,
    pub(super) item: &'a Item,
    pub(super) group: &'a Group,
}

impl<'a> Executor<'a> {
    pub(super) fn row(&self, item: u32) -> Row<'a> {
        let item = &self.catalog.items[item as usize];
        Row { fact: &self.chart.facts[item.fact as usize], item, group: &self.catalog.groups[item.group as usize] }
    }

    /// The row of the fact at this position in the chart, if any topic holds it.
    pub fn row_of(&self, fact: usize) -> Option<Row<'a>> {
        self.catalog.item_of[fact].map(|item| self.row(item))
    }

    /// The time of the latest record of a topic, found without selecting them all.
    pub fn last_time(&self, topic: Topic) -> Option<ClinicalTime> {
        let rows = (0..self.catalog.items.len() as u32).rev().map(|item| self.row(item));
        let mut rows = rows.filter(|row| row.is(topic) && row.affirms() && self.shows(*row));
        // A note may repeat a result long after it was measured.
        rows.clone().find(|row| !row.is_dated_by_note()).or_else(|| rows.next())?.time()
    }

    /// The organisms that a test found, or the susceptibilities of an organism.
    pub fn below(&self, row: Row<'a>, topic: Topic) -> Vec<Row<'a>> {
        let children = self.catalog.children.get(&row.item.fact).into_iter().flatten();
        let rows = children.filter_map(|&child| self.row_of(child as usize));
        rows.filter(|row| row.is(topic) && row.item.affirms && self.shows(*row)).collect()
    }

    pub fn above(&self, row: Row<'a>) -> Option<Row<'a>> {
        self.row_of(*self.catalog.parents.get(&row.item.fact)? as usize)
    }

    /// Whether the record lies before the cut. One without a time does only if it was filed by then.
    pub(super) fn shows(&self, row: Row) -> bool {
        if self.context.as_of.is_none() {
            return true;
        }
        // What is dated only by its visit may have come on the last day of it.
        let visit_end = row
            .item
            .visit
            .filter(|_| row.dated() == Dated::ByVisit)
            .and_then(|visit| self.chart.facts[visit as usize].end);
        !self.context.hides(visit_end.or(row.time()).unwrap_or_else(|| row.fact.recorded.into()))
    }

    /// When it ended, unless that lies past the cut.
    pub fn end(&self, row: Row) -> Option<ClinicalTime> {
        row.end().filter(|end| !self.context.hides(*end))
    }

    /// Its status at the cut.
    pub fn status(&self, row: Row) -> Status {
        match row.item.part {
            Part::Place(_) if row.end().is_some_and(|end| self.context.hides(end)) => Status::Active,
            Part::Place(_) => row.fact.status,
            _ => self.context.status(row.fact),
        }
    }

    pub fn time_by(&self, row: Row, clock: Clock) -> Option<ClinicalTime> {
        // A note that says "stopped" dates the stop, and gives no start.
        let tells_of_stop = row.item.is_prose && row.fact.status == Status::Stopped;
        match clock {
            Clock::End => self.end(row).or(row.time().filter(|_| tells_of_stop)),
            Clock::Start | Clock::Span => row.time(),
        }
    }
}

impl<'a> Row<'a> {
    /// The fact's position in the chart.
    pub fn position(&self) -> usize {
        self.item.fact as usize
    }

    pub fn is(&self, topic: Topic) -> bool {
        self.group.topics.has(topic)
    }

    pub fn concept(&self) -> &'a Concept {
        &self.group.concept
    }

    /// The source's label, as people would say it.
    pub fn label(&self) -> &'a str {
        untagged(&self.group.concept.label)
    }

    /// What makes two records "the same thing": the test where the ontology knows it, else the label.
    pub fn identity(&self) -> &'a str {
        self.group.measure.map_or(&self.group.key, |measure| measure.name())
    }

    pub fn time(&self) -> Option<ClinicalTime> {
        self.item.time
    }

    pub fn dated(&self) -> Dated {
        self.item.dated
    }

    /// Whether its time is only that of a note that mentions it.
    pub(super) fn is_dated_by_note(&self) -> bool {
        self.item.is_prose && self.item.dated == Dated::Documented
    }

    pub(super) fn is_symptom(&self) -> bool {
        self.concept().codes(system::ICD10CM).any(|code| code.starts_with('R'))
    }

    pub(super) fn is_passing(&self) -> bool {
        is_passing(self.concept())
    }

    /// Whether it is of a kind that notes recount long after the event.
    pub(super) fn is_history(&self) -> bool {
        matches!(self.fact.kind, FactKind::Procedure | FactKind::Vaccine)
            || self.fact.kind == FactKind::Problem && !self.is_symptom()
    }

    pub fn affirms(&self) -> bool {
        self.item.affirms
    }

    pub(super) fn end(&self) -> Option<ClinicalTime> {
        match self.item.part {
            Part::Place(link) => self.fact.links[link as usize].end,
            _ => self.fact.end,
        }
    }

    pub fn citations(&self) -> impl Iterator<Item = Citation> + use<'a> {
        let fact = self.fact;
        fact.citations().chain(self.item.pair.iter().flat_map(|pair| pair.citations.iter().cloned()))
    }

    fn component(&self) -> Option<&'a Component> {
        match self.item.part {
            Part::Component(index) => self.fact.components.get(index as usize),
            _ => None,
        }
    }

    pub fn value(&self) -> Option<&'a Value> {
        match self.component() {
            Some(component) => component.value.as_ref(),
            None if self.fact.kind.is_drug() => self.dose(),
            None if matches!(self.item.part, Part::Isolate | Part::Pair) => None,
            None => self.fact.value.as_ref(),
        }
    }

    /// The parts of a result that has no value of its own.
    pub fn components(&self) -> &'a [Component] {
        match &self.item.pair {
            Some(pair) => &pair.components,
            None if self.item.part == Part::Whole && self.fact.value.is_none() => &self.fact.components,
            None => &[],
        }
    }

    /// Systolic, then diastolic.
    pub fn pressures(&self) -> Option<[&'a Component; 2]> {
        if let Some(pair) = &self.item.pair {
            return Some(pair.components.each_ref());
        }
        let find = |(code, word): (&str, &str)| {
            self.components().iter().find(|part| {
                part.concept.codes(system::LOINC).any(|own| own == code)
                    || part.concept.label.to_lowercase().contains(word)
            })
        };
        Some([find(SYSTOLIC)?, find(DIASTOLIC)?])
    }

    /// The number by which it is ranked: for a blood pressure, the systolic.
    pub fn quantity(&self) -> Option<&'a Quantity> {
        match self.value().or_else(|| self.pressures()?[0].value.as_ref())? {
            Value::Quantity(quantity) => Some(quantity),
            _ => None,
        }
    }

    /// The range that the source gave.
    pub fn normal(&self) -> Option<&'a Range> {
        self.component().map_or(self.fact.normal.as_ref(), |component| component.normal.as_ref())
    }

    pub fn dose(&self) -> Option<&'a Value> {
        let stated = || self.fact.dosage.as_ref()?.dose.as_ref().filter(|_| !self.is_in_mixture());
        self.item.share.as_deref().or_else(stated)
    }

    /// Whether it is the time before an order was changed or held.
    pub fn is_earlier_stretch(&self) -> bool {
        crate::chart::history::is_earlier_stretch(self.fact)
    }

    pub fn is_in_mixture(&self) -> bool {
        matches!(self.item.part, Part::Ingredient(_))
    }

    /// Whether it says that no allergy is known.
    pub fn denies_allergies(&self) -> bool {
        self.fact.kind == FactKind::Allergy && markers::in_key("no known allergy", &self.group.key)
    }

    pub(super) fn instant(&self) -> Option<i64> {
        self.item.moment.map(super::window::Moment::instant)
    }
}

/// Whether a problem is of a kind that passes in weeks.
pub fn is_passing(problem: &Concept) -> bool {
    static CODES: LazyLock<Vec<&str>> =
        LazyLock::new(|| words::rows(include_str!("passing.tsv")).flat_map(|row| row[0].split(' ')).collect());
    let code = problem.codes(system::ICD10CM).next().unwrap_or_default().replace('.', "");
    CODES.iter().any(|start| code.starts_with(start))
}
