//! Decides whom a finding is about. A relative who only tells or brings the patient owns nothing.

use anamnesis_core::Subject;
use serde::Deserialize;

use super::context::{Context, Span};
use super::grammar::{Class, WordSet};
use super::numbers;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::words::Word;

static RELATIVES: Table<&str> = table!("relatives.tsv");
static COMPANIONS: Table<&str> = table!("companions.tsv");
static ROLES: Table<Role> = table!("ownership.tsv");

/// In words.
const LONGEST_LIST: usize = 20;

/// What a cue does. `ownership.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Family,
    Familial,
    Has,
    Died,
    Tells,
    Patient,
    Inert,
}

/// From word `start` on, the sentence speaks of `subject`.
pub struct Owner {
    start: usize,
    subject: Subject,
}

/// The relative, companion or pet named at word `start`.
pub fn person_at(words: &[Word], start: usize) -> Option<Cue<Subject>> {
    let (relative, companion) = (RELATIVES.at(words, start), COMPANIONS.at(words, start));
    // "Mother-in-law" is longer than "mother".
    match (relative, companion) {
        (Some(cue), _) if companion.is_none_or(|other| other.end < cue.end) => {
            Some(Cue { meaning: Subject::Relative(cue.meaning.into()), start, end: cue.end })
        }
        _ => companion.map(|cue| Cue { meaning: Subject::Other(cue.meaning.into()), start, end: cue.end }),
    }
}

fn family() -> Subject {
    Subject::Relative("family".into())
}

pub fn of(context: &Context, span: &Span) -> Subject {
    let before = context.owners().iter().rfind(|owner| owner.start <= span.start).map(|owner| &owner.subject);
    let is_named = before.is_some_and(|subject| *subject != Subject::Patient && *subject != family());
    match possessor(context, span).or_else(|| named_after(context, span, is_named)).or(before.cloned()) {
        Some(subject) => subject,
        // Under the heading, "she has" with no relative in sight is the patient again.
        None if matches!((context.word(0), context.word(1)), ("she" | "he", "has" | "had" | "is" | "takes")) => {
            Subject::Patient
        }
        None if context.section == Section::FamilyHistory => family(),
        None => Subject::Patient,
    }
}

/// "She called about her mother's diabetes."
fn possessor(context: &Context, span: &Span) -> Option<Subject> {
    let mark =
        context.skip_back(span.start, &[Class::Modifier]).checked_sub(1).filter(|&mark| context.word(mark) == "'s")?;
    let mut people = (mark.saturating_sub(3)..mark).filter_map(|start| person_at(&context.words, start));
    people.find(|person| person.end == mark && !lends(context, person.start)).map(|person| person.meaning)
}

/// In "has been taking his wife's naproxen", the drug is hers but he takes it.
fn lends(context: &Context, person: usize) -> bool {
    let mut start = context.skip_back(person, &[Class::Possessive, Class::Article, Class::Modifier]);
    if context.word_before(start) == "of" {
        start = start.saturating_sub(2);
    }
    context.is(start.wrapping_sub(1), WordSet::Taking)
}

/// "Gout in her father", "gout (father)", "gout, asthma or eczema in the family".
fn named_after(context: &Context, span: &Span, has_owner: bool) -> Option<Subject> {
    let is_family = context.section == Section::FamilyHistory;
    let is_hers = (1..span.start).any(|index| {
        matches!((context.word_before(index), context.word(index)), ("she" | "he" | "patient", "has" | "had"))
            && !matches!(context.word(index + 1), "no" | "a")
    });
    let mut has_comma = false;
    for index in span.end..context.words.len().min(span.end + LONGEST_LIST) {
        let is_adjacent = index == span.end;
        if role_at(context, index) == Some(Role::Familial) {
            let has_own_verb = context.word(index).starts_with('r') && has_comma;
            return (!has_own_verb && (!is_hers || is_adjacent)).then(family);
        }
        let links = match context.word(index) {
            "in" => is_adjacent || !has_owner && !is_hers && !has_comma,
            "(" => is_adjacent,
            ":" | "-" => is_adjacent && is_family && !has_owner,
            _ if !context.is_one_clause(&(index..index + 1)) || context.word(index) == "with" => return None,
            _ => false,
        };
        has_comma |= context.word(index) == ",";
        if links {
            let person = person_at(&context.words, after_determiners(context, index + 1))?;
            let (subject, end) = with_others(context, person);
            return (role_at(context, end) != Some(Role::Tells)).then_some(subject);
        }
    }
    None
}

/// The word after "her two younger".
fn after_determiners(context: &Context, start: usize) -> usize {
    let start = context.skip(start, &[Class::Possessive, Class::Article]);
    context.skip(numbers::at(&context.words, start).map_or(start, |count| count.end), &[Class::Modifier])
}

