//! Names, places, English and the words of medicine, compiled from public lists by `examples/compile_lexicon.rs`.

use std::sync::LazyLock;

use fst::raw::Output;

use crate::entry::{Entry, Level};

/// Searched where it lies in the binary.
static LEXICON: LazyLock<fst::Map<&[u8]>> =
    LazyLock::new(|| fst::Map::new(&include_bytes!("../data/lexicon.fst")[..]).expect("the built-in lexicon is valid"));

/// `key` is folded, with one space between words.
pub(crate) fn entry(key: &str) -> Entry {
    Entry(LEXICON.get(key).unwrap_or_default() as u32)
}

/// As [`entry`] of the words joined, without joining them.
pub(crate) fn phrase<'a>(keys: impl IntoIterator<Item = &'a str>) -> Entry {
    let fst = LEXICON.as_fst();
    let mut bytes = keys.into_iter().flat_map(|key| std::iter::once(b' ').chain(key.bytes())).skip(1);
    let end = bytes.try_fold((fst.root(), Output::zero()), |(node, output), byte| {
        let step = node.transition(node.find_input(byte)?);
        Some((fst.node(step.addr), output.cat(step.out)))
    });
    let value = end.filter(|(node, _)| node.is_final()).map(|(node, output)| output.cat(node.final_output()).value());
    Entry(value.unwrap_or_default() as u32)
}

/// Whether a word in lower case is in an English dictionary, with its inflections.
pub fn is_english_word(word: &str) -> bool {
    entry(word).level(Level::English) > 0
}
