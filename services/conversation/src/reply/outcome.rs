//! The reply to one query.

use anamnesis_core::{FactKind, Quantity};
use anamnesis_memory::query::{Datum, Field, Figure, Outcome, Period, Query, Reading, Reduce, Row, Topic};
use itertools::Itertools;

use super::draft::Draft;
use super::lines::{self, amount, capitalised, counted};
use super::understood;

/// A drug or problem list is shown whole up to this length, and a series of values up to the shorter.
const LONGEST_LIST: usize = 60;
const LONGEST_SERIES: usize = 24;
const MOST_EVIDENCE: usize = 5;

impl<'a> Draft<'a> {
    pub(super) fn query(&mut self, query: &Query) {
        let outcome = self.executor.run(query);
        self.values.extend(outcome.values(query));
        self.outcome(query, &outcome);
    }

    pub(super) fn outcome(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let heading = capitalised(&understood::query(query));
        if let Some(verdict) = outcome.verdict {
            self.verdict(query, outcome, verdict);
        } else if !outcome.figures.is_empty() {
            self.figures(&heading, query, outcome);
        } else if !outcome.readings.is_empty() {
            self.readings(&heading, query, outcome);
        } else {
            return self.silence(query, outcome);
        }
        self.is_answered = true;
        self.remarks(query, outcome);
    }

