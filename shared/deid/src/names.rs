//! Names of people. One word gives a name away, by the lists or by its context; the name then grows to either side.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::cues::Cue;
use crate::entry::Trait;
use crate::words::{Case, Word, Words};
use crate::{Kind, Span, eponyms};

/// The most words that a name gains on one side.
const REACH: usize = 5;

pub(crate) fn find(words: &mut Words, spans: &mut Vec<Span>) {
    let found = scan(words, |words, index| {
        is_introduced(words, index)
            || is_known_name(words, index)
            || (is_evident(words, index) && !eponyms::heads_term(words, index))
    });
    if found.is_empty() {
        return;
    }
    // Once "Mr. Hill" has been met, "Hill" alone is he.
    let met: FxHashSet<String> = found.iter().cloned().flatten().map(|index| words.key(index).into()).collect();
    for index in 0..words.len() {
        words[index].is_known |= met.contains(words.key(index));
    }
    found.iter().cloned().flatten().for_each(|index| words[index].is_settled = true);
    let again = scan(words, is_known_name);
    spans.extend(found.into_iter().chain(again).map(|name| words.span(name, Kind::Name)));
}

fn scan(words: &Words, is_seed: impl Fn(&Words, usize) -> bool) -> Vec<Range<usize>> {
    let (mut names, mut index, mut done) = (Vec::new(), 0, 0);
    while index < words.len() {
        if is_open(&words[index]) && is_seed(words, index) {
            names.push(grow_left(words, index).max(done)..grow_right(words, index));
            done = names[names.len() - 1].end;
        }
        index = done.max(index + 1);
    }
    names
}

fn is_open(word: &Word) -> bool {
    word.is_alphabetic() && !word.is_settled
}

/// Neither English, nor medicine, nor anything else that is known not to be a person.
fn is_unusual(word: &Word) -> bool {
    !word.is_ordinary()
        && ![Cue::NotPerson, Cue::Country, Cue::Title, Cue::Credential].into_iter().any(|cue| word.is(cue))
}

/// The word has a capital that a word in capitals throughout would not have.
fn is_cased(word: &Word) -> bool {
    word.is_capitalised() && !word.is_caseless
}

fn is_initial(words: &Words, index: usize) -> bool {
    let (word, key) = (&words[index], words.key(index));
    let has_stop = words.text[word.end..].trim_start_matches(' ').starts_with('.');
    let is_word = ["a", "i"].contains(&key) || !is_cased(word);
    let is_shorthand = words.text[word.end..].starts_with(['/', '-', '&']);
    is_open(word) && words.written(index).chars().count() == 1 && !is_shorthand && (has_stop || !is_word)
}

/// Whether nothing but a space, a hyphen or an initial's stop lies before the word.
fn continues(words: &Words, index: usize) -> bool {
    let before = index.wrapping_sub(1);
    let after_initial = || words.follows(index, ".") && is_initial(words, before);
    words[before].possessive == 0 && words.gap(index).len() <= 3 && (words.is_joined(index) || after_initial())
}

/// Whether it could be a name, given a reason to expect one.
fn is_plausible(word: &Word) -> bool {
    let is_listed = word.given() >= 3 || word.surname() >= 4;
    let is_grammar = word.is(Cue::Function) || word.is(Cue::Unit) || word.is(Cue::PersonVerb) || word.is(Cue::Title);
    match word.case {
        _ if !is_open(word) => false,
        Case::Title if is_grammar => word.given() >= 3 || word.surname() >= 5,
        Case::Title => {
            is_listed || is_unusual(word) || (word.surname() >= 2 && !word.is_clinical() && !word.is(Cue::Relation))
        }
        _ => !is_grammar && !word.is(Cue::Credential) && (is_unusual(word) || (is_listed && !word.is(Cue::Clinical))),
    }
}

