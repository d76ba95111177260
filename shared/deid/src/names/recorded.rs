//! The words of a name that the record or the text has given. A patient called Long still has long walks.

use super::context::acts_as_person;
use super::{continues, is_initial};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR};
use crate::eponyms;
use crate::word::Case;
use crate::words::Words;

pub(super) fn is_used_as_name(words: &Words, index: usize) -> bool {
    let word = &words[index];
    if !word.is_known || words.key(index).len() < 2 {
        return false;
    }
    if opens_whole_name(words, index) {
        return true;
    }
    if is_term(words, index) {
        return false;
    }
    let could_be_word = word.is_ordinary() || (word.len() <= 2 && word.case != Case::Title);
    !could_be_word || is_placed_as_name(words, index)
}

/// "will long" and "LONG, WILL", but not "how long will".
fn opens_whole_name(words: &Words, index: usize) -> bool {
    let (word, next) = (&words[index], &words[index + 1]);
    let is_partner =
        next.is_known && next.case == word.case && next.len() > 1 && words.key(index + 1) != words.key(index);
    let is_in_order = word.is_cased() || word.given() >= next.given() || !word.is_ordinary();
    is_partner
        && (continues(words, index + 1) && is_in_order
            || [",", "^", "_"].iter().any(|mark| words.follows(index + 1, mark)))
}

/// "Parkinson's disease", "has Parkinson's", "the Foley", "Wolff-Parkinson-White syndrome".
fn is_term(words: &Words, index: usize) -> bool {
    let is_device = words[index].is(Cue::Eponym) && matches!(words.key_before(index, 1), "a" | "an" | "the" | "no");
    let is_chained = words.is_hyphenated(index + 1) && eponyms::is_listed(words, index + 1);
    is_device || is_chained || eponyms::is_bare_diagnosis(words, index) || eponyms::is_listed(words, index)
}

fn is_placed_as_name(words: &Words, index: usize) -> bool {
    let (word, next, runs_on) = (&words[index], &words[index + 1], words.is_joined(index + 1));
    let acts = acts_as_person(words, index) || word.possessive > 0;
    let is_subject = runs_on && matches!(words.key(index + 1), "is" | "was" | "has" | "had" | "and");
    let is_alone = !runs_on && !words.is_joined(index);
    if word.case == Case::Title {
        let is_compound = words.is_hyphenated(index + 1) || (runs_on && next.is_capitalised() && next.is_ordinary());
        let has_initial = continues(words, index + 1) && is_initial(words, index + 1);
        return acts || is_subject || is_alone || has_initial || (words.stands_out(index) && !is_compound);
    }
    if word.is_acronym() || word.len() <= 2 {
        return acts && !word.is_ordinary();
    }
    let is_rare_word = word.english() < COMMON && !word.is_clinical();
    let is_addressed =
        word.is_caseless && ((is_alone && word.given() >= FAMILIAR) || (is_subject && !words.is_joined(index)));
    (acts || is_rare_word || is_addressed) && !words.is_determined(index) && !word.is(Cue::Function)
}
