//! Placing records in time: within a visit, beside other records, and first or last among themselves.

use anamnesis_ontology::prose;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Part;
use super::window::{Bounds, DAY_MS, HOUR_MS, Moment};
use super::{
    Clock, Dated, End, Executor, Omission, Pick, Reach, Relation, Row, Selected, Selection, Sequence, Stretch,
};

/// A stretch of time. If it is not sure, its bounds only say where it may lie.
struct Span {
    bounds: Bounds,
    is_sure: bool,
}

fn keep_within(selected: &mut Selected, spans: &[Span]) {
    selected.judge(Omission::Undated, |row| {
        let moment = row.item.moment.filter(|_| row.dated() != Dated::ByVisit)?;
        let mut verdict = Some(false);
        for Span { bounds, is_sure } in spans {
            match bounds.holds(moment) {
                Some(true) if *is_sure => return Some(true),
                Some(false) => {}
                _ => verdict = None,
            }
        }
        verdict
    });
}

impl<'a> Executor<'a> {
    pub(super) fn filter_by_anchors(&self, selected: &mut Selected<'a>, selection: &Selection) {
        if let Some(visits) = &selection.during {
            let visits = self.select(visits).rows;
            let belongs = self.belonging_to(&visits);
            selected.rows.retain(|&row| belongs(row));
            if let Some(stretch) = selection.stretch {
                keep_within(selected, &visits.iter().map(|visit| self.part_of(*visit, stretch)).collect_vec());
            }
            selected.anchors = Some(visits);
        }
        if let Some(relation) = &selection.relation {
            let anchors = self.select(&relation.anchor).rows;
            if relation.sequence == Some(Sequence::While) {
                keep_within(selected, &anchors.iter().map(|anchor| self.course_of(*anchor)).collect_vec());
            } else {
                let is_related = self.related_to(&anchors, relation, selection.clock);
                selected.rows.retain(|&row| is_related(row));
            }
            if selected.anchors.as_ref().is_none_or(|visits| !visits.is_empty()) {
                selected.anchors = Some(anchors);
            }
        }
    }

    fn part_of(&self, visit: Row, stretch: Stretch) -> Span {
        let bounds = || match stretch {
            Stretch::Day(day) => {
                let day = visit.item.moment?.day().later((i64::from(day) - 1) * DAY_MS);
                Some((day, day))
            }
            Stretch::FirstHours(hours) => {
                let start = visit.item.moment.filter(|start| start.is_timed())?;
                Some((start, start.later((hours * HOUR_MS as f64) as i64)))
            }
            Stretch::LastHours(hours) => {
                let end = if self.is_ongoing(visit) { self.context.present() } else { self.end(visit)? };
                let end = Some(Moment::from(end)).filter(|end| end.is_timed())?;
                Some((end.later(-(hours * HOUR_MS as f64) as i64), end))
            }
        };
        let (from, to) = bounds().unzip();
        Span { bounds: Bounds { from, to }, is_sure: from.is_some() }
    }

    /// One that is over, with no word of when, may have covered anything since its start.
    fn course_of(&self, row: Row) -> Span {
        let (from, to) = (row.item.moment, self.end(row).map(Moment::from));
        Span { bounds: Bounds { from, to }, is_sure: from.is_some() && (to.is_some() || self.is_ongoing(row)) }
    }

