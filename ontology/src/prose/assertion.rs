//! Decides whether a sentence affirms, denies, suspects or only supposes what it names.
//!
//! A cue opens a scope that runs to the right until another cue or a new clause closes it. A few cues look back.

use anamnesis_core::Assertion;
use serde::Deserialize;

use super::context::{Context, Span};
use super::grammar::{Class, WordSet};
use super::phrases::{Cue, Table, table};
use super::sections::Section;

pub static SIGNS: Table<Sign> = table!("assertion.tsv");
static PREDICATES: Table<Predicate> = table!("predicates.tsv");

/// How many words may lie between the first item of a list and the verb that denies them all.
const LONGEST_LIST: usize = 14;

/// What a cue does. `assertion.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Denial,
    Lack,
    Not,
    Over,
    Doubt,
    Condition,
    Risk,
    Topic,
    Search,
    Affirmation,
    Aside,
    Clause,
    Turn,
    Inert,
}

/// What follows a finding. `predicates.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Predicate {
    Absent,
    Negative,
    Free,
    Resolved,
    Possible,
    Topic,
    Ongoing,
    Filler,
    Experienced,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Present,
    Absent,
    /// It was there and is gone.
    Resolved,
    Possible,
    Hypothetical,
    /// It is only part of another thing's name, as in "depression screening".
    Topic,
}

impl Stance {
    /// For a fact, whose status tells that it is resolved.
    pub fn assertion(self) -> Assertion {
        match self {
            Self::Present | Self::Resolved => Assertion::Present,
            Self::Absent => Assertion::Absent,
            Self::Possible => Assertion::Possible,
            Self::Hypothetical | Self::Topic => Assertion::Hypothetical,
        }
    }
}

/// The stance on a problem or finding.
pub fn of_finding(context: &Context, span: &Span) -> Stance {
    let before = from_before(context, span);
    let after = match predicate(context, span) {
        Some(Predicate::Absent | Predicate::Negative) => Stance::Absent,
        Some(Predicate::Resolved | Predicate::Free) => Stance::Resolved,
        Some(Predicate::Possible) => Stance::Possible,
        Some(Predicate::Topic) => Stance::Topic,
        _ => Stance::Present,
    };
    let is_question = context.words.last().is_some_and(|word| word.text == "?");
    match (before, after, context.section) {
        (_, Stance::Topic, _) | (Stance::Present, _, Section::Immunizations) => Stance::Topic,
        (Stance::Present, Stance::Present, Section::Differential) => Stance::Possible,
        (Stance::Present, Stance::Present, _) if is_question => Stance::Possible,
        (Stance::Present | Stance::Possible, Stance::Absent | Stance::Resolved | Stance::Possible, _) => after,
        _ => before,
    }
}

/// The stance on a procedure, drug or measurement. "The biopsy was negative" does not deny the biopsy.
pub fn of_act(context: &Context, span: &Span) -> Stance {
    match from_before(context, span) {
        Stance::Present if predicate(context, span) == Some(Predicate::Absent) => Stance::Absent,
        // "Has not had her flu shot".
        Stance::Present
            if scope(context, span).is_some_and(|Scope { cue, .. }| {
                cue.meaning == Sign::Denial
                    && matches!(context.word(cue.start), "not" | "never")
                    && cue.end + 1 == span.start
            }) =>
        {
            Stance::Absent
        }
        Stance::Topic => Stance::Present,
        stance => stance,
    }
}

/// Whether the words stand under an "if" or among precautions.
pub fn is_conditional(context: &Context, span: &Span) -> bool {
    context.section == Section::Precautions
        || scope(context, span).is_some_and(|scope| scope.cue.meaning == Sign::Condition)
}

/// Whether an "if" follows within the clause that goes on at word `end`: "stop it if the rash spreads".
pub fn is_conditional_on(context: &Context, end: usize) -> bool {
    let mut clause =
        (end..context.words.len()).take_while(|&index| !matches!(context.word(index), "," | ";" | "(" | "and" | "but"));
    clause.any(|index| {
        matches!(context.word(index), "if" | "should")
            && !matches!(context.word(index + 1), "needed" | "be" | "tolerated")
    })
}

