//! From a selection to its records.

use anamnesis_core::{Assertion, DetailKind, Fact, FactKind, Memory, Status};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::once_per_label;
use super::catalog::Part;
use super::echoes::{prefer_structured, sameness};
use super::window::{DAY_MS, Moment, is_after};
use super::{Clock, Dated, End, Executor, Row, Selection, State, Topic, current_among, markers};

const PASSING_DAYS: i64 = 90;

#[derive(Default)]
pub struct Selected<'a> {
    /// What the selection means, in order of time.
    pub rows: Vec<Row<'a>>,
    /// Records of the same thing that deny it, suspect it, or say that it was not done.
    pub unaffirmed: Vec<Row<'a>>,
    /// Those that were not in the state asked for.
    pub in_other_state: Vec<Row<'a>>,
    /// Those whose value did not meet the criterion.
    pub unmet: Vec<Row<'a>>,
    /// What notes say of something that a structured record already tells.
    pub echoes: Vec<Row<'a>>,
    /// What `pick` passed over.
    pub unpicked: Vec<Row<'a>>,
    /// What a reader should know was left out.
    pub omissions: Vec<(Omission, Vec<Row<'a>>)>,
    /// The visits, or the events, that the selection was tied to; empty if there are none such.
    pub anchors: Option<Vec<Row<'a>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    /// Other entries of the site's drug list with the same ingredient.
    OtherProducts,
    /// Its time is missing or too loose to tell.
    Undated,
    /// An order with no start, among orders that have one.
    NoStart,
    /// An order that was stopped without ever having a dose, a route or a start, among orders that have them.
    NeverStarted,
    /// Logged in an emergency or intensive care stay, and not on the admission itself.
    Bedside,
    /// Triage, screening and the like.
    Routine,
    /// A social or administrative finding on the problem list.
    NoDisorder,
    /// A symptom that a note mentions, and no problem list holds.
    Symptom,
    /// An acute illness that only a note tells of, and none has for months.
    Passed,
    /// It lacks the value that was asked for.
    NoValue,
    /// Its unit does not convert, or it has no range to be held against.
    NotComparable,
}