pub fn has_died(context: &Context, mut within: Span) -> bool {
    within.any(|index| role_at(context, index) == Some(Role::Died))
}

fn role_at(context: &Context, index: usize) -> Option<Role> {
    ROLES.at(&context.words, index).map(|cue| cue.meaning)
}

/// Every change of subject in the sentence, in order.
pub fn owners(context: &Context) -> Vec<Owner> {
    let is_family = context.section == Section::FamilyHistory;
    let mut owners: Vec<_> = context.antecedent.iter().map(|one| Owner { start: 0, subject: one.clone() }).collect();
    let (mut next, mut in_brackets) = (0, false);
    while next < context.words.len() {
        let role = ROLES.at(&context.words, next);
        let person = person_at(&context.words, next).filter(|person| role.is_none_or(|role| role.end < person.end));
        let word = context.word(next);
        let is_general = owners.last().is_some_and(|owner| owner.subject == family());
        let (subject, end) = match (person, role) {
            (Some(person), _) => {
                let (subject, end) = with_others(context, person);
                (owns(context, next..end).then_some(subject), end)
            }
            (_, Some(Cue { meaning: Role::Family, end, .. })) => (Some(family()), end),
            (_, Some(Cue { meaning: Role::Patient, end, .. })) => {
                ((context.word(end) != "'s").then_some(Subject::Patient), end)
            }
            (_, Some(role)) => (None, role.end),
            _ if is_family => (None, next + 1),
            _ if matches!(word, "she" | "he") && next > 0 => {
                let is_same = matches!(context.word_before(next), "when" | "before" | "after" | "until" | "which");
                ((!is_same).then_some(Subject::Patient), next + 1)
            }
            _ => {
                let ends = word == ";" || word == ")" && in_brackets || is_general && word == "who";
                (ends.then_some(Subject::Patient), next + 1)
            }
        };
        in_brackets = word == "(" && owners.last().is_none_or(|owner| owner.subject == Subject::Patient)
            || in_brackets && word != ")";
        owners.extend(subject.map(|subject| Owner { start: next, subject }));
        next = end;
    }
    owners
}

/// "Mother, aunt and sister" become one subject. Gives the word after the last.
fn with_others(context: &Context, person: Cue<Subject>) -> (Subject, usize) {
    let Subject::Relative(first) = &person.meaning else { return (person.meaning, person.end) };
    let (mut relations, mut end) = (vec![first.clone()], person.end);
    while matches!(context.word(end), "," | "and") && relations.len() < LONGEST_LIST {
        let joint = end + usize::from(context.word(end + 1) == "and");
        let other = person_at(&context.words, after_determiners(context, joint + 1));
        let Some(Cue { meaning: Subject::Relative(relation), end: after, .. }) = other else { break };
        relations.push(relation);
        end = after;
        // In "gout in her father and sister has asthma", the two are not a pair.
        if context.word(joint) == "and" && !matches!(context.word(end), "has" | "is" | "was") {
            return (Subject::Relative(relations.join(" and ")), end);
        }
    }
    (person.meaning, person.end)
}

/// Whether what follows is said of the person.
pub fn owns(context: &Context, person: Span) -> bool {
    let start = context.skip_back(person.start, &[Class::Possessive, Class::Article, Class::Modifier]);
    let is_one_of = context.word_before(start) == "of" && numbers::at(&context.words, start.wrapping_sub(2)).is_some();
    let is_object = start > 0 && context.class(start - 1) == Some(Class::Preposition) && !is_one_of;
    if context.section == Section::FamilyHistory {
        return context.word_before(start) != "in" || matches!(context.word(person.end), "who" | "with");
    }
    let mut next = person.end;
    let is_name = |index| context.is_capitalised(index) && context.original(index).ends_with(char::is_lowercase);
    while context.word(next) == "," || is_name(next) && context.class(next).is_none() && next < person.end + 3 {
        next += 1;
    }
    let is_relative_clause = context.word(next) == "who";
    if is_object && !is_relative_clause && context.word(next) != "with" {
        return false;
    }
    if context.word(next) == "'s" {
        return !lends(context, person.start);
    }
    if context.word(next) == "with" {
        // "Brought in by her mother with fever" is the child's fever.
        return !is_object || matches!(context.word_before(start), "for" | "of");
    }
    next += usize::from(is_relative_clause);
    let verb = context.skip(next, &[Class::Auxiliary, Class::Adverb]);
    match role_at(context, verb) {
        Some(Role::Tells) => false,
        Some(Role::Has | Role::Died) => true,
        _ => (next..verb).any(|index| context.class(index) == Some(Class::Auxiliary)),
    }
}
