//! Reads what a user tells the product in a chat.

use std::ops::Range;

use anamnesis_core::{ClinicalTime, Fact, Origin};
use serde::Deserialize;

use super::context::{self, Context};
use super::grammar::Class;
use super::phrases::{Table, table};
use super::{note, personal};
use crate::Ontology;

static OPENINGS: Table<Opening> = table!("openings.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Opening {
    Preamble,
    Request,
}

/// The facts of one message, clinical and personal. "I", "my" and "she" mean the patient.
///
/// Questions and requests state nothing, and a password or the like is never made a fact.
pub fn statement(ontology: &Ontology, text: &str, said: ClinicalTime) -> Vec<Fact> {
    let lower = text.to_ascii_lowercase();
    let mut facts = Vec::new();
    let mut last_sentence = 0;
    for context in context::contexts(text, &lower, Some(said)) {
        let (start, first) = (after_preamble(&context), facts.len());
        if !is_asking(&context, start) {
            note::read_sentence(ontology, &context, &mut facts, last_sentence);
            let mut stated = facts.split_off(first);
            personal::read(&context, start, &mut stated);
            facts.append(&mut stated);
        }
        last_sentence = first;
    }
    for fact in &mut facts {
        if let Origin::Note { quote, .. } = std::mem::take(&mut fact.origin) {
            fact.origin = Origin::Chat { quote };
        }
    }
    facts
}

/// One sentence of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Utterance {
    /// In bytes.
    pub range: Range<usize>,
    /// The byte after its preamble, such as "please remember that".
    pub start: usize,
    /// It is a question or a request, so [`statement`] reads no fact from it.
    pub is_asking: bool,
}

pub fn utterances(text: &str) -> Vec<Utterance> {
    let lower = text.to_ascii_lowercase();
    let utterance = |context: Context| {
        let first = after_preamble(&context);
        let start = context.words.get(first).map_or(context.range.end, |word| word.start);
        Utterance { is_asking: is_asking(&context, first), range: context.range, start }
    };
    context::contexts(text, &lower, None).map(utterance).collect()
}

/// The word after "please remember that", "by the way," and the like.
fn after_preamble(context: &Context) -> usize {
    let mut next = context.first;
    while let Some(cue) = OPENINGS.at(&context.words, next).filter(|cue| cue.meaning == Opening::Preamble) {
        next = cue.end;
    }
    next
}

fn is_asking(context: &Context, start: usize) -> bool {
    let has_subject =
        |index| matches!(context.class(index), Some(Class::Pronoun | Class::Possessive)) && context.word(index) != "no";
    let is_inverted =
        context.class(start) == Some(Class::Auxiliary) && has_subject(start + 1) && context.word(start + 1) != "not"
            || matches!(context.word(start), "is" | "does" | "has" | "was" | "did") && context.word(start + 1) == "the";
    // "When she takes it she gets a rash" tells; "when did she take it" asks.
    let is_open =
        context.class(start) == Some(Class::Question) && !(context.word(start) == "when" && has_subject(start + 1));
    context.words.iter().rev().take_while(|word| word.is_mark()).any(|word| word.text == "?")
        || is_inverted
        || has_tag(context)
        || is_open
        || OPENINGS.at(&context.words, start).is_some()
}

/// "She has lupus, doesn't she".
fn has_tag(context: &Context) -> bool {
    let Some(last) = context.words.iter().rposition(|word| !word.is_mark()) else { return false };
    let verb = last.wrapping_sub(1 + usize::from(context.word_before(last) == "not"));
    matches!(context.word(last), "she" | "he" | "it" | "they")
        && context.class(verb) == Some(Class::Auxiliary)
        && context.word_before(verb) == ","
}
