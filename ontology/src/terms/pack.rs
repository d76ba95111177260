//! A compiled terminology, read in place: opening one costs the same whatever its size.
//!
//! A pack is its stamp, the lengths of its sections, then the sections. Numbers are little-endian.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::release::{Class, Key, Rank, Release, Term};

/// An entry's place in its pack.
pub type Id = u32;
pub type Stamp = [u8; 16];

#[derive(Clone, Copy)]
pub enum Section {
    /// The code systems' URIs, one to a line.
    Systems,
    /// Where each entry starts.
    Offsets,
    Entries,
    /// Lists of [`Hit`].
    Hits,
    /// System number and code, to id.
    Codes,
    /// A name's spelling, to its hits.
    Spellings,
    /// A name's meaning, to its hits.
    Meanings,
    /// Every known word's spelling, to 1 if it is everyday English.
    Words,
}

pub const SECTIONS: usize = Section::Words as usize + 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Entry<'a> {
    pub system: u16,
    pub code: &'a str,
    pub title: &'a str,
    pub class: Class,
    pub retired: bool,
    pub parents: Vec<Id>,
    pub maps: Vec<Id>,
    /// The entries that map to it.
    pub sources: Vec<Id>,
    /// The entry of the other main system that has the same name.
    pub twin: Option<Id>,
    /// For an ICD-10-CM category, the code below it that claims nothing more.
    pub unspecified: Option<Id>,
    #[serde(borrow)]
    pub names: Vec<(Rank, &'a str)>,
}

/// When a name counts as a mention in prose.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum InProse {
    Always,
    /// An abbreviation that is also a word, or very short.
    InCapitals,
    Never,
}

/// An entry that bears a name. A name's hits are stored best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hit {
    pub rank: Rank,
    pub id: Id,
    pub in_prose: InProse,
}

pub struct Pack {
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    sections: [Range<usize>; SECTIONS],
    systems: Vec<String>,
}

impl Pack {
    /// `None` unless the bytes are a whole pack with this stamp.
    pub fn read(bytes: impl AsRef<[u8]> + Send + Sync + 'static, stamp: &Stamp) -> Option<Self> {
        let all = bytes.as_ref();
        let (lengths, _) = all.strip_prefix(stamp)?.get(..4 * SECTIONS)?.as_chunks();
        let mut end = stamp.len() + 4 * SECTIONS;
        let sections = std::array::from_fn(|section| {
            let start = end;
            end += u32::from_le_bytes(lengths[section]) as usize;
            start..end
        });
        if end != all.len() {
            return None;
        }
        let mut pack = Self { bytes: Box::new(bytes), sections, systems: Vec::new() };
        pack.systems = str::from_utf8(pack.section(Section::Systems)).ok()?.lines().map(Into::into).collect();
        let maps = [Section::Codes, Section::Spellings, Section::Meanings, Section::Words];
        maps.iter().all(|&section| fst::Map::new(pack.section(section)).is_ok()).then_some(pack)
    }

    fn section(&self, section: Section) -> &[u8] {
        &(*self.bytes).as_ref()[self.sections[section as usize].clone()]
    }

    pub fn map(&self, section: Section) -> fst::Map<&[u8]> {
        fst::Map::new(self.section(section)).expect("checked when the pack was read")
    }

    pub fn ids(&self) -> Range<Id> {
        0..(self.section(Section::Offsets).len() / 4) as Id
    }

    pub fn entry(&self, id: Id) -> Entry<'_> {
        let offset = self.section(Section::Offsets).as_chunks().0.get(id as usize).copied().map(u32::from_le_bytes);
        offset.and_then(|offset| self.decode(Section::Entries, offset.into())).unwrap_or_default()
    }

    pub fn system(&self, entry: &Entry) -> &str {
        self.systems.get(usize::from(entry.system)).map_or("", String::as_str)
    }

    pub fn systems(&self) -> impl Iterator<Item = &str> {
        self.systems.iter().map(String::as_str)
    }

    pub fn find(&self, system: &str, code: &str) -> Option<Id> {
        let number = self.systems.iter().position(|known| known == system)?;
        self.map(Section::Codes).get(code_key(number as u16, code)).map(|id| id as Id)
    }

    pub fn hits_at(&self, offset: u64) -> Vec<Hit> {
        self.decode(Section::Hits, offset).unwrap_or_default()
    }

    pub fn hits(&self, section: Section, key: &str) -> Vec<Hit> {
        self.map(section).get(key).map_or_else(Vec::new, |offset| self.hits_at(offset))
    }

    fn decode<'a, T: Deserialize<'a>>(&'a self, section: Section, offset: u64) -> Option<T> {
        postcard::from_bytes(self.section(section).get(offset as usize..)?).ok()
    }

    /// The plain data again, to compile with a site's imports.
    pub fn release(&self) -> Release {
        let key = |id: &Id| {
            let entry = self.entry(*id);
            Key::new(self.system(&entry), entry.code)
        };
        let terms = self.ids().map(|id| {
            let entry = self.entry(id);
            let term = Term {
                title: entry.title.into(),
                class: entry.class,
                retired: entry.retired,
                names: entry.names.iter().map(|&(rank, name)| (rank, name.into())).collect(),
                parents: entry.parents.iter().map(key).collect(),
                maps: entry.maps.iter().map(key).collect(),
            };
            (key(&id), term)
        });
        let words = self.map(Section::Words).stream().into_str_vec().unwrap_or_default();
        let english = words.into_iter().filter(|&(_, everyday)| everyday == 1).map(|(word, _)| word);
        Release { terms: terms.collect(), english: english.collect(), ..Release::default() }
    }
}

pub fn code_key(system: u16, code: &str) -> Vec<u8> {
    [&system.to_be_bytes(), code.as_bytes()].concat()
}
