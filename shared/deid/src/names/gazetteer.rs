//! Names that nothing introduces. The commoner a word is as English or medicine, the more evidence it needs.

use super::context::acts_as_person;
use super::extent::is_inverted_surname;
use super::{continues, is_initial, is_open, is_plausible, is_unusual};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, LISTED, TOP, Trait};
use crate::eponyms;
use crate::word::Case;
use crate::words::Words;

pub(super) fn is_evident(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_candidate = word.given() > 0 || word.surname() > 0 || (word.case == Case::Title && !word.is_ordinary());
    let is_remedy = || words.before(index, 1).is(Cue::Saint) && words[index + 1].is(Cue::EponymHead);
    if !is_candidate || word.len() < 2 || word.is(Cue::Credential) || is_remedy() {
        return false;
    }
    is_subject(words, index)
        || opens_pair(words, index)
        || follows_initial(words, index)
        || follows_surname(words, index)
        || is_evident_alone(words, index)
}

fn is_subject(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_given = word.given() >= FAMILIAR && !words.is_determined(index);
    let is_unlisted = is_unusual(word) && (word.case == Case::Title || word.surname() >= FAMILIAR);
    let is_surname = words.stands_out(index) && word.surname() >= COMMON;
    (is_given || is_unlisted || is_surname)
        && is_plausible(word)
        && !word.is_acronym()
        && !word.is(Cue::Relation)
        && acts_as_person(words, index)
}

/// A given name, then a surname or an initial.
fn opens_pair(words: &Words, index: usize) -> bool {
    let (first, second) = (&words[index], &words[index + 1]);
    if !is_open(second) || !continues(words, index + 1) {
        return false;
    }
    let is_middle_initial =
        second.len() == 1 && second.is_cased() && words.stands_out(index + 2) && words[index + 2].surname() >= COMMON;
    if is_initial(words, index + 1) || is_middle_initial {
        let is_given =
            first.given() >= FAMILIAR && (first.is_cased() || first.english() < COMMON && !first.is_clinical());
        let is_unlisted = words.text[second.end..].starts_with('.') && first.case == Case::Title && is_unusual(first);
        return (is_given || is_unlisted) && !first.is_acronym() && !first.is(Cue::Lettered);
    }
    if first.case != second.case
        || !is_plausible(first)
        || !is_plausible(second)
        || (first.is_acronym() && second.is_acronym())
    {
        return false;
    }
    let is_hyphenated = words.is_hyphenated(index + 1);
    match (is_unusual(first), is_unusual(second)) {
        // Two unlisted words with a hyphen or a strength are likelier a product.
        (true, true) if first.case == Case::Title => {
            let has_strength = words[index + 2].case == Case::Number && words.is_joined(index + 2);
            first.given() > 0 || !(is_hyphenated || has_strength && second.surname() == 0)
        }
        (true, true) => (first.given() > 0 && second.surname() > 0) || first.given() >= FAMILIAR,
        (true, false) => first.given() >= LISTED && second.surname() >= COMMON,
        (false, true) => {
            first.given() >= FAMILIAR
                && (second.surname() >= FAMILIAR || first.case == Case::Title)
                && !second.is(Cue::Eponym)
        }
        (false, false) if first.is_cased() => first.given() >= FAMILIAR && second.surname() >= COMMON && !is_hyphenated,
        (false, false) => {
            first.given() >= FAMILIAR && (first.english() < COMMON || first.is(Cue::Given)) && second.surname() >= TOP
        }
    }
}

/// "by J. Smith", but not "vitamin D. Long discussion".
fn follows_initial(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_surname = word.surname() >= TOP || (word.surname() > 0 && is_unusual(word));
    if !is_surname || !word.is_capitalised() || !words.follows(index, ".") || !is_initial(words, index - 1) {
        return false;
    }
    let numbers_a_list = words.gap(index - 1).contains('\n') && word.is_ordinary();
    !numbers_a_list && (words.before(index, 2).is_any(&[Cue::Function, Cue::Relation]) || !words.is_joined(index - 1))
}