    /// The latest of each thing first, each cited.
    pub(super) fn records(&mut self, heading: &str, rows: &[Row<'a>], most: usize) {
        let executor = self.executor;
        let shown = rows.iter().rev().copied().collect_vec();
        self.list(heading, shown.iter().map(|row| lines::record(executor, *row)), most);
        self.cite(rows);
    }

    fn verdict(&mut self, query: &Query, outcome: &Outcome<'a>, verdict: bool) {
        let subject = capitalised(&understood::selection(&query.select));
        let rows = if verdict { &outcome.selected.rows } else { &outcome.denials };
        if !verdict && !outcome.selected.unmet.is_empty() {
            self.say(format!("No. {subject}: none of the {} measured.", rows.len()));
            return self.records("Measured", rows, MOST_EVIDENCE);
        }
        let heading = format!("{}. {subject}", if verdict { "Yes" } else { "No" });
        if !query.select.topic.is_drug() {
            let most = if query.select.names.is_empty() && query.select.topic == Topic::Allergy {
                LONGEST_LIST
            } else {
                MOST_EVIDENCE
            };
            self.records(&heading, rows, most);
            return self.cite_findings(rows);
        }
        // What was ordered, given, dispensed and reported is kept apart.
        let stages = [
            (FactKind::DrugOrder, "Ordered"),
            (FactKind::DrugGiven, "Given"),
            (FactKind::DrugDispensed, "Dispensed"),
            (FactKind::DrugReported, "Reported"),
        ];
        self.say(format!("{heading}."));
        for (kind, stage) in stages {
            let rows = rows.iter().filter(|row| row.fact.kind == kind).copied().collect_vec();
            if !rows.is_empty() {
                self.records(stage, &rows, MOST_EVIDENCE);
            }
        }
    }

    fn figures(&mut self, heading: &str, query: &Query, outcome: &Outcome<'a>) {
        let rows = &outcome.selected.rows;
        let stated = |figure: &Figure| match query.reduce {
            Reduce::Count | Reduce::Distinct => amount(&figure.quantity),
            Reduce::Change => lines::signed(&figure.quantity),
            _ => format!("{}, from {}", amount(&figure.quantity), counted(figure.records, "record")),
        };
        let dated = |figure: &Figure| match figure.period {
            Some(period) => format!(
                "{}{}: {}",
                if query.per == Some(Period::Week) { "week of " } else { "" },
                period.spelled(),
                stated(figure)
            ),
            None => stated(figure),
        };
        self.list(heading, outcome.figures.iter().map(dated), LONGEST_LIST);
        let executor = self.executor;
        match rows.as_slice() {
            [] => self.records("Measured", &outcome.selected.unmet, MOST_EVIDENCE),
            [first, .., last] if rows.len() > MOST_EVIDENCE => {
                self.say(format!(
                    "First: {}. Last: {}.",
                    lines::record(executor, *first),
                    lines::record(executor, *last)
                ));
                self.cite(rows);
            }
            _ => self.records("From", rows, MOST_EVIDENCE),
        }
    }

    fn readings(&mut self, heading: &str, query: &Query, outcome: &Outcome<'a>) {
        let (executor, rows) = (self.executor, &outcome.selected.rows);
        if let Some(pressure) = split_pressure(&outcome.readings) {
            self.say(format!("{heading}: {pressure} ({}).", lines::when(executor, rows[0])));
            return self.cite(rows);
        }
        let is_roll = query.field == Field::Name && query.select.pick.is_empty() && !query.select.topic.is_measured();
        let mut shown = outcome.readings.iter().rev().collect_vec();
        if is_roll {
            let telling = |reading: &&Reading<'a>| {
                (
                    reading.row.identity(),
                    &reading.row.fact.body.subject,
                    reading.row.fact.kind,
                    reading.row.dose().filter(|_| query.select.state.is_some()).map(ToString::to_string),
                )
            };
            shown = shown.into_iter().unique_by(telling).collect();
        }
        let is_in_record = matches!(query.field, Field::Name | Field::Time)
            || matches!(query.field, Field::Value | Field::Dose) && query.unit.is_none();
        let usual = rows
            .iter()
            .rev()
            .find_map(Row::quantity)
            .filter(|_| query.field == Field::Value && rows.iter().map(Row::identity).all_equal());
        let line = |reading: &&Reading<'a>| {
            let record = lines::record(executor, reading.row);
            let converted =
                usual.and_then(|usual| executor.converted(reading.row, &usual.unit)).filter(|_| query.unit.is_none());
            match converted {
                Some(converted) => format!("{record}, which is {}", amount(&converted)),
                None if is_in_record => record,
                None => format!("{}; {record}", reading.data.iter().map(lines::datum).join(", ")),
            }
        };
        self.list(heading, shown.iter().map(line), if is_roll { LONGEST_LIST } else { LONGEST_SERIES });
        if is_roll {
            self.cite(&shown.iter().rev().map(|reading| reading.row).collect_vec());
        }
        self.cite(rows);
        self.cite_findings(rows);
        if query.reduce == Reduce::Trend {
            self.direction(rows);
        }
        if let Some(previous) = executor.previous(outcome, query).filter(|_| query.field == Field::Value) {
            let value = previous
                .shown_value()
                .map(|value| lines::shortened(&value))
                .unwrap_or_else(|| executor.organisms(previous).join(" and "));
            let converted = usual
                .and_then(|usual| executor.converted(previous, &usual.unit))
                .map(|same| format!(", which is {}", amount(&same)));
            self.say(format!(
                "Before that: {value}{} ({}).",
                converted.unwrap_or_default(),
                lines::when(executor, previous)
            ));
            self.cite(&[previous]);
        }
    }

    fn cite_findings(&mut self, rows: &[Row<'a>]) {
        let tests = rows.iter().rev().take(LONGEST_SERIES).filter(|row| row.is(Topic::Microbiology));
        let organisms = tests.flat_map(|test| self.executor.below(*test, Topic::Organism)).collect_vec();
        self.cite(&organisms);
    }

    fn direction(&mut self, rows: &[Row<'a>]) {
        let ([first, .., last], true) = (rows, rows.iter().map(Row::identity).all_equal()) else { return };
        let Some((from, to)) = first.quantity().zip(last.quantity()) else { return };
        let from = self.executor.converted(*first, &to.unit).unwrap_or_else(|| from.clone());
        if from.unit == to.unit && from.comparator.or(to.comparator).is_none() {
            let change = Quantity::new(to.number - from.number, &*to.unit);
            self.say(format!("From the first to the last: {}.", lines::signed(&change)));
        }
    }
}

/// A blood pressure that came as two results.
fn split_pressure(readings: &[Reading]) -> Option<String> {
    let [systolic, diastolic] = readings else { return None };
    let ([Datum::Number(upper)], [Datum::Number(lower)]) = (systolic.data.as_slice(), diastolic.data.as_slice()) else {
        return None;
    };
    systolic.row.pairs_with(diastolic.row).then(|| format!("{}/{lower}", upper.number))
}
