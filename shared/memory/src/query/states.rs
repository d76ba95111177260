//! Whether a record is current, over, or of a drug that is not being taken.

use anamnesis_core::{Assertion, Fact, FactKind, Memory, Status};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Part;
use super::echoes::sameness;
use super::window::is_after;
use super::{DRUG_LISTS, Executor, Omission, Row, Selected, Selection, State, Topic, current_among};

impl<'a> Executor<'a> {
    pub fn is_ongoing(&self, row: Row) -> bool {
        let present = self.context.present();
        let spans_present = |end| !is_after(present, end) && row.time().is_some_and(|start| !is_after(start, present));
        match (row.fact.kind, self.status(row), row.end()) {
            (FactKind::Encounter, _, Some(end)) => {
                spans_present(end) || row.fact.status == Status::Active && row.item.part == Part::Whole
            }
            (FactKind::Encounter, status, None) => status == Status::Active,
            (_, Status::Active, _) => true,
            (FactKind::Request | FactKind::CarePlan, Status::Planned, _) => true,
            (_, Status::Unknown, _) if self.context.doubts(row.fact) => false,
            (_, Status::Unknown, end) => end.is_none_or(|end| !is_after(present, end)),
            _ => false,
        }
    }

    pub(super) fn filter_by_state(&self, selected: &mut Selected<'a>, selection: &Selection, state: State) {
        if selection.topic.is_drug() {
            return self.filter_drugs_by_state(selected, selection, state);
        }
        let wants_current = state == State::Current;
        // What one note affirms, a later one may deny or call resolved.
        let closing = selected.unaffirmed.iter().filter(|row| row.fact.assertion == Assertion::Absent);
        let closing = closing.chain(selected.rows.iter().filter(|row| row.fact.status == Status::Resolved));
        let closed = closing.map(|row| (sameness(row), row.instant())).into_grouping_map().max();
        let is_closed =
            |row: Row| row.item.is_prose && closed.get(&sameness(&row)).is_some_and(|at| *at > row.instant());
        selected.in_other_state = selected.sift(|row| (self.is_ongoing(row) && !is_closed(row)) == wants_current);
        // A note does not reopen what a structured record has closed.
        let recorded: FxHashSet<_> =
            selected.in_other_state.iter().filter(|row| !row.item.is_prose).map(sameness).collect();
        let reopened = selected
            .sift(|row| !row.item.is_prose || !selection.names.is_empty() || !recorded.contains(&sameness(&row)));
        selected.in_other_state.extend(reopened);
    }

    fn filter_drugs_by_state(&self, selected: &mut Selected<'a>, selection: &Selection, state: State) {
        let taken = current_among(self.chart.of_kinds(&DRUG_LISTS), self.ontology, self.context);
        let addresses: FxHashSet<*const Memory<Fact>> = taken.iter().copied().map(std::ptr::from_ref).collect();
        let is_taken = |row: Row| addresses.contains(&std::ptr::from_ref(row.fact));
        let has_ended = |row: Row| matches!(self.status(row), Status::Stopped | Status::Completed | Status::OnHold);
        if selection.topic == Topic::Drug {
            selected.rows.retain(|row| row.is(Topic::Prescription) || row.is(Topic::ReportedDrug));
        }
        let mut known = FxHashMap::default();
        let mut drug = |row: Row| {
            known.entry(row.item.group).or_insert_with(|| self.ontology.drugs.identify(row.concept())).clone()
        };
        selected.in_other_state = match state {
            State::Current => {
                selected.require(Omission::StatusUnknown, |row| !self.context.doubts(row.fact));
                selected.sift(is_taken)
            }
            State::Ended => {
                // An order that gave way to another of the same drug is a change of dose, and no stop.
                let going_on = selected.rows.iter().filter(|row| !selection.names.is_empty() && is_taken(**row));
                let going_on: FxHashSet<_> = going_on.map(|row| drug(*row)).filter(|drug| !drug.is_empty()).collect();
                selected.sift(|row| has_ended(row) && !row.is_earlier_stretch() && !going_on.contains(&drug(row)))
            }
            State::Off => {
                let current = selected.rows.iter().copied().filter(|row| is_taken(*row)).collect_vec();
                let labels: FxHashSet<_> = current.iter().map(Row::identity).collect();
                let ingredients: FxHashSet<_> = current.iter().flat_map(|row| drug(*row)).collect();
                selected.require(Omission::StatusUnknown, |row| !self.context.doubts(row.fact));
                selected.rows.retain(|&row| {
                    let own = drug(row);
                    let goes_on = !own.is_empty() && own.iter().all(|ingredient| ingredients.contains(ingredient));
                    (has_ended(row) || row.is(Topic::Prescription)) && !goes_on && !labels.contains(row.identity())
                });
                current
            }
        };
    }
}
