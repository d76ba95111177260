//! Names that belong to medicine: Parkinson's disease stays, and Dr. Parkinson goes.

use crate::cues::Cue;
use crate::entry::Trait;
use crate::lexicon;
use crate::words::Words;

/// Whether the word and the next are a term that a terminology or the table of eponyms vouches for.
pub(crate) fn is_listed(words: &Words, index: usize) -> bool {
    let (word, next, name) = (&words[index], &words[index + 1], words.key(index));
    let is_term = |name: &str| lexicon::entry(&format!("{name} {}", words.key(index + 1))).has(Trait::Eponym);
    let is_headed = word.is(Cue::Eponym) && next.is(Cue::EponymHead);
    words.is_joined(index + 1) && (is_headed || is_term(name) || name.strip_suffix('s').is_some_and(is_term))
}

/// Whether the word, or the chain of names that it opens, qualifies a noun such as "test" or "syndrome".
pub(crate) fn heads_term(words: &Words, first: usize) -> bool {
    for index in (first..first + 4).take_while(|&index| words.is_joined(index + 1) || words.follows(index + 1, "'")) {
        let (word, next) = (&words[index], &words[index + 1]);
        // "Maria's test" and "Ann Lee's fracture" are theirs.
        let is_owner = word.possessive > 0 && (word.given() >= 3 || index > first || word.surname() >= 4);
        let is_full_name =
            index > first && words[first].given() >= 3 && !words.is_hyphenated(first + 1) && !word.is_ordinary();
        let is_listed = is_listed(words, index) && (!is_full_name || word.is(Cue::Eponym) || word.surname() < 4);
        if is_listed || (next.is(Cue::EponymHead) && !is_owner && !is_full_name) {
            return true;
        }
        let goes_on = words.is_hyphenated(index + 1) || (next.is_capitalised() && !next.is_caseless);
        if !goes_on || word.possessive > 0 || next.is(Cue::Function) {
            break;
        }
    }
    false
}

/// Whether the word is likelier a term than a person or a place, when nothing points to either.
pub(crate) fn is_likely(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_rare_name = word.surname() < 4 && word.given() < 4 && !word.has(Trait::City) && !word.has(Trait::Hospital);
    (word.is(Cue::Eponym) && word.given() < 4) || (word.has(Trait::Eponym) && is_rare_name) || heads_term(words, index)
}
