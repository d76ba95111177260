//! What a clinician sees on opening a chart.

use anamnesis_core::{Alert, Assertion, PatientId, Result, Status};
use anamnesis_memory::query::{End, Executor, Field, Pick, Query, Reduce, Row, Selection, Topic};
use anamnesis_memory::{Banner, Platform};
use anamnesis_store::Caller;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{read_page, records_of};
use crate::reply::{Entry, Flag};
use crate::safety;

#[derive(Serialize, ToSchema)]
pub struct Overview {
    pub patient: Banner,
    pub age: Option<i16>,
    /// Those that stand, and those that are suspected.
    pub allergies: Vec<Entry>,
    /// The record that says that none is known. With neither it nor an allergy, nothing is recorded.
    pub no_known_allergy: Option<Entry>,
    pub problems: Vec<Entry>,
    /// How many of them are listed only because no record says that they have ended.
    pub problems_without_status: usize,
    pub drugs: Vec<Entry>,
    /// The last result of each test, where that is out of range.
    pub abnormal: Vec<Entry>,
    pub last_visit: Option<Entry>,
    /// What the safety rules find among the current drugs.
    pub alerts: Vec<Alert>,
    /// Whether some of the chart is kept from this reader.
    pub incomplete: bool,
}

pub fn overview(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Overview> {
    read_page(platform, caller, patient, "overview", |consultation, executor| {
        let Executor { chart, ontology, context, .. } = executor;
        let current = |topic| Selection::of(topic).current();
        let allergies = executor.run(&Query::new(current(Topic::Allergy), Field::Name, Reduce::List));
        let suspected = allergies.selected.unaffirmed.iter().filter(|row| row.fact.assertion == Assertion::Possible);
        let mut results =
            executor.select(&Selection::of(Topic::Result).picking(Pick { each: true, ..End::Last.into() })).rows;
        results.retain(|row| Flag::of(executor, *row).is_some());
        let last_visit = executor.select(&Selection::of(Topic::Visit).picking(End::Last)).rows.pop();
        let mut problems = executor.select(&current(Topic::Problem)).rows;
        // So that the problem list comes before what only a note mentions.
        problems.sort_by_key(|row| row.fact.origin.quote().is_none());
        let overview = Overview {
            patient: platform.open_banner(consultation.permit)?,
            age: executor.age_at(context.present()),
            allergies: latest_of_each(executor, suspected.chain(&allergies.selected.rows).copied().collect()),
            no_known_allergy: allergies.denials.last().map(|row| Entry::of(executor, *row)),
            problems_without_status: distinct(problems.clone())
                .filter(|row| row.fact.status == Status::Unknown)
                .count(),
            problems: latest_of_each(executor, problems),
            // Two orders of one drug are both shown.
            drugs: executor
                .select(&current(Topic::Drug))
                .rows
                .iter()
                .rev()
                .map(|row| Entry::of(executor, *row))
                .collect(),
            abnormal: latest_of_each(executor, results),
            last_visit: last_visit.map(|row| Entry::of(executor, row)),
            alerts: safety::review(chart, ontology, context),
            incomplete: chart.incomplete,
        };
        let lists = [&overview.allergies, &overview.problems, &overview.drugs, &overview.abnormal];
        let entries = lists.into_iter().flatten().chain(&overview.no_known_allergy).chain(&overview.last_visit);
        let records = records_of(entries.flat_map(|entry| &entry.citations));
        Ok((overview, records))
    })
}

fn latest_of_each<'a>(executor: Executor<'a>, rows: Vec<Row<'a>>) -> Vec<Entry> {
    distinct(rows).map(|row| Entry::of(executor, row)).collect()
}

fn distinct(rows: Vec<Row<'_>>) -> impl Iterator<Item = Row<'_>> {
    rows.into_iter().rev().unique_by(|row| (row.identity(), row.fact.side))
}
