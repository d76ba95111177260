//! Seeded charts of invented patients, with the truth about each.
//!
//! `history` draws what happened, `notes` writes it up, and `fhir` turns both into records. What they draw from is in
//! the tables of `evaluation/data`.

pub(crate) mod dice;
mod fhir;
mod history;
mod notes;
mod page;
mod stories;
pub mod tables;
#[cfg(test)]
mod tests;
mod truth;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anamnesis_core::{Error, Result};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use dice::Dice;
pub(crate) use page::Slots;
pub use truth::*;

/// The present of every generated chart.
pub const NOW: &str = "2026-01-01T00:00:00Z";
const PATIENTS_PER_FILE: usize = 1000;

/// The splits share problems, drugs and tests. They share no patient, name, wording or detail of a story.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    Train,
    Development,
    #[default]
    Test,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    /// Three visits and one short note, for cohorts of thousands.
    Small,
    /// Twelve visits over six years, each with its note.
    #[default]
    Usual,
    /// Ten times the visits, over twenty years.
    Large,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Charts {
    pub seed: u64,
    pub split: Split,
    pub size: Size,
}

#[derive(Clone, Serialize)]
pub struct GeneratedChart {
    /// The source's Patient id.
    pub id: String,
    pub person: Person,
    pub truth: Truth,
}

impl Charts {
    /// Depends on no other patient.
    pub fn patient(&self, index: usize) -> GeneratedChart {
        let id = format!("{:?}-{:?}-{}-{index}", self.split, self.size, self.seed).to_lowercase();
        let mut dice = Dice::new(&id, self.split);
        let mut chart = GeneratedChart { person: history::person(&mut dice, &id), id, truth: Truth::default() };
        history::draw(&mut chart, &mut dice, self.size);
        notes::write(&mut chart, &mut dice, self.size);
        chart
    }

    /// Writes `charts-N.ndjson` files into `folder`, and a line of truth for each patient into `truth`.
    pub fn write(&self, patients: usize, folder: &Path, truth: Option<&Path>) -> Result<()> {
        let create = |path: &Path| {
            File::create_new(path).map(BufWriter::new).map_err(|error| Error::invalid(error).at(path.display()))
        };
        std::fs::create_dir_all(folder).map_err(|error| Error::invalid(error).at(folder.display()))?;
        let mut truth = truth.map(create).transpose()?;
        for first in (0..patients).step_by(PATIENTS_PER_FILE) {
            let mut file = create(&folder.join(format!("charts-{:04}.ndjson", first / PATIENTS_PER_FILE)))?;
            for chart in (first..patients).take(PATIENTS_PER_FILE).map(|index| self.patient(index)) {
                file.write_all(chart.ndjson().as_bytes())?;
                if let Some(truth) = &mut truth {
                    writeln!(truth, "{}", serde_json::to_string(&chart).map_err(Error::internal)?)?;
                }
            }
            file.flush()?;
        }
        Ok(truth.map_or(Ok(()), |mut truth| truth.flush())?)
    }
}
