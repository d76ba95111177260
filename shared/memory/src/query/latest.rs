//! The last that is known of a test, for what must not miss it: scores, safety checks and the summary.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::window::DAY_MS;
use super::{Criterion, Executor, Row, Selection};

/// A note that gives the number of a result this recent is taken to repeat it.
const REPEATED_WITHIN_MS: i64 = 90 * DAY_MS;

#[derive(Clone, Copy)]
pub struct Latest<'a> {
    /// The last structured result that tells something: not a hemolysed sample.
    pub recorded: Option<Row<'a>>,
    /// A later value that only a note or a message gives.
    pub noted: Option<Row<'a>>,
}

impl<'a> Executor<'a> {
    /// For each test of the selection, in order of time.
    pub fn latest(&self, selection: &Selection) -> Vec<Latest<'a>> {
        let selected = self.select(selection);
        let mut by_test = FxHashMap::<_, Vec<Row>>::default();
        for row in selected.rows.into_iter().merge_by(selected.echoes, |one, other| one.instant() <= other.instant()) {
            by_test.entry(row.identity()).or_default().push(row);
        }
        let place = |latest: &Latest| {
            latest.noted.or(latest.recorded).map(|row| (row.instant(), row.position(), row.item.group))
        };
        by_test.values().map(|rows| self.latest_of(rows)).sorted_by_key(place).collect()
    }

    fn latest_of(&self, rows: &[Row<'a>]) -> Latest<'a> {
        let structured = || rows.iter().rev().copied().filter(|row| !row.item.is_prose);
        let tells = |row: &Row<'a>| {
            row.quantity().is_some()
                || [Criterion::Abnormal, Criterion::Positive].iter().any(|test| self.meets(*row, test, None).is_some())
        };
        let recorded = structured().next().filter(tells).or_else(|| structured().find(|row| row.quantity().is_some()));
        let is_later = |told: &Row| match recorded.and_then(|row| row.item.moment) {
            Some(measured) => told.item.moment.is_some_and(|told| told.is_after(measured)),
            None => true,
        };
        let is_repeat = |told: &Row| {
            let since = told.instant().map(|told| told - REPEATED_WITHIN_MS);
            let mut recent = recorded.into_iter().chain(structured().take_while(|row| row.instant() >= since));
            let number = |row: &Row| row.quantity().map(|quantity| quantity.number);
            told.is_dated_by_note() && recent.any(|row| number(&row) == number(told))
        };
        let told = rows.iter().rev().copied().find(|row| row.item.is_prose && row.quantity().is_some());
        Latest { recorded, noted: told.filter(|told| is_later(told) && !is_repeat(told)) }
    }
}
