//! Named hospitals, clinics, schools and employers. "Mercy Hospital" is one; "Cardiology Clinic" is not.

use std::ops::Range;

use super::{follows_care_verb, locative_before, towns};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, LISTED, Trait};
use crate::eponyms;
use crate::word::{Case, Word};
use crate::words::Words;

/// The most words that a name gains on one side.
const REACH: usize = 6;

const KIND_OR_PART: [Cue; 2] = [Cue::Facility, Cue::FacilityPart];

pub(super) fn at(words: &Words, index: usize) -> Option<Range<usize>> {
    let word = &words[index];
    let is_anchor = word.is_any(&KIND_OR_PART) || (word.is(Cue::Service) && word.case == Case::Title);
    let name = is_anchor.then(|| around_anchor(words, index)).flatten().or_else(|| {
        (is_dedication(words, index) || is_named_outright(words, index)).then(|| index..end_of_name(words, index))
    })?;
    // The World Health Organization and the Mayo Clinic criteria are nobody's place of care.
    let names_a_work = words[name.end].is(Cue::PublicBody) && words.is_joined(name.end);
    let is_public = name.clone().any(|at| words[at].is(Cue::PublicBody));
    let is_hospital = name.clone().any(|at| words.key(at).starts_with("hosp"));
    (!names_a_work && (!is_public || is_hospital || follows_care_verb(words, name.start))).then_some(name)
}

/// A word that could only be somebody's or some place's name.
fn is_proper(word: &Word) -> bool {
    let others = [
        Cue::NotPerson,
        Cue::Country,
        Cue::Title,
        Cue::Facility,
        Cue::FacilityPart,
        Cue::Calendar,
        Cue::Function,
        Cue::Filler,
    ];
    if word.is(Cue::Landmark) && (word.case == Case::Title || !word.is_clinical() && word.len() > 2) {
        return true;
    }
    if !word.is_alphabetic() || word.is_clinical() || word.is_any(&others) {
        return false;
    }
    let is_listed =
        word.has(Trait::Hospital) || word.has(Trait::Town) || word.has(Trait::State) || word.surname() >= FAMILIAR;
    if word.is_cased() {
        word.english() < LISTED || (word.english() < COMMON && is_listed && word.has(Trait::Proper))
    } else {
        is_listed && word.english() < FAMILIAR && word.len() > 2
    }
}

fn is_name_word(word: &Word) -> bool {
    let is_grammar =
        word.is_any(&[Cue::Function, Cue::Title]) || (word.is(Cue::CareVerb) && !word.has(Trait::Hospital));
    let is_famous_city = word.has(Trait::City) && word.has(Trait::Proper);
    let is_part = match word.is_caseless {
        true => !is_grammar && (word.is_any(&KIND_OR_PART) || word.is(Cue::Saint) || is_proper(word) || is_famous_city),
        false => word.is_capitalised() && (!is_grammar || word.is(Cue::Calendar)),
    };
    is_part && !word.is_settled
}

/// Whether the word follows on within a name: "St. Mary's", "Johnson & Wales".
fn continues(words: &Words, index: usize) -> bool {
    let before = words.before(index, 1);
    let is_shortened =
        before.is(Cue::Saint) || before.len() == 1 || matches!(words.key_before(index, 1), "med" | "gen" | "univ");
    words.is_joined(index)
        || ["&", "'", "’"].iter().any(|mark| words.follows(index, mark))
        || (is_shortened && words.follows(index, "."))
}

fn start_of_name(words: &Words, anchor: usize) -> usize {
    let belongs = |&index: &usize| {
        let (word, next) = (&words[index], &words[index + 1]);
        let is_listed = word.has(Trait::Hospital) || word.has(Trait::Town) || word.surname() >= FAMILIAR;
        let only_opens_sentence = words.starts_sentence(index) && word.is_ordinary() && !is_listed;
        let is_link = words.key(index) == "and" && next.possessive > 0 && is_proper(words.before(index, 1));
        let is_lower_name = words[anchor].case == Case::Lower && word.case == Case::Lower && is_proper(word);
        let is_epithet =
            word.is_caseless && next.is(Cue::Dedication) && word.has(Trait::Hospital) && !word.is(Cue::Function);
        continues(words, index + 1)
            && (is_link || is_lower_name || is_epithet || (is_name_word(word) && !only_opens_sentence))
    };
    (anchor.saturating_sub(REACH)..anchor).rev().take_while(belongs).last().unwrap_or(anchor)
}