    /// A record belongs to the encounter that it names. Its time decides where it names none, or only the admission
    /// that the stay is part of.
    fn belonging_to(&self, visits: &[Row<'a>]) -> impl Fn(Row<'a>) -> bool + use<'a> {
        let whole = visits.iter().filter(|visit| visit.item.part == Part::Whole);
        let named: FxHashSet<u32> = whole.map(|visit| visit.item.fact).collect();
        let period = |visit: &Row<'a>| {
            let start_day = visit.time().filter(|_| !self.is_ongoing(*visit)).map(|start| start.day());
            Some(Bounds { from: Some(visit.item.moment?), to: visit.end().or(start_day).map(Moment::from) })
        };
        let mut periods = FxHashMap::<Option<u32>, Vec<Bounds>>::default();
        for (visit, period) in visits.iter().filter_map(|visit| Some((visit, period(visit)?))) {
            periods.entry(None).or_default().push(period);
            periods.entry(visit.item.visit).or_default().push(period);
        }
        move |row| {
            let names_it = [row.item.encounter, row.item.visit].iter().flatten().any(|at| named.contains(at));
            let is_inside = |moment| {
                periods.get(&row.item.visit).into_iter().flatten().any(|period| period.holds(moment) == Some(true))
            };
            names_it || row.dated() != Dated::ByVisit && row.item.moment.is_some_and(is_inside)
        }
    }

    fn related_to(&self, anchors: &[Row<'a>], relation: &Relation, clock: Clock) -> impl Fn(Row<'a>) -> bool + use<'a> {
        let (executor, sequence, within) = (*self, relation.sequence, relation.within);
        let place = move |row: Row<'a>, clock| {
            let time = executor.time_by(row, clock)?;
            let moment = if clock == Clock::End { time.into() } else { row.item.moment? };
            let bucket = match within {
                Some(Reach::SameVisit) => i64::from(row.item.visit?),
                Some(Reach::SameDay) => moment.wall.div_euclid(DAY_MS),
                Some(Reach::SameMonth) => i64::from(time.start.year()) * 12 + i64::from(time.start.month()),
                Some(Reach::SameYear) => i64::from(time.start.year()),
                Some(Reach::SameTime) => moment.instant(),
                Some(Reach::Hours(_)) | None => 0,
            };
            Some((bucket, moment.instant()))
        };
        let places = anchors.iter().filter_map(|&anchor| place(anchor, relation.anchor.clock)).sorted().collect_vec();
        let reach = match within {
            Some(Reach::Hours(hours)) => (hours * HOUR_MS as f64) as i64,
            _ => i64::MAX,
        };
        move |row| {
            let Some((bucket, at)) = place(row, clock) else { return false };
            let earliest = if sequence == Some(Sequence::Before) { at + 1 } else { at.saturating_sub(reach) };
            let latest = if sequence == Some(Sequence::After) { at - 1 } else { at.saturating_add(reach) };
            let next = places.get(places.partition_point(|place| *place < (bucket, earliest)));
            next.is_some_and(|next| *next <= (bucket, latest))
        }
    }

    pub(super) fn pick(&self, selected: &mut Selected<'a>, selection: &Selection) {
        for pick in &selection.pick {
            let rows = std::mem::take(&mut selected.rows);
            let mut kept = vec![false; rows.len()];
            let series = if pick.each {
                (0..rows.len()).into_group_map_by(|&at| rows[at].identity()).into_values().collect()
            } else {
                vec![(0..rows.len()).collect_vec()]
            };
            let mut unranked = Vec::new();
            for positions in series {
                let members = positions.iter().map(|&at| rows[at]).collect_vec();
                let ranks = self.ranks(&members, pick.from, selection.clock);
                let wanted = wanted_ranks(&ranks, *pick);
                for (&at, rank) in positions.iter().zip(&ranks) {
                    // The only record is the first and the last, dated or not.
                    let is_only =
                        members.len() == 1 && pick.skip == 0 && pick.from.is_by_time() && selection.clock != Clock::End;
                    kept[at] = is_only
                        || rank.is_some_and(|rank| wanted.as_ref().is_some_and(|wanted| wanted.contains(&rank)));
                    unranked.extend(Some(rows[at]).filter(|_| rank.is_none() && !kept[at]));
                }
            }
            let mut kept = kept.into_iter();
            selected.rows = rows;
            selected.unpicked = selected.sift(|_| kept.next() == Some(true));
            unranked.retain(|row| selection.clock != Clock::End || !self.is_ongoing(*row));
            selected.omit(if pick.from.is_by_time() { Omission::Undated } else { Omission::NotComparable }, unranked);
        }
    }

    /// The least rank is picked first.
    fn ranks(&self, rows: &[Row<'a>], from: End, clock: Clock) -> Vec<Option<f64>> {
        let sign = if matches!(from, End::Last | End::Highest | End::Longest | End::Commonest) { -1.0 } else { 1.0 };
        let unit = if from.is_by_time() { None } else { Self::usual_unit(rows.iter().filter_map(Row::quantity)) };
        let counts = rows.iter().filter(|_| from == End::Commonest).counts_by(Row::identity);
        // A note's value "on admission" also comes before those that it dates to the same stay.
        const STAY_MS: i64 = 30 * super::window::DAY_MS;
        let of_stay = rows.iter().filter(|row| row.item.is_prose).filter_map(|row| {
            let instant =
                row.instant().filter(|at| row.fact.documented.is_some_and(|note| note.instant() - at < STAY_MS))?;
            Some(((row.fact.id.record, row.identity()), instant))
        });
        let earliest = of_stay.into_grouping_map().min();
        let rank = |at: usize, row: Row<'a>| match from {
            End::Commonest => Some(counts[row.identity()] as f64),
            End::First | End::Last if clock == Clock::End => self.time_by(row, clock).map(|end| end.instant() as f64),
            // Of "6.8, then 7.9, then 9.1", all have the note's time.
            End::First | End::Last if prose::is_earlier_value(row.fact) => {
                let instant = earliest.get(&(row.fact.id.record, row.identity())).copied().or(row.instant())?;
                Some(instant as f64 - 1.0 + at as f64 / rows.len() as f64)
            }
            End::First | End::Last => row.instant().map(|instant| instant as f64),
            End::Longest | End::Shortest => self.duration(row, None).map(|length| length.number),
            End::Highest | End::Lowest => self.number_in(row, row.quantity()?, unit?),
        };
        rows.iter().enumerate().map(|(at, &row)| rank(at, row).map(|rank| sign * rank)).collect()
    }
}

fn wanted_ranks(ranks: &[Option<f64>], pick: Pick) -> Option<std::ops::RangeInclusive<f64>> {
    let mut distinct = ranks.iter().flatten().copied().collect_vec();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let wanted = distinct.get(pick.skip as usize..)?;
    Some(*wanted.first()?..=*wanted.iter().take(pick.take as usize).next_back()?)
}
