//! Reads a question about a personal fact: whom it is about, what it names, and what kind of answer it wants.

use anamnesis_core::Subject;

use super::notions::{self, Term, Trait};
use super::owner;
use crate::prose::dates;
use crate::prose::grammar::{self, Class};
use crate::prose::words::{self, Word, text_at, text_before};

/// In bytes.
const LONGEST_QUESTION: usize = 500;

/// The kind of answer that the question word wants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Anything,
    Which,
    Who,
    When,
    Where,
    /// "Where is it?", which a name does not answer.
    Whereabouts,
    Number,
}

#[derive(Clone)]
pub struct PersonalQuestion {
    pub subject: Subject,
    /// What is asked for, in the wording of stored attributes where the tables know it.
    pub attribute: String,
    pub(super) terms: Vec<Asked>,
    pub(super) wanted: Wanted,
    /// It asks about one occasion ("what did I eat?"), which no favourite answers.
    pub(super) is_episodic: bool,
    pub(super) is_past: bool,
    /// It is not one that "yes" or "no" would answer.
    pub(super) is_open: bool,
    /// The last word of each date that it names.
    pub(super) dates: Vec<String>,
    pub(super) weekdays: Vec<String>,
}

/// What a word does in a question.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// "My boat", "the key".
    Owned,
    /// "Which sport".
    Kind,
    /// "On my wrist": it only sets the scene.
    Setting,
    Other,
}

#[derive(Clone)]
pub(super) struct Asked {
    pub term: Term,
    pub role: Role,
    /// It follows "my", "which" or the like. An unknown verb may be a turn of phrase; an unknown noun is another thing.
    pub is_noun: bool,
    /// It is all that "what is my ...?" asks for, so a hint is not enough.
    pub is_head: bool,
}

impl Asked {
    pub fn names(&self, part: &Term) -> bool {
        self.term.is_same(part) || !self.is_head && self.hints(&part.name)
    }

    pub fn hints(&self, notion: &str) -> bool {
        self.term.hints.contains(&notion)
    }
}

anamnesis_core::opaque_debug!(PersonalQuestion);

/// Reads `text` as a question about an attribute. That it can be so read does not mean that it is not a clinical one:
/// only [`PersonalQuestion::answers`] tells whether a fact fits.
pub fn personal_question(text: &str) -> Option<PersonalQuestion> {
    let lower = Some(text).filter(|text| text.len() <= LONGEST_QUESTION)?.to_ascii_lowercase();
    let words = words::split(&lower, 0..lower.len());
    let mut terms = notions::of_words(&words, 0..words.len(), true);
    let wanted = wanted(&words, &terms)?;
    let subject = take_subject(&words, &mut terms, wanted);
    // "What does my brother do?"
    let last = words.iter().rposition(|word| !word.is_mark())?;
    if terms.iter().all(Term::is_idle) && words[last].text == "do" && matches!(text_at(&words, 1), "do" | "does") {
        let occupation = notions::of_label("occupation").into_iter();
        terms = occupation
            .map(|mut term| {
                term.span = last..last + 1;
                term
            })
            .collect();
    }
    let attribute = if terms.is_empty() { "name".into() } else { notions::label(&terms) };
    let is_episodic = (0..words.len()).any(|index| {
        matches!(words[index].text, "did" | "was" | "today" | "yesterday" | "will")
            || matches!(text_before(&words, index), "i" | "she" | "he") && words[index].text.ends_with("ing")
    });
    let is_past = words.iter().any(|word| matches!(word.text, "did" | "was" | "were"));
    let is_open = grammar::class(&words, 0) != Some(Class::Auxiliary) || text_at(&words, 1) == "you";
    let dates = dates::find(&words, None).into_iter().map(|date| date.end - 1);
    let dates =
        dates.filter(|&index| !dates::is_weekday(&words, index)).map(|index| words[index].text.into()).collect();
    let weekdays = weekdays(&words);
    let terms = mark_nouns(text, &words, terms, wanted);
    (!terms.is_empty() || subject != Subject::Patient).then_some(PersonalQuestion {
        subject,
        attribute,
        terms,
        wanted,
        is_episodic,
        is_past,
        is_open,
        dates,
        weekdays,
    })
}

pub(super) fn weekdays(words: &[Word]) -> Vec<String> {
    let days = (0..words.len()).filter(|&index| dates::is_weekday(words, index));
    days.map(|index| words[index].text.chars().take(3).collect()).collect()
}

fn wanted(words: &[Word], terms: &[Term]) -> Option<Wanted> {
    let Some(at) = (0..words.len()).find(|&index| grammar::class(words, index) == Some(Class::Question)) else {
        return Some(Wanted::Anything);
    };
    // "Which time of year" and "what time zone" ask for no time.
    let is_phrase = terms.iter().any(|term| term.span.start == at + 1 && term.span.len() > 1);
    Some(match (words[at].text, text_at(words, at + 1)) {
        ("why", _) => return None,
        // "How is she sleeping?" asks how it goes.
        ("how", "is" | "'s" | "has") if words.iter().any(|word| word.text.ends_with("ing")) => return None,
        ("who" | "whom", _) => Wanted::Who,
        ("when", _) => Wanted::When,
        ("what" | "which", "day" | "date" | "month" | "year" | "time") if !is_phrase => Wanted::When,
        ("where", "is" | "'s" | "are") if !words.iter().any(|word| word.text.ends_with("ing")) => Wanted::Whereabouts,
        ("where", _) => Wanted::Where,
        ("how", "many" | "much" | "old" | "tall" | "long" | "far" | "often" | "big" | "heavy") => Wanted::Number,
        ("which", _) => Wanted::Which,
        _ => Wanted::Anything,
    })
}

