//! Whose attribute it is: "my sister", "her son's dog".

use anamnesis_core::Subject;

use crate::prose::grammar::{WordSet, is_in};
use crate::prose::phrases::{Cue, Table, table};
use crate::prose::subject;
use crate::prose::words::{self, Word, text_at};

static ACQUAINTANCES: Table<&str> = table!("personal/acquaintances.tsv");
static BROADER: Table<&str> = table!("personal/broader.tsv");

pub fn relation(subject: &Subject) -> &str {
    match subject {
        Subject::Patient => "",
        Subject::Relative(relation) | Subject::Other(relation) => relation,
    }
}

/// The person or pet named from word `start`, through any chain of possessives.
pub fn at(words: &[Word], start: usize) -> Option<Cue<Subject>> {
    let mut owner = one_at(words, start)?;
    while let Some(next) = one_at(words, owner.end + 1).filter(|_| text_at(words, owner.end) == "'s") {
        owner = Cue { meaning: of(&owner.meaning, next.meaning), start, end: next.end };
    }
    Some(owner)
}

/// The `owned` of `owner`: her sister's dog is not her dog.
pub fn of(owner: &Subject, owned: Subject) -> Subject {
    match owner {
        Subject::Patient => owned,
        _ => Subject::Other(format!("{}'s {}", relation(owner), relation(&owned))),
    }
}

fn one_at(words: &[Word], start: usize) -> Option<Cue<Subject>> {
    let first = text_at(words, start);
    // "My other half" is nobody's other one.
    let qualifier = (is_in(words, start, WordSet::Qualifier) && !is_person(words, start)).then_some(first);
    let name = start
        + usize::from(
            qualifier.is_some() || matches!(first, "new" | "current" | "late" | "pet") && is_person(words, start + 1),
        );
    let acquaintance = ACQUAINTANCES.at(words, name).map(|cue| {
        let relative = subject::person_at(&words::split(cue.meaning, 0..cue.meaning.len()), 0);
        let relative = relative.map(|cue| cue.meaning).filter(|person| relation(person) == cue.meaning);
        Cue { meaning: relative.unwrap_or_else(|| Subject::Other(cue.meaning.into())), start, end: cue.end }
    });
    let mut person = subject::person_at(words, name).into_iter().chain(acquaintance).max_by_key(|cue| cue.end)?;
    if let (Some(qualifier), Subject::Relative(relation) | Subject::Other(relation)) = (qualifier, &mut person.meaning)
    {
        *relation = format!("{qualifier} {relation}");
    }
    Some(Cue { start, ..person })
}

/// Whether the word names someone whom one makes appointments with.
pub fn is_professional(words: &[Word], start: usize) -> bool {
    ACQUAINTANCES.at(words, start).is_some_and(|cue| {
        let subject = Subject::Other(cue.meaning.into());
        !is_animal(&subject) && !includes(&Subject::Other("child".into()), &subject)
    })
}

fn is_person(words: &[Word], start: usize) -> bool {
    ACQUAINTANCES.at(words, start).is_some() || subject::person_at(words, start).is_some()
}

/// Whether a question about `asked` may be answered of `known`: "sibling" of a sister, but never "brother".
pub fn includes(asked: &Subject, known: &Subject) -> bool {
    let (asked, known) = (relation(asked), relation(known));
    let all = words::split(known, 0..known.len());
    let is_qualified = is_in(&all, 0, WordSet::Qualifier) && !matches!(text_at(&all, 0), "former" | "old" | "first");
    let plain = known.split_once(' ').filter(|_| is_qualified).map_or(known, |(_, rest)| rest);
    let words = words::split(plain, 0..plain.len());
    asked.eq_ignore_ascii_case(known)
        || asked == plain
        || BROADER.all_at(&words, 0).any(|cue| cue.end == words.len() && cue.meaning == asked)
}

pub fn is_animal(subject: &Subject) -> bool {
    let last = relation(subject).rsplit("'s ").next().unwrap_or_default();
    includes(&Subject::Other("pet".into()), &Subject::Other(last.into()))
}
