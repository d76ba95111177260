//! The words around a name: "Dr.", "Patient:", "her son", "hi", and after it "reports" or "RN".

use super::{continues, is_initial, is_plausible, is_syllable, is_unusual};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, TOP};
use crate::eponyms;
use crate::word::Case;
use crate::words::Words;

pub(super) fn is_introduced(words: &Words, index: usize) -> bool {
    let lead = words.before(index, 1);
    if !lead.is_alphabetic() || lead.is_settled || lead.possessive > 0 {
        return false;
    }
    if lead.is_any(&[Cue::NameLabel, Cue::Role]) && words.gap(index).trim_matches([' ', '\t', '*']) == ":" {
        return fills_field(words, index);
    }
    let is_second_doctor = words.key_before(index, 1) == "and" && words.key_before(index, 3) == "drs";
    let is_initials = lead.is(Cue::Relation)
        && words[index].is_cased()
        && words.gap(index + 1) == "."
        && is_initial(words, index)
        && is_initial(words, index + 1);
    (lead.is(Cue::Title) && follows_title(words, index))
        || (is_second_doctor && is_plausible(&words[index]))
        || is_initials
        || is_mentioned(words, index)
}

/// "Attending: Hart", but not "Mother: Diabetes" or "Drug name: Zyxamab".
fn fills_field(words: &Words, index: usize) -> bool {
    let (word, qualifier) = (&words[index], words.before(index, 2));
    let is_name_field = words.key_before(index, 1) == "name";
    let is_qualified = words.is_joined(index - 1) && (qualifier.is(Cue::Named) || qualifier.is(Cue::Facility));
    if is_name_field && is_qualified {
        return false;
    }
    let has_more = (continues(words, index + 1) || words.follows(index + 1, ",")) && is_plausible(&words[index + 1]);
    let stands_alone = !words.is_joined(index + 1) && word.is_capitalised();
    let commonness = word.as_name();
    let is_name = is_unusual(word)
        || is_name_field
        || (has_more && commonness >= FAMILIAR)
        || (stands_alone && commonness >= COMMON);
    (is_plausible(word) && is_name && !word.is_acronym())
        || (is_initial(words, index) && (has_more || is_initial(words, index + 1)))
}

fn follows_title(words: &Words, index: usize) -> bool {
    let (word, title, lead) = (&words[index], words.before(index, 1), words.before(index, 2));
    let key = words.key_before(index, 1);
    let is_short = key.len() <= 4 && key != "miss";
    let has_stop = words.follows(index, ".");
    if !(words.follows(index, "") || (has_stop && is_short)) {
        return false;
    }
    // MS and MR are also diseases, "ms" a unit, "miss" a verb, and "the doctor" no title.
    let is_disease = title.case == Case::Upper && title.is_cased() && word.case != Case::Upper;
    let is_unit = key == "ms" && title.case != Case::Title && lead.case == Case::Number && words.is_joined(index - 1);
    let is_noun =
        title.case != Case::Title && !is_short && (lead.is(Cue::Determiner) || matches!(key, "nurse" | "miss"));
    if is_disease || is_unit || is_noun {
        let is_unmistakable = is_unusual(word) && (word.case == Case::Title || word.surname() >= FAMILIAR);
        let is_miss = key == "miss" && word.surname() >= TOP && is_plausible(word);
        return !has_stop && (is_unmistakable || is_miss);
    }
    let is_formal = is_short && title.case == Case::Title && word.is_capitalised();
    let is_surname = word.surname() >= FAMILIAR;
    let is_spoken = is_short && title.case != Case::Upper && !word.is_any(&[Cue::Function, Cue::PersonVerb]);
    let is_particle = word.is(Cue::Particle) && words.is_joined(index + 1) && words[index + 1].is_cased();
    is_particle
        || (is_formal && (is_surname || !word.is(Cue::Function)))
        || (is_spoken && is_surname)
        || is_plausible(word)
        || is_initial(words, index)
}

/// After a relation, a greeting or "named".
fn is_mentioned(words: &Words, index: usize) -> bool {
    let (word, lead) = (&words[index], words.before(index, 1));
    let leads = (words.key_before(index, 2), words.key_before(index, 1));
    let is_announced = matches!(leads, (_, "named" | "hi" | "hey" | "hello" | "dear") | ("name", "is"));
    let is_addressed = lead.is(Cue::Greeting) || matches!(leads, ("thank", "you") | ("take", "care"));
    let is_near = || ["", ",", "("].iter().any(|mark| words.follows(index, mark));
    if !(is_announced || is_addressed || lead.is_any(&[Cue::Relation, Cue::Filler])) || !is_near() {
        return false;
    }
    if is_two_syllables(words, index) && !lead.is(Cue::Filler) {
        return true;
    }
    if word.case == Case::Title {
        let is_name = word.given() >= FAMILIAR
            || (is_unusual(word) && !lead.is(Cue::Filler))
            || ((is_addressed || is_announced) && word.surname() >= COMMON);
        let is_heading =
            lead.case == Case::Title && lead.is(Cue::Relation) && word.is_ordinary() && word.given() < COMMON;
        let is_called = leads == ("name", "is") && !word.is_clinical() && !word.is(Cue::Function);
        return (is_name || is_called)
            && !is_heading
            && !word.is_drug()
            && !eponyms::heads_term(words, index)
            && !eponyms::is_bare_diagnosis(words, index);
    }
    // Without a capital, "patient will" and "thanks, hope so" must stay.
    let is_set_off = !words.is_joined(index + 1) && !word.is(Cue::Calendar);
    let is_given = word.given() >= FAMILIAR && (is_announced || is_set_off || word.english() < COMMON);
    let is_unlisted = is_unusual(word) && word.english() == 0 && word.len() > 2 && (is_announced || word.given() > 1);
    let is_name = (is_given || is_unlisted) && (is_announced || !word.is_clinical());
    is_name && is_plausible(word) && !word.is_acronym() && (is_announced || !eponyms::heads_term(words, index))
}

/// "eun-ji", "Min-jun", but not "follow-up".
fn is_two_syllables(words: &Words, index: usize) -> bool {
    words.is_hyphenated(index + 1)
        && is_syllable(&words[index])
        && is_syllable(&words[index + 1])
        && !(words[index].english() >= COMMON && words[index + 1].english() >= COMMON)
}

/// "... reports", "... is a 54-year-old", "..., RN".
pub(super) fn acts_as_person(words: &Words, index: usize) -> bool {
    let (next, has_comma) = (&words[index + 1], words.follows(index + 1, ","));
    if !has_comma && !words.follows(index + 1, "") {
        return false;
    }
    let is_age = |at: usize| {
        let is_years = matches!(words.key(at + 1), "year" | "yo" | "y" | "yr") || words.key(at).contains("yo");
        words[at].case == Case::Number && is_years
    };
    let article = index + 1 + usize::from(matches!(words.key(index + 1), "is" | "was"));
    let is_presented = matches!(words.key(article), "a" | "an") && (1..=3).any(|ahead| is_age(article + ahead));
    let is_credential = next.is(Cue::Credential)
        && next.is_cased()
        && (has_comma || !next.is_ordinary() || words.key(index + 1) == "md");
    let is_from_service = words.key(index + 1) == "from"
        && words[index + 2].is_any(&[Cue::Service, Cue::Clinical])
        && words[index].english() == 0;
    (next.is(Cue::PersonVerb) && !has_comma && words.key(index + 2) != "of")
        || is_from_service
        || is_presented
        || is_credential
}
