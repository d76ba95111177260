//! Streets, towns and postal codes. A state or a country alone identifies nobody.

use std::ops::Range;

use crate::cues::{Cue, Cues};
use crate::entry::{Entry, Trait};
use crate::words::{Case, Words};
use crate::{Kind, Span, eponyms, facilities, lexicon, phrases};

pub(crate) fn is_region(name: &str) -> bool {
    let key = phrases::key(name);
    let entry = lexicon::entry(&key);
    entry.has(Trait::State)
        || entry.has(Trait::StateCode)
        || Cues::of(&key).has(Cue::Country)
        || key.starts_with("united ")
}

pub(crate) fn find(words: &mut Words, spans: &mut Vec<Span>) {
    for layer in [street, facilities::at, town] {
        let mut index = 0;
        while index < words.len() {
            let found = (!words[index].is_settled).then(|| layer(words, index)).flatten();
            index += 1;
            if let Some(place) = found {
                let place = place.start..end_of_address(words, place.end);
                spans.push(words.span(place.clone(), Kind::Location));
                index = index.max(place.end);
                place.for_each(|at| words[at].is_settled = true);
            }
        }
    }
}

/// Where the longest town or state that starts at `index` ends, and its entry.
pub(crate) fn town_at(words: &Words, index: usize) -> Option<(usize, Entry)> {
    let is_place = |entry: Entry| entry.has(Trait::Town) || entry.has(Trait::State);
    let (mut end, mut entry) = (index + 1, words[index].entry);
    let mut longest = is_place(entry).then_some((end, entry));
    let mut key = String::new();
    while entry.has(Trait::Continues)
        && (words.is_joined(end) || words.follows(end, ".") && words[end - 1].is(Cue::Saint))
    {
        if key.is_empty() {
            key.push_str(words.key(index));
        }
        key.extend([" ", words.key(end)]);
        (end, entry) = (end + 1, lexicon::entry(&key));
        if is_place(entry) && (words[end - 1].is_capitalised() == words[index].is_capitalised()) {
            longest = Some((end, entry));
        }
    }
    longest
}

/// Where the state that follows a comma or a space at `index` ends.
fn state_at(words: &Words, index: usize) -> Option<usize> {
    let (word, has_comma) = (&words[index], words.follows(index, ",") || words.follows(index, ".,"));
    if !has_comma && !words.follows(index, "") {
        return None;
    }
    // IN, OR, MD and MI are also words, doctors and infarcts.
    let is_plain_code = word.case == Case::Upper && !word.is_caseless && has_comma
        || !word.is_ordinary() && !word.is(Cue::Title) && !word.is(Cue::Credential);
    if word.has(Trait::StateCode) && (is_plain_code || is_postal_code(words, index + 1)) {
        return Some(index + 1);
    }
    town_at(words, index).filter(|(_, entry)| entry.has(Trait::State)).map(|(end, _)| end)
}

fn is_postal_code(words: &Words, index: usize) -> bool {
    let key = words.key(index);
    let is_close = words.follows(index, "") || words.follows(index, ",");
    key.len() == 5 && key.bytes().all(|byte| byte.is_ascii_digit()) && is_close && !words[index + 1].is(Cue::Unit)
}

