//! A patient on one screen.

use anamnesis_core::{ClinicalTime, Precision};
use anamnesis_memory::query::{
    Criterion, Demographic, End, Field, Latest, Omission, Query, Reduce, Row, Selection, Topic, Window,
};
use itertools::Itertools;
use jiff::ToSpan;

use super::draft::Draft;
use super::lines::{self, capitalised, counted};

const MOST_PROBLEMS: usize = 15;
const MOST_RESULTS: usize = 8;

impl<'a> Draft<'a> {
    pub(super) fn summary(&mut self) {
        let about = [Demographic::Name, Demographic::Sex, Demographic::Age, Demographic::Deceased];
        let about = about.into_iter().filter_map(|asked| self.personal(asked)).map(|(text, _)| text).join(", ");
        if !about.is_empty() {
            self.say(format!("{}.", capitalised(&about)));
            self.citations.extend(self.executor.chart.person.citations());
        }
        let current = |topic| Query::new(Selection::of(topic).current(), Field::Name, Reduce::List);
        let allergies = current(Topic::Allergy);
        self.outcome(&allergies, &self.executor.run(&allergies));

        let problems = self.executor.select(&current(Topic::Problem).select);
        self.section("Active problems", &problems.rows, MOST_PROBLEMS);
        self.doubt_status(&problems.rows);
        let drugs = current(Topic::Drug);
        self.outcome(&drugs, &self.executor.run(&drugs));
        self.abnormal_results();
        if let Some(visit) = self.executor.select(&Selection::of(Topic::Visit).picking(End::Last)).rows.pop() {
            self.records("Last visit", &[visit], 1);
        }
        let omitted = |wanted| {
            problems.omissions.iter().filter(|(why, _)| *why == wanted).flat_map(|(_, rows)| rows).collect_vec()
        };
        let kinds = [
            (problems.in_other_state.iter().collect_vec(), "resolved problem"),
            (omitted(Omission::NoDisorder), "social or other finding"),
            (omitted(Omission::Symptom), "noted symptom"),
            (omitted(Omission::Passed), "earlier acute problem"),
        ];
        let counts = kinds.map(|(rows, noun)| (rows.into_iter().map(Row::identity).unique().count(), noun));
        let counts =
            counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun) + ", ");
        self.say(format!(
            "Left out: {}past drugs, normal and older results, procedures, vaccines and notes.",
            counts.collect::<String>()
        ));
        self.is_answered = true;
    }

    fn section(&mut self, heading: &str, rows: &[Row<'a>], most: usize) {
        let mut distinct = rows.iter().rev().copied().unique_by(Row::identity).collect_vec();
        distinct.sort_by_key(|row| row.fact.origin.quote().is_some());
        distinct.reverse();
        if distinct.is_empty() {
            self.say(format!("{heading}: none recorded."))
        } else {
            self.records(heading, &distinct, most)
        }
    }

    /// The latest of each test, where that is out of range and from the last year of the chart's results.
    fn abnormal_results(&mut self) {
        let executor = self.executor;
        let Some(last) = executor.last_time(Topic::Result) else { return self.say("Results: none recorded.") };
        let from = ClinicalTime::new(last.start.saturating_sub(1.year()), Precision::Day, None);
        let recent = Selection { window: Window { from: Some(from), to: None }, ..Selection::of(Topic::Result) };
        let is_abnormal = |row: &Row<'a>| executor.meets(*row, &Criterion::Abnormal, None) == Some(true);
        // A note's value is shown where it is abnormal, and beside an abnormal result that it would hide.
        let shown = |Latest { recorded, noted }| {
            let recorded = recorded.filter(is_abnormal);
            [recorded, noted.filter(|noted| recorded.is_some() || is_abnormal(noted))]
        };
        let latest = executor.latest(&recent).into_iter().flat_map(shown).flatten().collect_vec();
        let heading = match latest.iter().filter_map(Row::time).max_by_key(ClinicalTime::instant) {
            Some(noted) if noted.day().start > last.start => {
                format!("Abnormal at last measurement, from {} to {}", from.spelled(), noted.day().spelled())
            }
            _ => format!("Abnormal at last measurement, in the year to {}", last.day().spelled()),
        };
        if latest.is_empty() {
            return self.say(format!("{heading}: none among those with a range."));
        }
        self.list(&heading, latest.iter().rev().map(|row| lines::record(executor, *row)), MOST_RESULTS);
        self.cite(&latest);
    }
}
