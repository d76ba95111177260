//! Brings the words of an attribute or a question to common notions: "vehicle" and "automobile" are both "car".

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use serde::Deserialize;

use crate::prose::grammar::{self, Class};
use crate::prose::phrases::{Table, table};
use crate::prose::words::{self, Word};

static SYNONYMS: Table<&str> = table!("personal/synonyms.tsv");
static HINTS: Table<&str> = table!("personal/hints.tsv");
/// Each meaning is the attribute that the value implies.
static VALUES: Table<&str> = table!("personal/values.tsv");
static TRAITS: Table<Trait> = table!("personal/traits.tsv");

/// What is special about a notion. `traits.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    Agent,
    Broad,
    Clinical,
    Distinct,
    Occasion,
    Origin,
    Venue,
    Facet,
    Event,
    Date,
    Place,
    Many,
    Standalone,
    Secret,
    Vague,
}

/// The meaning of a synonym that adds nothing to a question.
const IDLE: &str = "-";

/// A word or phrase that carries meaning.
#[derive(Clone)]
pub struct Term {
    /// The common name of its notion, or the word itself.
    pub name: String,
    /// As written, in lower case.
    pub text: String,
    stem: String,
    pub is_known: bool,
    /// The notions that it points to in a question: "drive" to "car".
    pub hints: Vec<&'static str>,
    pub span: Range<usize>,
}

impl Term {
    pub fn is_same(&self, other: &Self) -> bool {
        self.stem == other.stem
    }

    /// Whether it is there only for its hints.
    pub fn is_idle(&self) -> bool {
        self.name == IDLE
    }

    /// Whether the tables would know a synonym of it.
    pub fn is_distinct(&self) -> bool {
        self.is_known || self.has(Trait::Distinct) || has_trait(self.name.trim_end_matches('s'), Trait::Distinct)
    }

    pub fn has(&self, wanted: Trait) -> bool {
        has_trait(&self.name, wanted)
    }
}

pub fn has_trait(notion: &str, wanted: Trait) -> bool {
    let words = words::split(notion, 0..notion.len());
    TRAITS.all_at(&words, 0).any(|cue| cue.end == words.len() && cue.meaning == wanted)
}

/// The attribute that a value such as "vegetarian" or "a night nurse" implies.
pub fn class_of_value(value: &[Word]) -> Option<&'static str> {
    let cue = (0..value.len().min(4)).find_map(|index| VALUES.at(value, index).filter(|cue| cue.end == value.len()))?;
    Some(cue.meaning).filter(|class| *class != "color" || value.len() <= 2)
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

pub fn of_label(label: &str) -> Vec<Term> {
    let words = words::split(label, 0..label.len());
    of_words(&words, 0..words.len(), false)
}

/// The terms within `span`. Only a question is read with hints.
pub fn of_words(words: &[Word], span: Range<usize>, with_hints: bool) -> Vec<Term> {
    let words = &words[..span.end];
    let (mut terms, mut next) = (Vec::new(), span.start);
    while next < span.end {
        let synonym = SYNONYMS.at(words, next);
        let hints: Vec<_> = HINTS.all_at(words, next).filter(|_| with_hints).collect();
        let end = synonym.iter().chain(&hints).map(|cue| cue.end).max().unwrap_or(next + 1);
        let synonym = synonym.filter(|cue| cue.end == end).map(|cue| cue.meaning);
        let hints: Vec<_> = hints.iter().filter(|cue| cue.end == end).map(|cue| cue.meaning).collect();
        let is_grammar =
            words[next].is_mark() || grammar::class(words, next).is_some_and(|class| class != Class::Modifier);
        let is_idle = synonym.map_or(is_grammar, |name| name == IDLE);
        if !is_idle || !hints.is_empty() {
            let text = || words[next..end].iter().map(|word| word.text).collect::<Vec<_>>().join(" ");
            let is_idle =
                synonym.map_or_else(|| (next..end).all(|index| is_empty_word(words, index)), |name| name == IDLE);
            let name = if is_idle { IDLE.into() } else { synonym.map_or_else(text, String::from) };
            terms.push(Term {
                stem: stem(&name),
                name,
                text: text(),
                is_known: synonym.is_some(),
                hints,
                span: next..end,
            });
        }
        next = end;
    }
    terms
}

/// The attribute that the terms spell.
pub fn label(terms: &[Term]) -> String {
    let mut names: Vec<_> = terms.iter().filter(|term| !term.is_idle()).map(|term| term.name.as_str()).collect();
    names.dedup();
    names.join(" ")
}

pub fn is_empty_word(words: &[Word], index: usize) -> bool {
    grammar::is_function_word(words, index) || SYNONYMS.at(words, index).is_some_and(|cue| cue.meaning == IDLE)
}
