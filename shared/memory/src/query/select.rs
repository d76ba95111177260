//! From a selection to its records.

use anamnesis_core::{DetailKind, FactKind, Status};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::once_per_label;
use super::catalog::Part;
use super::echoes::{prefer_structured, sameness};
use super::window::{DAY_MS, Moment};
use super::{Clock, End, Executor, Row, Selection, State, Topic, doses, markers};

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
    /// What the question made an exception of.
    Excepted,
    /// Other entries of the site's drug list with the same ingredient.
    OtherProducts,
    /// Its time is missing or too loose to tell.
    Undated,
    /// A drug that was stopped or held on no known day, which may lie past the cut.
    StatusUnknown,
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
        self.leave_out_the_excepted(&mut selected, selection);
        if let Some(criterion) = &selection.value {
            let judge = self.judge(criterion, &selected.rows);
            selected.unmet = selected.judge(Omission::NotComparable, judge);
        }
        self.filter_by_names_met(&mut selected, selection);
        selected
    }

    /// The groups that the names mean, and those that `exact` kept out.
    fn groups(&self, topic: Topic, names: &[String], exact: bool) -> (Vec<u32>, Vec<u32>) {
        let (mut groups, mut apart) = (Vec::new(), Vec::new());
        if names.is_empty() {
            groups.extend(self.in_topic(topic));
        }
        for name in names {
            let (meant, others) = self.named(topic, name, exact);
            groups.extend(meant);
            apart.extend(others);
            if topic == Topic::Procedure {
                groups.extend(self.named(Topic::Report, name, false).0);
            }
        }
        apart.retain(|group| !groups.contains(group));
        (groups, apart)
    }

    fn candidates(&self, selection: &Selection) -> (Vec<Row<'a>>, Vec<u32>) {
        let Selection { topic, names, exact, .. } = selection;
        let (groups, apart) = self.groups(*topic, names, *exact);
        // Items are numbered in order of time, so marking them puts them in order.
        let mut is_meant = vec![false; self.catalog.items.len()];
        for &item in groups.iter().chain(&apart).flat_map(|&group| &self.catalog.groups[group as usize].items) {
            is_meant[item as usize] = true;
        }
        let items = (0..).zip(is_meant).filter(|(_, is_meant)| *is_meant);
        let mut rows = items.map(|(item, _)| self.row(item)).filter(|row| self.shows(*row)).collect_vec();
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
            doses::leave_out_the_withdrawn(selected);
            // An order starts no sooner than it is written: that can show it to be the last, but never the first.
            if selection.pick.first().is_some_and(|pick| pick.from == End::First) {
                let is_adrift = doses::adrift(selected);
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

    fn leave_out_the_excepted(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if selection.without.is_empty() {
            return;
        }
        let excepted: FxHashSet<u32> = self.groups(selection.topic, &selection.without, false).0.into_iter().collect();
        let is_meant = |row: &Row| !excepted.contains(&row.item.group);
        selected.require(Omission::Excepted, |row| is_meant(&row));
        selected.unaffirmed.retain(is_meant);
        selected.in_other_state.retain(is_meant);
    }

    fn filter_by_names_met(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if let Some(except) = &selection.except {
            let names: FxHashSet<&str> = self.select(except).rows.iter().map(Row::identity).collect();
            selected.rows.retain(|row| !names.contains(row.identity()));
        }
        if let Some(times) = selection.times {
            // Visits, and the records of one name that was asked for, are one thing whatever their labels.
            let is_one = selection.topic.is_visit() && selection.topic != Topic::Unit
                || selection.names.len() == 1 && !selection.topic.is_drug();
            let name = |row: Row<'a>| if is_one { "" } else { row.identity() };
            let counts = selected.rows.iter().copied().counts_by(name);
            let range = times.least as usize..=times.most.map_or(usize::MAX, |most| most as usize);
            let others = selected.sift(|row| range.contains(&counts[name(row)]));
            selected.unmet.extend(others.into_iter().filter(|_| is_one));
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
