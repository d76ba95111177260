//! The time stamp of HL7 v2 and C-CDA: `YYYY[MM[DD[HH[MM[SS[.S]]]]]][+ZZZZ]`.

use anamnesis_core::{ClinicalTime, Precision};
use jiff::civil::DateTime;
use jiff::tz::Offset;

pub const EXPECTED: &str = "not a time such as 20240314 or 20240314083000-0500, so it counts as unknown";

/// `zone` is the sender's, for a time that names none.
pub fn parse(text: &str, zone: Option<Offset>) -> Option<ClinicalTime> {
    let (stamp, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let digits = stamp.split('.').next().filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let time = digits.and_then(|digits| {
        let precision = match digits.len() {
            4 => Precision::Year,
            6 => Precision::Month,
            8 => Precision::Day,
            10 | 12 => Precision::Minute,
            14 => Precision::Second,
            _ => return None,
        };
        let part = |at: usize, absent: i8| digits.get(at..at + 2).and_then(|part| part.parse().ok()).unwrap_or(absent);
        let year = digits[..4].parse().ok().filter(|year| *year > 1)?;
        let wall = DateTime::new(year, part(4, 1), part(6, 1), part(8, 0), part(10, 0), part(12, 0), 0).ok()?;
        Some(ClinicalTime::new(wall, precision, if offset.is_empty() { zone } else { Some(parse_offset(offset)?) }))
    });
    time.or_else(|| text.parse().ok().filter(|_| text.len() > 4))
}

fn parse_offset(text: &str) -> Option<Offset> {
    let (hours, minutes) = text.split_at_checked(3).filter(|_| text.len() == 5)?;
    let minutes = i32::from(minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?);
    let seconds = (hours.parse::<i32>().ok()?.abs() * 60 + minutes) * 60;
    Offset::from_seconds(if text.starts_with('-') { -seconds } else { seconds }).ok()
}
