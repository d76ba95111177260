//! One version of one document on disk: its passages, and an index of their stems that is read in place.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use anamnesis_core::{Citation, Digest, Error, MemoryId, RecordId, Result, SourceId};
use itertools::Itertools;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::documents::Passage;
use super::wording;
use crate::Ontology;

pub(super) const EXTENSION: &str = "passages";
/// Raise the number whenever the layout or the stems change.
const STAMP: &[u8] = b"anamnesis-knowledge-1\n";

/// How often a stem stands in one passage.
#[derive(Serialize, Deserialize)]
pub(super) struct Posting {
    pub passage: u32,
    pub in_text: u32,
    pub in_title: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    offset: usize,
    pub text_stems: u32,
    /// Distinct ones.
    pub title_stems: u32,
    pub opens: bool,
}

#[derive(Serialize, Deserialize)]
struct Layout<'a> {
    name: String,
    version: String,
    entries: Vec<Entry>,
    stems: &'a [u8],
    postings: &'a [u8],
    passages: &'a [u8],
}

pub(super) struct Pack {
    bytes: Mmap,
    name: String,
    pub version: String,
    pub entries: Vec<Entry>,
    stems: Range<usize>,
    postings: Range<usize>,
    passages: Range<usize>,
}

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) -> Result<usize> {
    let offset = bytes.len();
    postcard::to_io(value, bytes).map_err(Error::internal)?;
    Ok(offset)
}

impl Pack {
    pub fn encode(name: &str, version: &str, passages: &[Passage], ontology: &Ontology) -> Result<Vec<u8>> {
        let (mut entries, mut texts) = (Vec::new(), Vec::new());
        let mut index: BTreeMap<String, Vec<Posting>> = BTreeMap::new();
        for (at, passage) in (0..).zip(passages) {
            let (title, text) = (
                wording::stems(&passage.title, ontology).into_iter().unique().collect_vec(),
                wording::stems(&passage.text, ontology),
            );
            let (text_stems, title_stems) = (text.len() as u32, title.len() as u32);
            entries.push(Entry { offset: append(&mut texts, passage)?, text_stems, title_stems, opens: passage.opens });
            let mut counts = text.into_iter().counts();
            for stem in &title {
                counts.entry(stem.clone()).or_default();
            }
            for (stem, count) in counts {
                let posting = Posting { passage: at, in_text: count as u32, in_title: title.contains(&stem) };
                index.entry(stem).or_default().push(posting);
            }
        }
        let (mut stems, mut postings) = (fst::MapBuilder::memory(), Vec::new());
        for (stem, list) in &index {
            stems.insert(stem, append(&mut postings, list)? as u64).map_err(Error::internal)?;
        }
        let stems = stems.into_inner().map_err(Error::internal)?;
        let layout = Layout {
            name: name.into(),
            version: version.into(),
            entries,
            stems: &stems,
            postings: &postings,
            passages: &texts,
        };
        let mut bytes = STAMP.to_vec();
        append(&mut bytes, &layout)?;
        Ok(bytes)
    }

    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let paths: Vec<_> = std::fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
        let packs = paths.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        packs.sorted().map(|path| Self::open(&path)).collect()
    }

    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: a pack is never written in place, only replaced by renaming, so the mapped bytes do not change.
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        let layout = bytes.strip_prefix(STAMP).and_then(|rest| postcard::from_bytes::<Layout>(rest).ok());
        let layout = layout.filter(|layout| fst::Map::new(layout.stems).is_ok_and(|map| map.as_fst().verify().is_ok()));
        let Layout { name, version, entries, stems, postings, passages } =
            layout.ok_or_else(|| damaged().at(path.display()))?;
        let [stems, postings, passages] = [stems, postings, passages].map(|part| {
            let start = part.as_ptr().addr() - bytes.as_ptr().addr();
            start..start + part.len()
        });
        Ok(Self { bytes, name, version, entries, stems, postings, passages })
    }

    pub fn postings(&self, stem: &str) -> Vec<Posting> {
        let offset = fst::Map::new(&self.bytes[self.stems.clone()]).ok().and_then(|stems| stems.get(stem));
        let bytes = offset.and_then(|offset| self.bytes[self.postings.clone()].get(offset as usize..));
        bytes.and_then(|bytes| postcard::from_bytes(bytes).ok()).unwrap_or_default()
    }

    pub fn passage(&self, at: u32) -> Result<Passage> {
        let bytes =
            self.entries.get(at as usize).and_then(|entry| self.bytes[self.passages.clone()].get(entry.offset..));
        bytes.and_then(|bytes| postcard::from_bytes(bytes).ok()).ok_or_else(|| damaged().at(self.edition()))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn edition(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    pub fn citation(&self, at: u32) -> Result<Citation> {
        let record = RecordId::from_bytes(&Digest::of(self.edition()).0)?;
        Ok(Citation { memory: MemoryId { record, index: at }, source: SourceId::new("Knowledge", &self.edition()) })
    }
}

fn damaged() -> Error {
    Error::configuration("this knowledge file is damaged or of another version; import its document again")
}