/// Takes in the flat, town, state and postal code that follow a place.
fn end_of_address(words: &Words, mut end: usize) -> usize {
    let is_close =
        |index: usize| words.gap(index).len() <= 4 && words.gap(index).chars().all(|mark| " ,.#\r\n".contains(mark));
    let is_flat = ["apt", "apartment", "suite", "ste", "unit", "floor", "fl"].contains(&words.key(end));
    if is_flat
        && is_close(end)
        && is_close(end + 1)
        && (words[end + 1].case == Case::Number || words.key(end + 1).len() == 1)
    {
        end += 2;
    } else if is_close(end) && words.gap(end).contains('#') {
        end += 1;
    }
    let is_listed_on = is_close(end) && words.gap(end).contains(',');
    let is_town = |&(town_end, entry): &(usize, Entry)| {
        let word = &words[end];
        let is_person = word.given() >= 3
            && words[town_end].is_capitalised()
            && words.is_joined(town_end)
            && !words[town_end].has(Trait::StateCode);
        let is_named = word.is_capitalised() && !word.is_caseless || !word.is_ordinary() || town_end > end + 1;
        state_at(words, town_end).is_some()
            || (is_listed_on && entry.has(Trait::Town) && is_named && !is_person && !word.is(Cue::Calendar))
    };
    if let Some((town_end, _)) = town_at(words, end).filter(|_| is_close(end) && !words[end].is_settled).filter(is_town)
    {
        end = town_end;
    }
    end = state_at(words, end).unwrap_or(end);
    if is_postal_code(words, end) {
        end += 1 + usize::from(
            words.is_hyphenated(end + 1) && words.key(end + 1).len() == 4 && words[end + 1].case == Case::Number,
        );
    }
    end
}

/// The address that ends with the word at `last`: "12 N. Elm St", "Elm Street".
fn street(words: &Words, last: usize) -> Option<Range<usize>> {
    let kind = &words[last];
    if !kind.is(Cue::Street) || !words.follows(last, "") {
        return None;
    }
    let is_cased = kind.case == Case::Title;
    let is_ordinal = |index: usize| {
        words[index].case == Case::Number
            && ["st", "nd", "rd", "th"].iter().any(|ending| words.key(index).ends_with(ending))
    };
    let is_name = |index: usize| {
        let word = &words[index];
        let is_joined = words.is_joined(index + 1) || words.follows(index + 1, ".") && words.key(index).len() <= 2;
        let is_word = word.is_alphabetic()
            && !word.is(Cue::Function)
            && !word.is(Cue::Unit)
            && (word.is_capitalised() || !is_cased);
        is_joined && !word.is_settled && (is_word || is_ordinal(index))
    };
    let first = (last.saturating_sub(4)..last).rev().take_while(|&index| is_name(index)).last()?;
    let number = first.wrapping_sub(1);
    let is_numbered = words.key(number).starts_with(|digit: char| digit.is_ascii_digit())
        && words.key(number).len() <= 6
        && !words[number].is_settled
        && words.follows(first, "");
    let is_sure = kind.is(Cue::StreetWord);
    let next = &words[last + 1];
    // "2 Days Dr. Lee", "3 Head CT", "2 mm ST".
    let is_other = !is_sure
        && ((kind.case == Case::Upper && !kind.is_caseless && words[first].case != Case::Upper)
            || (first..last).any(|index| words[index].is_clinical() && !words[index].has(Trait::Proper))
            || (kind.is(Cue::Title)
                && next.surname() > 0
                && !next.has(Trait::Town)
                && !next.is(Cue::Function)
                && !words.gap(last + 1).contains([',', '\n'])));
    let is_named = || {
        (first..last).any(|index| {
            words[index].has(Trait::Town)
                || words[index].has(Trait::Hospital)
                || words[index].surname() >= 3
                || !words[index].is_ordinary()
        })
    };
    let is_addressed = || {
        ["at", "on", "address", "to", "is"].contains(&words.key(number.wrapping_sub(1)))
            || !words.is_joined(number) && words.key(number).len() > 1
    };
    if is_numbered
        && !is_other
        && (is_cased
            || is_sure
            || is_named() && is_addressed() && !words.is_joined(last + 1)
            || end_of_address(words, last + 1) > last + 1)
    {
        let is_quarter = ["n", "s", "e", "w", "ne", "nw", "se", "sw"].contains(&words.key(last + 1))
            && next.is_capitalised()
            && words.gap(last + 1).len() <= 2;
        return Some(number..last + 1 + usize::from(is_quarter));
    }
    let is_on = ["on", "at", "off"].contains(&words.key(number));
    let is_street = if is_cased {
        (is_sure || is_on && !is_other) && (words.stands_out(first) || is_named())
    } else {
        is_sure && is_on && is_named()
    };
    is_street.then(|| {
        first..if is_cased && next.is(Cue::Facility) { facilities::end_of_name(words, last) } else { last + 1 }
    })
}

