//! Reads numbers written in digits or in words.

use super::phrases::{Cue, Table, table};
use super::words::Word;

static SPELLED: Table<&str> = table!("numbers.tsv");

/// The number that starts at word `start`.
pub fn at(words: &[Word], start: usize) -> Option<Cue<f64>> {
    if let Some(meaning) = words.get(start)?.number() {
        return Some(Cue { meaning, start, end: start + 1 });
    }
    let cue = SPELLED.at(words, start)?;
    Some(Cue { meaning: cue.meaning.parse().ok()?, start, end: cue.end })
}
