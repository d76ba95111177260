//! The words of a text that say something, and the clinical names among them.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_core::{Concept, Result};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::prose::{self, CodedMention, Span};
use itertools::Itertools;

use crate::recall::words::{rows, split, term};

/// In bytes. A longer run of letters is no word.
const LONGEST_WORD: usize = 60;

static OPPOSITES: LazyLock<Vec<[Vec<String>; 2]>> = LazyLock::new(|| {
    let sides = rows(include_str!("opposites.tsv")).filter_map(|row| row.split_once('\t'));
    sides.map(|(one, other)| [one, other].map(|side| split(side).filter_map(term).collect())).collect()
});

pub struct Word {
    /// In bytes.
    pub range: Range<usize>,
    pub term: String,
}

impl Word {
    pub fn all_in(text: &str) -> Vec<Self> {
        let word = |word: &str| {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            Some(Self { range: start..start + word.len(), term: term(word)? })
        };
        split(text).filter(|word| word.len() <= LONGEST_WORD).filter_map(word).collect()
    }

    pub fn is_opposite_of(&self, other: &Self) -> bool {
        let face = |one: &Vec<String>, two: &Vec<String>| one.contains(&self.term) && two.contains(&other.term);
        OPPOSITES.iter().any(|[one, two]| face(one, two) || face(two, one))
    }
}

/// The problems, procedures and drugs that a text names, with their places in bytes.
pub fn names_in(ontology: &Ontology, text: &str) -> Result<Vec<(Range<usize>, Concept)>> {
    let byte = |point| text.char_indices().nth(point).map_or(text.len(), |(at, _)| at);
    let name = |CodedMention { start, end, codes, .. }| {
        let range = byte(start)..byte(end);
        (range.clone(), Concept { label: text[range].into(), codings: codes })
    };
    Ok(prose::code(ontology, text, None)?.into_iter().map(name).collect())
}

/// What the text says of each of these runs of its bytes, and of whom.
pub fn stances(ontology: &Ontology, text: &str, ranges: &[Range<usize>]) -> Result<Vec<CodedMention>> {
    let point = |byte| text[..byte].chars().count();
    let spans = ranges.iter().map(|range| Span { start: point(range.start), end: point(range.end) }).collect_vec();
    let mut stances = prose::code(ontology, text, Some(&spans))?;
    for (stance, range) in stances.iter_mut().zip(ranges).filter(|(stance, _)| stance.subject == "patient") {
        stance.subject = doer(ontology, &text[..range.start])?;
    }
    Ok(stances)
}

/// The reader of notes knows who has a problem, but not who does a thing, as in "her husband fell". So it is asked
/// about the word before as if that were said to have one.
fn doer(ontology: &Ontology, before: &str) -> Result<String> {
    let clause = before.rsplit([',', '.', ';', ':', '\n']).next().unwrap_or_default();
    let mut words = clause.split_whitespace().rev();
    let word = words.find(|word| !matches!(*word, "has" | "had" | "is" | "was" | "who" | "also")).unwrap_or("patient");
    let (sentence, start) = (format!("Her {word} has it"), word.chars().count() + "Her  has ".len());
    Ok(prose::code(ontology, &sentence, Some(&[Span { start, end: start + 2 }]))?.swap_remove(0).subject)
}
