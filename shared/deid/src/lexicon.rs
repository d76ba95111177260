//! What public word lists say of a word.

#[derive(Clone, Copy)]
pub(crate) enum Trait {
    Clinical,
    Drug,
    Eponym,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Entry(u32);

impl Entry {
    pub const NONE: Self = Self(0);
    pub fn has(self, feature: Trait) -> bool {
        self.0 & 1 << (9 + feature as u32) != 0
    }
    pub fn english(self) -> u32 {
        self.0 & 7
    }
    pub fn surname(self) -> u32 {
        self.0 >> 3 & 7
    }
}

pub(crate) fn entry(_key: &str) -> Entry {
    Entry::NONE
}
