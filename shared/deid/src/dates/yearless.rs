//! "3/14" is a date, and "3/10" a pain. The more two numbers look like a score, the more evidence they need.

use std::ops::Range;

use crate::cues::{self, Cue};
use crate::entry::Trait;
use crate::pattern::{Pattern, has_unit, is_cue, is_fragment, word_after, words_before};

/// The next in a range or a list, where it is plainly a date: "6/1-6/14".
static NEXT_DATE: Pattern = Pattern::new(r"^\ ?(?:<dash>|,|to|and)\ ?(?:1[0-2]|\d)/(?:1[13-9]|2\d|3[01])\b");
static LAST_DATE: Pattern = Pattern::new(r"\b(?:1[0-2]|\d)/(?:1[13-9]|2\d|3[01])\ ?(?:<dash>|,|to|and)\ ?$");

pub(super) fn is_date(text: &str, bytes: &Range<usize>, month: i8, day: i8) -> bool {
    let written = &text[bytes.clone()];
    let noun = word_after(text, bytes.end).to_ascii_lowercase();
    // "after 3/7 of fever" is three days, and "2/12 ago" two months.
    let is_duration = matches!(day, 7 | 12) && matches!(noun.as_str(), "of" | "ago" | "course" | "history" | "hx");
    let is_fraction = ["1/2", "1/3", "2/3", "1/4", "3/4", "24/7"].contains(&written);
    if is_duration || is_fraction || has_unit(text, bytes.end) || is_fragment(text, bytes, b"/.") {
        return false;
    }
    let leads: Vec<String> = clause_before(text, bytes.start).take(4).map(str::to_ascii_lowercase).collect();
    let lead = leads.first().map_or("", String::as_str);
    let is_dated = matches!(lead, "on" | "since" | "date" | "dated" | "dos" | "due" | "lmp" | "edd" | "rtc");
    if written.contains('-') {
        return is_dated && day % 5 != 0 && noun != "l" && !is_fragment(text, bytes, b"-");
    }
    // "from 8/10 to 3/10" is pain, and "on 10/5" after "BiPAP" its pressures.
    let is_scale = matches!(day, 2..=6 | 10) && month <= day;
    let is_setting = leads.iter().any(|word| is_cue(word, Cue::Measure));
    let is_event = is_cue(lead, Cue::Event) || (lead.len() > 4 && lead.ends_with("ed"));
    let is_irregular = day > 12 && day % 5 != 0;
    if (is_cue(&noun, Cue::Measure) && !(is_dated && day > 12))
        || (is_cue(lead, Cue::Measure) && !(is_cue(lead, Cue::Event) && is_irregular))
    {
        return false;
    }
    let is_padded = written.len() == 5 && written.starts_with('0');
    if is_padded || is_cue(lead, Cue::DateLead) {
        return is_padded || ((is_dated || !is_scale) && (day > 12 || !is_setting));
    }
    let is_count = is_cue(&noun, Cue::Counted) || (is_cue(lead, Cue::Counted) && !(is_event && month > day));
    let is_strength = (day % 5 == 0 || day == 2) && leads.iter().take(2).any(|word| is_drug(word));
    let is_score = is_setting && !(is_event && is_irregular);
    let heads_entry = leads.is_empty() && text[bytes.end..].starts_with(':');
    let is_pressures = month % 2 == 0 && matches!(day, 4 | 5 | 6 | 8);
    let is_acuity = month == 6 && day % 6 == 0 && leads.iter().any(|word| is_cue(word, Cue::Sided));
    let is_lopsided = day == 11 || (day > 12 && !is_acuity) || (month > day && day != 10 && !is_pressures);
    let near = &text[text.floor_char_boundary(bytes.start.saturating_sub(12))..bytes.start];
    let is_in_series = || NEXT_DATE.regex().is_match(&text[bytes.end..]) || LAST_DATE.regex().is_match(near);
    !(is_count || is_strength || is_score)
        && (is_lopsided || heads_entry || (is_event && !is_scale && month != day) || is_in_series())
}

/// The words of the sentence before `start`, nearest first. "PHQ9" is "PHQ".
fn clause_before(text: &str, start: usize) -> impl Iterator<Item = &str> {
    let near = &text[text.floor_char_boundary(start.saturating_sub(48))..start];
    let clause = near.rsplit(". ").next().unwrap_or_default().rsplit('\n').next().unwrap_or_default();
    words_before(clause, clause.len()).map(|word| word.trim_end_matches(char::is_numeric))
}

fn is_drug(key: &str) -> bool {
    let (cues, entry) = cues::look_up(key);
    cues.has(Cue::Drug) || entry.has(Trait::Drug)
}
