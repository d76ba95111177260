//! A stretch of clinical time, and how times of different precision and offset compare.

use anamnesis_core::{ClinicalTime, Precision, is_default};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(super) const HOUR_MS: i64 = 3_600_000;
pub(super) const DAY_MS: i64 = 24 * HOUR_MS;

/// Both ends count in full: from "2023" to "2024-03" runs to the end of March. An end without an offset is read on
/// the clock of each record's own source.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Option<String>)]
    pub from: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Option<String>)]
    pub to: Option<ClinicalTime>,
}

anamnesis_core::opaque_debug!(Window);

impl Window {
    pub fn covering(time: ClinicalTime) -> Self {
        Self { from: Some(time), to: Some(time) }
    }

    pub fn is_open(&self) -> bool {
        self.from.is_none() && self.to.is_none()
    }

    pub fn is_backwards(&self) -> bool {
        self.from.zip(self.to).is_some_and(|(from, to)| is_after(from, to))
    }

    /// `None` for a month or a year that the window only cuts into.
    pub fn holds(&self, time: ClinicalTime) -> Option<bool> {
        self.bounds().holds(time.into())
    }

    pub(super) fn bounds(&self) -> Bounds {
        Bounds { from: self.from.map(Moment::from), to: self.to.map(Moment::from) }
    }
}

/// A clinical time as numbers, so that a scan compares and does not compute.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// Milliseconds since 1970 on the source's clock.
    pub wall: i64,
    /// How long its precision lasts.
    length: i64,
    offset_ms: Option<i32>,
}

impl From<ClinicalTime> for Moment {
    fn from(time: ClinicalTime) -> Self {
        let length = match time.precision {
            Precision::Second => 1000,
            Precision::Minute => 60_000,
            Precision::Day => DAY_MS,
            Precision::Month | Precision::Year => time.end().duration_since(time.start).as_millis() as i64,
        };
        let wall = ClinicalTime { offset: None, ..time }.instant();
        Self { wall, length, offset_ms: time.offset.map(|offset| offset.seconds() * 1000) }
    }
}

impl Moment {
    pub fn instant(self) -> i64 {
        self.wall - i64::from(self.offset_ms.unwrap_or(0))
    }

    pub fn is_timed(self) -> bool {
        self.length < DAY_MS
    }

    /// The whole of its day, on any clock.
    pub fn day(self) -> Self {
        Self { wall: self.wall - self.wall.rem_euclid(DAY_MS), length: DAY_MS, offset_ms: None }
    }

    pub fn later(self, milliseconds: i64) -> Self {
        Self { wall: self.wall + milliseconds, ..self }
    }

    /// From the start of `earlier` to its own: by the instant where both have an offset, else by the clock.
    pub fn since(self, earlier: Self) -> i64 {
        match self.offset_ms.zip(earlier.offset_ms) {
            Some(_) => self.instant() - earlier.instant(),
            None => self.wall - earlier.wall,
        }
    }

    /// As [`Self::since`], but noon to noon is a day also when the clocks change.
    pub fn calendar_since(self, earlier: Self) -> i64 {
        let (elapsed, by_clock) = (self.since(earlier), self.wall - earlier.wall);
        if (elapsed - by_clock).abs() <= HOUR_MS && by_clock >= DAY_MS { by_clock } else { elapsed }
    }

    /// Whether it starts only once `other` is over.
    pub fn is_after(self, other: Self) -> bool {
        self.since(other) >= other.length
    }
}

pub(super) fn is_after(time: ClinicalTime, other: ClinicalTime) -> bool {
    Moment::from(time).is_after(other.into())
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub from: Option<Moment>,
    pub to: Option<Moment>,
}

impl Bounds {
    /// `None` for a month or a year that the window only cuts into.
    pub fn holds(&self, time: Moment) -> Option<bool> {
        if !self.overlaps(time, Some(time)) {
            return Some(false);
        }
        let starts_inside = self.from.is_none_or(|from| time.since(from) >= 0);
        let ends_inside = self.to.is_none_or(|to| time.since(to) + time.length <= to.length);
        (time.length <= DAY_MS || starts_inside && ends_inside).then_some(true)
    }

    /// Without an end, the span goes on.
    pub fn overlaps(&self, start: Moment, end: Option<Moment>) -> bool {
        !self.to.is_some_and(|to| start.is_after(to))
            && !self.from.zip(end).is_some_and(|(from, end)| from.is_after(end))
    }
}