fn town(words: &Words, index: usize) -> Option<Range<usize>> {
    let (word, before) = (&words[index], index.wrapping_sub(1));
    if word.case == Case::Number {
        let is_after_state = words[before].has(Trait::State)
            || words[before].has(Trait::StateCode) && words[before].case == Case::Upper && words.follows(before, ",");
        return (is_after_state && is_postal_code(words, index)).then_some(index..index + 1);
    }
    let Some((end, entry)) = town_at(words, index) else {
        // A town that no list has, before its state and postal code.
        let is_addressed = word.is_capitalised()
            && !word.is(Cue::Function)
            && state_at(words, index + 1).is_some_and(|end| is_postal_code(words, end));
        return is_addressed.then_some(index..index + 1);
    };
    let is_placed = words[before].is(Cue::Locative) && words.follows(index, "")
        || ["city", "town", "address", "location", "residence"].contains(&words.key(before));
    let is_cased = word.is_capitalised() && !word.is_caseless;
    let is_city = entry.has(Trait::City);
    let state = state_at(words, end);
    if word.is_known
        || (entry.has(Trait::State)
            && !(is_city && (end > index + 1 || state.is_some() || entry.has(Trait::Hospital) && word.surname() >= 5)))
    {
        return None;
    }
    if let Some(state_end) = state {
        let is_doctor = words[end].is(Cue::Credential) && !is_placed && !is_city;
        let is_short = state_end == end + 1 && words[end].has(Trait::StateCode);
        let is_plain = (index..end).any(|at| !words[at].is_ordinary());
        let is_list = is_short && !is_plain && !is_placed && words[end].is_clinical();
        let is_titled = words[before].is(Cue::Title)
            || words[before].given() >= 3 && words.is_joined(index) && !words[before].is_ordinary();
        if is_postal_code(words, state_end)
            || (!is_doctor
                && !is_list
                && !is_titled
                && !word.is(Cue::Function)
                && (is_cased || is_plain || is_placed && !is_short))
        {
            return Some(index..end);
        }
    }
    let is_other = [Cue::Calendar, Cue::NotPerson, Cue::Country, Cue::Title].into_iter().any(|cue| word.is(cue));
    let is_town = if end > index + 1 {
        let is_plain = (index..end).any(|at| !words[at].is_ordinary());
        let is_person = word.given() >= 4 && !is_placed && !is_city;
        !is_person
            && if is_cased {
                is_placed || is_plain || is_city && words.stands_out(index)
            } else {
                is_city && (is_plain || is_placed && !word.is(Cue::Function))
            }
    } else if is_other || word.is_clinical() || word.case == Case::Upper && is_cased && word.end - word.start < 5 {
        false
    } else if word.is_ordinary() {
        let is_heading = words[end].is_capitalised() && words.is_joined(end) && !words[end].is_settled;
        is_cased
            && is_placed
            && !is_heading
            && (is_city && word.has(Trait::Proper)
                || words[index.wrapping_sub(2)].is(Cue::CareVerb) && words.key(before) == "in")
    } else {
        // "to Austin" may be either, but "in Austin" is the town.
        let is_person = words[before].is(Cue::Title)
            || (word.given() >= 3 || word.surname() >= 4)
                && !(is_placed
                    && (is_city || words.key(before) == "in")
                    && !(words[end].is_capitalised() && words.is_joined(end) && !words[end].is_settled));
        !is_person
            && !eponyms::is_likely(words, index)
            && if is_cased {
                is_placed || is_city
            } else {
                is_placed && word.english() == 0 || is_city && word.has(Trait::Proper) && word.english() == 0
            }
    };
    (is_town && !eponyms::heads_term(words, end - 1)).then_some(index..end)
}
