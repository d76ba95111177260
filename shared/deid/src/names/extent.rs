//! How far a name runs to either side of the word that gave it away.

use super::initials::is_trailing_initial;
use super::{continues, is_initial, is_open, is_plausible, is_syllable, is_unusual};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, LISTED, TOP, Trait};
use crate::word::Case;
use crate::words::Words;

/// The most words that a name gains on one side.
const REACH: usize = 5;

pub(super) fn start(words: &Words, seed: usize) -> usize {
    let belongs = |&index: &usize| {
        if words.follows(index + 1, ",") {
            return index + 1 == seed && is_inverted_surname(words, index);
        }
        continues(words, index + 1) && is_earlier_part(words, index)
    };
    (seed.saturating_sub(REACH)..seed).rev().take_while(belongs).last().unwrap_or(seed)
}

pub(super) fn end(words: &Words, seed: usize) -> usize {
    let belongs = |&index: &usize| is_later_part(words, seed, index);
    (seed + 1..=seed + REACH).take_while(belongs).last().unwrap_or(seed) + 1
}

/// The "Brown" of "Brown, Mary".
pub(super) fn is_inverted_surname(words: &Words, index: usize) -> bool {
    let (word, given) = (&words[index], &words[index + 1]);
    let is_aside =
        word.is_any(&[Cue::Function, Cue::Filler, Cue::Greeting, Cue::Calendar, Cue::Relation, Cue::Country]);
    // "Still, Mary walks" opens with an everyday word, and goes on as a sentence.
    let goes_on = words.is_joined(index + 2) && words[index + 2].case == Case::Lower;
    let is_adverb = words.starts_sentence(index) && goes_on && word.english() >= COMMON;
    let is_rare = word.surname() >= LISTED && !word.is_drug() && !word.is(Cue::Clinical) && !is_aside && !is_adverb;
    let is_likely = word.surname() >= COMMON || is_rare || is_unusual(word) && is_plausible(word) && !word.is_acronym();
    let is_surname = is_open(word) && word.is_capitalised() && is_likely && !word.is(Cue::Function);
    // What follows the given name may be a middle name.
    let last = end(words, index + 1) - 1;
    let has_own_surname = last > index + 1 && !is_initial(words, last) && words[last].surname() > words[last].given();
    // Within a sentence, "at Rose Hill, Mary fell" and "in Georgia, Mary fell" name places.
    let ends_other_name =
        words.is_joined(index) && words.before(index, 1).case == Case::Title && !words.starts_sentence(index - 1);
    let is_placed = words.starts_sentence(index) || !(is_aside || ends_other_name || word.has(Trait::State));
    is_surname
        && word.case == given.case
        && (given.given() >= FAMILIAR || is_unusual(word) || is_unusual(given))
        && !has_own_surname
        && is_placed
}

fn is_earlier_part(words: &Words, index: usize) -> bool {
    let (word, next) = (&words[index], &words[index + 1]);
    if is_initial(words, index) {
        // The letter of "hepatitis C. Maria ...".
        return !(words.follows(index + 1, ".") && words.is_joined(index) && words.before(index, 1).is_clinical());
    }
    let is_unlisted = is_unusual(word) && (word.case == Case::Title || word.given() > 0);
    // "Park Ji-woo"
    let is_family_first = word.case == Case::Title && word.surname() >= TOP && is_unusual(next);
    let is_given =
        word.given() >= FAMILIAR || word.is_known || word.is(Cue::Particle) || is_unlisted || is_family_first;
    let fits = word.case == next.case || (word.case == Case::Title && next.case == Case::Upper);
    let is_needed = next.surname() >= FAMILIAR && next.given() < COMMON;
    let is_clear = word.is_cased() || word.english() < COMMON || is_needed;
    is_given && fits && is_clear && is_plausible(word) && !word.is_any(&[Cue::Title, Cue::Relation, Cue::Greeting])
}

fn is_later_part(words: &Words, seed: usize, index: usize) -> bool {
    let (word, before) = (&words[index], &words[index - 1]);
    let is_next_field = words.gap(index + 1).starts_with(':')
        && !word.is_known
        && word.is_ordinary()
        && (word.surname() < COMMON || word.is_any(&[Cue::NameLabel, Cue::Role]));
    if !is_open(word) || is_next_field {
        return false;
    }
    let fits = word.case == words[seed].case
        || (word.is_capitalised() && (before.is_capitalised() || before.is(Cue::Particle)) && !word.is_acronym());
    let is_second = index == seed + 1;
    let is_listed_next = is_second && words.gap(index).len() <= 2 && !words.starts_sentence(index);
    if word.is_known && before.is_known && fits && (continues(words, index) || is_listed_next) {
        return true;
    }
    if words.follows(index, ",") {
        // "SMITH, JOHN" in a form's field.
        let is_field = words.starts_sentence(seed) && !words.gap(seed).contains('.');
        let is_given = word.is_capitalised() && !word.is_acronym() && (word.given() >= FAMILIAR || is_unusual(word));
        let is_rare_given = word.is_cased() && word.given() > 0 && words.ends_phrase(index) && !word.is_clinical();
        let is_inverted = is_given && is_plausible(word) && (is_field || is_inverted_surname(words, seed));
        return is_second && (fits && (is_inverted || is_field && is_rare_given) || is_trailing_initial(words, index));
    }
    if !continues(words, index) {
        return false;
    }
    if words.is_hyphenated(index) && is_syllable(before) && is_syllable(word) {
        return true;
    }
    let next = &words[index + 1];
    let is_particle =
        word.is(Cue::Particle) && continues(words, index + 1) && (next.is(Cue::Particle) || is_plausible(next));
    let is_surname = if words.follows(index, ".") && !is_initial(words, seed) {
        // An initial's stop may also end the sentence.
        (is_unusual(word) && word.surname() > 0) || (word.surname() >= COMMON && !word.is(Cue::Function))
    } else if word.case == Case::Title {
        let could_be = word.surname() > 0 || (!word.is_clinical() && word.english() < COMMON);
        // "Li Na" and "Yusuf Can", but not "Lee Na 134".
        let is_short_name = (word.as_name() >= LISTED
            || word.len() == 2 && words.ends_phrase(index) && !word.is(Cue::Credential))
            && before.english() < FAMILIAR
            && !before.is(Cue::Clinical)
            && !(next.case == Case::Number && words.is_joined(index + 1));
        is_plausible(word)
            || before.is(Cue::Particle)
            || (is_second && (is_short_name || before.given() >= FAMILIAR && could_be && !word.is(Cue::Function)))
    } else if is_unusual(word) {
        word.english() == 0 || word.surname() > 0
    } else {
        let is_rare_word = word.surname() >= LISTED && word.english() < COMMON && !word.is_drug() && is_second;
        let is_listed = is_rare_word || (is_plausible(word) && word.surname() >= COMMON);
        is_listed && (before.given() > 0 || before.len() == 1) && !word.is_any(&[Cue::Filler, Cue::Function])
    };
    let is_middle_initial = word.len() == 1
        && word.is_capitalised() == before.is_capitalised()
        && words.gap(index + 1) == " "
        && next.case == words[seed].case
        && is_plausible(next)
        && next.surname() > 0
        && (next.is_cased() || is_unusual(next) || next.surname() >= COMMON && words.ends_phrase(index + 1));
    is_initial(words, index) || is_middle_initial || is_particle || (fits && is_surname)
}
