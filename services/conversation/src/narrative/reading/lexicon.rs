//! The tables of `data/narrative`: which words shape a sentence, and which mean the same.

use std::sync::LazyLock;

use anamnesis_memory::query::words;
use anamnesis_ontology::drugs::table::{list, rows};
use itertools::Itertools;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const LONGEST_PHRASE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    Empty,
    /// It introduces a fact and adds none: "showed", "underwent".
    Frame,
    Report,
    Present,
    Patient,
    Female,
    Male,
    Not,
    Maybe,
    Planned,
    /// A reason follows.
    Because,
    /// A reason may follow.
    After,
    /// A reason follows if a finding does: "for pneumonia".
    Beside,
    /// A reason went before.
    So,
    Turn,
    And,
    Or,
    From,
    To,
    Of,
    Up,
    Down,
    Comma,
    /// A semicolon or a full stop.
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Act,
    Word,
    Person,
    Side,
    Number,
    Unit,
}

fn named<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(name.into()).expect("the table names only known kinds")
}

static CUES: LazyLock<FxHashMap<String, Vec<Cue>>> = LazyLock::new(|| {
    let rows = rows(include_str!("../../../data/narrative/grammar.tsv"));
    let cues = rows.flat_map(|[cue, phrases]| list(phrases).map(move |phrase| (words::key(phrase), named(cue))));
    cues.into_group_map().into_iter().collect()
});

static MEANINGS: LazyLock<FxHashMap<String, (Kind, &str)>> = LazyLock::new(|| {
    let stems = |phrase| words::split(phrase).iter().map(|word| stem(&word.text)).join(" ");
    let rows = rows(include_str!("../../../data/narrative/words.tsv"));
    let meanings =
        rows.flat_map(|[kind, name, phrases]| list(phrases).map(move |phrase| (stems(phrase), (named(kind), name))));
    // "Continue" and "continuous" have one stem: the earlier row holds.
    meanings.unique_by(|(stems, _)| stems.clone()).collect()
});

/// Whether it holds only in a question, the word, and what bears it out.
static BROADER: LazyLock<FxHashSet<(bool, String, String)>> = LazyLock::new(|| {
    let rows = rows(include_str!("../../../data/narrative/broader.tsv"));
    rows.flat_map(|[kind, word, by]| list(by).map(move |by| (kind == "asked", key(word), key(by)))).collect()
});

static EXACT: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    rows(include_str!("../../../data/narrative/exact.tsv")).flat_map(|[_, words]| list(words)).map(key).collect()
});

/// Each row of `parts.tsv`.
static PARTS: LazyLock<Vec<(&str, FxHashSet<String>)>> = LazyLock::new(|| {
    let rows = rows(include_str!("../../../data/narrative/parts.tsv"));
    rows.map(|[part, words]| (part, list(words).flat_map(|word| [key(word), key_of(word)]).collect())).collect()
});

/// Whether one row of the part has all these words.
pub fn is_among(part: &str, keys: &[&str]) -> bool {
    PARTS.iter().any(|(of, words)| *of == part && keys.iter().all(|key| words.contains(*key)))
}

/// What a word of a table is known by.
fn key(word: &str) -> String {
    if MEANINGS.values().any(|(_, name)| *name == word) { word.into() } else { stem(word) }
}

/// What a word of a text is known by.
pub fn key_of(word: &str) -> String {
    let stem = stem(word);
    MEANINGS.get(&stem).map_or(stem, |(_, name)| (*name).into())
}

pub fn is_exact(key: &str) -> bool {
    EXACT.contains(key)
}

/// British and American spellings get the same.
pub fn stem(word: &str) -> String {
    const SPELLINGS: [(&str, &str); 7] =
        [("ae", "e"), ("oe", "e"), ("our", "or"), ("ise", "ize"), ("isi", "izi"), ("isa", "iza"), ("tre", "ter")];
    // Not in a short root, where "raise" would part from "raised".
    let respell = |word: String, (old, new): &(&str, &str)| match word.rfind(old) {
        Some(at) if old.len() == 2 && word.len() > 5 || at > 2 => {
            format!("{}{new}{}", &word[..at], &word[at + old.len()..])
        }
        _ => word,
    };
    let respelt = SPELLINGS.iter().fold(word.to_owned(), respell);
    Stemmer::create(Algorithm::English).stem(&respelt).into_owned()
}

fn longest<T>(table: &'static FxHashMap<String, T>, words: &[String]) -> Option<(usize, &'static T)> {
    (1..=words.len().min(LONGEST_PHRASE))
        .rev()
        .find_map(|length| Some((length, table.get(&words[..length].join(" "))?)))
}

/// The longest phrase of grammar that opens `words`, with its length.
pub fn cues(words: &[String]) -> Option<(usize, &'static [Cue])> {
    longest(&CUES, words).map(|(length, cues)| (length, cues.as_slice()))
}

pub fn meaning(stems: &[String]) -> Option<(usize, Kind, &'static str)> {
    longest(&MEANINGS, stems).map(|(length, &(kind, name))| (length, kind, name))
}

/// Whether evidence that says `by` bears out `word`: "increased" bears out "changed".
pub fn bears_out(word: &str, by: &str, is_asked: bool) -> bool {
    let is_listed = |is_asked| BROADER.contains(&(is_asked, word.to_owned(), by.to_owned()));
    // The stemmer keeps some endings: "asthma" and "asthmatic".
    let is_derived = |one: &str, other: &str| one.len() > 5 && other.strip_prefix(one).is_some_and(|end| end.len() < 4);
    word == by || is_derived(word, by) || is_derived(by, word) || is_listed(false) || is_asked && is_listed(true)
}
