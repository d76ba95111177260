//! A site's guidelines and drug labels, kept as versioned passages, which answer questions that are about no patient.

mod documents;
mod import;
mod pack;
mod rank;
#[cfg(test)]
mod tests;
mod wording;

use std::path::{Path, PathBuf};

use anamnesis_core::{Answer, AnswerStatus, Result};

pub use import::{Imported, ImportedKind, import};
use pack::Pack;
pub use wording::is_general;

use crate::Ontology;

/// Where the packs lie within a site's imports.
const FOLDER: &str = "knowledge";

pub struct Knowledge {
    folder: PathBuf,
}

impl Knowledge {
    /// Reads nothing yet. Each question maps the files afresh, so a running server sees an import at once.
    pub fn open(imports: &Path) -> Self {
        Self { folder: imports.join(FOLDER) }
    }

    /// The passage that answers the question, quoted and cited; `None` if none fits.
    pub fn answer(&self, question: &str, ontology: &Ontology) -> Result<Option<Answer>> {
        let packs = Pack::all_in(&self.folder)?;
        let Some((pack, at, passage)) = rank::best(&packs, question, ontology)? else {
            return Ok(None);
        };
        let link = if passage.link.is_empty() { String::new() } else { format!(", {}", passage.link) };
        let rest = if passage.continues { " The source goes on." } else { "" };
        let text = format!(
            "From the knowledge base, not from this chart. {} ({}{link}):\n\"{}\"{rest}",
            passage.title,
            pack.edition(),
            passage.text
        );
        Ok(Some(Answer { citations: vec![pack.citation(at)?], ..Answer::new(AnswerStatus::Answered, text) }))
    }
}
