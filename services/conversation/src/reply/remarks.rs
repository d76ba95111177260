//! What an answer must add: why the chart is silent, and what was left out.

use anamnesis_core::{Alert, AlertKind, Assertion, Status};
use anamnesis_memory::query::{End, Field, Omission, Outcome, Query, Reduce, Row, Score, Selection, State, Topic};
use itertools::Itertools;

use super::draft::Draft;
use super::lines::{capitalised, counted};
use super::understood;
use crate::planner::habits::{self, SMOKING_STATUS};
use crate::safety::PREGNANCY_TESTS;

pub(super) const MOST_SHOWN: usize = 3;

impl<'a> Draft<'a> {
    /// "Not recorded" is never left to be read as "no".
    pub(super) fn silence(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let (select, selected) = (&query.select, &outcome.selected);
        let pick = if selected.unpicked.is_empty() { Vec::new() } else { select.pick.clone() };
        let subject = understood::selection(&Selection { pick, ..select.clone() });
        let lacking = selected
            .omissions
            .iter()
            .find(|(why, _)| *why == Omission::NoValue)
            .filter(|_| query.field != Field::Value);
        if select.topic == Topic::Allergy && !outcome.denials.is_empty() && query.reduce == Reduce::List {
            self.is_answered = true;
            return self.records("Allergies", &outcome.denials[outcome.denials.len() - 1..], 1);
        } else if selected.anchors.as_ref().is_some_and(Vec::is_empty) {
            let anchors =
                select.during.as_deref().into_iter().chain(select.relation.as_ref().map(|relation| &relation.anchor));
            self.say(format!("Not recorded: {}.", anchors.map(understood::selection).join(", or ")));
        } else if !selected.unmet.is_empty() && query.reduce == Reduce::List {
            self.is_answered = true;
            self.say(format!("{}: none of the {} measured.", capitalised(&subject), selected.unmet.len()));
            self.cite(&selected.unmet);
        } else if let Some((_, rows)) = lacking {
            let gap = if query.field == Field::Elapsed {
                "No time before now".into()
            } else {
                format!("No {}", understood::field(query.field))
            };
            let goes_on = query.field == Field::StopReason && rows.iter().all(|row| self.executor.is_ongoing(*row));
            self.records(
                &if goes_on {
                    "Not recorded as stopped; still current".into()
                } else {
                    format!("{gap} is recorded for")
                },
                rows,
                MOST_SHOWN,
            );
            let has_growth =
                |test: &&Row<'a>| query.field == Field::Organism && !self.executor.organisms(**test).is_empty();
            let mut grew = selected.unpicked.iter().filter(has_growth);
            let is_first = select.pick == [End::First.into()];
            let (which, grew) = if is_first { ("first", grew.next()) } else { ("latest", grew.next_back()) };
            return grew
                .into_iter()
                .for_each(|test| self.records(&format!("The {which} other test with growth"), &[*test], 1));
        } else if !selected.rows.is_empty() && query.reduce != Reduce::Exists {
            self.records(
                &format!("The chart does not tell the {}. It has", understood::query(query)),
                &selected.rows,
                MOST_SHOWN,
            );
        } else if query.every && !selected.rows.is_empty() {
            self.records("Not all can be judged. None of the others speaks against it", &selected.rows, MOST_SHOWN);
        } else if !select.without.is_empty() {
            self.say(format!("Not recorded: {subject}."));
        } else if select.topic == Topic::Allergy && select.names.is_empty() && selected.in_other_state.is_empty() {
            self.say("Nothing is recorded about allergies. That does not mean that there are none.");
        } else if select.topic.is_measured() && select.value.is_some() && selected.omissions.is_empty() {
            self.say(format!(
                "None measured: {}.",
                understood::selection(&Selection { value: None, ..select.clone() })
            ));
        } else {
            self.say(format!("Not recorded: {subject}."));
        }
        if !selected.in_other_state.is_empty() && (!select.names.is_empty() || select.topic == Topic::Allergy) {
            self.records("The chart has", &selected.in_other_state, MOST_SHOWN);
        }
        self.remarks(query, outcome);
    }