impl<'a> Selected<'a> {
    /// Keeps the rows that pass, and returns the others.
    pub(super) fn sift(&mut self, mut keeps: impl FnMut(Row<'a>) -> bool) -> Vec<Row<'a>> {
        self.rows.extract_if(.., |row| !keeps(*row)).collect()
    }

    pub(super) fn omit(&mut self, why: Omission, rows: Vec<Row<'a>>) {
        if !rows.is_empty() {
            self.omissions.push((why, rows));
        }
    }

    pub(super) fn require(&mut self, why: Omission, keeps: impl FnMut(Row<'a>) -> bool) {
        let left_out = self.sift(keeps);
        self.omit(why, left_out);
    }

    /// As [`Self::require`], for a test that may be unable to tell.
    pub(super) fn judge(&mut self, why: Omission, mut test: impl FnMut(Row<'a>) -> Option<bool>) -> Vec<Row<'a>> {
        let (mut failed, mut unknown) = (Vec::new(), Vec::new());
        self.rows.retain(|&row| {
            let verdict = test(row);
            match verdict {
                Some(true) => {}
                Some(false) => failed.push(row),
                None => unknown.push(row),
            }
            verdict == Some(true)
        });
        self.omit(why, unknown);
        failed
    }
}

impl<'a> Executor<'a> {
    pub fn select(&self, selection: &Selection) -> Selected<'a> {
        let mut selected = self.gather(selection, false);
        self.pick(&mut selected, selection);
        selected
    }

    /// All but the pick. With `every_stage`, a drug's orders do not stand for its other records.
    pub(super) fn gather(&self, selection: &Selection, every_stage: bool) -> Selected<'a> {
        let (rows, apart) = self.candidates(selection);
        let mut selected = Selected { rows, ..Selected::default() };
        self.filter_by_attributes(&mut selected, selection);
        self.filter_by_window(&mut selected, selection);
        self.filter_by_anchors(&mut selected, selection);
        if selection.topic.is_visit() && selected.rows.iter().any(|row| !row.item.is_prose) {
            // A note that mentions a visit is no further visit.
            selected.rows.retain(|row| !row.item.is_prose);
        }
        selected.unaffirmed = selected.sift(|row| row.item.affirms);
        if !apart.is_empty() {
            let products = selected.sift(|row| !apart.contains(&row.item.group));
            selected.omit(Omission::OtherProducts, products);
        }
        if let Some(state) = selection.state {
            self.filter_by_state(&mut selected, selection, state);
        } else if selection.topic == Topic::Drug && !every_stage {
            keep_first_stage(&mut selected);
        }
        if selection.state.is_none() || !selection.topic.is_drug() {
            selected.echoes = prefer_structured(&mut selected, selection, &self.ontology.drugs);
        }
        if selection.names.is_empty() {
            self.leave_out_the_unmeant(&mut selected, selection);
        }
        if let Some(criterion) = &selection.value {
            let judge = self.judge(criterion, &selected.rows);
            selected.unmet = selected.judge(Omission::NotComparable, judge);
        }
        self.filter_by_names_met(&mut selected, selection);
        selected
    }

    fn candidates(&self, selection: &Selection) -> (Vec<Row<'a>>, Vec<u32>) {
        let Selection { topic, names, exact, .. } = selection;
        let (mut groups, mut apart) = (Vec::new(), Vec::new());
        if names.is_empty() {
            groups.extend(self.in_topic(*topic));
        }
        for name in names {
            let (meant, others) = self.named(*topic, name, *exact);
            groups.extend(meant);
            apart.extend(others);
            if *topic == Topic::Procedure {
                groups.extend(self.named(Topic::Report, name, false).0);
            }
        }
        apart.retain(|group| !groups.contains(group));
        let groups = groups.iter().chain(&apart).unique();
        let mut items = groups.flat_map(|&group| &self.catalog.groups[group as usize].items).copied().collect_vec();
        // Each group is a sorted run already, which the stable sort merges.
        items.sort();
        let mut rows = items.into_iter().map(|item| self.row(item)).filter(|row| self.shows(*row)).collect_vec();
        // The parts of a result follow it, and are its own business once it is selected whole.
        let mut whole = None;
        rows.retain(|row| match row.item.part {
            Part::Component(_) => whole != Some(row.item.fact),
            _ => {
                whole = Some(row.item.fact);
                true
            }
        });
        let pairs = rows.iter().filter_map(|row| Some([row.item.fact, row.item.pair.as_ref()?.diastolic]));
        let halves: FxHashSet<u32> = pairs.flatten().collect();
        if !halves.is_empty() {
            rows.retain(|row| row.item.part == Part::Pair || !halves.contains(&row.item.fact));
        }
        if *topic == Topic::Procedure {
            let day = |row: &Row| row.item.moment.map(|moment| moment.wall.div_euclid(DAY_MS));
            let reported: FxHashSet<_> = rows.iter().filter(|row| row.is(Topic::Report)).map(day).collect();
            rows.retain(|row| row.is(Topic::Report) || !reported.contains(&day(row)));
        }
        (rows, apart)
    }

    fn filter_by_window(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if selection.window.is_open() {
            return;
        }
        let bounds = selection.window.bounds();
        selected.judge(Omission::Undated, |row| match selection.clock {
            // A note of 2025 that says "history of stroke" puts no stroke in 2025.
            _ if row.is_dated_by_note() && row.is_history() => None,
            Clock::Start => bounds.holds(row.item.moment?),
            Clock::End if self.is_ongoing(row) => Some(false),
            Clock::End => bounds.holds(self.time_by(row, Clock::End)?.into()),
            Clock::Span => {
                let is_instant = matches!(row.fact.kind, FactKind::DrugGiven | FactKind::DrugDispensed);
                let (start, end) =
                    (row.item.moment?, self.end(row).map(Moment::from).or(row.item.moment.filter(|_| is_instant)));
                let overlaps = bounds.overlaps(start, end);
                // With neither an end nor word that it goes on, only its start is known.
                let is_sure = !overlaps
                    || end.is_some()
                    || self.status(row) == Status::Active
                    || bounds.overlaps(start, Some(start));
                is_sure.then_some(overlaps)
            }
        });
    }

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
            (_, Status::Unknown, end) => end.is_none_or(|end| !is_after(present, end)),
            _ => false,
        }
    }

    fn filter_by_state(&self, selected: &mut Selected<'a>, selection: &Selection, state: State) {
        let wants_current = state == State::Current;
        if selection.topic.is_drug() {
            let taken = current_among(&self.chart.facts, self.ontology, self.context);
            let taken: FxHashSet<*const Memory<Fact>> = taken.into_iter().map(std::ptr::from_ref).collect();
            let has_ended = |row: Row| matches!(self.status(row), Status::Stopped | Status::Completed | Status::OnHold);
            if selection.topic == Topic::Drug {
                selected.rows.retain(|row| matches!(row.fact.kind, FactKind::DrugOrder | FactKind::DrugReported));
            }
            let is_taken = |row: Row| taken.contains(&std::ptr::from_ref(row.fact));
            // An order that gave way to another of the same drug is a change of dose, and no stop.
            let mut known = FxHashMap::default();
            let mut drug = |row: Row| {
                known.entry(row.item.group).or_insert_with(|| self.ontology.drugs.identify(row.concept())).clone()
            };
            let going_on =
                selected.rows.iter().filter(|row| !wants_current && !selection.names.is_empty() && is_taken(**row));
            let going_on: FxHashSet<_> = going_on.map(|row| drug(*row)).filter(|drug| !drug.is_empty()).collect();
            selected.in_other_state = selected.sift(|row| {
                if wants_current { is_taken(row) } else { has_ended(row) && !going_on.contains(&drug(row)) }
            });
            return;
        }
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

    /// "Procedures" and "problems", unnamed, mean less than all that sources file under those heads.
    fn leave_out_the_unmeant(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if selection.topic == Topic::Procedure {
            let mut is_routine = once_per_label(|label| markers::in_text("routine", label));
            selected.require(Omission::Routine, |row| {
                let categories = row.fact.body.details(DetailKind::Category).map(|category| category.label.as_str());
                !categories.chain([row.label()]).any(&mut is_routine)
            });
        }
        if selection.topic.is_drug() && selection.state.is_none() {
            let is_timed = |row: &&Row| row.fact.kind == FactKind::DrugOrder && row.dated() == Dated::Exactly;
            let timed: FxHashSet<u32> =
                selected.rows.iter().filter(is_timed).filter_map(|row| row.item.visit).collect();
            let is_adrift =
                |row: Row| row.dated() == Dated::Ordered && row.item.visit.is_some_and(|visit| timed.contains(&visit));
            selected.require(Omission::NeverStarted, |row| {
                !(is_adrift(row) && row.fact.status == Status::Stopped && row.fact.dosage.is_none())
            });
            // An order starts no sooner than it is written: that can show it to be the last, but never the first.
            if selection.pick.first().is_some_and(|pick| pick.from == End::First) {
                selected.require(Omission::NoStart, |row| !is_adrift(row));
            }
        }
        if selection.topic == Topic::Problem && selection.state == Some(State::Current) {
            let mut known = FxHashMap::default();
            let is_disorder = |row: Row| {
                *known.entry(row.item.group).or_insert_with(|| self.ontology.terms.is_disorder(row.concept()))
            };
            selected.require(Omission::NoDisorder, is_disorder);
            selected.require(Omission::Symptom, |row| {
                !row.item.is_prose || row.fact.status == Status::Active || !row.is_symptom()
            });
            let since = self.context.present().instant() - PASSING_DAYS * DAY_MS;
            let is_fresh = |row: &&Row| row.fact.documented.is_none_or(|told| told.instant() > since);
            let fresh: FxHashSet<_> =
                selected.rows.iter().chain(&selected.echoes).filter(is_fresh).map(sameness).collect();
            selected.require(Omission::Passed, |row| {
                !row.item.is_prose
                    || row.fact.status == Status::Active
                    || fresh.contains(sameness(&row))
                    || !row.is_passing()
            });
        }
        if matches!(selection.topic, Topic::Procedure | Topic::Problem) && selection.state.is_none() {
            let is_bedside = |row: &Row| row.item.encounter != row.item.visit;
            let coded: FxHashSet<_> =
                selected.rows.iter().filter(|row| !is_bedside(row)).map(|row| row.item.visit).collect();
            selected.require(Omission::Bedside, |row| !is_bedside(&row) || !coded.contains(&row.item.visit));
        }
    }

    fn filter_by_names_met(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if let Some(except) = &selection.except {
            let names: FxHashSet<&str> = self.select(except).rows.iter().map(Row::identity).collect();
            selected.rows.retain(|row| !names.contains(row.identity()));
        }
        if let Some(times) = selection.times {
            let counts = selected.rows.iter().counts_by(Row::identity);
            let range = times.least as usize..=times.most.map_or(usize::MAX, |most| most as usize);
            selected.rows.retain(|row| range.contains(&counts[row.identity()]));
        }
    }
}

/// Orders and reports; failing those, what was given; failing that, what was dispensed.
fn keep_first_stage(selected: &mut Selected) {
    let stage = |row: &Row| match row.fact.kind {
        FactKind::DrugGiven => 1,
        FactKind::DrugDispensed => 2,
        _ => 0,
    };
    let first = selected.rows.iter().map(stage).min();
    selected.rows.retain(|row| Some(stage(row)) == first);
}
