//! Names that belong to medicine: Parkinson's disease stays, and Dr. Parkinson goes.

use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, Trait};
use crate::lexicon;
use crate::words::Words;

/// Whether the next word follows on, as in "Graves' disease".
fn runs_on(words: &Words, index: usize) -> bool {
    words.is_joined(index + 1) || words.follows(index + 1, "'") || words.follows(index + 1, "’")
}

/// Whether the word and the next are a term that a terminology or the table of eponyms vouches for.
pub(crate) fn is_listed(words: &Words, index: usize) -> bool {
    let (word, next, name) = (&words[index], &words[index + 1], words.key(index));
    let is_term = |name: &str| lexicon::phrase([name, words.key(index + 1)]).has(Trait::Eponym);
    let is_headed = word.is(Cue::Eponym) && next.is(Cue::EponymHead);
    runs_on(words, index) && (is_headed || is_term(name) || name.strip_suffix('s').is_some_and(is_term))
}

/// "Addison's", with nothing after it that could be Addison's own.
pub(crate) fn is_bare_diagnosis(words: &Words, index: usize) -> bool {
    let word = &words[index];
    word.is(Cue::Eponym) && word.possessive > 0 && (!words.is_joined(index + 1) || words[index + 1].is(Cue::Function))
}

/// Whether the word, or the chain of names that it opens, qualifies a noun such as "test" or "syndrome".
pub(crate) fn heads_term(words: &Words, first: usize) -> bool {
    for index in (first..first + 4).take_while(|&index| runs_on(words, index)) {
        let (word, next) = (&words[index], &words[index + 1]);
        // "Maria's test" and "Ann Lee's fracture" are theirs.
        let is_illness =
            matches!(words.key(index + 1), "disease" | "syndrome" | "sign") && word.surname() >= word.given();
        let is_personal = !is_illness && (word.given() >= FAMILIAR || word.surname() >= COMMON);
        let is_owner = word.possessive > 0 && (is_personal || index > first);
        let is_full_name = index > first
            && words[first].given() >= FAMILIAR
            && !words.is_hyphenated(first + 1)
            && (!word.is_ordinary() || word.possessive > 0);
        let is_famous = word.surname() < COMMON;
        if (next.is(Cue::EponymHead) && !is_owner && !is_full_name)
            || (is_listed(words, index) && (!is_full_name || is_famous))
        {
            return true;
        }
        let goes_on =
            words.is_hyphenated(index + 1) || next.is_cased() || (word.has(Trait::Eponym) && next.has(Trait::Eponym));
        if !goes_on || word.possessive > 0 || next.is(Cue::Function) {
            break;
        }
    }
    false
}

/// Whether the word is likelier a term than a person or a place, when nothing points to either.
pub(crate) fn is_likely(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_rare_name = word.as_name() < COMMON && !word.has(Trait::City) && !word.has(Trait::Hospital);
    // "foramen of Monro"
    let is_of = words.key_before(index, 1) == "of" && words.before(index, 2).is(Cue::EponymHead);
    (word.is(Cue::Eponym) && (word.given() < COMMON || word.is(Cue::Clinical)))
        || (is_of && is_rare_name)
        || (word.has(Trait::Eponym) && is_rare_name && word.given() < FAMILIAR)
        || is_bare_diagnosis(words, index)
        || heads_term(words, index)
}
