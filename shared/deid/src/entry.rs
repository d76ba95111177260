//! What the lexicon holds for a word, packed into one number. The compiler in `examples` shares this file.

// Levels. 0 is "not in the list", and 1 its long tail.
/// In a desk dictionary, among the first 50,000 surnames, or given to 20 babies.
pub const LISTED: u32 = 2;
/// In a small dictionary, among the first 15,000 surnames, or given to 100 babies.
pub const FAMILIAR: u32 = 3;
/// An everyday word, among the first 3,000 surnames, or given to 300 babies.
pub const COMMON: u32 = 4;
/// A basic word, among the first 500 surnames, or given to 3,000 babies.
pub const TOP: u32 = 5;

/// The lists that say how common a word is.
#[derive(Clone, Copy)]
pub enum Level {
    English,
    Surname,
    Given,
}

#[derive(Clone, Copy)]
pub enum Trait {
    /// A word of medicine that is not among the commonest in English.
    Clinical,
    Drug,
    /// A name within a clinical term; for a pair of words, the term.
    Eponym,
    /// Dictionaries also list it with a capital.
    Proper,
    Town,
    /// A town with a hospital.
    City,
    /// Part of some hospital's name.
    Hospital,
    State,
    StateCode,
    /// The name of a town or a state goes on from here.
    Continues,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Entry(pub u32);

const LEVEL_BITS: u32 = 3;

impl Level {
    pub fn shift(self) -> u32 {
        self as u32 * LEVEL_BITS
    }
}

impl Trait {
    pub fn bit(self) -> u32 {
        1 << (3 * LEVEL_BITS + self as u32)
    }
}

impl Entry {
    pub fn has(self, feature: Trait) -> bool {
        self.0 & feature.bit() != 0
    }

    pub fn level(self, level: Level) -> u32 {
        self.0 >> level.shift() & ((1 << LEVEL_BITS) - 1)
    }
}