/// A title, a label, a greeting or a relation comes before the word.
fn is_introduced(words: &Words, index: usize) -> bool {
    let before = index.wrapping_sub(1);
    let (word, lead) = (&words[index], &words[before]);
    if !lead.is_alphabetic() || lead.is_settled || lead.possessive > 0 {
        return false;
    }
    if lead.is(Cue::Title) && follows_title(words, index) {
        return true;
    }
    let is_spaced = words.follows(index, "");
    if lead.is(Cue::NameLabel) && words.gap(index).trim_matches([' ', '\t', '*']) == ":" {
        let is_name_field = words.key(before) == "name" && !words[before.wrapping_sub(1)].is_clinical();
        let has_more =
            (continues(words, index + 1) || words.follows(index + 1, ",")) && is_plausible(&words[index + 1]);
        let is_name = is_plausible(word)
            && (is_unusual(word) || is_name_field || (has_more && word.given().max(word.surname()) >= 3));
        return (is_name && !is_acronym(word)) || is_initial(words, index);
    }
    let is_named = ["named", "called"].contains(&words.key(before))
        || (words.key(before) == "is" && words.key(before.wrapping_sub(1)) == "name");
    let is_addressed =
        lead.is(Cue::Greeting) || (words.key(before) == "you" && words.key(before.wrapping_sub(1)) == "thank");
    if !(is_named || is_addressed || lead.is(Cue::Relation))
        || !(is_spaced || words.follows(index, ",") || words.follows(index, "("))
    {
        return false;
    }
    if word.case == Case::Title {
        let is_name = word.given() >= 3 || is_unusual(word) || (is_addressed && word.surname() >= 4);
        let is_heading = lead.case == Case::Title && word.is_ordinary() && word.given() < 4 && !is_addressed;
        return is_name && !is_heading && !word.has(Trait::Drug) && !eponyms::heads_term(words, index);
    }
    // Without a capital, "patient will" and "thanks, hope so" must stay.
    let is_set_off = !words.is_joined(index + 1);
    let is_greeted = ["hi", "hey", "hello", "dear"].contains(&words.key(before))
        || words.key(before) == "named"
        || words.key(before) == "is";
    let is_given = word.given() >= 3 && (is_greeted || word.english() < 4 || (is_set_off && !word.is(Cue::Calendar)));
    let is_unlisted =
        is_unusual(word) && word.english() == 0 && (is_greeted || word.given() > 0) && words.key(index).len() > 2;
    is_plausible(word) && !is_acronym(word) && (is_given || is_unlisted) && (is_greeted || !word.is_clinical())
}

fn follows_title(words: &Words, index: usize) -> bool {
    let (word, title, key) = (&words[index], &words[index - 1], words.key(index - 1));
    let is_short = key.len() <= 4 && key != "miss";
    let has_stop = words.follows(index, ".");
    if !(words.follows(index, "") || (has_stop && is_short)) {
        return false;
    }
    // MS and MR are also diseases, "ms" a unit, and "the doctor" no title.
    let lead = &words[index.wrapping_sub(2)];
    let is_doubtful = (title.case == Case::Upper && !title.is_caseless && word.case != Case::Upper)
        || (lead.case == Case::Number && key == "ms" && title.case != Case::Title && words.follows(index - 1, ""))
        || (!is_short && title.case != Case::Title && (lead.is(Cue::Determiner) || ["nurse", "miss"].contains(&key)));
    if is_doubtful {
        return !has_stop && is_unusual(word) && (word.case == Case::Title || word.surname() >= 3);
    }
    let is_sure = is_short && title.case == Case::Title && word.is_capitalised();
    let is_surname = word.surname() >= 3
        && is_short
        && !word.is(Cue::Function)
        && !word.is(Cue::PersonVerb)
        && title.case != Case::Upper;
    (is_sure && (!word.is(Cue::Function) || word.surname() >= 3))
        || is_surname
        || is_plausible(word)
        || is_initial(words, index)
}

/// Short capitals among ordinary text, such as "ANA" and "ED".
fn is_acronym(word: &Word) -> bool {
    word.case == Case::Upper && !word.is_caseless && word.end - word.start < 4
}

