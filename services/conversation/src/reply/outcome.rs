//! The reply to one query.

use anamnesis_core::{FactKind, Quantity};
use anamnesis_memory::query::{
    Clock, Datum, Executor, Field, Figure, Outcome, Period, Query, Reading, Reduce, Row, Topic, words,
};
use itertools::Itertools;

use super::draft::Draft;
use super::lines::{self, Line, amount, capitalised, counted};
use super::understood;

/// A drug or problem list is shown whole up to this length, and a series of values up to the shorter.
const LONGEST_LIST: usize = 60;
const LONGEST_SERIES: usize = 24;
const MOST_EVIDENCE: usize = 5;
const STAGES: [(FactKind, &str); 4] = [
    (FactKind::DrugOrder, "Ordered"),
    (FactKind::DrugGiven, "Given"),
    (FactKind::DrugDispensed, "Dispensed"),
    (FactKind::DrugReported, "Reported"),
];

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

    /// The latest first, each cited.
    pub(super) fn records(&mut self, heading: &str, rows: &[Row<'a>], most: usize) {
        let executor = self.executor;
        self.list(heading, rows.iter().rev().map(|row| lines::record(executor, *row)), most);
        self.cite(rows);
    }

    fn verdict(&mut self, query: &Query, outcome: &Outcome<'a>, verdict: bool) {
        let (select, word) = (&query.select, if verdict { "Yes" } else { "No" });
        let rows = if verdict { &outcome.selected.rows } else { &outcome.denials };
        if !verdict && !outcome.selected.unmet.is_empty() {
            self.say(format!("No: none of the {} measured is {}.", rows.len(), understood::condition(select)));
            return self.records("Measured", rows, MOST_EVIDENCE);
        }
        let heading = understood::scope(query).map_or_else(|| word.into(), |scope| format!("{word} ({scope})"));
        if !select.topic.is_drug() || rows.iter().map(|row| row.fact.kind).all_equal() {
            let is_roll = select.names.is_empty() && select.state.is_some();
            self.records(&heading, rows, if is_roll { LONGEST_LIST } else { MOST_EVIDENCE });
            return self.cite_findings(rows);
        }
        self.say(format!("{heading}."));
        for (kind, stage) in STAGES {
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
        if !outcome.periods.is_empty() {
            self.list("Each period that has a record", outcome.periods.iter().map(dated), LONGEST_SERIES);
        }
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
        let is_roll = query.field == Field::Name && query.select.pick.is_empty() && !query.select.topic.is_measured();
        let mut shown = outcome.readings.iter().rev().collect_vec();
        if is_roll {
            let dose = |row: Row| row.dose().filter(|_| query.select.state.is_some()).map(ToString::to_string);
            shown = shown
                .into_iter()
                .unique_by(|Reading { row, .. }| (row.identity(), &row.fact.body.subject, row.fact.kind, dose(*row)))
                .collect();
            shown.sort_by_key(|reading| reading.row.fact.origin.quote().is_some());
        }
        let is_one_test =
            query.field == Field::Value && query.unit.is_none() && rows.iter().map(Row::identity).all_equal();
        let latest_unit =
            rows.iter().rev().find_map(Row::quantity).filter(|_| is_one_test).map(|latest| latest.unit.as_str());
        let line = |row: Row<'a>| {
            let unit = executor
                .preferred_unit(row)
                .or(latest_unit)
                .filter(|_| query.field == Field::Value && query.unit.is_none());
            let converted = unit
                .and_then(|unit| executor.converted(row, unit))
                .filter(|same| Some(same.number) != row.quantity().map(|own| own.number));
            Line::of(executor, row, is_named(executor, row, query))
                .saying(converted.map(|same| format!("which is {}", amount(&same))))
        };
        let told = |Reading { row, data }: &Reading<'a>| {
            let (mut line, answer) = (line(*row), data.iter().map(lines::datum).join(", "));
            match query.field {
                Field::Name => line.whole(),
                Field::Value | Field::Dose if query.unit.is_none() => line.whole(),
                Field::Time if row.value().is_some() || row.pressures().is_some() => line.whole(),
                Field::Time if query.select.clock != Clock::End && matches!(data[0], Datum::Time(_)) => {
                    line.led_by(&line.when)
                }
                field => {
                    line.reason.take_if(|_| field == Field::StopReason);
                    line.led_by(&answer)
                }
            }
        };
        self.list(
            heading,
            shown.iter().map(|reading| told(reading)),
            if is_roll { LONGEST_LIST } else { LONGEST_SERIES },
        );
        if is_roll {
            self.cite(&shown.iter().rev().map(|reading| reading.row).collect_vec());
        }
        self.cite(rows);
        self.cite_findings(rows);
        if query.reduce == Reduce::Trend {
            self.direction(rows);
        }
        if let Some(previous) = executor.previous(outcome, query).filter(|_| query.field == Field::Value) {
            self.say(format!("Before that: {}.", line(previous).whole()));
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

/// Whether the heading names the record well enough. A class or a family of tests does not.
fn is_named(executor: Executor, row: Row, query: &Query) -> bool {
    let is_plain_visit = row.fact.kind == FactKind::Encounter
        && !row.is(Topic::Unit)
        && query.field != Field::Name
        && row.label().to_lowercase().contains("encounter");
    let [name] = query.select.names.as_slice() else { return is_plain_visit };
    let is_same_test = executor.ontology.measures.lookup(name).is_some_and(|measure| measure.name() == row.identity());
    query.field != Field::Name && (is_same_test && row.is(Topic::Result) || words::key(name) == words::key(row.label()))
}
