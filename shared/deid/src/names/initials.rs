//! A surname beside an initial: "Marsh, R.", "Park J", "B. Wood". A letter is as often a side, a type or a genus.

use super::{is_initial, is_open, is_unusual};
use crate::cues::{Cue, Cues};
use crate::entry::{COMMON, FAMILIAR, LISTED};
use crate::word::Case;
use crate::words::Words;

/// Whether the word is a surname that an initial gives away.
pub(super) fn is_beside_initial(words: &Words, index: usize) -> bool {
    let word = &words[index];
    if !word.is_capitalised() || word.len() < 2 || word.is_acronym() {
        return false;
    }
    let is_other = word.is_drug()
        || word.is_any(&[
            Cue::Lettered,
            Cue::Clinical,
            Cue::Nobody,
            Cue::Function,
            Cue::Relation,
            Cue::Role,
            Cue::Title,
            Cue::Unit,
        ]);
    !is_other && (precedes_initial(words, index) || follows_initial(words, index))
}

fn precedes_initial(words: &Words, index: usize) -> bool {
    let (word, letter) = (&words[index], index + 1);
    let has_comma = words.follows(letter, ",");
    if !(has_comma || words.gap(letter) == " ") || !is_trailing_initial(words, letter) {
        return false;
    }
    let has_stop = words.gap(letter + 1).starts_with('.');
    let has_side = matches!(words.key(letter), "r" | "l" | "b");
    let is_unlisted = is_unusual(word) && word.case == Case::Title && word.english() == 0;
    let is_surname = match has_comma {
        true if has_stop => word.surname() >= LISTED || is_unlisted,
        true => word.surname() >= if word.is_cased() { FAMILIAR } else { COMMON },
        // "Lachman R" is a test.
        false => {
            word.is_cased()
                && word.surname() >= COMMON
                && !(word.is(Cue::Eponym) && has_side)
                && (words.ends_phrase(letter) || words[letter + 1].is(Cue::Function))
        }
    };
    // "B. Ice, C. Elevate"
    let is_item =
        words.follows(index, ".") && words.before(index, 1).len() == 1 && word.is_ordinary() && word.surname() < COMMON;
    is_surname && !(has_side && word.is(Cue::Sided)) && !is_item
}

/// Whether a letter after a surname is its initial, and not the start of "E. coli", "R knee", "K 4.1" or "I think".
pub(super) fn is_trailing_initial(words: &Words, index: usize) -> bool {
    let (letter, next, gap) = (&words[index], &words[index + 1], words.gap(index + 1));
    if !is_open(letter) || !letter.is_capitalised() || words.written(index).chars().nth(1).is_some() {
        return false;
    }
    let is_side = matches!(words.key(index), "r" | "l");
    let is_prose = next.is_any(&[Cue::Function, Cue::PersonVerb]) || words.key(index + 1).ends_with("ed");
    match gap {
        " " => {
            !letter.is(Cue::Function)
                && next.case != Case::Number
                && (is_prose || next.is(Cue::Credential) || !is_side && (next.is_cased() || !next.is_clinical()))
        }
        "." | ". " if next.case == Case::Lower => {
            is_prose || (!is_side && next.english() >= FAMILIAR && !next.is_clinical())
        }
        // "M.D." is a credential, and "E. COLI" a germ.
        "." => {
            !(next.len() == 1 && next.is_alphabetic() && Cues::of(words.keys(index..index + 2)).has(Cue::Credential))
        }
        ". " => !(next.case == Case::Upper && next.is_caseless && next.is_clinical()),
        _ => !gap.starts_with(['/', '-', '&', ':', '+', '=']),
    }
}

/// "B. Wood" at the head of an item, but not "vitamin D. Long discussion" or the "A. Rest" of a lettered list.
fn follows_initial(words: &Words, index: usize) -> bool {
    let (word, letter) = (&words[index], index.wrapping_sub(1));
    words.follows(index, ".")
        && word.surname() >= COMMON
        && is_initial(words, letter)
        && words[letter].is_capitalised()
        && [",", ";", ":", "(", "--"].iter().any(|mark| words.follows(letter, mark))
        && words.before(letter, 1).len() > 1
        && !words.before(letter, 1).is(Cue::Sided)
        && !word.is(Cue::Sided)
        && (words.ends_phrase(index) || words[index + 1].is(Cue::Credential))
}
