//! The words of questions and passages.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Ontology;
use crate::drugs::phrases::{key, words};
use crate::drugs::table::{list, rows};

const WORDING: &str = include_str!("../../data/knowledge/wording.tsv");

static EMPTY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| phrases("empty").collect());
static SAME: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let synonyms = rows(WORDING).filter_map(|[kind, words]| Some((kind.strip_prefix("same as ")?, words)));
    synonyms.flat_map(|(same, words)| list(words).map(move |word| (word, same))).collect()
});

fn phrases(kind: &str) -> impl Iterator<Item = &'static str> {
    rows(WORDING).filter(move |[of, _]| *of == kind).flat_map(|[_, words]| list(words))
}

/// Whether a question asks what is generally so ("What causes gout?"), and nothing about a patient.
pub fn is_general(question: &str, ontology: &Ontology) -> bool {
    let question = key(question);
    let padded = format!(" {question} ");
    let has = |kind| phrases(kind).any(|phrase| padded.contains(&format!(" {phrase} ")));
    // "What is the diagnosis?" and "what is creatinine" ask for the chart's.
    let subject = phrases("opening").find_map(|opening| question.strip_prefix(opening)?.strip_prefix(' '));
    let asks_what = subject.is_some_and(|subject| {
        let subject = subject.trim_start_matches("are ").trim_start_matches("a ").trim_start_matches("an ");
        ontology.drugs.lookup(subject).is_some() || ontology.terms.lookup(subject).is_some()
    });
    !has("about the patient") && (has("general") || asks_what)
}

/// Turns text into the stems that are indexed. A brand becomes its ingredients.
pub(super) struct Analyser<'a> {
    ontology: &'a Ontology,
    stemmer: Stemmer,
}

impl<'a> Analyser<'a> {
    pub fn new(ontology: &'a Ontology) -> Self {
        Self { ontology, stemmer: Stemmer::create(Algorithm::English) }
    }

    pub fn stems(&self, text: &str) -> Vec<String> {
        let (mut generic, mut from) = (String::with_capacity(text.len()), 0);
        for mention in self.ontology.drugs.mentions(text) {
            generic.extend([&text[from..mention.range.start], mention.set.name()]);
            from = mention.range.end;
        }
        let generic = (generic + &text[from..]).to_lowercase();
        let mut before = "";
        let kept = words(&generic).map(|word| &generic[word]).filter(|word| {
            // The letter of "hepatitis A" is no article.
            let is_letter = matches!(
                std::mem::replace(&mut before, word),
                "factor" | "hemophilia" | "hepatitis" | "type" | "vitamin"
            );
            !EMPTY.contains(word) || (is_letter && word.len() == 1)
        });
        kept.map(|word| self.stemmer.stem(SAME.get(word).unwrap_or(&word)).into_owned()).collect()
    }
}