/// "... reports", "... is a 54-year-old", "..., RN".
fn is_followed_as_person(words: &Words, index: usize) -> bool {
    let (next, has_comma) = (&words[index + 1], words.follows(index + 1, ","));
    if !has_comma && !words.follows(index + 1, "") {
        return false;
    }
    let is_age = |at: usize| words[at].case == Case::Number && ["year", "yo", "y", "yr"].contains(&words.key(at + 1));
    let article = index + 1 + usize::from(["is", "was"].contains(&words.key(index + 1)));
    let is_presented = ["a", "an"].contains(&words.key(article)) && (1..=3).any(|ahead| is_age(article + ahead));
    let is_credential = next.is(Cue::Credential)
        && is_cased(next)
        && (has_comma || !next.has(Trait::StateCode) || words.key(index + 1) == "md");
    (next.is(Cue::PersonVerb) && !has_comma) || is_presented || is_credential
}

/// The lists alone, or with what follows, say that it is a name.
fn is_evident(words: &Words, index: usize) -> bool {
    let (word, next, before) = (&words[index], &words[index + 1], &words[index.wrapping_sub(1)]);
    let is_listed = word.given() > 0 || word.surname() > 0;
    if (!is_listed && (word.case != Case::Title || word.is_ordinary())) || words.key(index).len() < 2 {
        return false;
    }
    if is_plausible(word) && is_followed_as_person(words, index) && !is_acronym(word) && !word.is(Cue::Relation) {
        let is_given = word.given() >= 3 && !before.is(Cue::Determiner) && (word.is_capitalised() || word.given() >= 4);
        if is_given
            || (is_unusual(word) && (word.case == Case::Title || word.surname() >= 3))
            || words.stands_out(index)
        {
            return true;
        }
    }
    if continues(words, index + 1) && is_open(next) && is_pair(words, index) {
        return true;
    }
    if word.is_capitalised() && words.follows(index, ".") && is_initial(words, index.wrapping_sub(1)) {
        // "by J. Smith", but not "vitamin D. Long discussion".
        let lead = index.wrapping_sub(2);
        let is_free = words[lead].is(Cue::Function) || words[lead].is(Cue::Relation) || !words.follows(index - 1, "");
        if is_free && (word.surname() >= 5 || (word.surname() > 0 && is_unusual(word))) {
            return true;
        }
    }
    is_evident_alone(words, index) && !eponyms::is_likely(words, index)
}

/// A given name, then a surname or an initial.
fn is_pair(words: &Words, index: usize) -> bool {
    let (first, second) = (&words[index], &words[index + 1]);
    if is_initial(words, index + 1) {
        let has_stop = words.text[second.end..].starts_with('.');
        let is_given = first.given() >= 3 && (is_cased(first) || is_unusual(first) || first.english() < 4);
        return (is_given || (has_stop && first.case == Case::Title && is_unusual(first))) && !is_acronym(first);
    }
    if first.case != second.case
        || !is_plausible(first)
        || !is_plausible(second)
        || (is_acronym(first) && is_acronym(second))
    {
        return false;
    }
    match (is_unusual(first), is_unusual(second)) {
        // Two unlisted words before a number are likelier a new drug.
        (true, true) if first.case == Case::Title => {
            first.given() > 0
                || second.surname() > 0
                || words[index + 2].case != Case::Number
                || !words.is_joined(index + 2)
        }
        (true, true) => (first.given() > 0 && second.surname() > 0) || first.given() >= 3,
        (true, false) => first.given() >= 2 && second.surname() >= 4,
        (false, true) => {
            first.given() >= 3 && (second.surname() >= 3 || first.case == Case::Title) && !second.is(Cue::Eponym)
        }
        (false, false) if is_cased(first) => {
            first.given() >= 3 && second.surname() >= 4 && !words.is_hyphenated(index + 1)
        }
        (false, false) => first.given() >= 4 && first.english() < 4 && second.surname() >= 5,
    }
}