/// Whom the question is about. The words that name them leave `terms`.
fn take_subject(words: &[Word], terms: &mut Vec<Term>, wanted: Wanted) -> Subject {
    let person = (0..words.len()).find_map(|start| {
        let person = owner::at(words, start)?;
        // "Mother tongue" is no relative.
        let is_part = terms.iter().any(|term| person.overlaps(&term.span) && term.span.len() > person.end - start);
        (!is_part).then_some(person)
    });
    // "What did my parents name my brother?" is about the brother.
    let named = person.as_ref().filter(|namer| matches!(text_at(words, namer.end), "name" | "call"));
    let named = named.filter(|namer| grammar::class(words, namer.end + 1) == Some(Class::Possessive));
    let named = named.and_then(|namer| owner::at(words, namer.end + 2));
    let mut subject = Subject::Patient;
    for person in person.into_iter().chain(named) {
        terms.retain(|term| !person.overlaps(&term.span));
        subject = person.meaning;
    }
    // "Who am I married to?" asks for the spouse.
    let implied = terms
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, term)| Some((index, term.hints.iter().find_map(|hint| hint.strip_suffix("'s name"))?)));
    // "Who manages my calendar?" asks for no manager.
    let has_object =
        |verb: usize| terms[verb + 1..].iter().any(|term| role_after(words, term.span.start) == Role::Owned);
    if let Some((index, relation)) = implied.filter(|(index, _)| wanted == Wanted::Who && !has_object(*index)) {
        if owner::relation(&subject) != relation {
            subject = owner::of(&subject, Subject::Other(relation.into()));
        }
        // The other words only describe the person, unless they tell of another one: "who used to cut my hair?"
        terms.remove(index);
        terms.retain(|term| term.has(Trait::Occasion));
    }
    subject
}

fn mark_nouns(text: &str, words: &[Word], terms: Vec<Term>, wanted: Wanted) -> Vec<Asked> {
    let opens_noun = |index: usize| {
        let is_determiner = matches!(grammar::class(words, index), Some(Class::Possessive | Class::Article));
        is_determiner && !matches!(text_before(words, index), "what" | "who" | "where" | "when")
            || matches!(text_at(words, index), "what" | "which" | "whose" | "many" | "of")
    };
    let is_plain = words.iter().all(|word| !matches!(word.text, "i" | "she" | "he" | "we" | "do" | "does" | "did"));
    let count = terms.len();
    let mut asked: Vec<Asked> = Vec::new();
    for term in terms {
        let start = term.span.start;
        let last = asked.last();
        // In "which book tops my list", "tops" is a verb and "my list" only its object.
        let has_object = matches!(grammar::class(words, term.span.end), Some(Class::Possessive | Class::Article))
            && text_at(words, term.span.end) != "'s"
            || matches!(text_at(words, term.span.end), "me" | "him" | "us");
        let is_object = last
            .is_some_and(|last| !last.is_noun && !last.term.is_known && last.term.span.end + 1 == start)
            && asked.len() > 1;
        let is_compound = last.is_some_and(|last| last.is_noun && last.term.span.end == start) && !has_object;
        let is_proper = text[words[start].start..].starts_with(char::is_uppercase);
        let is_noun = is_compound || start > 0 && (opens_noun(start - 1) && !is_object || is_proper);
        let is_head = is_plain && is_noun && count == 1 && term.span.len() == 1 && wanted == Wanted::Anything;
        let role = match last {
            Some(_) if is_compound && is_participle(words, &term) => Role::Other,
            Some(last) if is_compound => last.role,
            Some(last) if last.role == Role::Kind && matches!(text_before(words, start), "of" | "'s") => Role::Kind,
            _ if has_object && !matches!(grammar::class(words, start.wrapping_sub(1)), Some(Class::Possessive)) => {
                Role::Other
            }
            _ => role_after(words, start),
        };
        asked.push(Asked { term, role, is_noun, is_head });
    }
    // In "when does my pension arrive" the last word is the verb.
    let has_do = words.windows(2).any(|pair| {
        matches!(pair[0].text, "do" | "does" | "did") && matches!(pair[1].text, "my" | "our" | "her" | "his" | "the")
    });
    if let [.., noun, verb] = &mut asked[..]
        && has_do
        && noun.role == Role::Owned
    {
        verb.role = Role::Other;
    }
    asked
}

/// "Serviced" in "when is the car serviced?", but not "running" in "my morning running route".
fn is_participle(words: &[Word], term: &Term) -> bool {
    let is_inflected = |word: &Word| word.text.ends_with("ing") || word.text.ends_with("ed");
    !term.is_known && words[term.span.start..].iter().all(|word| is_inflected(word) || word.is_mark())
}

/// The role of a phrase that starts at word `start`, by the word that opens it.
fn role_after(words: &[Word], start: usize) -> Role {
    let is_skipped = |&index: &usize| !grammar::is_function_word(words, index) && words[index].is_alphabetic();
    let idle =
        (start.saturating_sub(1)..start).filter(is_skipped).filter(|&index| notions::is_empty_word(words, index));
    let opener = (start - idle.count()).wrapping_sub(1);
    let is_placed = grammar::class(words, opener.wrapping_sub(1)) == Some(Class::Preposition);
    match (text_before(words, opener), text_at(words, opener)) {
        (_, "what" | "which" | "many") | ("kind" | "sort" | "type", "of") => Role::Kind,
        ("what" | "who" | "where" | "when", "'s") => Role::Other,
        (before, _) if is_placed && !matches!(before, "of" | "for") => Role::Setting,
        (_, "the" | "of" | "'s") => Role::Owned,
        _ if grammar::class(words, opener) == Some(Class::Possessive) => Role::Owned,
        _ => Role::Other,
    }
}
