//! The identifiers that the record itself gives: the surest layer, since it needs no guess.

use anamnesis_core::{Person, Precision};
use jiff::civil::Date;
use rustc_hash::FxHashSet;

use crate::cues::Cue;
use crate::dates::WrittenDate;
use crate::entry::COMMON;
use crate::pattern::{has_digit, has_unit};
use crate::phrases::{self, Phrases};
use crate::word::Case;
use crate::words::Words;
use crate::{Kind, Span, eponyms, places};

/// Who a text may be about. The default knows nobody.
#[derive(Clone, Default)]
pub struct Known {
    name_words: FxHashSet<String>,
    phrases: Phrases,
    births: Vec<Date>,
}

/// A shorter number is as likely a dose or a result, so it is masked only after a label.
const SHORTEST_NUMBER: usize = 5;

impl Known {
    /// `people` are the patient's records, with their contacts; `staff` are names as written, such as "Dr. Ana Ruiz".
    pub fn new(people: &[&Person], staff: &[&str]) -> Self {
        let mut known = Self::default();
        let mut keyed = Vec::new();
        for person in people {
            for name in person.names.iter().chain(&person.contacts) {
                for part in name.given.iter().chain([&name.family]) {
                    known.learn_name(part);
                    // A short name with its number, "Jo318", would else pass for a lab code.
                    let key = phrases::key(part);
                    keyed.extend((has_digit(&key) && (2..4).contains(&stem(&key).len())).then_some((key, Kind::Name)));
                }
            }
            for identifier in &person.identifiers {
                let kind = if identifier.is_record_number { Kind::RecordNumber } else { Kind::OtherId };
                let key = phrases::key(&identifier.value);
                let digits = key.trim_start_matches(|letter: char| letter.is_alphabetic());
                let spellings = [&key, digits, digits.trim_start_matches('0')];
                let spellings = spellings.into_iter().filter(|key| key.len() >= SHORTEST_NUMBER);
                keyed.extend(spellings.map(|key| (key.to_owned(), kind)));
            }
            for telecom in &person.telecoms {
                if telecom.contains('@') {
                    keyed.push((phrases::key(telecom), Kind::Email));
                    continue;
                }
                // With and without the country and area codes.
                let digits: String = telecom.chars().filter(char::is_ascii_digit).collect();
                let starts = [digits.len(), 10, 7].into_iter().filter_map(|kept| digits.len().checked_sub(kept.max(7)));
                keyed.extend(starts.map(|start| (digits[start..].to_owned(), Kind::Phone)));
            }
            for part in person.addresses.iter().flatten() {
                let street = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
                let postal_code = part.split_once('-').map_or("", |(code, _)| code);
                let spellings = [part.as_str(), street, if has_digit(postal_code) { postal_code } else { "" }];
                let keys = spellings.into_iter().filter(|part| !places::is_region(part)).map(phrases::key);
                let keys = keys.filter(|key| key.len() >= if has_digit(key) { SHORTEST_NUMBER } else { 3 });
                keyed.extend(keys.map(|key| (key, Kind::Location)));
            }
            let birth = person.birth.filter(|birth| birth.precision >= Precision::Day);
            known.births.extend(birth.map(|birth| birth.start.date()));
        }
        staff.iter().for_each(|name| known.learn_name(name));
        known.phrases = Phrases::new(keyed);
        known
    }

    fn learn_name(&mut self, name: &str) {
        let words = Words::read(name);
        for index in 0..words.len() {
            let is_style = words.len() > 1 && (words[index].is(Cue::Title) || words[index].is(Cue::Credential));
            let stem = stem(words.key(index));
            if stem.len() > 1
                && (!is_style || words[index].case == Case::Title && words[index].surname() >= COMMON && index > 0)
            {
                self.name_words.insert(stem.to_owned());
            }
        }
    }

    pub(crate) fn has_name(&self, key: &str) -> bool {
        self.name_words.contains(key)
    }

    /// Day and month may be either way round.
    pub(crate) fn is_birth_date(&self, date: &WrittenDate) -> bool {
        self.births.iter().any(|birth| {
            let (month, day) = (birth.month(), birth.day());
            date.year.is_some_and(|year| year % 100 == birth.year() % 100)
                && [(month, Some(day)), (day, Some(month))].contains(&(date.month, date.day))
        })
    }

    /// Adds the known numbers and addresses to `spans`, and marks the known names for [`crate::names`] to weigh.
    pub(crate) fn find(&self, words: &mut Words, spans: &mut Vec<Span>) {
        for (range, kind) in self.phrases.find(words) {
            let (span, first) = (words.span(range.clone(), kind), &words[range.start]);
            let written = span.of(words.text);
            let is_innocent = if has_digit(written) {
                // "120/80" is not the postal code 12080.
                written.len() < 8 && (written.contains(['/', '.', ',']) || has_unit(words.text, span.end))
            } else {
                // Somebody lives in Normal, and somebody in Lyme.
                let is_word = first.is_ordinary() && !words.stands_out(range.start);
                range.len() == 1 && (is_word || eponyms::is_listed(words, range.start))
            };
            if !is_innocent {
                spans.push(span);
            }
        }
        if !self.name_words.is_empty() {
            for index in 0..words.len() {
                if self.name_words.contains(stem(words.key(index))) {
                    // The tenant's allow-list does not outrank the record.
                    (words[index].is_known, words[index].is_settled) = (true, false);
                }
            }
        }
    }
}

/// Generated and test records number their names: "Rosalba123".
pub(crate) fn stem(key: &str) -> &str {
    key.trim_end_matches(|letter: char| letter.is_ascii_digit())
}

anamnesis_core::opaque_debug!(Known);
