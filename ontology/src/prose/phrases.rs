//! A table of cue phrases, each with its meaning. The tables are the files of `data/prose`.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{BorrowedStrDeserializer, Error};

use super::words::{self, Word};

/// A table of `data/prose`, read on first use.
macro_rules! table {
    ($file:literal) => {
        std::sync::LazyLock::new(|| {
            $crate::prose::phrases::Phrases::parse(include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/data/prose/",
                $file
            )))
        })
    };
}
pub(super) use table;

pub type Table<T> = std::sync::LazyLock<Phrases<T>>;

pub struct Phrases<T> {
    /// The longest phrase first.
    by_first_word: FxHashMap<&'static str, Vec<(Vec<&'static str>, T)>>,
}

/// A phrase found in a sentence.
#[derive(Clone, Copy)]
pub struct Cue<T> {
    pub meaning: T,
    /// Counts words, as `end` does.
    pub start: usize,
    pub end: usize,
}

impl<T> Cue<T> {
    pub fn overlaps(&self, span: &Range<usize>) -> bool {
        self.start < span.end && span.start < self.end
    }
}

impl<T: Copy + Deserialize<'static>> Phrases<T> {
    /// A row is a meaning, a tab, and phrases parted by " | ". Panics on a bad row, as the tables are compiled in.
    pub fn parse(table: &'static str) -> Self {
        let mut by_first_word: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for row in table.lines().filter(|row| !row.starts_with('#')) {
            let (meaning, phrases) = row.split_once('\t').expect("a row has two columns");
            let meaning = T::deserialize(BorrowedStrDeserializer::<Error>::new(meaning)).expect("a known meaning");
            for phrase in phrases.split(" | ") {
                let words: Vec<_> = words::split(phrase, 0..phrase.len()).iter().map(|word| word.text).collect();
                by_first_word.entry(words[0]).or_default().push((words, meaning));
            }
        }
        for phrases in by_first_word.values_mut() {
            phrases.sort_by_key(|(words, _)| std::cmp::Reverse(words.len()));
        }
        Self { by_first_word }
    }

    /// The longest phrase that starts at word `start`.
    pub fn at(&self, words: &[Word], start: usize) -> Option<Cue<T>> {
        self.all_at(words, start).next()
    }

    /// Every phrase that starts at word `start`, the longest first.
    pub fn all_at(&self, words: &[Word], start: usize) -> impl Iterator<Item = Cue<T>> {
        let rest = words.get(start..).unwrap_or_default();
        let phrases = rest.first().and_then(|first| self.by_first_word.get(first.text)).map_or(&[][..], Vec::as_slice);
        let fits =
            move |phrase: &[&str]| phrase.len() <= rest.len() && phrase.iter().zip(rest).all(|(a, b)| *a == b.text);
        let fitting = phrases.iter().filter(move |(phrase, _)| fits(phrase));
        fitting.map(move |(phrase, meaning)| Cue { meaning: *meaning, start, end: start + phrase.len() })
    }

    /// The meaning of `words`, if they are exactly one phrase.
    pub fn whole(&self, words: &[Word]) -> Option<T> {
        self.at(words, 0).filter(|cue| cue.end == words.len()).map(|cue| cue.meaning)
    }

    /// Every phrase, from left to right. A longer one hides those within it.
    pub fn find(&self, words: &[Word]) -> Vec<Cue<T>> {
        let (mut cues, mut next) = (Vec::new(), 0);
        while next < words.len() {
            let cue = self.at(words, next);
            next = cue.map_or(next + 1, |cue| cue.end);
            cues.extend(cue);
        }
        cues
    }
}