pub(super) fn end_of_name(words: &Words, from: usize) -> usize {
    let belongs = |&index: &usize| {
        let (word, before, next) = (&words[index], &words[index - 1], &words[index + 1]);
        let leads_on = words.is_joined(index + 1) && is_name_word(next);
        let is_part = match words.key(index) {
            "of" => leads_on && before.is_any(&KIND_OR_PART),
            "for" => {
                leads_on
                    && before.is(Cue::Facility)
                    && next.is_cased()
                    && next.has(Trait::Hospital)
                    && next.is_ordinary()
            }
            "and" => leads_on && next.possessive > 0 && next.is_ordinary(),
            "mrn" | "id" | "dob" => false,
            _ if word.is(Cue::Facility) => !word.is_settled,
            _ if before.case == Case::Lower && word.has(Trait::Hospital) && is_proper(word) => !word.is_settled,
            _ => is_name_word(word) && !words.gap(index + 1).starts_with(':') && (leads_on || !word.is(Cue::Calendar)),
        };
        is_part && continues(words, index)
    };
    (from + 1..=from + REACH).take_while(belongs).last().unwrap_or(from) + 1
}

/// The name around a word such as "Hospital", "Memorial" or "Orthopedics".
fn around_anchor(words: &Words, anchor: usize) -> Option<Range<usize>> {
    let start = start_of_name(words, anchor);
    if start == anchor && words[anchor].case == Case::Lower && !words[anchor].is_caseless {
        return None;
    }
    let name = start..end_of_name(words, anchor);
    let is_group = |at: usize| words.key(at) == "group" && words.key_before(at, 1) == "medical";
    let candidate = Candidate {
        words,
        anchor,
        has_kind: name.clone().any(|at| words[at].is(Cue::Facility) || is_group(at)),
        is_placed: locative_before(words, start).is_some(),
        name: name.clone(),
    };
    let is_named = match name.clone().find(|&at| is_proper(&words[at])) {
        Some(proper) => candidate.is_named_by(proper),
        None => candidate.is_named_in_plain_words(),
    };
    is_named.then_some(name)
}

struct Candidate<'a> {
    words: &'a Words<'a>,
    name: Range<usize>,
    anchor: usize,
    /// It says what it is: a hospital, a clinic, a school.
    has_kind: bool,
    is_placed: bool,
}

impl Candidate<'_> {
    fn any(&self, test: impl Fn(&Word) -> bool) -> bool {
        self.name.clone().any(|at| test(&self.words[at]))
    }

    /// "Brookhaven Clinic", "Denver Health", "seen at Quillbrook Orthopedics".
    fn is_named_by(&self, proper: usize) -> bool {
        let (word, anchor) = (&self.words[proper], &self.words[self.anchor]);
        let is_listed = word.has(Trait::Hospital) || word.has(Trait::City);
        let is_sure = (self.is_placed && anchor.is_cased()) || (is_listed && !anchor.is(Cue::Service));
        // "the CKD clinic", "Maria's school"
        let is_described = !anchor.is_cased() && word.case == Case::Upper && !is_listed;
        let is_owned = !anchor.is_cased() && word.possessive > 0 && !self.words[self.name.start].is(Cue::Saint);
        let is_led =
            proper < self.anchor || anchor.is(Cue::Facility) || self.is_placed && anchor.is_cased() && is_listed;
        let is_term = self.any(|word| word.is(Cue::EponymHead) && !word.has(Trait::Hospital));
        (self.has_kind || is_sure) && is_led && !(is_described || is_owned || is_term)
    }

    /// "City Hospital", but not "Brief Hospital Course" or "Home Health".
    fn is_named_in_plain_words(&self) -> bool {
        let Self { words, has_kind, is_placed, .. } = *self;
        let Range { start, end } = self.name;
        let (anchor, last) = (&words[self.anchor], &words[end - 1]);
        let is_listed = !self.any(|word| !word.has(Trait::Hospital));
        let is_dedicated = self.any(|word| word.is(Cue::Dedication));
        let is_named = match (anchor.is_cased(), has_kind) {
            (true, true) => is_placed || is_listed || words.stands_out(start),
            (true, false) if end - start == 1 => {
                follows_care_verb(words, start) && (is_dedicated || last.possessive > 0)
            }
            (true, false) if is_placed => is_listed || is_dedicated || words.key(end - 1) == "general",
            (true, false) => {
                is_listed
                    && words.stands_out(start)
                    && (is_dedicated || matches!(words.key(end - 1), "general" | "health" | "medical"))
            }
            (false, true) if anchor.is_caseless => is_dedicated || is_listed && self.any(|word| word.has(Trait::City)),
            (false, true) => is_placed && words[start].has(Trait::Hospital) && words.stands_out(start),
            (false, false) => false,
        };
        let is_led = start < self.anchor || is_dedicated || (anchor.is_cased() && is_placed);
        let is_closed =
            last.is_any(&KIND_OR_PART) || (is_placed && has_kind) || (self.anchor..end).any(|at| words.key(at) == "of");
        let is_telling =
            |word: &Word| !word.is_clinical() && !word.is_any(&[Cue::Facility, Cue::Function, Cue::Generic]);
        // A department would have "the" before it, or be shorter: "at Heart Care Center", "to University Hospital".
        let is_bare = anchor.is_cased() && words.before(start, 1).is(Cue::Locative) && end - start > 1;
        let is_institution = is_bare
            && match words.key(end - 1) {
                "hospital" | "institute" => !self.any(|word| word.is(Cue::Service)) || end - start > 2,
                "center" | "centre" => end - start > 2,
                _ => false,
            };
        is_named && is_led && is_closed && (self.any(is_telling) || is_institution)
    }
}

