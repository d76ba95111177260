//! Names of people. One word gives a name away, by its context, the gazetteers or the record; the name then grows to
//! either side.

mod context;
mod extent;
mod gazetteer;
mod initials;
mod recorded;
mod slots;

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, LISTED, TOP};
use crate::word::{Case, Word};
use crate::words::Words;
use crate::{Kind, Span, eponyms};

pub(crate) fn find(words: &mut Words, spans: &mut Vec<Span>) {
    let found = scan(words, |words, index, last_end| {
        context::is_introduced(words, index)
            || slots::is_filled(words, index, last_end)
            || initials::is_beside_initial(words, index)
            || recorded::is_used_as_name(words, index)
            || (gazetteer::is_evident(words, index) && !eponyms::heads_term(words, index))
    });
    if found.is_empty() {
        return;
    }
    // Once "Mr. Hill" has been met, "Hill" alone is he.
    let met: FxHashSet<String> = found.iter().cloned().flatten().map(|index| words.key(index).into()).collect();
    for index in 0..words.len() {
        words[index].is_known |= met.contains(words.key(index));
    }
    found.iter().cloned().flatten().for_each(|index| words[index].is_settled = true);
    let again = scan(words, |words, index, _| recorded::is_used_as_name(words, index));
    spans.extend(found.into_iter().chain(again).map(|name| words.span(name, Kind::Name)));
}

/// `is_seed` is also told where the last name ended, or 0.
fn scan(words: &Words, is_seed: impl Fn(&Words, usize, usize) -> bool) -> Vec<Range<usize>> {
    let (mut names, mut index, mut done) = (Vec::new(), 0, 0);
    while index < words.len() {
        if is_open(&words[index]) && is_seed(words, index, done) {
            let name = extent::start(words, index).max(done)..extent::end(words, index);
            done = name.end;
            names.push(name);
        }
        index = done.max(index + 1);
    }
    names
}

fn is_open(word: &Word) -> bool {
    word.is_alphabetic() && !word.is_settled
}

/// Neither English, nor medicine, nor anything else that is known not to be a person.
fn is_unusual(word: &Word) -> bool {
    !word.is_ordinary() && !word.is_any(&[Cue::NotPerson, Cue::Country, Cue::Title, Cue::Credential])
}

/// Whether it could be a name, given a reason to expect one.
fn is_plausible(word: &Word) -> bool {
    let is_listed = word.given() >= FAMILIAR || word.surname() >= COMMON;
    let is_grammar = word.is_any(&[Cue::Function, Cue::Unit, Cue::PersonVerb, Cue::Title]);
    let is_rare_surname = word.surname() >= LISTED && !word.is_clinical() && !word.is(Cue::Relation);
    match word.case {
        _ if !is_open(word) => false,
        Case::Title if is_grammar => word.given() >= FAMILIAR || word.surname() >= TOP,
        Case::Title => is_listed || is_unusual(word) || is_rare_surname,
        _ => !is_grammar && (is_unusual(word) || (is_listed && !word.is_any(&[Cue::Clinical, Cue::Credential]))),
    }
}

/// Half of a Korean or Chinese given name.
fn is_syllable(word: &Word) -> bool {
    is_open(word) && (2..=5).contains(&word.len()) && word.as_name() > 0 && !word.is(Cue::Function)
}

fn is_initial(words: &Words, index: usize) -> bool {
    let word = &words[index];
    if !is_open(word) || words.written(index).chars().nth(1).is_some() {
        return false;
    }
    let rest = &words.text[word.end..];
    let has_stop = rest.starts_with('.') || rest.starts_with(" .");
    let is_shorthand = rest.starts_with(['/', '-', '&', ':']);
    let could_be_word = word.is(Cue::Function) || !word.is_cased();
    let ends_phrase = word.is_capitalised() && words.gap(index + 1) != " ";
    !is_shorthand && (has_stop || !could_be_word || ends_phrase)
}

/// Whether nothing but a space, a hyphen or an initial's stop lies before the word.
fn continues(words: &Words, index: usize) -> bool {
    let after_initial = || words.follows(index, ".") && is_initial(words, index - 1);
    words.before(index, 1).possessive == 0
        && !words.gap(index).contains("  ")
        && (words.is_joined(index) || after_initial())
}