/// Whether the cue that governs the words starts no earlier than word `start`.
pub fn is_cued_from(context: &Context, start: usize, span: &Span) -> bool {
    scope(context, span).is_none_or(|scope| scope.cue.start >= start)
}

#[derive(Clone, Copy)]
struct Scope {
    cue: Cue<Sign>,
    /// The end of the last aside, which shields the words up to the next item of the list.
    aside: Option<usize>,
}

fn from_before(context: &Context, span: &Span) -> Stance {
    let start = context.skip_back(span.start, &[Class::Modifier]);
    // "Her asthma" takes for granted that she has it.
    let is_presupposed = start > 0 && context.class(start - 1) == Some(Class::Possessive);
    let is_queried = context.word_before(start) == "?" && context.touches_previous(start);
    match scope(context, span).map(|scope| scope.cue.meaning) {
        _ if context.section == Section::Precautions => Stance::Hypothetical,
        _ if is_foreseen(context, span) => Stance::Hypothetical,
        _ if is_unticked(context, start) => Stance::Topic,
        Some(Sign::Over) => Stance::Resolved,
        _ if is_presupposed => Stance::Present,
        Some(Sign::Denial | Sign::Lack | Sign::Not) => Stance::Absent,
        Some(Sign::Condition | Sign::Risk) => Stance::Hypothetical,
        Some(Sign::Doubt) => Stance::Possible,
        Some(Sign::Topic) => Stance::Topic,
        _ if is_queried => Stance::Possible,
        _ if has_minus(context, start) => Stance::Absent,
        _ => Stance::Present,
    }
}

/// "-fever, +cough". With no other sign in the sentence, a dash is a bullet.
fn has_minus(context: &Context, start: usize) -> bool {
    let is_sign = |at: usize| {
        matches!(context.word(at), "-" | "+")
            && context.touches_previous(at + 1)
            && !context.touches_previous(at)
            && context.words[at + 1].is_alphabetic()
    };
    let is_item = |at: usize| is_sign(at) && (context.word(at) == "+" || context.word_before(at) == ",");
    context.word_before(start) == "-" && is_sign(start - 1) && (context.first + 1..context.words.len()).any(is_item)
}

/// "Should fever or a rash develop" puts its condition around the finding.
fn is_foreseen(context: &Context, span: &Span) -> bool {
    let is_of_list = |index: &usize| !matches!(context.class(*index), Some(Class::Auxiliary | Class::Pronoun));
    let opening =
        (context.first..span.start).rev().find(|index| context.word(*index) == "should" || !is_of_list(index));
    let mut after = (span.end..context.words.len()).take_while(is_of_list);
    opening.is_some_and(|index| context.word(index) == "should") && after.any(|index| context.is(index, WordSet::Onset))
}

/// Whether an empty box of a form stands before word `start`. Nobody may have asked, so it denies nothing.
fn is_unticked(context: &Context, start: usize) -> bool {
    let opening = context.word_before(start.wrapping_sub(1));
    matches!((opening, context.word_before(start)), ("[", "]") | ("(", ")") | (_, "☐" | "□"))
}

/// The scope that is open at `span`.
fn scope(context: &Context, span: &Span) -> Option<Scope> {
    let (mut open, mut outer): (Option<Scope>, Option<Option<Scope>>) = (None, None);
    let mut cues = context.signs().iter().peekable();
    let mut cue_end = 0;
    for index in 0..span.start {
        if let Some(cue) = cues.next_if(|cue| cue.start == index) {
            (open, cue_end) = (step(context, open, *cue, span), cue.end);
        }
        match context.word(index) {
            // The brackets of "(+)" enclose nothing.
            _ if index < cue_end => {}
            "(" => outer = Some(open),
            ")" => open = outer.take().unwrap_or(open),
            // "Possible pneumonia:" casts no doubt on the lines under it.
            ":" if index + 1 == context.first && !announces(context, index) => {
                open = open.filter(|scope| scope.cue.end >= index || scope.cue.meaning != Sign::Doubt)
            }
            ":" if ends_label(context, index) => open = open.filter(|scope| scope.cue.end == index),
            _ => {}
        }
    }
    open.filter(|scope| reaches(context, scope, span))
}

