//! Dates as people and spreadsheets write them.

use anamnesis_core::ClinicalTime;
use anamnesis_memory::query::words::MONTHS;
use itertools::Itertools;
use jiff::civil::Date;

use crate::readers::compact_time;

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What a cell means if the day comes before the month, and if after. Most dates mean the same in both.
#[derive(Clone, Copy, Default)]
pub struct Readings {
    pub day_first: Option<ClinicalTime>,
    pub month_first: Option<ClinicalTime>,
}

pub fn read(text: &str) -> Readings {
    let unambiguous = |time| Readings { day_first: time, month_first: time };
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        // Five digits are a spreadsheet's day number, and six could be any order.
        return unambiguous(compact_time::parse(text, None).filter(|time| text.len() != 6 && time.start.year() > 1800));
    }
    let lower = text.to_lowercase();
    match text.parse() {
        Ok(time) if !lower.ends_with('m') => unambiguous(Some(time)),
        _ => Readings { day_first: spelled(&lower, true), month_first: spelled(&lower, false) },
    }
}

fn spelled(text: &str, is_day_first: bool) -> Option<ClinicalTime> {
    let hour = text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (date, clock) = text.split_at(hour.unwrap_or(text.len()));
    let is_filler = |word: &&str| {
        ["", "at", "of", "t"].contains(word) || word.len() > 2 && WEEKDAYS.iter().any(|day| day.starts_with(word))
    };
    let words = date.split([' ', '\u{a0}', '/', '-', '.', ',']).filter(|word| !is_filler(word)).collect_vec();
    let month =
        |word: &str| MONTHS.iter().position(|month| word.len() > 2 && month.starts_with(word)).map(|at| at as i8 + 1);
    let number = |word: &str| word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']).parse::<i8>().ok();
    let (year, month, day) = match words[..] {
        [name, year] if year.len() == 4 => return format!("{year}-{:02}", month(name).or(number(name))?).parse().ok(),
        [year, name, day] if year.len() == 4 && month(year).is_none() => (year, month(name).or(number(name))?, day),
        [day, name, year] | [name, day, year] if month(name).is_some() => (year, month(name)?, day),
        [day, month, year] if is_day_first => (year, number(month)?, day),
        [month, day, year] => (year, number(month)?, day),
        _ => return None,
    };
    let date = Date::new(full_year(year)?, month, number(day)?).ok()?;
    if clock.is_empty() { date.to_string().parse().ok() } else { format!("{date}T{}", iso_clock(clock)?).parse().ok() }
}

/// Two digits are the latest such year that is not beyond the next.
fn full_year(text: &str) -> Option<i16> {
    let year: i16 = text.parse().ok()?;
    let next = ClinicalTime::from(jiff::Timestamp::now()).start.year() + 1;
    match text.len() {
        2 => Some(next - (next - year).rem_euclid(100)),
        4 => Some(year),
        _ => None,
    }
}

fn iso_clock(text: &str) -> Option<String> {
    let text: String =
        text.replace("a.m.", "am").replace("p.m.", "pm").replace("utc", "z").split_whitespace().collect();
    let (hour, rest) = text.split_once(':')?;
    let hour: u8 = hour.parse().ok()?;
    let (hour, rest) = match (rest.strip_suffix("am"), rest.strip_suffix("pm")) {
        (Some(rest), _) if hour <= 12 => (hour % 12, rest),
        (_, Some(rest)) if hour <= 12 => (hour % 12 + 12, rest),
        _ => (hour, rest),
    };
    Some(format!("{hour:02}:{rest}"))
}
