//! What an ingest did.

use std::collections::BTreeMap;

use anamnesis_core::{Digest, PatientId};
use anamnesis_store::{Pending, PendingState};
use rustc_hash::FxHashSet;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Default, Serialize, ToSchema)]
#[schema(as = IngestReport)]
pub struct Report {
    /// The patients that the input touched.
    pub patients: usize,
    pub stored: usize,
    pub unchanged: usize,
    /// Records that are kept until their patient, or the record that they delete, arrives.
    pub waiting: usize,
    /// Types that the product does not read.
    pub skipped: BTreeMap<String, usize>,
    pub rejected: Vec<Problem>,
    /// Kept out of every chart until a person has reviewed them.
    pub held: Vec<Problem>,
    /// Parts of stored records that could not be read.
    pub unread: Vec<Problem>,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Problem {
    pub source: String,
    pub reason: String,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub report: Report,
    pub patients: FxHashSet<PatientId>,
    waiting: FxHashSet<Digest>,
}

impl Tally {
    pub fn count(&mut self, is_stored: bool) {
        *if is_stored { &mut self.report.stored } else { &mut self.report.unchanged } += 1;
    }

    pub fn reject(&mut self, source: impl ToString, reason: impl ToString) {
        self.report.rejected.push(Problem { source: source.to_string(), reason: reason.to_string() });
    }

    pub fn parked(&mut self, pending: &Pending) {
        match pending.state {
            PendingState::WaitingForPatient | PendingState::WaitingForRecord => {
                self.waiting.insert(pending.digest());
            }
            PendingState::Held => {
                self.report.held.push(Problem { source: pending.source.clone(), reason: pending.reason.clone() })
            }
            PendingState::Rejected => self.reject(&pending.source, &pending.reason),
        }
    }

    pub fn released(&mut self, pending: &Pending) {
        self.waiting.remove(&pending.digest());
        if pending.state == PendingState::Held {
            self.report.held.retain(|held| held.source != pending.source);
        }
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn into_report(self) -> Report {
        Report { patients: self.patients.len(), waiting: self.waiting.len(), ..self.report }
    }
}