fn announces(context: &Context, colon: usize) -> bool {
    context.class(colon.wrapping_sub(1)).is_some()
        || matches!(context.word_before(colon), "following" | "include" | "includes" | "including")
}

/// "No JVD Lungs: wheezes" starts afresh at the colon.
fn ends_label(context: &Context, colon: usize) -> bool {
    colon + 1 != context.first && colon > 0 && context.is_capitalised(colon - 1)
}

fn step(context: &Context, open: Option<Scope>, cue: Cue<Sign>, span: &Span) -> Option<Scope> {
    let opened = Some(Scope { cue, aside: None });
    let held = open.map(|scope| scope.cue.meaning);
    let is_same_item = open.is_some_and(|scope| !has_separator(context, scope.cue.end..cue.start));
    match (cue.meaning, held) {
        (Sign::Turn, Some(Sign::Topic)) if context.word(cue.start) == ";" => open,
        (Sign::Turn, _) => None,
        (Sign::Inert, _) | (_, Some(Sign::Condition)) => open,
        (Sign::Aside, Some(Sign::Topic)) => open,
        (Sign::Search, _) => {
            let mut reach = (cue.end..span.start.min(cue.end + 5)).take_while(|&index| !context.is_border(index));
            let opening = reach.find(|&index| matches!(context.word(index), "for" | "against"));
            opening
                .map(|index| Scope { cue: Cue { meaning: Sign::Topic, end: index + 1, ..cue }, aside: None })
                .or(open)
        }
        // "No change in [appetite]" differs from "no [change in appetite]".
        (Sign::Aside | Sign::Clause, _) if cue.end > span.start => open,
        (Sign::Aside, _) => open.map(|scope| Scope { aside: Some(cue.end), ..scope }),
        // "No findings that suggest", "denies that she has".
        (Sign::Doubt | Sign::Affirmation, Some(Sign::Denial | Sign::Lack)) if is_same_item => open,
        (Sign::Affirmation, Some(Sign::Doubt | Sign::Risk)) if is_same_item => open,
        (Sign::Clause | Sign::Affirmation, _) => None,
        (Sign::Not, _) => not_scope(context, cue, span).or(open),
        _ => opened,
    }
}

/// "Not" denies what directly follows it, and a whole list after a verb of having: "has not had", "does not show".
fn not_scope(context: &Context, cue: Cue<Sign>, span: &Span) -> Option<Scope> {
    let mut next = cue.end;
    loop {
        if let Some(verb) = PREDICATES.at(&context.words, next).filter(|cue| cue.meaning == Predicate::Experienced) {
            return Some(Scope { cue: Cue { meaning: Sign::Denial, end: verb.end, ..cue }, aside: None });
        }
        if next >= span.start || !matches!(context.class(next), Some(Class::Adverb | Class::Auxiliary)) {
            break;
        }
        next += 1;
    }
    let is_direct = context.skip(next, &[Class::Article, Class::Modifier]) >= span.start;
    is_direct.then_some(Scope { cue, aside: None })
}

fn reaches(context: &Context, scope: &Scope, span: &Span) -> bool {
    if scope.aside.is_some_and(|aside| !has_separator(context, aside..span.start)) {
        return false;
    }
    let between = scope.cue.end..span.start;
    let Some(separator) = between.clone().rfind(|&index| matches!(context.word(index), "," | "and")) else {
        return true;
    };
    if matches!(scope.cue.meaning, Sign::Condition | Sign::Topic) || is_alternative(context, separator, span) {
        return true;
    }
    // "Diabetes without complications, gout" and "possible gout, asthma" are lists of what she has.
    let is_one_word = scope.cue.end == scope.cue.start + 1;
    let is_short = matches!(scope.cue.meaning, Sign::Lack | Sign::Over)
        || matches!(scope.cue.meaning, Sign::Doubt | Sign::Risk) && is_one_word;
    let passes_comma = between.clone().any(|index| context.word(index) == ",");
    !(is_short && passes_comma || is_affirmed_item(context, separator + 1, span))
}

