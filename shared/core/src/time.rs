//! Clinical time keeps the precision and the offset that its source wrote: "1998" never becomes 1 January.

use std::fmt;
use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    Year,
    Month,
    Day,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClinicalTime {
    /// The first wall-clock moment that the source's words cover.
    pub start: DateTime,
    pub precision: Precision,
    pub offset: Option<Offset>,
}

impl ClinicalTime {
    /// Drops what `precision` does not cover.
    pub fn new(wall: DateTime, precision: Precision, offset: Option<Offset>) -> Self {
        let start = match precision {
            Precision::Year => wall.first_of_year().start_of_day(),
            Precision::Month => wall.first_of_month().start_of_day(),
            Precision::Day => wall.start_of_day(),
            Precision::Minute => wall.date().at(wall.hour(), wall.minute(), 0, 0),
            Precision::Second => wall,
        };
        Self { start, precision, offset: offset.filter(|_| precision > Precision::Day) }
    }

    /// The first wall-clock moment that it no longer covers.
    pub fn end(&self) -> DateTime {
        self.start.saturating_add(match self.precision {
            Precision::Year => 1.year(),
            Precision::Month => 1.month(),
            Precision::Day => 1.day(),
            Precision::Minute => 1.minute(),
            Precision::Second => 1.second(),
        })
    }

    /// Milliseconds since 1970, for ordering. A time without an offset counts as UTC.
    pub fn instant(&self) -> i64 {
        let wall = self.start.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_millis() as i64;
        wall - i64::from(self.offset.map_or(0, Offset::seconds)) * 1000
    }

    /// For people: "1998", "March 1998", "14 March 1998" or "14 March 1998 08:30".
    pub fn spelled(&self) -> String {
        let pattern = match self.precision {
            Precision::Year => "%Y",
            Precision::Month => "%B %Y",
            Precision::Day => "%-d %B %Y",
            Precision::Minute | Precision::Second => "%-d %B %Y %H:%M",
        };
        self.start.strftime(pattern).to_string()
    }

    /// The same time, no finer than a day.
    #[must_use]
    pub fn day(&self) -> Self {
        Self::new(self.start, self.precision.min(Precision::Day), None)
    }

    fn parse(text: &str) -> Option<Self> {
        let (date, clock) = text.split_once(['T', ' ']).map_or((text, None), |(date, clock)| (date, Some(clock)));
        let (date, precision) = match (date.len(), clock) {
            (4, None) => (format!("{date}-01-01").parse().ok()?, Precision::Year),
            (7, None) => (format!("{date}-01").parse().ok()?, Precision::Month),
            (10, _) => (date.parse::<jiff::civil::Date>().ok()?, Precision::Day),
            _ => return None,
        };
        let Some(clock) = clock else {
            return Some(Self { start: date.into(), precision, offset: None });
        };
        let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
        let has_seconds = clock.as_bytes().get(5) == Some(&b':');
        let precision = if has_seconds { Precision::Second } else { Precision::Minute };
        Some(Self { start: date.to_datetime(pieces.time()?), precision, offset: pieces.to_numeric_offset() })
    }
}

impl From<Timestamp> for ClinicalTime {
    fn from(moment: Timestamp) -> Self {
        Self::new(Offset::UTC.to_datetime(moment), Precision::Second, Some(Offset::UTC))
    }
}

impl FromStr for ClinicalTime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.trim()).ok_or_else(|| {
            Error::invalid("not an ISO 8601 time such as 2024, 2024-03, 2024-03-14 or 2024-03-14T08:30:00Z")
        })
    }
}

/// ISO 8601, at the source's precision and offset.
impl fmt::Display for ClinicalTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.precision {
            Precision::Year => self.start.strftime("%Y").fmt(f),
            Precision::Month => self.start.strftime("%Y-%m").fmt(f),
            Precision::Day => self.start.date().fmt(f),
            Precision::Minute => self.start.strftime("%Y-%m-%dT%H:%M").fmt(f),
            Precision::Second => write!(f, "{}", self.start),
        }?;
        match self.offset.map(Offset::seconds) {
            None => Ok(()),
            Some(0) => f.write_str("Z"),
            Some(seconds) => {
                let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.abs() / 60);
                write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
        }
    }
}

impl Serialize for ClinicalTime {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ClinicalTime {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

crate::opaque_debug!(ClinicalTime);

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> ClinicalTime {
        text.parse().unwrap()
    }

    #[test]
    fn precision_and_offset_survive() {
        for text in [
            "1998",
            "1998-03",
            "1998-03-14",
            "1998-03-14T08:30",
            "1998-03-14T08:30:05Z",
            "2180-07-23T16:06:38-04:00",
            "2020-01-01T00:00:00.25+05:30",
        ] {
            assert_eq!(time(text).to_string(), text);
        }
        assert_eq!(time("1998").spelled(), "1998");
        assert_eq!(time("1998-12").end().to_string(), "1999-01-01T00:00:00");
    }

    #[test]
    fn offsets_order_by_the_instant() {
        assert!(time("2024-01-01T23:00:00-05:00").instant() > time("2024-01-02T01:00:00Z").instant());
    }

    #[test]
    fn impossible_and_ambiguous_dates_are_refused() {
        for text in ["2023-02-30", "03/04/2024", "2024-13", "", "20é4", "2024-01-01T25:00:00Z"] {
            assert!(text.parse::<ClinicalTime>().is_err(), "{text}");
        }
    }
}