fn is_evident_alone(words: &Words, index: usize) -> bool {
    let (word, before, length) = (&words[index], &words[index.wrapping_sub(1)], words.key(index).len());
    let is_region =
        word.has(Trait::State) && (before.is(Cue::Locative) || word.given() < 4 || words.follows(index, ","));
    if is_region || [Cue::Calendar, Cue::NotPerson, Cue::Country].into_iter().any(|cue| word.is(cue)) {
        return false;
    }
    let is_thing = before.is(Cue::Determiner) && words.follows(index, "");
    let is_dosed = words[index + 1].case == Case::Number
        && words[index + 2].is(Cue::Unit)
        && words.is_joined(index + 1)
        && words.key(index + 2).len() <= 3;
    if is_unusual(word) {
        return !is_dosed
            && match word.case {
                Case::Title => {
                    word.given() >= 2
                        || word.surname() >= 3
                        || (word.given().max(word.surname()) > 0 && word.english() == 0 && !is_thing && length > 3)
                }
                _ if is_acronym(word) || length < 3 => false,
                _ => {
                    (word.given() >= 3 && (!is_thing || word.given() >= 4))
                        || (word.english() == 0 && length > 4 && (word.surname() >= 4 || word.given() >= 2))
                }
            };
    }
    // Also a word: "Bill", "carol", "JOHN".
    if is_thing || word.has(Trait::Drug) || word.given() < 3 || is_acronym(word) || words.is_hyphenated(index + 1) {
        return false;
    }
    let is_in_heading = [(index, before), (index + 1, &words[index + 1])].iter().any(|(gap, other)| {
        other.is_capitalised()
            && words.is_joined(*gap)
            && !words.starts_sentence(gap - usize::from(*gap == index && index > 0))
    });
    let is_mostly_name = word.english() < 4
        && !word.is_clinical()
        && word.has(Trait::Proper)
        && (word.given() >= 4 || word.english() < 3 || word.is_caseless);
    (words.stands_out(index) && !is_in_heading && !word.is(Cue::Function))
        || (is_mostly_name && (word.is_capitalised() || word.is_caseless || word.given() >= 5))
        || (word.case == Case::Title && word.possessive > 0 && !word.is(Cue::Relation))
}

/// The word is one of a known name, and is used as one here.
fn is_known_name(words: &Words, index: usize) -> bool {
    let (word, next, key) = (&words[index], &words[index + 1], words.key(index));
    if !word.is_known || key.len() < 2 {
        return false;
    }
    let has_partner =
        next.is_known && next.case == word.case && words.key(index + 1) != key && words.key(index + 1).len() > 1;
    let is_whole = has_partner
        && (continues(words, index + 1)
            || words.follows(index + 1, ",")
            || words.follows(index + 1, "^")
            || words.follows(index + 1, "_"));
    if is_whole || key.ends_with(|last: char| last.is_ascii_digit()) && !word.is_ordinary() {
        return true;
    }
    let lead = words.key(index.wrapping_sub(1));
    let is_diagnosis =
        word.is(Cue::Eponym) && word.possessive > 0 && (!words.is_joined(index + 1) || next.is(Cue::Function));
    let is_device = word.is(Cue::Eponym) && ["a", "an", "the", "no"].contains(&lead);
    if is_diagnosis
        || is_device
        || eponyms::is_listed(words, index)
        || (words.is_hyphenated(index + 1) && eponyms::is_listed(words, index + 1))
    {
        return false;
    }
    if !word.is_ordinary() && !is_acronym(word) && (key.len() > 2 || word.case == Case::Title) {
        return true;
    }
    let is_subject = words.follows(index + 1, "") && ["is", "was", "has", "had", "and"].contains(&words.key(index + 1));
    let is_compound =
        words.is_joined(index + 1) && (words.is_hyphenated(index + 1) || next.is_capitalised() && next.is_ordinary());
    let is_alone = !words.is_joined(index + 1) && !words.is_joined(index);
    let is_thing = words[index.wrapping_sub(1)].is(Cue::Determiner) && words.is_joined(index);
    let acts = is_followed_as_person(words, index) || word.possessive > 0;
    match word.case {
        Case::Title => {
            acts || is_subject
                || is_alone
                || (words.stands_out(index) && !is_compound)
                || is_initial(words, index + 1) && continues(words, index + 1)
        }
        _ if is_acronym(word) => !word.is_ordinary() && acts,
        _ => {
            !is_thing
                && !word.is(Cue::Function)
                && (acts
                    || (word.english() < 4 && !word.is_clinical())
                    || (word.is_caseless && word.given() >= 3 && (is_alone || is_subject)))
        }
    }
}

