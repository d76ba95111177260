//! Towns. Thousands are also words or surnames, so most need a preposition before them or a state after.

use std::ops::Range;

use super::streets::is_postal_code;
use super::{follows_care_verb, locative_before};
use crate::cues::Cue;
use crate::entry::{COMMON, Entry, FAMILIAR, Trait};
use crate::word::Case;
use crate::words::Words;
use crate::{eponyms, lexicon};

pub(super) fn at(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = &words[index];
    if word.case == Case::Lower && word.is(Cue::Function) {
        return None;
    }
    let Some((end, entry)) = longest(words, index) else {
        return is_unlisted(words, index).then_some(index..index + 1);
    };
    let (is_city, state_end) = (entry.has(Trait::City), state_at(words, end));
    // New York and Washington are cities as well as states.
    let is_state = entry.has(Trait::State)
        && !(is_city && (end > index + 1 || state_end.is_some() || words.key(index) == "washington"));
    if word.is_known || is_state {
        return None;
    }
    let is_labelled = matches!(words.key_before(index, 1), "city" | "town" | "address" | "location" | "residence");
    let mention =
        Mention { words, index, end, is_city, is_placed: is_labelled || locative_before(words, index).is_some() };
    let fills_field = is_labelled
        && words.follows(index, ":")
        && word.is_capitalised()
        && !word.is_clinical()
        && words.key_before(index, 1) != "location";
    let is_town = fills_field
        || state_end.is_some_and(|state_end| mention.is_town_of_state(state_end))
        || (if end > index + 1 { mention.is_town_of_many_words() } else { mention.is_town_of_one_word() })
            && !eponyms::heads_term(words, end - 1);
    is_town.then_some(index..end)
}

/// A postal code after a state, or a town that no list has: before them both, or "from Zyxville".
fn is_unlisted(words: &Words, index: usize) -> bool {
    let (word, before) = (&words[index], words.before(index, 1));
    if word.case == Case::Number {
        let is_code = before.has(Trait::StateCode) && before.case == Case::Upper && words.follows(index - 1, ",");
        return (is_code || before.has(Trait::State)) && is_postal_code(words, index);
    }
    if !word.is_capitalised() || word.is(Cue::Function) {
        return false;
    }
    let has_ending = || {
        ["boro", "burg", "bury", "field", "ford", "haven", "town", "ville"]
            .iter()
            .any(|ending| words.key(index).ends_with(ending))
    };
    (!word.is_ordinary() && locative_before(words, index).is_some() && has_ending())
        || state_at(words, index + 1).is_some_and(|end| is_postal_code(words, end))
}

/// Words that spell the name of a town.
struct Mention<'a> {
    words: &'a Words<'a>,
    index: usize,
    end: usize,
    is_city: bool,
    is_placed: bool,
}

