//! Named hospitals, clinics, schools and employers. "Mercy Hospital" is one; "Cardiology Clinic" is not.

use std::ops::Range;

use crate::cues::Cue;
use crate::entry::Trait;
use crate::eponyms;
use crate::words::{Case, Word, Words};

/// The most words that a name gains on one side.
const REACH: usize = 6;

/// The name that the word at `index` gives away, as a range of words.
pub(crate) fn at(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = &words[index];
    let is_anchor =
        word.is(Cue::Facility) || word.is(Cue::FacilityPart) || (word.is(Cue::Service) && word.case == Case::Title);
    let name = is_anchor.then(|| around_anchor(words, index)).flatten();
    let name = name.or_else(|| {
        (is_dedication(words, index) || is_named_outright(words, index)).then(|| index..end_of_name(words, index))
    })?;
    // The World Health Organization and the Mayo Clinic criteria are nobody's place of care.
    let is_public =
        (name.start..=name.end).any(|at| words[at].is(Cue::PublicBody) && (at < name.end || words.is_joined(at)));
    let is_hospital = name.clone().any(|at| words.key(at).starts_with("hosp")) && !words[name.end].is(Cue::PublicBody);
    (!is_public || is_hospital).then_some(name)
}

/// A word that could only be somebody's or some place's name.
fn is_proper(word: &Word) -> bool {
    let is_listed = word.has(Trait::Hospital) || word.has(Trait::Town) || word.has(Trait::State) || word.surname() >= 3;
    let is_other =
        [Cue::NotPerson, Cue::Country, Cue::Title, Cue::Facility, Cue::FacilityPart, Cue::Calendar, Cue::Function];
    if !word.is_alphabetic() || word.is_clinical() || is_other.into_iter().any(|cue| word.is(cue)) {
        return false;
    }
    if word.is_capitalised() && !word.is_caseless {
        word.english() < 2 || (word.english() < 4 && is_listed && word.has(Trait::Proper))
    } else {
        is_listed && word.english() < 3 && word.end - word.start > 2
    }
}

/// Whether the word follows on within a name: "St. Mary's", "Johnson & Wales".
fn continues(words: &Words, index: usize) -> bool {
    let before = index.wrapping_sub(1);
    let is_shortened = words[before].is(Cue::Saint)
        || ["med", "gen", "univ"].contains(&words.key(before))
        || words.key(before).len() == 1;
    words.is_joined(index)
        || ["&", "'", "’"].iter().any(|mark| words.follows(index, mark))
        || (is_shortened && words.follows(index, "."))
}

fn is_name_word(word: &Word) -> bool {
    let is_generic = word.is(Cue::Facility) || word.is(Cue::FacilityPart) || word.is(Cue::Saint);
    let is_grammar =
        word.is(Cue::Function) || word.is(Cue::Title) || word.is(Cue::CareVerb) && !word.has(Trait::Hospital);
    if word.is_caseless {
        !word.is_settled
            && !is_grammar
            && (is_generic || is_proper(word) || word.has(Trait::City) && word.has(Trait::Proper))
    } else {
        !word.is_settled && word.is_capitalised() && (!is_grammar || word.is(Cue::Calendar) || word.is(Cue::Saint))
    }
}

fn start_of_name(words: &Words, anchor: usize) -> usize {
    let belongs = |index: usize| {
        let word = &words[index];
        let is_opening_word = words.starts_sentence(index)
            && word.is_ordinary()
            && !word.has(Trait::Hospital)
            && !word.has(Trait::Town)
            && word.surname() < 3;
        let is_link = words.key(index) == "and"
            && words[index + 1].possessive > 0
            && is_proper(&words[index.wrapping_sub(1)])
            && continues(words, index);
        let is_lower_name = words[anchor].case == Case::Lower && word.case == Case::Lower && is_proper(word);
        continues(words, index + 1) && (is_link || is_lower_name || (is_name_word(word) && !is_opening_word))
    };
    (anchor.saturating_sub(REACH)..anchor).rev().take_while(|&index| belongs(index)).last().unwrap_or(anchor)
}

pub(crate) fn end_of_name(words: &Words, from: usize) -> usize {
    let belongs = |index: usize| {
        let (word, before, next) = (&words[index], &words[index - 1], &words[index + 1]);
        let is_linked = words.is_joined(index + 1) && is_name_word(next);
        let is_link = match words.key(index) {
            "of" => before.is(Cue::Facility) || before.is(Cue::FacilityPart),
            "for" => before.is(Cue::Facility) && !next.is_caseless && next.has(Trait::Hospital) && next.is_ordinary(),
            "and" => next.possessive > 0 && next.is_ordinary(),
            _ => false,
        };
        let is_field = words.gap(index + 1).starts_with(':') || ["mrn", "id", "dob"].contains(&words.key(index));
        let is_lower_kind = word.is(Cue::Facility) && !word.is_settled;
        continues(words, index)
            && ((is_link && is_linked) || is_lower_kind || (is_name_word(word) && !is_field && !word.is(Cue::Calendar)))
    };
    (from + 1..from + 1 + REACH).take_while(|&index| belongs(index)).last().unwrap_or(from) + 1
}

/// Whether "at", "to", "from" or the like comes before the word, with or without an article.
fn locative_before(words: &Words, index: usize) -> Option<usize> {
    let before = index.wrapping_sub(1);
    let at = before.wrapping_sub(usize::from(["the", "our"].contains(&words.key(before))));
    (words[at].is(Cue::Locative) && words.follows(index, "")).then_some(at)
}