    pub(super) fn remarks(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let (select, selected) = (&query.select, &outcome.selected);
        let is_told =
            |row: &Row| outcome.denials.iter().chain(&selected.rows).any(|told| told.position() == row.position());
        let is_open_question = |row: &Row| {
            select.topic == Topic::Allergy && (row.fact.assertion == Assertion::Possible || outcome.is_empty())
        };
        let unaffirmed = selected.unaffirmed.iter().filter(|row| !select.names.is_empty() || is_open_question(row));
        let unaffirmed = unaffirmed.rev().take(MOST_SHOWN * 4).filter(|row| !is_told(row)).copied().collect_vec();
        if !unaffirmed.is_empty() {
            self.records("Also recorded", &unaffirmed.into_iter().rev().collect_vec(), MOST_SHOWN);
        }
        let against =
            outcome.denials.iter().filter(|row| outcome.verdict == Some(true) && !row.affirms()).copied().collect_vec();
        if !against.is_empty() {
            self.records("Against this", &against, MOST_SHOWN);
            // A symptom may come and go between notes. A problem that the record still lists does not.
            let is_listed = |row: &&Row| {
                select.topic == Topic::Problem && row.fact.origin.quote().is_none() && row.fact.status == Status::Active
            };
            let denial = against.iter().rev().find_map(|row| row.fact.origin.quote());
            if let Some((listed, quote)) = selected.rows.iter().find(is_listed).zip(denial) {
                let text =
                    format!("The record lists {}, but a note or message says: \"{quote}\"", listed.fact.concept.label);
                self.alerts.push(Alert { kind: AlertKind::Conflict, text });
            }
        }
        self.later_notes(query, outcome);
        self.estimate(query, outcome);
        for (why, rows) in &selected.omissions {
            self.omission(*why, rows, query);
        }
        self.beside_smoking_status(select, &selected.rows, &outcome.denials);
        if matches!(select.topic, Topic::Problem | Topic::Social) && select.state == Some(State::Current) {
            self.doubt_status(&selected.rows);
        }
        if select.topic == Topic::Allergy && !select.names.is_empty() && outcome.is_empty() {
            let others = self.executor.select(&Selection::of(Topic::Allergy).current()).rows;
            if !others.is_empty() {
                self.records("Allergies that are recorded", &others, usize::MAX);
            }
        }
        if let ([name], true) = (&select.names[..], select.topic.is_measured() && selected.rows.is_empty()) {
            let others = self.executor.in_other_specimens(name);
            if !others.is_empty() {
                self.records("Measured in another specimen", &others, MOST_SHOWN);
            }
        }
        if select.topic.is_drug() {
            self.drug_remarks(query, outcome);
        }
        if outcome.is_empty() && !select.names.is_empty() && select.topic == Topic::Problem {
            let is_of_pregnancy = select.names.iter().any(|name| name.to_lowercase().starts_with("pregnan"));
            let names = if is_of_pregnancy { PREGNANCY_TESTS.map(Into::into).into() } else { select.names.clone() };
            let tested =
                self.executor.select(&Selection { names, ..Selection::of(Topic::Result) }.picking(End::Last)).rows;
            if !tested.is_empty() {
                self.records("Related result", &tested, MOST_SHOWN);
            }
            let similar = select.names.iter().flat_map(|name| self.executor.of_similar_name(name)).collect_vec();
            if !similar.is_empty() {
                self.records("Of a similar name, and not counted", &similar, MOST_SHOWN);
            }
            let kin = self
                .executor
                .select(&Selection { names: select.names.clone(), ..Selection::of(Topic::FamilyHistory) })
                .rows;
            if !kin.is_empty() {
                self.records("In the family, not the patient", &kin, MOST_SHOWN);
            }
        }
    }

    /// A status that was ticked at one visit may be older than what a problem list or a note says.
    fn beside_smoking_status(&mut self, select: &Selection, rows: &[Row<'a>], denials: &[Row<'a>]) {
        if select.topic != Topic::Result || select.names != [SMOKING_STATUS] {
            return;
        }
        let instant = |row: &Row| row.time().map(|time| time.instant());
        let recorded = rows.iter().chain(denials).filter_map(instant).max();
        let told = self.executor.select(&habits::smoking());
        let later = told.rows.into_iter().chain(told.unaffirmed).filter(|row| instant(row) >= recorded).collect_vec();
        if !later.is_empty() {
            self.records("Recorded since", &later, MOST_SHOWN);
        }
    }

