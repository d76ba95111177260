//! Text that leaves the clinic: with shifted dates, or cut down to HIPAA's Safe Harbor.

use anamnesis_core::Deidentified;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::dates::{self, MONTHS, Part};
use crate::placeholder::{keyed, keyed_hash};
use crate::span::{merge, rewrite};
use crate::{Deidentifier, Kind, Known, drop_secrets};

impl Deidentifier {
    /// Masks every kind whatever the policy keeps or allows. Dates become years, and ages over 89 become "90+".
    pub fn safe_harbor(&self, text: &str, known: &Known, salt: &[u8; 32]) -> Deidentified {
        let text = drop_secrets(text);
        let strict = Self { always_mask: self.always_mask.clone(), ..Self::default() };
        Deidentified::vouch(rewrite(&text, &strict.find_unkept(&text, known), |span, safe| {
            let original = span.of(&text);
            let year = span.kind.is_date().then(|| dates::parse(original)?.year).flatten();
            match year {
                Some(year) if !dates::shows_great_age(year) => safe.push_str(&year.to_string()),
                _ if span.kind.is_date() => safe.push_str(UNSHIFTABLE),
                _ if span.kind == Kind::Age => safe.push_str("90+"),
                _ => safe.push_str(&keyed(span.kind, original, salt)),
            }
        }))
    }
}

const UNSHIFTABLE: &str = "[DATE]";

/// The days by which the dates of the patient with this `salt` move: 31 to 365 back, so that every month changes.
pub fn date_offset(salt: &[u8; 32]) -> i32 {
    -31 - (keyed_hash(salt, "date offset") % 335) as i32
}

/// Moves every date by `days` and keeps its format. What cannot be moved, such as "Christmas", becomes `[DATE]`.
pub fn shift_dates(text: &str, days: i32) -> String {
    rewrite(text, &merge(dates::find(text, &Known::default())), |span, shifted| {
        shifted.push_str(shift(span.of(text), days).as_deref().unwrap_or(UNSHIFTABLE));
    })
}

pub(crate) fn shift(written: &str, days: i32) -> Option<String> {
    let date = dates::parse(written).filter(|date| date.year.is_some() || date.day.is_some())?;
    // A month moves as its middle does; a day without a year, as in a year that has every day.
    let from = Date::new(date.year.unwrap_or(2000), date.month, date.day.unwrap_or(15)).ok()?;
    let to = from.checked_add(0.days().try_days(days).ok()?).ok()?;

    let numbers = || date.parts.iter().filter(|(part, _)| matches!(part, Part::Month | Part::Day));
    let is_padded = numbers().any(|(_, bytes)| written[bytes.clone()].starts_with('0'))
        || (numbers().all(|(_, bytes)| bytes.len() == 2) && !written.contains(char::is_alphabetic));
    let width = if is_padded { 2 } else { 1 };

    let mut shifted = written.to_owned();
    for (part, bytes) in date.parts.iter().rev() {
        let old = &written[bytes.clone()];
        let new = match part {
            Part::Year if old.len() == 2 => format!("{:02}", to.year().rem_euclid(100)),
            Part::Year => to.year().to_string(),
            Part::Month => format!("{:0width$}", to.month()),
            Part::Day => format!("{:0width$}", to.day()),
            Part::Ordinal => in_case_of(old, ordinal_suffix(to.day())),
            Part::MonthName => {
                let name = MONTHS[to.month() as usize - 1];
                let is_whole = MONTHS.iter().any(|month| month.eq_ignore_ascii_case(old));
                let is_whole = is_whole && !(old.len() == 3 && written.contains('-'));
                in_case_of(old, if is_whole { name } else { &name[..3] })
            }
        };
        shifted.replace_range(bytes.clone(), &new);
    }
    Some(shifted)
}

fn ordinal_suffix(day: i8) -> &'static str {
    match day {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    }
}

fn in_case_of(model: &str, word: &str) -> String {
    match (model.contains(char::is_uppercase), model.contains(char::is_lowercase)) {
        (true, true) => word.to_owned(),
        (true, false) => word.to_uppercase(),
        (false, _) => word.to_lowercase(),
    }
}