impl Mention<'_> {
    fn is_only_a_name(&self) -> bool {
        (self.index..self.end).any(|at| !self.words[at].is_ordinary())
    }

    /// Whether a capitalised word goes on from it, as in a heading or a person's name.
    fn runs_on(&self) -> bool {
        let next = &self.words[self.end];
        next.is_cased() && !next.is_settled && self.words.is_joined(self.end)
    }

    /// "Salem, OR", but not "Ann Salem, MD" or "Stroke, MI".
    fn is_town_of_state(&self, state_end: usize) -> bool {
        let Self { words, index, end, is_city, is_placed } = *self;
        let (word, before, state) = (&words[index], words.before(index, 1), &words[end]);
        let is_code = state_end == end + 1 && state.has(Trait::StateCode);
        let is_doctor = state.is(Cue::Credential) && !is_placed && (!is_city || word.surname() >= FAMILIAR);
        let is_person =
            before.is(Cue::Title) || (before.given() >= FAMILIAR && !before.is_ordinary() && words.is_joined(index));
        let is_problem_list = is_code && state.is_clinical() && !is_placed && !self.is_only_a_name();
        let is_proper = word.is_cased() || self.is_only_a_name() || (is_placed && !is_code);
        is_postal_code(words, state_end)
            || (is_proper && !(is_doctor || is_person || is_problem_list || word.is(Cue::Function)))
    }

    fn is_town_of_many_words(&self) -> bool {
        let Self { words, index, is_city, is_placed, .. } = *self;
        let word = &words[index];
        if !word.is_cased() {
            return is_city && (self.is_only_a_name() || (is_placed && !word.is(Cue::Function)));
        }
        let is_person = word.given() >= COMMON && !is_city;
        is_placed || (self.is_only_a_name() && !is_person) || (is_city && words.stands_out(index))
    }

    fn is_town_of_one_word(&self) -> bool {
        let Self { words, index, is_city, is_placed, .. } = *self;
        let word = &words[index];
        if word.is(Cue::Landmark) && word.is_cased() && (word.is_ordinary() || word.case == Case::Upper) {
            // LA is also the left atrium, and CHOP a chemotherapy.
            let is_shorthand = word.case == Case::Upper && (word.is_ordinary() || word.len() == 2);
            return if is_shorthand { follows_care_verb(words, index) } else { is_placed || word.case == Case::Upper };
        }
        let is_short_acronym = word.case == Case::Upper && word.is_cased() && word.len() < 5;
        if is_short_acronym || word.is_drug() || word.is_any(&[Cue::Calendar, Cue::NotPerson, Cue::Country, Cue::Title])
        {
            return false;
        }
        let is_in = words.key_before(index, 1) == "in";
        if word.is_ordinary() {
            let is_famous = is_city && word.has(Trait::Proper);
            let is_home = is_in && follows_care_verb(words, index) && !word.is_clinical();
            return word.is_cased() && is_placed && !self.runs_on() && (is_famous || is_home);
        }
        // "to Austin" may be either, but "in Austin" is the town.
        let is_common_name = word.given() >= FAMILIAR || word.surname() >= COMMON;
        let is_person = is_common_name && !(is_placed && (is_city || is_in) && !self.runs_on());
        let is_town = match word.is_cased() {
            true => is_placed || is_city,
            false => word.english() == 0 && (is_placed || (is_city && word.has(Trait::Proper))),
        };
        let is_term = !follows_care_verb(words, index) && eponyms::is_likely(words, index);
        is_town && !is_person && !is_term && !words.before(index, 1).is(Cue::Title)
    }
}

/// Where the longest town or state that starts at `index` ends, and its entry.
pub(super) fn longest(words: &Words, index: usize) -> Option<(usize, Entry)> {
    let is_place = |entry: Entry| entry.has(Trait::Town) || entry.has(Trait::State);
    let runs_on = |at: usize| words.is_joined(at) || (words.follows(at, ".") && words[at - 1].is(Cue::Saint));
    let (mut end, mut entry) = (index + 1, words[index].entry);
    if words[index].is(Cue::Landmark) {
        entry.0 |= Trait::Town.bit() | Trait::City.bit();
    }
    let mut longest = is_place(entry).then_some((end, entry));
    while entry.has(Trait::Continues) && runs_on(end) {
        end += 1;
        entry = lexicon::phrase((index..end).map(|at| words.key(at)));
        if is_place(entry) && words[end - 1].is_capitalised() == words[index].is_capitalised() {
            longest = Some((end, entry));
        }
    }
    longest
}

/// Where the state that follows a comma or a space at `index` ends.
pub(super) fn state_at(words: &Words, index: usize) -> Option<usize> {
    let (word, has_comma) = (&words[index], [",", ".,", "^"].iter().any(|mark| words.follows(index, mark)));
    if !has_comma && !words.follows(index, "") {
        return None;
    }
    if words.key(index) == "d" && words.key(index + 1) == "c" && words.follows(index + 1, ".") && word.is_capitalised()
    {
        return Some(index + 2);
    }
    // IN, OR, MD and MI are also words, doctors and infarcts.
    let is_only_a_code = !word.is_ordinary() && !word.is_any(&[Cue::Title, Cue::Credential]);
    if word.has(Trait::StateCode)
        && ((word.is_acronym() && has_comma) || is_only_a_code || is_postal_code(words, index + 1))
    {
        return Some(index + 1);
    }
    longest(words, index).filter(|(_, entry)| entry.has(Trait::State)).map(|(end, _)| end)
}
