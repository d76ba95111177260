//! What an answer about drugs must add.

use anamnesis_core::{FactKind, Status};
use anamnesis_memory::query::{
    Dated, End, Field, Outcome, Query, Reduce, Row, Selection, State, Topic, drug_conflicts,
};
use itertools::Itertools;

use super::draft::Draft;
use super::lines::counted;
use super::remarks::MOST_SHOWN;

impl<'a> Draft<'a> {
    pub(super) fn drug_remarks(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let select = &query.select;
        if select.topic == Topic::Administration && (query.reduce == Reduce::Exists || outcome.is_empty()) {
            let orders = self
                .executor
                .select(&Selection { topic: Topic::Prescription, pick: Vec::new(), ..select.clone() })
                .rows;
            if !orders.is_empty() {
                self.records("Ordered", &orders, MOST_SHOWN);
            }
        }
        self.uncharted_doses(query, outcome);
        self.perhaps_later(query, outcome);
        if select.state == Some(State::Off) {
            self.said_not_taken(select);
        }
        if query.reduce == Reduce::Distinct && query.field == Field::Name && query.per.is_none() && !outcome.is_empty()
        {
            let entries = outcome.selected.rows.iter().unique_by(|row| row.label());
            let ingredients =
                entries.flat_map(|row| self.executor.ontology.drugs.identify(row.concept())).unique().count();
            self.say(format!(
                "Drugs are counted as the source names them; they hold {}.",
                counted(ingredients, "known active ingredient")
            ));
        }
        if select.state == Some(State::Current) && select.names.is_empty() {
            let is_held =
                |row: &&Row| self.executor.status(**row) == Status::OnHold && row.fact.kind == FactKind::DrugOrder;
            let held = outcome.selected.in_other_state.iter().filter(is_held).copied().collect_vec();
            if !held.is_empty() {
                self.records("On hold", &held, usize::MAX);
            }
        }
        if select.state == Some(State::Current) && select.names.is_empty() {
            let has_run = |row: &&Row| row.fact.status == Status::Active && row.fact.kind == FactKind::DrugOrder;
            let run = outcome.selected.in_other_state.iter().filter(has_run).copied().collect_vec();
            if !run.is_empty() {
                self.records("Still marked active, though the course has ended", &run, usize::MAX);
            }
        }
        if outcome.verdict != Some(true) && !select.names.is_empty() && self.executor.has_unnamed_drugs() {
            self.say("The chart has drug records whose drug has not arrived yet, and this may be among them.");
        }
        let person = &self.executor.chart.person;
        if select.state == Some(State::Current) && !outcome.is_empty() && self.is_dead() {
            self.say(format!(
                "The patient has died{}.",
                person.death.map(|death| format!(" ({})", death.day().spelled())).unwrap_or_default()
            ));
        }
    }

    fn uncharted_doses(&mut self, query: &Query, outcome: &Outcome<'a>) {
        const GAP: &str = "Doses are charted only for the intensive care or emergency stay";
        let (executor, select) = (self.executor, &query.select);
        let is_uncharted = |order: &Row| executor.is_off_the_dose_chart(*order);
        if select.topic == Topic::Administration && executor.lacks_ward_doses() {
            let orders = Selection { topic: Topic::Prescription, pick: Vec::new(), ..select.clone() };
            let orders = executor.select(&orders).rows.into_iter().filter(is_uncharted).collect_vec();
            if !orders.is_empty() {
                self.records(&format!("{GAP}. Ordered outside it, and perhaps given"), &orders, MOST_SHOWN);
            }
        } else if select.topic == Topic::Prescription
            && !select.pick.is_empty()
            && outcome.selected.rows.iter().any(is_uncharted)
        {
            self.say(format!("{GAP}, so the chart does not say whether this order was carried out."));
        }
    }

    /// An order with no start is placed at its writing, which is only the soonest that it can have begun.
    fn perhaps_later(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let written = |row: &Row| row.fact.time.map(|time| time.instant());
        let is_timed_order = |row: &&Row| row.fact.kind == FactKind::DrugOrder && row.dated() == Dated::Exactly;
        let last = outcome.selected.rows.last().filter(is_timed_order);
        let Some(since) = last.and_then(written).filter(|_| query.select.pick == [End::Last.into()]) else { return };
        let is_rival = |row: &&Row| row.dated() == Dated::Ordered && written(row) >= Some(since);
        let rivals = outcome.selected.unpicked.iter().filter(is_rival).copied().collect_vec();
        if !rivals.is_empty() {
            self.records("Written no sooner, with no start time, and so perhaps later", &rivals, MOST_SHOWN);
        }
    }

    /// The order decides what is current, but whoever asks what is not taken must hear the patient's word.
    fn said_not_taken(&mut self, select: &Selection) {
        let executor = self.executor;
        let conflicts = drug_conflicts(executor.chart, executor.ontology, executor.context);
        for order in executor.select(&select.clone().current()).rows {
            if let Some(conflict) = conflicts.iter().find(|one| one.is_ordered && one.order.id == order.fact.id) {
                self.records("Ordered, but reported as not taken", &[order], 1);
                self.citations.extend(conflict.report.citations());
            }
        }
    }
}