fn has_separator(context: &Context, mut span: Span) -> bool {
    span.any(|index| matches!(context.word(index), "," | "and" | "or" | "nor"))
}

/// Whether the item belongs to a list of the form "a, b or c".
fn is_alternative(context: &Context, separator: usize, span: &Span) -> bool {
    let later = context.signs().iter().find(|cue| cue.start >= span.end && cue.meaning != Sign::Aside);
    let end = later.map_or(context.words.len(), |cue| cue.start + 1);
    (separator..end).any(|index| matches!(context.word(index), "or" | "nor" | "vs" | "versus"))
}

/// In "no fever, mild cough" and "no fever, cough is worse", the second item speaks for itself.
fn is_affirmed_item(context: &Context, start: usize, span: &Span) -> bool {
    let is_graded = |index| {
        context.word(index) == "+"
            || context.word(index + 1) == "+"
            || class_at(context, index) == Some(Predicate::Ongoing)
    };
    let verb = context.skip(span.end, &[Class::Auxiliary, Class::Adverb]);
    is_graded(start) || class_at(context, verb) == Some(Predicate::Ongoing)
}

fn class_at(context: &Context, index: usize) -> Option<Predicate> {
    PREDICATES.at(&context.words, index).map(|cue| cue.meaning)
}

/// What the sentence goes on to say of the words: "was ruled out", "has resolved".
fn predicate(context: &Context, span: &Span) -> Option<Predicate> {
    let (mut next, mut is_direct, mut is_plural) = (span.end, true, false);
    let mut passed = Vec::new();
    while next < context.words.len().min(span.end + LONGEST_LIST) {
        let cue = PREDICATES.at(&context.words, next);
        match cue.map(|cue| (cue.meaning, cue.end)) {
            Some((Predicate::Topic | Predicate::Free, _)) if next > span.end => return None,
            Some((Predicate::Filler | Predicate::Experienced, _)) => {}
            // "Gout, negative cultures" and "fever: no cause found" say nothing against the finding.
            Some((Predicate::Negative, end)) if !context.is_border(end) && !is_circumstance(context, end) => {
                return None;
            }
            Some((Predicate::Ongoing, _)) if is_direct => return None,
            Some((meaning, end)) if meaning != Predicate::Ongoing => {
                let is_tag = passed == [","] && context.is_border(end) && meaning != Predicate::Negative;
                let is_list = is_plural && passed.iter().any(|word| matches!(*word, "and" | "or"));
                let has_object = meaning == Predicate::Possible
                    && !matches!(context.word(next), "vs" | "versus")
                    && !context.is_border(end)
                    && !is_circumstance(context, end);
                let is_treatment = context.word(end) == "by" && !is_direct;
                return ((is_direct || is_tag || is_list) && !has_object && !is_treatment).then_some(meaning);
            }
            _ if matches!(context.class(next), Some(Class::Auxiliary | Class::Adverb)) => {
                is_plural |= matches!(context.word(next), "are" | "were" | "have");
            }
            _ if is_plural || !context.is_one_clause(&(next..next + 1)) => return None,
            _ if context.class(next) == Some(Class::Preposition) => return None,
            _ => {
                is_direct = false;
                passed.push(context.word(next));
            }
        }
        next = cue.map_or(next + 1, |cue| cue.end);
    }
    None
}

/// "On imaging", "given her age", "today": what may follow a verdict without being its object.
fn is_circumstance(context: &Context, index: usize) -> bool {
    matches!(context.word(index), "on" | "at" | "in" | "by" | "given" | "based" | "as" | "here" | "because")
        || context.date_at(index).is_some()
}
