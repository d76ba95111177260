//! Street addresses, and the flat, town, state and postal code that follow any place.

use std::ops::Range;

use super::{facilities, towns};
use crate::cues::Cue;
use crate::entry::{Entry, FAMILIAR, Trait};
use crate::word::{Case, Word};
use crate::words::Words;

/// The address that ends with the word at `last`: "12 N. Elm St", "Elm Street". A number opens one instead.
pub(super) fn at(words: &Words, last: usize) -> Option<Range<usize>> {
    let (kind, next) = (&words[last], &words[last + 1]);
    if kind.case == Case::Number {
        return without_kind(words, last);
    }
    if !kind.is(Cue::Street) || !words.follows(last, "") {
        return None;
    }
    let (is_cased, is_sure) = (kind.case == Case::Title, kind.is(Cue::StreetWord));
    let first =
        (last.saturating_sub(4)..last).rev().take_while(|&index| is_street_name(words, index, is_cased)).last()?;
    let is_name = |word: &Word| {
        word.has(Trait::Town) || word.has(Trait::Hospital) || word.surname() >= FAMILIAR || !word.is_ordinary()
    };
    let is_named = (first..last).any(|index| is_name(&words[index]));
    if !is_sure && is_other_meaning(words, first, last) {
        return None;
    }

    let number = words.before(first, 1);
    let is_numbered = words.key_before(first, 1).starts_with(|digit: char| digit.is_ascii_digit());
    if is_numbered && number.len() <= 6 && !number.is_settled && words.follows(first, "") {
        let is_announced = matches!(words.key_before(first, 2), "at" | "on" | "address" | "to" | "is");
        let is_set_off =
            (is_announced || !words.is_joined(first - 1) && number.len() > 1) && !words.is_joined(last + 1);
        if is_cased || is_sure || (is_named && is_set_off) || end_of_address(words, last + 1) > last + 1 {
            let is_quarter = matches!(words.key(last + 1), "n" | "s" | "e" | "w" | "ne" | "nw" | "se" | "sw");
            return Some(
                first - 1
                    ..last + 1 + usize::from(is_quarter && next.is_capitalised() && words.gap(last + 1).len() <= 2),
            );
        }
    }
    let is_on = matches!(words.key_before(first, 1), "on" | "at" | "off");
    let is_street = if is_cased {
        (is_sure || is_on) && (is_named || words.stands_out(first))
    } else {
        is_sure && is_on && is_named
    };
    is_street.then(|| {
        first..if is_cased && next.is(Cue::Facility) { facilities::end_of_name(words, last) } else { last + 1 }
    })
}

/// "22 Broadway, Apt 4F" and "80 Camino del Sol, Taos NM 87571": what follows shows that they are streets.
fn without_kind(words: &Words, number: usize) -> Option<Range<usize>> {
    let is_part = |&at: &usize| words.follows(at, "") && (words[at].case == Case::Title || words[at].is(Cue::Particle));
    let end = (number + 1..number + 5).take_while(is_part).last()? + 1;
    let has_kind = (number + 1..end).any(|at| words[at].is(Cue::Street));
    let is_address =
        matches!(words.key(end), "apt" | "apartment") || is_postal_code(words, end_of_address(words, end) - 1);
    (is_address && !has_kind).then_some(number..end)
}

fn is_street_name(words: &Words, index: usize, is_cased: bool) -> bool {
    let word = &words[index];
    let is_ordinal =
        word.case == Case::Number && ["st", "nd", "rd", "th"].iter().any(|ending| words.key(index).ends_with(ending));
    let is_word =
        word.is_alphabetic() && !word.is_any(&[Cue::Function, Cue::Unit]) && (word.is_capitalised() || !is_cased);
    let runs_on = words.is_joined(index + 1) || (words.follows(index + 1, ".") && word.len() <= 2);
    runs_on && !word.is_settled && (is_word || is_ordinal)
}

/// "3 Head CT", "2 lateral ST", "4 Saw Dr. Lee".
fn is_other_meaning(words: &Words, first: usize, last: usize) -> bool {
    let (kind, next) = (&words[last], &words[last + 1]);
    let is_acronym = kind.is_acronym() && words[first].case == Case::Title;
    let is_medical = kind.case != Case::Title
        && (first..last)
            .any(|index| words[index].is_clinical() && words[index].surname() == 0 && words[index].len() > 2);
    let is_doctor = kind.is(Cue::Title)
        && next.surname() > 0
        && !next.is(Cue::Function)
        && !words.gap(last + 1).contains([',', '\n']);
    is_acronym || is_medical || (is_doctor && end_of_address(words, last + 1) == last + 1)
}

pub(super) fn end_of_address(words: &Words, mut end: usize) -> usize {
    let is_close =
        |index: usize| words.gap(index).len() <= 4 && words.gap(index).chars().all(|mark| " ,.#^\r\n".contains(mark));
    let is_flat = matches!(words.key(end), "apt" | "apartment" | "suite" | "ste" | "unit" | "floor" | "fl");
    if is_flat
        && is_close(end)
        && is_close(end + 1)
        && (words[end + 1].case == Case::Number || words[end + 1].len() == 1)
    {
        end += 2;
    } else if is_close(end) && words.gap(end).contains('#') {
        end += 1;
    }
    let is_town = |&(town_end, entry): &(usize, Entry)| {
        let (word, next) = (&words[end], &words[town_end]);
        let is_person = word.given() >= FAMILIAR && next.is_capitalised() && words.is_joined(town_end);
        let is_proper = (word.is_cased() || !word.is_ordinary() || town_end > end + 1) && !word.is(Cue::Calendar);
        let is_listed_on = words.gap(end).contains(',') && entry.has(Trait::Town) && is_proper && !is_person;
        is_close(end) && !word.is_settled && (is_listed_on || towns::state_at(words, town_end).is_some())
    };
    end = towns::longest(words, end).filter(is_town).map_or(end, |(town_end, _)| town_end);
    end = towns::state_at(words, end).unwrap_or(end);
    if is_postal_code(words, end) {
        let has_extension =
            words.is_hyphenated(end + 1) && words[end + 1].case == Case::Number && words[end + 1].len() == 4;
        end += 1 + usize::from(has_extension);
    }
    end
}

pub(super) fn is_postal_code(words: &Words, index: usize) -> bool {
    let is_close = ["", ",", "^"].iter().any(|mark| words.follows(index, mark));
    let key = words.key(index);
    key.len() == 5 && key.bytes().all(|byte| byte.is_ascii_digit()) && is_close && !words[index + 1].is(Cue::Unit)
}
