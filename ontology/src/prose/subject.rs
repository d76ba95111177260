//! Decides whom a finding is about. A relative who only tells or brings the patient owns nothing.

use anamnesis_core::Subject;
use serde::Deserialize;

use super::context::{Context, Span};
use super::grammar::Class;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::words::Word;

static RELATIVES: Table<&str> = table!("relatives.tsv");
static COMPANIONS: Table<&str> = table!("companions.tsv");
static ROLES: Table<Role> = table!("ownership.tsv");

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

/// The last relative that a sentence was about, with the word that introduced them: "her", "my".
pub struct LastPerson<'a> {
    subject: Subject,
    possessive: &'a str,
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
    match named_after(context, span, is_named).or(before.cloned()) {
        Some(subject) => subject,
        None if context.section == Section::FamilyHistory => family(),
        None => Subject::Patient,
    }
}

/// "Gout in her father", "gout (father)", "gout runs in the family".
fn named_after(context: &Context, span: &Span, has_owner: bool) -> Option<Subject> {
    let is_family = context.section == Section::FamilyHistory;
    for index in span.end..context.words.len().min(span.end + 8) {
        let is_adjacent = index == span.end;
        if role_at(context, index) == Some(Role::Familial) {
            return Some(family());
        }
        let links = match context.word(index) {
            "in" => is_adjacent || !has_owner,
            "(" => is_adjacent,
            ":" | "-" => is_adjacent && is_family && !has_owner,
            "," | ";" | "but" | "with" => return None,
            _ if context.class(index) == Some(Class::Auxiliary) => !context.is_one_clause(&(span.end..index + 1)),
            _ => false,
        };
        if links {
            let mut start = context.skip(index + 1, &[Class::Possessive, Class::Article, Class::Modifier]);
            start += usize::from(super::numbers::at(&context.words, start).is_some());
            let person = person_at(&context.words, start)?;
            return (role_at(context, person.end) != Some(Role::Tells)).then_some(person.meaning);
        }
    }
    None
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

/// "Mother and sister" become one subject.
fn with_others(context: &Context, person: Cue<Subject>) -> (Subject, usize) {
    let start = context.skip(person.end + 1, &[Class::Possessive, Class::Article]);
    let other = person_at(&context.words, start).filter(|_| context.word(person.end) == "and");
    // In "gout in her father and sister has asthma", the two are not a pair.
    let other = other.filter(|other| !matches!(context.word(other.end), "has" | "is" | "was"));
    match (person.meaning, other) {
        (Subject::Relative(one), Some(Cue { meaning: Subject::Relative(two), end, .. })) => {
            (Subject::Relative(format!("{one} and {two}")), end)
        }
        (subject, _) => (subject, person.end),
    }
}

/// Whether what follows is said of the person.
fn owns(context: &Context, person: Span) -> bool {
    let start = context.skip_back(person.start, &[Class::Possessive, Class::Article, Class::Modifier]);
    let is_object = start > 0 && context.class(start - 1) == Some(Class::Preposition);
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
        return true;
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

/// Whom the sentence's opening pronoun means, if that is the last sentence's relative. Updates `last`.
pub fn follow<'a>(context: &Context<'a>, last: &mut Option<LastPerson<'a>>, opens_block: bool) -> Option<Subject> {
    let pronoun = context.word(0);
    let carried = last.take().filter(|last| {
        let has_died = (0..context.words.len()).any(|index| role_at(context, index) == Some(Role::Died));
        let is_other = matches!((last.possessive, pronoun), ("his", "she") | ("her", "he") | ("my", _));
        let is_pronoun = matches!(pronoun, "she" | "he" | "they") && context.word(1) != "denies";
        !opens_block && is_pronoun && (has_died || is_other || context.section == Section::FamilyHistory)
    });
    let antecedent = carried.as_ref().map(|last| last.subject.clone());
    let start = context.skip(0, &[Class::Possessive, Class::Article]);
    let named = person_at(&context.words, start).filter(|person| pronoun == "my" || owns(context, start..person.end));
    *last = named.map(|person| LastPerson { subject: person.meaning, possessive: pronoun }).or(carried);
    antecedent
}
