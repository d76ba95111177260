//! The length of a course of a drug: "for 7 days", "x5d", "40 mg for 3 days, then 20 mg for 3 days".

use anamnesis_core::{ClinicalTime, Precision};
use serde::Deserialize;

use super::dates::{self, Unit};
use super::numbers;
use super::phrases::{Cue, Table, table};
use super::words::{self, Word, text_at};

static PARTS: Table<Part> = table!("course.tsv");

/// What a cue does. `course.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Lasts,
    Course,
    Filler,
    Then,
    Stop,
    GoesOn,
    Inert,
}

/// The day on which a course that began at `start` runs out, by its directions: "500 mg TID for 7 days".
///
/// `None` if they give no length, or if the drug goes on after it: "for 7 days, then 5 mg daily", "with 3 refills".
pub fn course_end(directions: &str, start: ClinicalTime) -> Option<ClinicalTime> {
    let lower = directions.to_ascii_lowercase();
    after(start, days(&words::split(&lower, 0..lower.len()))?)
}

pub fn after(start: ClinicalTime, days: f64) -> Option<ClinicalTime> {
    // A start that is known only to the month may lie on its last day.
    let start = if start.precision < Precision::Day { start.end() } else { start.start };
    let day = start.date().checked_add(jiff::Span::new().try_days(days.ceil() as i64).ok()?).ok()?;
    Some(ClinicalTime::new(day.into(), Precision::Day, None))
}

/// The days that all the steps of the directions add up to, if each has a length.
pub fn days(words: &[Word]) -> Option<f64> {
    let (mut total, mut step, mut next) = (0.0, None, 0);
    while next < words.len() {
        // "Apply for 12 hours" tells of each dose.
        if let Some(length) = length_at(words, next).filter(|length| length.meaning >= 1.0) {
            (step, next) = (Some(length.meaning.max(step.unwrap_or(0.0))), length.end);
            continue;
        }
        let cue = PARTS.at(words, next);
        match cue.map(|cue| (cue.meaning, cue.end)) {
            Some((Part::GoesOn, _)) => return None,
            Some((Part::Then, end)) if part_at(words, end) == Some(Part::Stop) => break,
            Some((Part::Then, _)) => total += step.take()?,
            _ => {}
        }
        next = cue.map_or(next + 1, |cue| cue.end);
    }
    Some(total + step?)
}

/// Whether the words open a further step of a course: "Then 5 mg daily".
pub fn goes_on(words: &[Word], start: usize) -> bool {
    PARTS.at(words, start).is_some_and(|cue| cue.meaning == Part::Then && part_at(words, cue.end) != Some(Part::Stop))
}

fn part_at(words: &[Word], index: usize) -> Option<Part> {
    PARTS.at(words, index).map(|cue| cue.meaning)
}

/// The length that starts at word `start`, in days. Of "7-10 days" it is the longer.
pub fn length_at(words: &[Word], start: usize) -> Option<Cue<f64>> {
    let past_fillers = |mut next| {
        while let Some(filler) = PARTS.at(words, next).filter(|cue| cue.meaning == Part::Filler) {
            next = filler.end;
        }
        next
    };
    // "X5" and "x5d" are single words.
    let glued = text_at(words, start).strip_prefix('x').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let opening = PARTS.at(words, start).filter(|cue| cue.meaning == Part::Lasts);
    let (mut count, mut next) = if let Some(glued) = glued {
        let parts = words::split(glued, 0..glued.len());
        if let Some(unit) = dates::unit_at(&parts, 1) {
            return Some(Cue { meaning: parts[0].number()? * days_in(unit)?, start, end: start + 1 });
        }
        (glued.parse().ok()?, start + 1)
    } else {
        let at = opening.map_or(start, |cue| past_fillers(cue.end));
        let one = matches!(text_at(words, at), "a" | "an").then_some((1.0, at + 1));
        // "Three times a day" is a frequency.
        let one = one.filter(|_| text_at(words, start) == "for");
        numbers::at(words, at).map(|number| (number.meaning, number.end)).or(one)?
    };
    if let Some(upper) = numbers::at(words, next + 1).filter(|_| matches!(text_at(words, next), "-" | "to" | "or")) {
        (count, next) = (upper.meaning, upper.end);
    }
    let unit = past_fillers(next);
    let is_length = glued.is_some() || opening.is_some() || part_at(words, unit + 1) == Some(Part::Course);
    let meaning = count * days_in(dates::unit_at(words, unit).filter(|_| is_length)?)?;
    Some(Cue { meaning, start, end: unit + 1 })
}

/// Years tell how long a drug has been taken.
fn days_in(unit: Unit) -> Option<f64> {
    match unit {
        Unit::Hour => Some(1.0 / 24.0),
        Unit::Day => Some(1.0),
        Unit::Week => Some(7.0),
        Unit::Month => Some(31.0),
        Unit::Minute | Unit::Year => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end(directions: &str) -> Option<String> {
        course_end(directions, "2024-05-01T09:00:00Z".parse().unwrap()).map(|end| end.to_string())
    }

    #[test]
    fn a_course_ends_after_all_its_steps() {
        for directions in [
            "500 mg TID for 7 days",
            "1 tab three times a day x7d, no refills",
            "Take one daily for a week, then stop.",
            "BID x 5-7 days",
            "for seven more days",
            "7-day course",
            "40 mg x4 days, then 20 mg for 3 days",
        ] {
            assert_eq!(end(directions).as_deref(), Some("2024-05-08"), "{directions}");
        }
    }

    #[test]
    fn a_drug_that_goes_on_has_no_end() {
        for directions in [
            "10 mg BID for 7 days, then 5 mg BID",
            "daily for 30 days, 3 refills",
            "for 21 days of each 28-day cycle",
            "for at least 3 months",
            "BID for 3 days at onset of an outbreak",
            "apply for 12 hours",
            "one patch every 7 days",
            "three times a day for pain",
            "2 times a week",
        ] {
            assert_eq!(end(directions), None, "{directions}");
        }
    }
}
