//! Yes, no, or that the chart does not tell.

use anamnesis_core::{Assertion, Concept, Status};
use itertools::Itertools;

use super::window::is_after;
use super::{
    Criterion, Executor, Field, Omission, Outcome, Query, Row, Selected, Selection, State, Topic, markers, words,
};

impl<'a> Executor<'a> {
    /// Yes needs a record that affirms it, and no a record that denies it.
    pub(super) fn decide(&self, outcome: &mut Outcome<'a>, query: &Query) {
        let (selected, selection) = (&mut outcome.selected, &query.select);
        if query.field == Field::Organism {
            outcome.denials = selected.sift(|row| !self.organisms(row).is_empty());
            let is_unclear = |row: &Row<'a>| self.meets(*row, &Criterion::Negative, None) != Some(true);
            if selected.rows.is_empty() && outcome.denials.iter().any(is_unclear) {
                selected.omit(Omission::NoValue, std::mem::take(&mut outcome.denials));
            }
        } else if let Some(test) = &query.test {
            let judge = self.judge(test, &selected.rows);
            selected.require(Omission::NotComparable, |row| judge(row).is_some());
            outcome.denials = selected.sift(|row| judge(row) == Some(true));
        } else if selection.state == Some(State::Off) {
            outcome.denials = selected.in_other_state.clone();
        } else {
            outcome.denials = self.denials(selected, selection);
            // Only a structured record outweighs a structured denial.
            if outcome.denials.iter().any(|row| !row.item.is_prose) && selected.rows.iter().all(|row| row.item.is_prose)
            {
                selected.echoes.append(&mut selected.rows);
            }
        }
        let is_in_doubt = selected
            .omissions
            .iter()
            .any(|(why, _)| matches!(why, Omission::NotComparable | Omission::StatusUnknown | Omission::Undated));
        let may_be_unnamed = selection.topic.is_drug() && self.has_unnamed_drugs();
        // To be off a class of drugs is to be off each of them.
        if query.every || selection.state == Some(State::Off) {
            let is_sure = !selected.rows.is_empty() && !is_in_doubt && !may_be_unnamed;
            outcome.verdict = if outcome.denials.is_empty() { is_sure.then_some(true) } else { Some(false) };
            return;
        }
        let is_denied = !outcome.denials.is_empty() && !may_be_unnamed && (!is_in_doubt || selection.names.is_empty());
        outcome.verdict = if selected.rows.is_empty() { is_denied.then_some(false) } else { Some(true) };
    }

    fn denials(&self, selected: &Selected<'a>, selection: &Selection) -> Vec<Row<'a>> {
        if selection.topic == Topic::Allergy && selection.names.is_empty() {
            let covers_all = |row: &Row| !markers::in_text("no known food allergy", row.label());
            return self
                .none_known(selection)
                .into_iter()
                .filter(|row| selected.rows.is_empty() && covers_all(row))
                .collect();
        }
        let has_ended = |row: &&Row| {
            matches!(self.status(**row), Status::Stopped | Status::Completed | Status::Resolved | Status::OnHold)
                || row.fact.kind.is_drug() && row.end().is_some_and(|end| is_after(self.context.present(), end))
        };
        let in_other_state =
            selected.in_other_state.iter().filter(|row| selection.state == Some(State::Ended) || has_ended(row));
        // That one drug was stopped or one symptom denied says nothing of drugs or symptoms at large.
        let is_specific = !selection.names.is_empty() || selection.topic.is_visit();
        let denies = |row: &&Row| {
            row.fact.assertion == Assertion::Absent || matches!(row.fact.status, Status::NotDone | Status::Prohibited)
        };
        let denied = selected
            .unaffirmed
            .iter()
            .filter(denies)
            .chain(in_other_state)
            .filter(|row| is_specific && self.speaks_for(**row, selection));
        let mut denials = denied.chain(&selected.unmet).copied().collect_vec();
        let suspected =
            selected.unaffirmed.iter().filter(|row| row.fact.assertion == Assertion::Possible).map(Row::instant).max();
        if suspected.is_some() && suspected >= denials.iter().map(Row::instant).max() {
            return Vec::new();
        }
        if selection.topic == Topic::Allergy && selected.rows.is_empty() && suspected.is_none() {
            denials.extend(self.none_known(selection));
        }
        denials.sort_by_key(Row::instant);
        denials
    }

    /// A denial holds for all below it and nothing above: "no type 1 diabetes" leaves diabetes open.
    fn speaks_for(&self, row: Row, selection: &Selection) -> bool {
        if selection.topic == Topic::Social {
            // "Does not smoke" leaves the past open, and "no alcohol abuse" leaves drinking open.
            return selection.state == Some(State::Current) && !markers::in_text("narrower habit", row.label());
        }
        let terms = &self.ontology.terms;
        let is_covered = |name: &String| {
            let Some(asked) = terms.lookup(name) else { return true };
            words::key(row.label())
                .split(' ')
                .all(|word| ["in", "of", "the"].contains(&word) || words::holds(&words::key(name), word))
                || terms
                    .lookup(row.label())
                    .is_some_and(|denied| denied == asked || terms.covers(&denied, &Concept::named(name)))
        };
        !matches!(selection.topic, Topic::Problem | Topic::FamilyHistory) || selection.names.iter().all(is_covered)
    }

    /// The records of "no known allergy" that speak to the selection. "No known drug allergy" says nothing of nuts.
    pub(super) fn none_known(&self, selection: &Selection) -> Vec<Row<'a>> {
        let is_drug = |name: &String| name == "medication" || self.ontology.drugs.lookup(name).is_some();
        let speaks = |row: &Row| {
            let is_general = words::key(row.label()).split(' ').count() <= 3
                && !markers::in_text("no known drug allergy", row.label());
            selection.names.is_empty()
                || is_general
                || markers::in_text("no known drug allergy", row.label()) && selection.names.iter().all(is_drug)
        };
        let all = self.gather(&Selection::of(Topic::Allergy), false);
        let has_any = all.rows.iter().any(|row| self.is_ongoing(*row));
        all.unaffirmed.into_iter().filter(|row| row.denies_allergies() && !has_any).filter(speaks).collect()
    }
}
