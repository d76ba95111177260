//! The words of questions and passages.

use std::sync::LazyLock;

use anamnesis_core::{Found, system};
use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;

use crate::Ontology;
use crate::drugs::phrases::{Phrases, key, words};
use crate::drugs::table::{list, rows};

const WORDING: &str = include_str!("../../data/knowledge/wording.tsv");

static EMPTY: LazyLock<FxHashSet<&str>> = LazyLock::new(|| phrases("empty").collect());
static ASPECTS: LazyLock<FxHashSet<String>> = LazyLock::new(|| phrases("aspect").map(stem).collect());
static LETTERED: LazyLock<FxHashSet<&str>> = LazyLock::new(|| phrases("takes a letter").collect());
static SAME: LazyLock<Phrases<&str>> = LazyLock::new(|| {
    let mut same = Phrases::default();
    for (word, others) in rows(WORDING).filter_map(|[kind, others]| Some((kind.strip_prefix("same as ")?, others))) {
        list(others).for_each(|other| _ = same.entry(other).or_insert(word));
    }
    same
});

fn phrases(kind: &str) -> impl Iterator<Item = &'static str> {
    rows(WORDING).filter(move |[of, _]| *of == kind).flat_map(|[_, words]| list(words))
}

/// Whether a question asks what is generally so ("What causes gout?"), and nothing about a patient.
pub fn is_general(question: &str, ontology: &Ontology) -> bool {
    let question = key(question);
    let padded = format!(" {question} ");
    let has = |kind| phrases(kind).any(|phrase| padded.contains(&format!(" {phrase} ")));
    // "What is the plan?" and "what is creatinine" ask for the chart's.
    let subject = phrases("opening").find_map(|opening| question.strip_prefix(opening)?.strip_prefix(' '));
    let asks_what = subject.is_some_and(|subject| {
        let is_chart_word = |word| phrases("part of a chart").any(|part| part == word);
        ontology.measures.lookup(subject).is_none() && !subject.split(' ').any(is_chart_word)
    });
    !has("about the patient") && (has("general") || asks_what)
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Whether a stem says what is asked of a subject ("treatment", "dose"), and is no subject itself.
pub(super) fn is_aspect(stem: &str) -> bool {
    ASPECTS.contains(stem)
}

/// The stems that are indexed.
pub(super) fn stems(text: &str, ontology: &Ontology) -> Vec<String> {
    runs(text, ontology).concat()
}

/// The stems of each run of words that no empty word, aspect or punctuation parts: "pulmonary hypertension" is one.
/// A brand becomes its ingredients, and a condition its SNOMED CT code, so that synonyms meet.
pub(super) fn runs(text: &str, ontology: &Ontology) -> Vec<Vec<String>> {
    let drugs = ontology.drugs.mentions(text).into_iter().map(|drug| (drug.range, drug.set.name().to_owned()));
    let conditions = ontology.terms.mentions(text).into_iter().filter_map(|condition| {
        let coding = condition
            .codings
            .iter()
            .find(|coding| coding.system == system::SNOMED && coding.found == Found::Matched)?;
        Some((condition.range, coding.code.clone()))
    });
    let synonyms = SAME.scan(text).into_iter().map(|(range, same)| (range, (*same).to_owned()));
    let (mut plain, mut from) = (String::with_capacity(text.len()), 0);
    for (range, name) in drugs.chain(conditions).chain(synonyms).sorted_by_key(|(range, _)| range.start) {
        if let Some(before) = text.get(from..range.start) {
            plain.extend([before, &name]);
            from = range.end;
        }
    }
    let plain = (plain + &text[from..]).to_lowercase();
    let (mut runs, mut before) = (vec![Vec::new()], 0..0);
    for range in words(&plain) {
        let (word, gap) = (&plain[range.clone()], &plain[before.end..range.start]);
        let is_empty = EMPTY.contains(word) && !(word.len() == 1 && word != "s" && LETTERED.contains(&plain[before]));
        let stem = stem(word);
        let stands_apart = (is_empty && word != "s") || is_aspect(&stem);
        if stands_apart || !matches!(gap, " " | "-" | "'" | "’") {
            runs.push(Vec::new());
        }
        runs.last_mut().into_iter().filter(|_| !is_empty).for_each(|run| run.push(stem.clone()));
        runs.extend(stands_apart.then(Vec::new));
        before = range;
    }
    runs.retain(|run| !run.is_empty());
    runs
}
