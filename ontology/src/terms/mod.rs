//! Problems, findings and procedures: their names, their ICD-10-CM and SNOMED CT codes, and how they nest.

mod code;
pub(crate) mod compile;
pub(crate) mod icd;
mod infer;
mod link;
mod mentions;
pub(crate) mod names;
pub(crate) mod pack;
pub mod release;
mod search;
mod sets;
mod similar;
mod sites;
pub mod starter;
pub mod tables;
#[cfg(test)]
mod tests;
pub mod words;

use std::path::Path;
use std::sync::OnceLock;

use anamnesis_core::{Coding, Found, Result};

pub use mentions::{Mention, MentionKind};
use pack::{Id, Pack, Section};
pub use search::{Relation, TermCode, Translation};
pub use sets::ConceptSet;
use similar::SimilarNames;

pub struct Terms {
    /// The starter pack with the site's imports laid over it.
    site: Option<Pack>,
    similar: OnceLock<SimilarNames>,
}

impl Terms {
    /// `imports` is the folder of the site's imports, which need not exist.
    pub fn open(imports: Option<&Path>) -> Result<Self> {
        let site = imports.map(crate::import::open_pack).transpose()?.flatten();
        Ok(Self { site, similar: OnceLock::new() })
    }

    /// Whether a word is everyday English or occurs in a clinical name, and so is no misspelling.
    pub fn is_word(&self, word: &str) -> bool {
        self.pack().map(Section::Words).contains_key(words::spelling(word))
    }

    fn is_everyday(&self, word: &str) -> bool {
        self.pack().map(Section::Words).get(words::spelling(word)) == Some(1)
    }

    fn pack(&self) -> &Pack {
        self.site.as_ref().unwrap_or_else(|| &starter::STARTER)
    }

    fn similar(&self) -> &SimilarNames {
        self.similar.get_or_init(|| SimilarNames::new(self.pack()))
    }

    fn coding(&self, id: Id, found: Found) -> Coding {
        let entry = self.pack().entry(id);
        let display = Some(entry.title.to_owned()).filter(|title| !title.is_empty());
        Coding { system: self.pack().system(&entry).into(), code: entry.code.into(), display, found }
    }

    /// An ICD-10-CM category gives way to its "unspecified" code. No code lies more than four levels down.
    fn lowest(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |&id| self.pack().entry(id).unspecified).take(5).last().unwrap_or(id)
    }
}