fn around_anchor(words: &Words, anchor: usize) -> Option<Range<usize>> {
    let word = &words[anchor];
    let is_cased = word.is_capitalised() && !word.is_caseless;
    let start = start_of_name(words, anchor);
    let end = if is_cased || word.is_caseless || start < anchor { end_of_name(words, anchor) } else { return None };
    let name = || (start..end).map(|index| &words[index]);
    let is_placed = locative_before(words, start).is_some();
    let has_kind = name().any(|word| word.is(Cue::Facility));

    let mut propers = (start..end).filter(|&index| is_proper(&words[index]));
    if let Some(proper) = propers.next() {
        let word = &words[proper];
        let is_listed = word.has(Trait::Hospital) || word.has(Trait::City);
        let is_sure = if words[anchor].is(Cue::Service) { is_placed } else { is_listed || is_placed && is_cased };
        let is_unlisted_acronym = word.case == Case::Upper && !is_listed && !is_cased;
        let is_owner = word.possessive > 0 && !is_cased && !words[start].is(Cue::Saint);
        let is_led = proper < anchor || words[anchor].is(Cue::Facility);
        let is_term =
            || (start..end).any(|index| words[index].is(Cue::EponymHead) && !words[index].has(Trait::Hospital));
        return ((has_kind || is_sure) && is_led && !is_unlisted_acronym && !is_owner && !is_term())
            .then_some(start..end);
    }
    // Only ordinary words: "City Hospital", but not "Brief Hospital Course" or "Home Health".
    let is_telling = |word: &Word| {
        !word.is_clinical() && !word.is(Cue::Facility) && !word.is(Cue::Function) && !word.is(Cue::Generic)
    };
    let last = &words[end - 1];
    let is_closed =
        last.is(Cue::Facility) || last.is(Cue::FacilityPart) || (anchor + 1..end).any(|index| words.key(index) == "of");
    let is_listed = name().all(|word| word.has(Trait::Hospital));
    let is_led = start < anchor || (is_cased && is_placed);
    let is_named = match (is_cased, has_kind) {
        (true, true) => is_placed || is_listed || words.stands_out(start),
        (true, false) => is_placed && is_listed && end - start > 1,
        (false, true) if word.is_caseless => {
            is_listed
                && name().any(|word| word.has(Trait::Proper) && !word.is(Cue::Facility) || word.is(Cue::Dedication))
        }
        (false, true) => is_placed && words[start].has(Trait::Hospital) && words.stands_out(start),
        (false, false) => false,
    };
    (is_named && is_led && (is_closed || is_placed && has_kind) && name().any(is_telling)).then_some(start..end)
}

/// "St. Luke's", "Mount Auburn", but not "St. John's wort" or "ST elevation".
fn is_dedication(words: &Words, index: usize) -> bool {
    let (word, next) = (&words[index], &words[index + 1]);
    let is_name = if word.is_caseless || word.case == Case::Lower {
        (next.given() >= 3 || is_proper(next)) && next.has(Trait::Hospital) && next.english() < 4 && !next.is_clinical()
    } else {
        next.is_capitalised()
            && (word.case == Case::Title || next.has(Trait::Hospital) && next.english() < 3)
            && !next.is(Cue::Function)
    };
    word.is(Cue::Saint)
        && continues(words, index + 1)
        && is_name
        && !(words[index + 2].is(Cue::EponymHead) && words.is_joined(index + 2) || words.key(index + 2) == "valve")
}

/// A proper noun with no word such as "Hospital": "seen at Brookhaven", "UCSF".
fn is_named_outright(words: &Words, index: usize) -> bool {
    let word = &words[index];
    if word.is_known
        || !(word.is_capitalised() || word.has(Trait::Hospital) && word.english() < 3)
        || !(is_name_word(word) || is_proper(word))
    {
        return false;
    }
    let locative = locative_before(words, index);
    let is_at = locative.is_some_and(|at| words.key(at) == "at");
    let is_cared_for = locative
        .is_some_and(|at| (1..=if is_at { 3 } else { 1 }).any(|back| words[at.wrapping_sub(back)].is(Cue::CareVerb)));
    let end = end_of_name(words, index);
    let is_listed = (index..end).all(|at| words[at].has(Trait::Hospital));
    let is_person = word.given() >= 3 && !is_at && !(is_listed && end - index > 1 && locative.is_some());
    let is_region = (index..end).any(|at| words[at].has(Trait::State)) && !is_at
        || crate::places::town_at(words, index).is_some_and(|town| town.0 == end);
    let is_named = match (index..end).find(|&at| is_proper(&words[at])).map(|at| &words[at]) {
        None => {
            is_at
                && is_cared_for
                && !word.is_caseless
                && word.case == Case::Title
                && !word.is_clinical()
                && !word.is(Cue::Generic)
                && !word.is(Cue::Facility)
                && (is_listed || end - index > 1)
        }
        Some(proper) if proper.is_caseless || proper.case == Case::Lower => {
            is_listed
                && (is_at
                    || is_cared_for
                    || end - index > 1 && (index..end).all(|at| is_proper(&words[at])) && word.given() < 3)
        }
        Some(proper) if proper.case == Case::Upper => {
            let length = proper.end - proper.start;
            (is_at && is_cared_for)
                || (length > 2
                    && (is_cared_for
                        && proper.english() == 0
                        && words[locative.unwrap_or(index)].is(Cue::Locative)
                        && is_listed
                        || is_listed && (locative.is_some() || length > 3)))
        }
        Some(_) => is_at || is_cared_for || (is_listed && (locative.is_some() || end - index > 1 && word.given() < 3)),
    };
    is_named
        && !is_person
        && !is_region
        && !eponyms::heads_term(words, index)
        && (is_cared_for || !word.is(Cue::Eponym))
}
