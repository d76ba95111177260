//! Reads the unit that follows a number.

use serde::Deserialize;

use super::phrases::{Cue, Table, table};
use super::words::{Word, text_at};

static UNITS: Table<Unit> = table!("units.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// What a dose is measured in: mg, units.
    Amount,
    /// What a dose is counted in: tablets, puffs.
    Piece,
    /// Any other, and every ratio: mmHg, mg/dL.
    Measure,
}

/// The unit that starts at word `start`, with all its denominators.
pub fn at(words: &[Word], start: usize) -> Option<Cue<Unit>> {
    let mut unit = UNITS.at(words, start)?;
    while text_at(words, unit.end) == "/" && words[unit.end].start == words[unit.end - 1].end {
        let below = unit.end + 1 + usize::from(words.get(unit.end + 1).is_some_and(|word| word.number().is_some()));
        let per_time = super::dates::unit_at(words, below).map(|_| below + 1);
        let Some(end) = UNITS.at(words, below).map(|cue| cue.end).or(per_time) else { break };
        unit = Cue { meaning: Unit::Measure, start, end };
    }
    Some(unit)
}
