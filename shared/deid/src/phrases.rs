//! Listed phrases and numbers, found whatever their case, accents and punctuation.

use std::ops::Range;

use anamnesis_core::{Error, Result};

use crate::Kind;
use crate::words::Words;

/// Sorted by key, which makes it as cheap to build as to search.
#[derive(Clone, Default)]
pub(crate) struct Phrases(Vec<(String, Kind)>);

impl Phrases {
    pub fn new(mut keyed: Vec<(String, Kind)>) -> Self {
        keyed.sort_unstable();
        keyed.dedup_by(|next, kept| next.0 == kept.0);
        Self(keyed)
    }

    /// One of a policy's lists.
    pub fn listed(field: &str, phrases: &[String]) -> Result<Self> {
        let keyed = phrases.iter().enumerate().map(|(index, phrase)| match key(phrase) {
            key if key.is_empty() => Err(Error::invalid("has no letter or digit").at(format!("{field}[{index}]"))),
            key => Ok((key, Kind::OtherId)),
        });
        keyed.collect::<Result<_>>().map(Self::new)
    }

    /// The longest phrase that starts at each word, as a range of words.
    pub fn find<'a>(&'a self, words: &'a Words) -> impl Iterator<Item = (Range<usize>, Kind)> {
        let mut key = String::new();
        let count = if self.0.is_empty() { 0 } else { words.len() };
        (0..count).filter_map(move |first| {
            key.clear();
            let mut longest = None;
            for last in (first..count).take_while(|&last| last == first || words.gap(last).len() <= 4) {
                extend(&mut key, words.key(last));
                match self.0.get(self.0.partition_point(|(listed, _)| *listed < key)) {
                    Some((listed, kind)) if *listed == key => longest = Some((first..last + 1, *kind)),
                    Some((listed, _)) if listed.starts_with(&key) => {}
                    _ => break,
                }
            }
            longest
        })
    }
}

pub(crate) fn key(phrase: &str) -> String {
    let (words, mut key) = (Words::read(phrase), String::new());
    (0..words.len()).for_each(|index| extend(&mut key, words.key(index)));
    key
}

/// Numbers are grouped in many ways, so only a break between two letters counts.
fn extend(key: &mut String, word: &str) {
    if key.ends_with(char::is_alphabetic) && word.starts_with(char::is_alphabetic) {
        key.push(' ');
    }
    key.push_str(word);
}
