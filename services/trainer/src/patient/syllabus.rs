//! The statements that a patient's weights should hold now, and the record of which ones an adapter does.

use std::collections::BTreeSet;

use anamnesis_conversation::ask::Consultation;
use anamnesis_conversation::weights::{LONGEST_REPLY, Statement, statements};
use anamnesis_core::{Code, Digest, Error, Result};
use anamnesis_memory::Masker;
use anamnesis_memory::adapters::Manifest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A sleep's time grows in step with their number.
const MOST_STATEMENTS: usize = 400;

pub struct Syllabus {
    pub statements: Vec<Statement>,
    /// One for each statement: a hash of it under the patient's key, since those who read manifests may not read charts.
    pub marks: Vec<String>,
    pub masker: Masker,
}

/// In a manifest's `details`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The marks of all statements that stood when it was trained.
    pub taught: BTreeSet<String>,
    pub baked: BTreeSet<String>,
    /// When its run last stored anything.
    pub stored: Timestamp,
}

impl Details {
    pub fn of(manifest: &Manifest) -> Self {
        Self::deserialize(&manifest.details).unwrap_or_default()
    }

    pub fn put(&self, manifest: &mut Manifest) {
        manifest.details = serde_json::json!(self);
    }
}

impl Syllabus {
    pub fn of(consultation: &Consultation) -> Result<Self> {
        let Consultation { platform, permit, chart, .. } = consultation;
        let (masker, secret) = (platform.masker(permit, chart)?, permit.patient().secret("weights"));
        let statements = statements(consultation, &masker)?;
        let mark = |one: &Statement| Digest::of([&secret, one.masked.as_str().as_bytes()].concat()).to_string();
        Ok(Self { marks: statements.iter().map(mark).collect(), statements, masker })
    }

    pub fn marked(&self) -> impl Iterator<Item = (&Statement, &String)> {
        self.statements.iter().zip(&self.marks)
    }

    /// Those short enough for the weights to say. A token is seldom under three bytes.
    pub fn teachable(&self) -> impl Iterator<Item = (&Statement, &String)> {
        self.marked().filter(|(statement, _)| statement.masked.as_str().len() <= 3 * LONGEST_REPLY)
    }

    /// Whether the adapter holds something that has since been corrected, withdrawn or restricted.
    pub fn has_outgrown(&self, adapter: &Manifest) -> bool {
        !Details::of(adapter).taught.is_subset(&self.marks.iter().cloned().collect())
    }

    pub fn check_size(&self) -> Result<()> {
        match self.teachable().count() {
            0 => Err(Error::conflict("the chart has nothing to teach: no told fact, allergy, medication or problem")),
            1..=MOST_STATEMENTS => Ok(()),
            count => Err(Error::new(
                Code::TooLarge,
                format!("the chart has {count} things to teach, and weights take at most {MOST_STATEMENTS}"),
            )),
        }
    }
}
