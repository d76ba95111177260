//! Places in a sentence where a person stands: after "seen by" or "Surgeon:", before "RN", next in a list of names.
//! There even an everyday word or an eponym is a name.

use super::{is_open, is_plausible, is_unusual};
use crate::cues::Cue;
use crate::entry::{COMMON, FAMILIAR, LISTED, TOP};
use crate::eponyms;
use crate::word::{Case, Word};
use crate::words::Words;

/// From the surest to the least sure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// "goes by", "maiden name".
    Nickname,
    /// "Surgeon:".
    Field,
    /// "seen by", "her nephew", or before ", RN".
    Person,
    /// "CRNA", "interpreter", or below "Regards".
    Styled,
    /// "followed by" and "per", where a method or an event may stand too; or after another name.
    Agent,
}

/// `last_end` is where the name before it ended.
pub(super) fn is_filled(words: &Words, index: usize, last_end: usize) -> bool {
    let word = &words[index];
    let could_be_name =
        word.is_cased() || !word.is_ordinary() || (word.is_caseless && (word.as_name() >= FAMILIAR || word.len() == 1));
    if !could_be_name || word.is(Cue::Function) && word.len() > 1 {
        return false;
    }
    // "by J Baker"
    let is_initial = word.len() == 1
        && word.is_capitalised()
        && (words.follows(index + 1, ".") || words.gap(index + 1) == " " && !word.is(Cue::Function));
    let name = index + usize::from(is_initial);
    let slot =
        led_by(words, index).or_else(|| followed_by(words, name)).or_else(|| listed_after(words, index, last_end));
    slot.is_some_and(|slot| (!is_initial || words[name].is_capitalised()) && slot.takes(words, name))
        || is_given_after_credential(words, index, last_end)
}

fn led_by(words: &Words, index: usize) -> Option<Slot> {
    let gap = words.gap(index);
    if gap.contains('\n') || gap.contains('-') {
        let is_signed =
            words.lead(index).has(Cue::Closing) && (words.ends_phrase(index) || is_plausible(&words[index + 1]));
        return (is_signed && !words.is_hyphenated(index)).then_some(Slot::Styled);
    }
    // "her aide is", "maiden name was"
    let at = index - usize::from(matches!(words.key_before(index, 1), "is" | "was") && words.is_joined(index - 1));
    let (lead, before) = (words.lead(at), words.before(at, 1));
    let mark = gap.trim_matches([' ', '\t', '\u{a0}', '*', '"', '“', '\'', '‘']);
    let is_shortened = before.len() == 1 && matches!(mark, "/" | ".");
    let is_staff =
        before.is(Cue::Role) || (before.is(Cue::Credential) && before.case == Case::Upper && !before.is(Cue::Function));
    // "her nephew, Chip", "SON CHASE"
    let is_kin = before.is(Cue::Relation)
        && !matches!(words.key_before(at, 1), "patient" | "pt" | "called")
        && match words[index].is_cased() {
            true => before.case == Case::Lower && words.is_determined(at - 1),
            false => at == index && (words[index].given() >= COMMON || !words[index].is_ordinary()),
        };
    let is_bed = before.case == Case::Number && matches!(words.key_before(index, 2), "bed" | "room" | "rm");
    match mark {
        _ if before.possessive > 0 => None,
        ":" if is_staff || lead.has(Cue::PersonLead) => Some(Slot::Field),
        "" | ":" | "." if lead.has(Cue::NicknameLead) && (mark != "." || is_shortened) => Some(Slot::Nickname),
        "" | "," | "(" if is_kin => Some(Slot::Person),
        _ if !(mark.is_empty() || is_shortened) => None,
        _ if lead.has(Cue::PersonLead) && at == index => Some(Slot::Person),
        _ if is_staff && !gap.contains("  ") => Some(Slot::Styled),
        _ => (is_bed || lead.has(Cue::AgentLead) && at == index).then_some(Slot::Agent),
    }
}

/// "Lark, RN", "Day (SW)", "Grant (son)".
fn followed_by(words: &Words, index: usize) -> Option<Slot> {
    let next = &words[index + 1];
    let is_credential = next.is(Cue::Credential) && next.case == Case::Upper && !words.gap(index + 2).starts_with(':');
    let is_styled = is_credential && (words.follows(index + 1, ",") || words.follows(index + 1, ""));
    let is_explained = words.follows(index + 1, "(") && (is_credential || next.is_any(&[Cue::Role, Cue::Relation]));
    // "Stroke (mother)" is a family's history.
    let is_illness = next.is(Cue::Relation) && words[index].given() < FAMILIAR;
    let is_on_roster = is_explained && !next.is(Cue::Relation) && words[index].surname() >= COMMON;
    let slot = if is_on_roster { Slot::Field } else { Slot::Styled };
    ((is_styled || is_explained && !is_illness) && words.ends_phrase(index + 1)).then_some(slot)
}

/// "Drs. Mehta, Glass and Ito", `William "Red" Dawson`.
fn listed_after(words: &Words, index: usize, last_end: usize) -> Option<Slot> {
    if last_end == 0 || !words[index].is_cased() {
        return None;
    }
    if index == last_end && [" \"", " “"].contains(&words.gap(index)) && words.ends_phrase(index) {
        return Some(Slot::Nickname);
    }
    let is_next = match index - last_end {
        0 => [",", "/", "&", ";", ".,"].iter().any(|mark| words.follows(index, mark)),
        1 => words.key(last_end) == "and" && words.follows(index, ""),
        _ => false,
    };
    (is_next && (words.ends_phrase(index) || words[index + 1].is(Cue::Function))).then_some(Slot::Agent)
}