/// The unlisted given name of "Marsh, Zbyszko", where the two head a line or come before a number. Elsewhere they are
/// likelier two items of a list.
fn follows_surname(words: &Words, index: usize) -> bool {
    let (word, next) = (&words[index], &words[index + 1]);
    if !words.follows(index, ",") || !is_unusual(word) || word.english() > 0 || word.len() < 3 || index == 0 {
        return false;
    }
    let heads_line = index == 1 || words.gap(index - 1).contains('\n');
    let goes_on = (words.is_joined(index + 1) && next.case == Case::Lower && !acts_as_person(words, index))
        || (words.follows(index + 1, ",") && next.is_alphabetic())
        || (next.case == Case::Number && words[index + 2].is(Cue::Unit) && words.is_joined(index + 1));
    let has_number = words.follows(index + 1, ",") && next.case == Case::Number;
    let surname = words.before(index, 1);
    (heads_line || has_number)
        && !goes_on
        && surname.surname() >= LISTED
        && !surname.is_drug()
        && is_inverted_surname(words, index - 1)
}

fn is_evident_alone(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let is_placed = || words.before(index, 1).is(Cue::Locative) || words.follows(index, ",");
    let is_state = word.has(Trait::State) && (word.given() < COMMON || is_placed());
    if is_state || word.is_acronym() || word.is_any(&[Cue::Calendar, Cue::NotPerson, Cue::Country]) {
        return false;
    }
    let is_name = if is_unusual(word) { is_only_a_name(words, index) } else { is_also_a_name(words, index) };
    is_name && !eponyms::is_likely(words, index)
}

/// "Gutierrez", "beverly".
fn is_only_a_name(words: &Words, index: usize) -> bool {
    let (word, is_thing) = (&words[index], words.is_determined(index));
    let is_dosed = words[index + 1].case == Case::Number
        && words.is_joined(index + 1)
        && words[index + 2].is(Cue::Unit)
        && words[index + 2].len() <= 3;
    let is_never_english = word.english() == 0 && word.len() > 3;
    let is_name = if word.case == Case::Title {
        let is_rare_name = word.as_name() > 0 && is_never_english && !is_thing && !words.is_hyphenated(index + 1);
        let is_owner = word.possessive > 0 && is_never_english && !is_thing && !word.has(Trait::Eponym);
        word.given() >= LISTED || word.surname() >= FAMILIAR || is_rare_name || is_owner
    } else {
        let is_given = word.given() >= if is_thing { COMMON } else { FAMILIAR } && word.len() > 2;
        let is_listed = is_never_english && word.len() > 4 && (word.surname() >= COMMON || word.given() >= LISTED);
        // "polycythemia vera"
        let ends_term = !word.is_caseless && words.is_joined(index) && words.before(index, 1).has(Trait::Clinical);
        (is_given || is_listed) && !ends_term
    };
    is_name && !is_dosed
}

/// Where case says nothing, "frank" is a name unless it reads as a verb or an adjective.
fn is_familiar_name(words: &Words, index: usize) -> bool {
    let (word, before, next) = (&words[index], words.before(index, 1), &words[index + 1]);
    if !word.is(Cue::Given) || !(word.is_caseless || word.case == Case::Title) || words.is_hyphenated(index) {
        return false;
    }
    let is_led = words.is_joined(index)
        && (before.is(Cue::VerbLead) || before.len() == 1 || before.is_cased() || before.has(Trait::Clinical));
    let is_object = next.is(Cue::Determiner)
        || next.case == Case::Number
        || matches!(words.key(index + 1), "to" | "from" | "by" | "of" | "above");
    let is_noun = next.is_ordinary()
        && !next.is_any(&[Cue::Function, Cue::Filler, Cue::PersonVerb])
        && (next.is_clinical() || next.english() < TOP);
    !is_led && !(words.is_joined(index + 1) && (is_object || is_noun))
}

/// "Bill", "carol", "JOHN".
fn is_also_a_name(words: &Words, index: usize) -> bool {
    let word = &words[index];
    if word.given() < FAMILIAR || word.is_drug() || words.is_determined(index) || words.is_hyphenated(index + 1) {
        return false;
    }
    let follows_capital =
        words.is_joined(index) && words.before(index, 1).is_capitalised() && !words.starts_sentence(index - 1);
    let is_in_heading = follows_capital || (words.is_joined(index + 1) && words[index + 1].is_capitalised());
    let is_rare_word =
        word.english() < FAMILIAR || (word.english() < COMMON && (word.given() >= COMMON || word.is_caseless));
    let is_mostly_name = is_rare_word && !word.is_clinical() && word.has(Trait::Proper);
    is_familiar_name(words, index)
        || (words.stands_out(index) && !is_in_heading && !word.is(Cue::Function))
        || (is_mostly_name && (word.is_capitalised() || word.is_caseless || word.given() >= TOP))
        || (word.case == Case::Title && word.possessive > 0 && !word.is(Cue::Relation))
}