/// "St. Luke's", "Mount Auburn", but not "St. John's wort" or "ST elevation".
fn is_dedication(words: &Words, index: usize) -> bool {
    let (word, next) = (&words[index], &words[index + 1]);
    if !word.is(Cue::Saint) || !continues(words, index + 1) {
        return false;
    }
    let is_patron = next.has(Trait::Hospital) && next.english() < COMMON && !next.is_clinical();
    let is_name = match word.is_cased() {
        true => next.is_capitalised() && !next.is(Cue::Function) && (word.case == Case::Title || is_patron),
        false => is_patron && (next.given() >= FAMILIAR || is_proper(next)),
    };
    is_name && !(words[index + 2].is(Cue::EponymHead) && words.is_joined(index + 2))
}

/// A proper noun with no word such as "Hospital": "seen at Brookhaven", "UCSF".
fn is_named_outright(words: &Words, index: usize) -> bool {
    let word = &words[index];
    let could_open = if word.is_cased() { is_name_word(word) } else { word.has(Trait::Hospital) && is_proper(word) };
    if !could_open || word.is_known {
        return false;
    }
    let (locative, is_visited) = (locative_before(words, index), follows_care_verb(words, index));
    let is_at = locative.is_some_and(|at| words.key(at) == "at");
    let name = index..end_of_name(words, index);
    let is_listed = name.clone().all(|at| words[at].has(Trait::Hospital));
    let is_listed_pair = is_listed && name.len() > 1 && word.len() > 1 && word.given() < FAMILIAR;

    let is_named = match name.clone().map(|at| &words[at]).find(|word| is_proper(word)) {
        None => {
            let is_telling = word.case == Case::Title
                && !word.is_clinical()
                && !word.is_any(&[Cue::Generic, Cue::Facility, Cue::Calendar]);
            is_at && (is_visited || word.has(Trait::Proper)) && is_telling && (is_listed || name.len() > 1)
        }
        Some(proper) if !proper.is_cased() => {
            (is_listed && (is_at || is_visited)) || (is_listed_pair && name.clone().all(|at| is_proper(&words[at])))
        }
        Some(proper) if proper.case == Case::Upper => {
            // "seen in DLBCL" is a disease.
            let is_in = locative.is_some_and(|at| words.key(at) == "in");
            (is_at && proper.len() > 2)
                || (is_visited && !is_in && (is_at || proper.len() > 2 || name.len() > 1))
                || (is_listed && proper.len() > if locative.is_some() { 2 } else { 3 })
        }
        Some(_) => is_at || is_visited || is_listed_pair || (is_listed && locative.is_some()),
    };
    let is_person = word.given() >= FAMILIAR && !is_at && !(is_listed && name.len() > 1 && locative.is_some());
    let is_town = || !is_at && name.len() < 4 && towns::longest(words, index).is_some_and(|(end, _)| end == name.end);
    let is_term = || eponyms::heads_term(words, index) || (word.is(Cue::Eponym) && !is_visited);
    is_named && !is_person && !is_town() && !is_term()
}
