//! Places that are named in plain words: "Shady Pines SNF", "MASS GENERAL", "Golden Acres", "works at Iron Works".

use std::ops::Range;

use super::{follows_care_verb, locative_before};
use crate::cues::{Cue, Cues};
use crate::entry::{COMMON, FAMILIAR, Trait};
use crate::word::{Case, Word};
use crate::words::Words;

/// The most words that such a name has.
const LONGEST: usize = 4;

/// The name that opens with the word at `first`.
pub(super) fn at(words: &Words, first: usize) -> Option<Range<usize>> {
    let word = &words[first];
    if !(word.is_cased() || word.is_caseless) || !could_name(word) {
        return None;
    }
    let is_part = |&at: &usize| {
        let fits = words[at].is_capitalised() == word.is_capitalised() && could_name(&words[at]);
        fits && words.gap(at) == " " && end_of_kind(words, at).is_none()
    };
    let name = first..(first + 1..first + LONGEST).take_while(is_part).last().unwrap_or(first) + 1;
    let count = |test: fn(&Word) -> bool| name.clone().filter(|&at| test(&words[at])).count();
    let (scenic, is_placed) = (count(|word| word.is(Cue::Scenery)), locative_before(words, first).is_some());
    let is_all_names = count(is_name_like) == name.len();

    if let Some(end) = end_of_kind(words, name.end) {
        let is_named = match word.is_cased() {
            true => {
                (is_placed && count(|word| is_name_like(word) || !word.is_ordinary()) > 0)
                    || (is_all_names && scenic > 0)
            }
            false => is_all_names && (scenic > 1 || is_placed && (scenic > 0 || count(|word| !word.is_ordinary()) > 0)),
        };
        return is_named.then_some(first..end);
    }
    // "Amber Woods" is somebody.
    let is_scenic = name.len() > 1
        && is_all_names
        && words[name.end - 1].is(Cue::Scenery)
        && (word.given() < FAMILIAR || is_placed && word.is(Cue::Scenery));
    let is_home = is_scenic
        && if word.is_cased() { is_placed || scenic > 1 } else { scenic > 1 && follows_care_verb(words, first) };
    let is_short_for_home = word.case == Case::Title
        && scenic == name.len()
        && follows_care_verb(words, first)
        && words.key_before(first, 1) != "in";
    if is_home || is_short_for_home {
        return Some(name);
    }
    let is_employer =
        (words.follows(first, "") || words.follows(first, ":")) && words.lead(first).has(Cue::EmployerLead);
    let is_field = words.follows(first, ":");
    let is_verb = words.before(first, 1).is_any(&[Cue::Function, Cue::CareVerb, Cue::PersonVerb]);
    match word.case {
        _ if !is_employer || !(is_field || is_verb) => None,
        Case::Title => {
            (name.len() > 1 && (is_verb || words.ends_phrase(name.end - 1)) || !word.is_ordinary()).then_some(name)
        }
        _ => (!word.is_ordinary() && word.len() > 3).then_some(first..first + 1),
    }
}

fn could_name(word: &Word) -> bool {
    let others = [
        Cue::Function,
        Cue::Service,
        Cue::Generic,
        Cue::Clinical,
        Cue::Nobody,
        Cue::Calendar,
        Cue::Title,
        Cue::NotPerson,
        Cue::Country,
    ];
    word.is_alphabetic()
        && !word.is_settled
        && !word.is_known
        && (word.is(Cue::Scenery) || !word.is_any(&others) && !word.is_drug())
}

fn is_name_like(word: &Word) -> bool {
    let is_listed = word.has(Trait::Hospital) || word.has(Trait::Town) || word.surname() >= COMMON;
    word.is(Cue::Scenery) || is_listed && !word.is(Cue::CareVerb)
}

/// Where "SNF" or "nursing home" ends, if it starts at `at`. In "general surgery", "general" is no kind.
pub(super) fn end_of_kind(words: &Words, at: usize) -> Option<usize> {
    if words.gap(at) != " " {
        return None;
    }
    let is_pair = words.is_joined(at + 1) && Cues::of(words.keys(at..at + 2)).has(Cue::Home);
    let end = if is_pair { at + 2 } else { at + 1 };
    let qualifies = words.key(at) == "general"
        && !words.ends_phrase(at)
        && !words[end].is_any(&[Cue::Function, Cue::Home])
        && words[end].is_ordinary()
        && words.key(end) != "last";
    ((is_pair || words[at].is(Cue::Home)) && !qualifies && !words.gap(end).starts_with(':')).then_some(end)
}
