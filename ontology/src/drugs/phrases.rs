//! Finds known phrases in text by whole words, whatever their case and punctuation.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

/// Where each run of letters and digits lies.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut chars = text.char_indices();
    std::iter::from_fn(move || {
        let (start, _) = chars.find(|(_, c)| c.is_alphanumeric())?;
        Some(start..chars.find(|(_, c)| !c.is_alphanumeric()).map_or(text.len(), |(end, _)| end))
    })
}

/// The words of a phrase, in lower case, with single spaces.
pub(crate) fn key(phrase: &str) -> String {
    let mut key = String::with_capacity(phrase.len());
    words(phrase).for_each(|word| push_word(&mut key, &phrase[word]));
    key
}

fn push_word(key: &mut String, word: &str) {
    if !key.is_empty() {
        key.push(' ');
    }
    let start = key.len();
    key.push_str(word);
    key[start..].make_ascii_lowercase();
}

pub struct Phrases<T> {
    values: FxHashMap<String, T>,
    /// The proper beginnings of phrases, so that a scan gives up at the first word that leads nowhere.
    beginnings: FxHashSet<String>,
}

impl<T> Default for Phrases<T> {
    fn default() -> Self {
        Self { values: FxHashMap::default(), beginnings: FxHashSet::default() }
    }
}

impl<T> Phrases<T> {
    pub fn entry(&mut self, phrase: &str) -> std::collections::hash_map::Entry<'_, String, T> {
        let key = key(phrase);
        self.beginnings.extend(key.match_indices(' ').map(|(at, _)| key[..at].to_owned()));
        self.values.entry(key)
    }

    pub fn get(&self, phrase: &str) -> Option<&T> {
        self.values.get(&key(phrase))
    }

    pub fn vocabulary(&self) -> FxHashSet<String> {
        self.values.keys().flat_map(|key| key.split(' ')).map(str::to_owned).collect()
    }

    /// The longest phrases, from left to right. None reaches over a line break or the end of a sentence.
    pub fn scan(&self, text: &str) -> Vec<(Range<usize>, &T)> {
        let (mut found, mut key, mut rest) = (Vec::new(), String::new(), words(text));
        while let Some(first) = rest.next() {
            let (mut ahead, mut last, mut longest) = (rest.clone(), first.clone(), None);
            key.clear();
            loop {
                push_word(&mut key, &text[last.clone()]);
                if let Some(value) = self.values.get(&key) {
                    longest = Some((first.start..last.end, value));
                    rest = ahead.clone();
                }
                if !self.beginnings.contains(&key) {
                    break;
                }
                let Some(next) = ahead.next() else { break };
                let gap = &text[last.end..next.start];
                if gap.contains(['\n', ';']) || (gap.contains(". ") && last.len() > 2) {
                    break;
                }
                last = next;
            }
            found.extend(longest);
        }
        found
    }
}