fn grow_left(words: &Words, seed: usize) -> usize {
    let belongs = |index: usize| {
        let (word, next) = (&words[index], &words[index + 1]);
        if words.follows(index + 1, ",") {
            // "Brown, Mary"
            let is_given_alone = index + 1 == seed
                && next.given() >= 3
                && grow_right(words, seed) <= seed + 1 + usize::from(is_initial(words, seed + 1));
            return is_given_alone
                && is_open(word)
                && word.is_capitalised()
                && word.case == next.case
                && word.surname() >= 4
                && !word.is(Cue::Function)
                && words.starts_sentence(index);
        }
        let is_given = word.given() >= 3
            || word.is_known
            || word.is(Cue::Particle)
            || (is_unusual(word) && (word.case == Case::Title || word.given() > 0));
        let is_lead = [Cue::Title, Cue::Relation, Cue::Greeting].into_iter().any(|cue| word.is(cue));
        let fits = word.case == next.case || (word.case == Case::Title && next.case == Case::Upper);
        let is_letter_of_term =
            words.follows(index + 1, ".") && words.follows(index, "") && words[index.wrapping_sub(1)].is_clinical();
        continues(words, index + 1)
            && ((is_initial(words, index) && !is_letter_of_term)
                || (is_given
                    && fits
                    && !is_lead
                    && is_plausible(word)
                    && (is_cased(word) || word.english() < 4 || next.surname() >= 3 && next.given() < 4)))
    };
    (seed.saturating_sub(REACH)..seed).rev().take_while(|&index| belongs(index)).last().unwrap_or(seed)
}

fn grow_right(words: &Words, seed: usize) -> usize {
    let belongs = |index: usize| {
        let (word, before) = (&words[index], &words[index - 1]);
        let is_label =
            words.gap(index + 1).starts_with(':') && !word.is_known && (word.is_ordinary() || word.is(Cue::NameLabel));
        let fits =
            word.case == words[seed].case || (word.is_capitalised() && before.is_capitalised() && !is_acronym(word));
        if !is_open(word) || is_label {
            return false;
        }
        if word.is_known
            && before.is_known
            && fits
            && (continues(words, index)
                || index == seed + 1 && words.gap(index).len() <= 2 && !words.starts_sentence(index))
        {
            return true;
        }
        if words.follows(index, ",") {
            // "SMITH, JOHN"
            let is_field = words.starts_sentence(seed) && !words.gap(seed).contains('.');
            return index == seed + 1
                && is_field
                && fits
                && is_plausible(word)
                && word.is_capitalised()
                && (word.given() >= 3 || is_unusual(word))
                && !is_acronym(word);
        }
        if !continues(words, index) {
            return false;
        }
        let leads_on = || {
            word.is(Cue::Particle)
                && continues(words, index + 1)
                && (words[index + 1].is(Cue::Particle) || is_plausible(&words[index + 1]))
        };
        // An initial's stop may also end the sentence.
        let after_stop = words.follows(index, ".") && index > seed + 1;
        let is_name = if after_stop {
            is_unusual(word) && word.surname() > 0 || word.surname() >= 4 && !word.is(Cue::Function)
        } else if word.case == Case::Title {
            is_plausible(word)
                || (index == seed + 1
                    && before.given() >= 3
                    && (word.surname() > 0 || !word.is_clinical() && word.english() < 4)
                    && !word.is(Cue::Function))
        } else {
            is_plausible(word)
                && (if is_unusual(word) {
                    word.english() == 0 || word.surname() > 0
                } else {
                    word.surname() >= 4 && before.given() > 0
                })
        };
        is_initial(words, index) || leads_on() || (fits && is_name)
    };
    (seed + 1..seed + 1 + REACH).take_while(|&index| belongs(index)).last().unwrap_or(seed) + 1
}
