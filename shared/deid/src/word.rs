//! One word of a text: its case, and what the tables say of it.

use crate::cues::{Cue, Cues};
use crate::entry::{COMMON, Entry, LISTED, Level, Trait};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    Lower,
    /// "Smith", "McCoy", "Rosalba123".
    Title,
    Upper,
    /// Starts with a digit, or is a code such as "B12".
    Number,
    /// Beyond either end of the text.
    Absent,
}

pub(crate) struct Word {
    pub start: usize,
    pub end: usize,
    /// Where its folded spelling ends among those of the text.
    pub key_end: usize,
    pub case: Case,
    pub cues: Cues,
    pub entry: Entry,
    /// The bytes of the "'s" that follows it.
    pub possessive: u8,
    /// Its line is all in one case, so that case says nothing.
    pub is_caseless: bool,
    /// It is part of the name of somebody whom the record knows.
    pub is_known: bool,
    /// An earlier layer has decided what it is.
    pub is_settled: bool,
}

impl Word {
    pub const ABSENT: Self = Self {
        start: 0,
        end: 0,
        key_end: 0,
        case: Case::Absent,
        cues: Cues::NONE,
        entry: Entry(0),
        possessive: 0,
        is_caseless: false,
        is_known: false,
        is_settled: true,
    };

    /// In bytes, as written.
    pub fn len(&self) -> usize {
        self.end - self.start
    }

    pub fn is(&self, cue: Cue) -> bool {
        self.cues.has(cue)
    }

    pub fn is_any(&self, cues: &[Cue]) -> bool {
        cues.iter().any(|&cue| self.is(cue))
    }

    pub fn has(&self, feature: Trait) -> bool {
        self.entry.has(feature)
    }

    pub fn english(&self) -> u32 {
        self.entry.level(Level::English)
    }

    pub fn surname(&self) -> u32 {
        self.entry.level(Level::Surname)
    }

    pub fn given(&self) -> u32 {
        self.entry.level(Level::Given).max(if self.is(Cue::Given) { COMMON } else { 0 })
    }

    /// How common it is as either part of a name.
    pub fn as_name(&self) -> u32 {
        self.given().max(self.surname())
    }

    pub fn is_alphabetic(&self) -> bool {
        matches!(self.case, Case::Lower | Case::Title | Case::Upper)
    }

    pub fn is_capitalised(&self) -> bool {
        matches!(self.case, Case::Title | Case::Upper)
    }

    /// It has a capital, in a line where not everything has.
    pub fn is_cased(&self) -> bool {
        self.is_capitalised() && !self.is_caseless
    }

    /// Short capitals among ordinary text, such as "ANA" and "ED".
    pub fn is_acronym(&self) -> bool {
        self.case == Case::Upper && !self.is_caseless && self.len() < 4
    }

    pub fn is_drug(&self) -> bool {
        self.has(Trait::Drug) || self.is(Cue::Drug)
    }

    /// A word of medicine.
    pub fn is_clinical(&self) -> bool {
        self.has(Trait::Clinical) || self.is_drug() || self.is_any(&[Cue::Clinical, Cue::Service])
    }

    /// A word of English or of medicine, whatever else it may be.
    pub fn is_ordinary(&self) -> bool {
        self.english() >= LISTED
            || self.is_clinical()
            || self.is_any(&[Cue::Function, Cue::Filler, Cue::Unit, Cue::Calendar])
    }
}
