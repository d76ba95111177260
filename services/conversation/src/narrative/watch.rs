//! An answer as it forms. Whatever a watcher is shown is in the audit log first.

use anamnesis_core::{RecordId, Result};
use serde::Serialize;

use super::Evidence;
use crate::ask::Consultation;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Event<'a> {
    Evidence {
        evidence: &'a [Evidence],
    },
    /// One that has passed the checker.
    Sentence {
        text: &'a str,
        evidence: &'a [usize],
    },
}

impl Event<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Evidence { .. } => "evidence",
            Self::Sentence { .. } => "sentence",
        }
    }
}

pub trait Watcher: Sync {
    fn show(&self, event: &Event);

    /// Once it has, the generator stops.
    fn has_left(&self) -> bool;
}

pub(super) struct Witness<'a> {
    pub consultation: &'a Consultation<'a>,
    pub question: &'a str,
}

impl Witness<'_> {
    pub fn show(&self, event: &Event, records: Vec<RecordId>) -> Result<()> {
        let Consultation { platform, permit, manner, .. } = self.consultation;
        if let Some(watcher) = manner.watcher.filter(|watcher| !watcher.has_left()) {
            watcher.show(platform.store.release(permit, &self.question, event, records)?);
        }
        Ok(())
    }

    pub fn has_left(&self) -> bool {
        self.consultation.manner.watcher.is_some_and(Watcher::has_left)
    }
}
