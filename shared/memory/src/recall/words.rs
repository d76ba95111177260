//! Text to the terms that it is searched by.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

static STOP_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| rows(include_str!("stop_words.tsv")).collect());
static IRREGULAR: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| rows(include_str!("irregular_forms.tsv")).filter_map(|row| row.split_once('\t')).collect());

pub fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|row| !row.starts_with('#'))
}

pub fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// `None` for a stop word. One in capitals is kept: "ALL" and "US" are a leukaemia and an ultrasound.
pub fn term(word: &str) -> Option<String> {
    let lower = word.to_lowercase();
    if STOP_WORDS.contains(lower.as_str()) {
        return (word.len() > 1 && word.chars().all(char::is_uppercase)).then_some(lower);
    }
    let regular = IRREGULAR.get(lower.as_str()).copied().unwrap_or(&lower);
    Some(Stemmer::create(Algorithm::English).stem(regular).into_owned())
}
