//! Names, places, English and the words of medicine, compiled from public lists by `examples/compile_lexicon.rs`.

use std::sync::LazyLock;

use crate::entry::{Entry, Level};

/// Searched where it lies in the binary.
static LEXICON: LazyLock<fst::Map<&[u8]>> =
    LazyLock::new(|| fst::Map::new(&include_bytes!("../data/lexicon.fst")[..]).expect("the built-in lexicon is valid"));

/// `key` is folded, with one space between words.
pub(crate) fn entry(key: &str) -> Entry {
    Entry(LEXICON.get(key).unwrap_or_default() as u32)
}

/// Whether a word in lower case is in an English dictionary, with its inflections.
pub fn is_english_word(word: &str) -> bool {
    entry(word).level(Level::English) > 0
}
