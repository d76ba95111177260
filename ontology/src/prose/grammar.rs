//! The closed classes of English words, which the rules step over or stop at.

use serde::Deserialize;

use super::phrases::{Table, table};
use super::words::Word;

static CLASSES: Table<Class> = table!("grammar.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// "Also", "recently": it changes nothing that the rules look for.
    Adverb,
    Article,
    Auxiliary,
    Conjunction,
    /// "Left", "severe": it stands before a finding.
    Modifier,
    Possessive,
    Preposition,
    Pronoun,
    /// "What", "where".
    Question,
}

pub fn class(words: &[Word], index: usize) -> Option<Class> {
    CLASSES.at(words, index).map(|cue| cue.meaning)
}

/// Whether the word is part of the grammar, and so no name of anything.
pub fn is_function_word(words: &[Word], index: usize) -> bool {
    class(words, index).is_some_and(|class| class != Class::Modifier)
}