    pub(super) fn doubt_status(&mut self, problems: &[Row<'a>]) {
        let is_unsaid = |row: &&Row| row.fact.status == Status::Unknown && row.fact.origin.quote().is_none();
        match problems.iter().filter(is_unsaid).count() {
            0 => {}
            1 if problems.len() == 1 => self.say("The source does not say whether it is still active."),
            count => self.say(format!(
                "For {}, the source does not say whether the problem is still active.",
                counted(count, "record")
            )),
        }
    }

    /// A note never overrides a structured record, but one that is later and says otherwise is shown.
    fn later_notes(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let instant = |row: &Row| row.time().map(|time| time.instant());
        let Some(told) = outcome.selected.rows.last().or(outcome.denials.last()) else { return };
        let is_other = |echo: &&Row| match query.field {
            Field::Value => {
                query.select.pick.len() == 1
                    && echo.identity() == told.identity()
                    && echo.quantity().map(|said| said.number) != told.quantity().map(|own| own.number)
            }
            _ => outcome.verdict == Some(false),
        };
        let is_latest =
            |echo: &&Row| outcome.selected.unpicked.iter().chain([told]).all(|row| instant(row) < instant(echo));
        if let Some(echo) = outcome.selected.echoes.last().filter(is_other).filter(is_latest) {
            self.records("A later note says otherwise", &[*echo], 1);
        }
    }

    fn omission(&mut self, why: Omission, rows: &[Row<'a>], query: &Query) {
        if why == Omission::Undated && !query.select.names.is_empty() {
            return self.records("Recorded, but not placed in time", rows, MOST_SHOWN);
        }
        let records = counted(rows.len(), "record");
        let labels = || {
            let labels = rows.iter().rev().map(Row::label).unique().collect_vec();
            format!(
                "{}{}",
                labels.iter().take(MOST_SHOWN).join("; "),
                if labels.len() > MOST_SHOWN { "; and others" } else { "" }
            )
        };
        self.say(match why {
            Omission::StatusUnknown => return self.records("Perhaps taken at that time", rows, MOST_SHOWN),
            Omission::Excepted if habits::in_a_word(&query.select).is_some() => format!("In the past: {}.", labels()),
            Omission::Excepted => format!("Left out, as asked: {}.", labels()),
            Omission::OtherProducts => format!("Left out, as other products of the drug: {}.", labels()),
            Omission::Undated => format!("Left out: {records} that cannot be placed in time."),
            Omission::NoStart => {
                format!("Left out: {} with no start time ({}).", counted(rows.len(), "order"), labels())
            }
            Omission::NeverStarted => {
                format!("Left out: {} stopped with no dose or start ({}).", counted(rows.len(), "order"), labels())
            }
            Omission::Bedside => {
                format!("Left out: {records} logged within an emergency or intensive care stay ({}).", labels())
            }
            Omission::Routine => format!("Left out: {records} of routine care ({}).", labels()),
            Omission::NoDisorder => format!("Left out: {} of social or other circumstances.", records),
            Omission::Symptom => format!("Left out: symptoms that notes mention ({}).", labels()),
            Omission::Passed => format!("Left out: acute illnesses from older notes ({}).", labels()),
            Omission::NoValue => format!("Left out: {records} with no {}.", understood::field(query.field)),
            Omission::NotComparable => format!("Left out: {records} whose value, unit or range allows no comparison."),
        });
    }

    /// Where an eGFR or a BMI can be computed from newer results than any recorded, the text gives it. It is no record,
    /// so it is no value.
    fn estimate(&mut self, query: &Query, outcome: &Outcome<'a>) {
        let select = &query.select;
        let [name] = select.names.as_slice() else { return };
        let is_of_now = select.window.is_open()
            && select.during.is_none()
            && select.relation.is_none()
            && select.pick == [End::Last.into()];
        let Some(score) =
            Score::of_measure(name, self.executor.ontology).filter(|_| is_of_now && select.topic.is_measured())
        else {
            return;
        };
        let day = |row: Row| row.time().map(|time| time.start.date());
        let recorded = outcome.selected.rows.iter().chain(&outcome.denials).filter_map(|row| day(*row)).max();
        let computed = self.executor.score(score);
        if computed.value.is_some() && computed.inputs.first().and_then(|input| day(input.row?)) > recorded {
            self.computed(score);
        }
    }
}