/// The "ARI" of "KLEIN MD, ARI".
fn is_given_after_credential(words: &Words, index: usize, last_end: usize) -> bool {
    let word = &words[index];
    last_end > 0
        && index == last_end + 1
        && words[last_end].is(Cue::Credential)
        && words.follows(index, ",")
        && word.case == words[last_end - 1].case
        && (word.given() >= FAMILIAR || word.given() > 0 && is_unusual(word))
        && !word.is_any(&[Cue::Credential, Cue::Clinical])
}

const NEVER_A_NAME: [Cue; 9] = [
    Cue::Country,
    Cue::Credential,
    Cue::Function,
    Cue::Generic,
    Cue::Nobody,
    Cue::PersonVerb,
    Cue::Relation,
    Cue::Role,
    Cue::Title,
];

impl Slot {
    fn takes(self, words: &Words, index: usize) -> bool {
        let (word, next) = (&words[index], &words[index + 1]);
        if !is_open(word) || word.len() < 2 || self.is_nobody(word) || self.is_term(words, index) {
            return false;
        }
        // No noun follows that it could describe.
        let is_closed = words.ends_phrase(index) || next.is_any(&[Cue::Function, Cue::Credential]) || is_unusual(next);
        match (word.is_ordinary(), word.case) {
            (false, _) => self.takes_unusual(words, index, is_closed),
            (true, Case::Title) => self.takes_capitalised(words, index, is_closed),
            (true, _) => self.takes_caseless(words, index, is_closed),
        }
    }

    fn is_nobody(self, word: &Word) -> bool {
        // "Seen by Hand" is a department, and "Assistant: Hand" a person.
        let is_department = word.is_any(&[Cue::Service, Cue::Sided, Cue::Calendar, Cue::Unit])
            && (self > Self::Field || word.as_name() < COMMON);
        let is_shorthand =
            word.is(Cue::Clinical) && (word.case != Case::Title || word.as_name() < FAMILIAR || self == Self::Agent);
        let is_people = word.is(Cue::NotPerson) && word.surname() < TOP;
        is_department || is_shorthand || is_people || word.is_any(&NEVER_A_NAME) || word.is_drug() || word.is_acronym()
    }

    /// Neither English nor medicine. Without a capital, a short one is likelier an abbreviation.
    fn takes_unusual(self, words: &Words, index: usize, is_closed: bool) -> bool {
        let (word, is_label) = (&words[index], words.gap(index + 1).starts_with(':'));
        if word.case == Case::Title {
            return word.as_name() > 0 || (self < Self::Agent && !is_label);
        }
        let is_specialty = ["ist", "ogy", "ics"].iter().any(|ending| words.key(index).ends_with(ending));
        let is_unlisted = self <= Self::Person && word.english() == 0 && is_closed && !is_specialty && !is_label;
        word.as_name() >= FAMILIAR || (word.len() > 4 && (word.as_name() > 0 || is_unlisted))
    }

    /// "CRNA Fields", but not "RN Progress Note".
    fn takes_capitalised(self, words: &Words, index: usize, is_closed: bool) -> bool {
        let next = &words[index + 1];
        let is_heading = next.is_any(&[Cue::Nobody, Cue::Service, Cue::Facility, Cue::Role])
            || (next.is_cased() && next.len() > 1 && !is_plausible(next))
            || (self == Self::Field && !next.is_cased());
        let least = match self {
            Self::Nickname if words.gap(index).contains([':', '"', '“', '\'', '‘']) => 0,
            Self::Nickname => 1,
            Self::Field | Self::Person => LISTED,
            Self::Styled => FAMILIAR,
            Self::Agent => COMMON,
        };
        words[index].as_name() >= least && (is_closed || !is_heading) && !words.is_hyphenated(index + 1)
    }

    /// "SEEN BY COOK", but not "her son drew a picture".
    fn takes_caseless(self, words: &Words, index: usize, is_closed: bool) -> bool {
        let word = &words[index];
        if self > Self::Person {
            return self == Self::Styled && word.given() >= COMMON && words.ends_phrase(index);
        }
        let is_rare_word = word.english() < COMMON && !word.is_clinical();
        let least = if self == Self::Nickname || word.is_cased() || is_rare_word { FAMILIAR } else { COMMON };
        let has_object = words[index + 1].is(Cue::Determiner) && words.is_joined(index + 1);
        word.as_name() >= least && is_closed && !has_object
    }

    /// "seen by Doppler" and "followed by Whipple", but not "seen by Whipple" or "followed by Whipple in surgery".
    fn is_term(self, words: &Words, index: usize) -> bool {
        let word = &words[index];
        let is_at_work = matches!(words.key(index + 1), "in" | "at" | "from")
            && words[index + 2].is_any(&[Cue::Service, Cue::Clinical, Cue::Facility]);
        let opens_sentence = words.key_before(index, 2) == "followed"
            && (words.before(index, 2).case == Case::Title || words.key_before(index, 3) == "is");
        let is_doctor =
            word.surname() > 0 && word.possessive == 0 && (self < Self::Agent || is_at_work || opens_sentence);
        (word.is(Cue::Eponym) && !is_doctor) || (self != Self::Field && eponyms::heads_term(words, index))
    }
}
