//! The audit log: one hash chain per tenant, appended to in the same transaction as what it describes.

mod appending;
mod chain;
mod entries;

use anamnesis_core::{Code, PatientId, RecordId, Result, is_default};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use appending::End;
pub use chain::{Chain, Checkpoint};
pub use entries::Entry;

use crate::encoding::pack;
use crate::{Action, Patient};

/// It holds no patient data, so it outlives an erasure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Counts from 1.
    pub sequence: i64,
    pub time: Timestamp,
    pub subject: String,
    pub client: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub purpose: Option<String>,
    pub action: Action,
    /// Why it was refused, if it was.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused: Option<Code>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub patient: Option<PatientId>,
    /// The records that were returned or written.
    #[serde(default, skip_serializing_if = "is_default")]
    pub records: Vec<RecordId>,
    /// The user, provider or key that an administrator acted on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub concerning: Option<String>,
    /// Whether the reader's sight took in restricted records.
    #[serde(default, skip_serializing_if = "is_default")]
    pub saw_restricted: bool,
    /// Whether its detail is a [`Disclosure`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_disclosure: bool,
    /// The program's version, then the models that had a part in the answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub versions: Vec<String>,
    /// SHA-256 of the sealed question and answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: Option<String>,
    /// SHA-256 of the event before.
    pub previous: String,
}

/// Patient data that left the clinic.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Disclosure {
    pub recipient: String,
    pub description: String,
    pub purpose: String,
}

const DETAIL: &str = "audit.detail";
const EVENT: &str = "audit.event";

/// What a transaction has to say for the log. Who did it, what and when come from its permit.
#[derive(Clone, Default)]
pub struct Note {
    patient: Option<PatientId>,
    refused: Option<Code>,
    records: Vec<RecordId>,
    concerning: Option<String>,
    is_disclosure: bool,
    detail: Option<Vec<u8>>,
}

impl Note {
    pub fn about(patient: &Patient) -> Self {
        Self { patient: Some(patient.id), ..Self::default() }
    }

    /// `what` is no patient data.
    #[must_use]
    pub fn concerning(self, what: impl Into<String>) -> Self {
        Self { concerning: Some(what.into()), ..self }
    }

    /// It appears in the patient's accounting of disclosures.
    pub fn disclosure(patient: &Patient, disclosure: &Disclosure) -> Result<Self> {
        Self { is_disclosure: true, ..Self::about(patient) }.exchange(patient, disclosure, &())
    }

    pub(crate) fn erased(patient: PatientId) -> Self {
        Self { patient: Some(patient), ..Self::default() }
    }

    pub(crate) fn refusal(patient: Option<PatientId>, code: Code) -> Self {
        Self { patient, refused: Some(code), ..Self::default() }
    }

    #[must_use]
    pub fn records(mut self, mut records: Vec<RecordId>) -> Self {
        records.sort_unstable();
        records.dedup();
        self.records = records;
        self
    }

    /// Keeps what was asked and shown under the patient's key, so that erasure takes it too.
    pub fn exchange(mut self, patient: &Patient, asked: &impl Serialize, shown: &impl Serialize) -> Result<Self> {
        self.detail = Some(patient.seal(DETAIL, &[], &pack(&(asked, shown))?));
        Ok(self)
    }
}
