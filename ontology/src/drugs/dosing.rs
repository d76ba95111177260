//! Doses and frequencies, as prescribers write them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_core::Quantity;
use rustc_hash::FxHashSet;

use super::formulary::word_list;
use super::phrases::{Phrases, key};
use super::table::{list, rows};

const FREQUENCIES: &str = include_str!("../../data/drugs/frequencies.tsv");

/// The intervals that are written without their unit: "650 mg q6".
const BARE_HOURS: [u8; 6] = [2, 3, 4, 6, 8, 12];

static UNITS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| word_list("dose unit").collect());

static TIMES_PER_DAY: LazyLock<Phrases<f64>> = LazyLock::new(|| {
    let mut known = Phrases::default();
    for [times, days, names] in rows(FREQUENCIES) {
        let per_day = times.parse::<f64>().unwrap_or_default() / days.parse::<f64>().unwrap_or(1.0);
        for name in list(names) {
            known.entry(name).or_insert(per_day);
        }
    }
    for hours in [1, 2, 3, 4, 5, 6, 8, 12, 18, 24, 36, 48, 72] {
        // "q4-6h" allows a dose every four hours.
        let spans = [2, 4].into_iter().flat_map(|more| ["-", " to "].map(|to| format!("{hours}{to}{}", hours + more)));
        let spans = spans.chain([hours.to_string()]);
        for (span, unit) in itertools::iproduct!(spans, ["h", "hr", "hrs", "hour", "hours", "hourly"]) {
            for (every, gap) in itertools::iproduct!(["q", "q ", "every "], ["", " "]) {
                known.entry(&format!("{every}{span}{gap}{unit}")).or_insert(24.0 / f64::from(hours));
            }
        }
    }
    for hours in BARE_HOURS {
        for every in ["q", "q "] {
            known.entry(&format!("{every}{hours}")).or_insert(24.0 / f64::from(hours));
            // Or its "weekly" would be read alone.
            known.entry(&format!("{every}{hours} weekly")).or_insert(1.0 / 7.0 / f64::from(hours));
        }
    }
    known
});

/// How often a day the first frequency in the text is: 2 for "BID", 1/7 for "weekly".
pub fn times_per_day(text: &str) -> Option<f64> {
    frequencies(text).first().map(|(_, times)| *times)
}

/// Each frequency in the text, with its place, as times a day.
pub fn frequencies(text: &str) -> Vec<(Range<usize>, f64)> {
    let is_bare = |place: &Range<usize>| text[..place.end].ends_with(|c: char| c.is_ascii_digit());
    let found = TIMES_PER_DAY.scan(text).into_iter().filter(|(place, _)| !is_bare(place) || is_in_hours(text, place));
    found.map(|(range, times)| (range, *times)).collect()
}

/// Whether a bare "q4" counts hours. Only the end of the clause or a word of directions tells it from "q4 to 6 wks".
fn is_in_hours(text: &str, place: &Range<usize>) -> bool {
    let rest = text[place.end..].trim_start_matches(' ');
    let upper = ["-", "–", "to"].iter().find_map(|joint| rest.strip_prefix(joint));
    let upper = upper.map(|upper| upper.trim_start_matches(' ')).filter(|upper| upper.starts_with(char::is_numeric));
    let rest = upper.unwrap_or(rest).trim_start_matches(|c: char| c == ' ' || upper.is_some() && c.is_numeric());
    let is_among = |kind, word: Option<&str>| {
        let word = word.unwrap_or_default().trim_end_matches(['.', ',', ';', '?', ')']);
        word_list(kind).any(|known| known.eq_ignore_ascii_case(word))
    };
    let is_last = rest.is_empty() || rest.starts_with(['.', ',', ';', '?', ')', '\n', '\r']);
    (is_last || is_among("after hours", rest.split_whitespace().next()))
        && !is_among("before a quarter", text[..place.start].split_whitespace().next_back())
}

/// Each amount of a drug in the text, such as "1,000 mg" or "2g", with its place. Concentrations are left out.
pub fn doses(text: &str) -> Vec<(Range<usize>, Quantity)> {
    let bytes = text.as_bytes();
    let is_in_number = |at: usize| bytes[at].is_ascii_alphanumeric() || matches!(bytes[at], b'.' | b',');
    let starts = (0..bytes.len()).filter(|&at| is_in_number(at) && (at == 0 || !is_in_number(at - 1)));
    starts.filter_map(|at| dose_at(&text[at..]).map(|(length, dose)| (at..at + length, dose))).collect()
}

fn dose_at(text: &str) -> Option<(usize, Quantity)> {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let digits = &text[..text.len() - after_number.len()];
    let is_grouped = !digits.starts_with('0') && digits.split(',').skip(1).all(|group| group.len() == 3);
    let number = digits.replace(',', if is_grouped { "" } else { "." }).parse().ok()?;
    let from_unit = after_number.strip_prefix(' ').unwrap_or(after_number);
    let rest = from_unit.trim_start_matches(char::is_alphabetic);
    let unit = from_unit[..from_unit.len() - rest.len()].to_lowercase();
    let divisor = rest.strip_prefix('/').map(|per| per.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '));
    let divisor = divisor.map(|per| key(per.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default()));
    let is_amount =
        divisor.is_none_or(|per| matches!(per.as_str(), "" | "d" | "day" | "dose") || UNITS.contains(per.as_str()));
    (UNITS.contains(unit.as_str()) && is_amount).then(|| (text.len() - rest.len(), Quantity::new(number, unit)))
}

pub(super) fn starts_with_dose(text: &str) -> bool {
    dose_at(text.trim_start_matches(' ')).is_some()
}

/// Parts a strength from a name that it was run into: "Lisinopril10mg".
pub(super) fn space_strengths(label: &str) -> Cow<'_, str> {
    let is_joint = |run: &[u8]| run[..5].iter().all(u8::is_ascii_alphabetic) && run[5].is_ascii_digit();
    if !label.as_bytes().windows(6).any(is_joint) {
        return label.into();
    }
    let mut spaced = String::with_capacity(label.len() + 4);
    for (at, c) in label.char_indices() {
        if at >= 5 && is_joint(&label.as_bytes()[at - 5..=at]) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced.into()
}
