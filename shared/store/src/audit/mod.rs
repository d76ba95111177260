//! The audit log: one hash chain per tenant, appended to in the same transaction as what it describes.

use anamnesis_core::{Code, PatientId, RecordId, Result, is_default};
use diesel::prelude::*;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::database::CHUNK;
use crate::encoding::{encode, pack};
use crate::schema::{audit, tenants};
use crate::{Action, Patient, Transaction};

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
    /// SHA-256 of the sealed question and answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detail: Option<String>,
    /// SHA-256 of the event before.
    pub previous: String,
}

/// What a transaction has to say for the log. Who did it, what and when come from its permit.
#[derive(Default)]
pub struct Note {
    patient: Option<PatientId>,
    refused: Option<Code>,
    records: Vec<RecordId>,
    detail: Option<Vec<u8>>,
}

impl Note {
    pub fn about(patient: &Patient) -> Self {
        Self { patient: Some(patient.id), ..Self::default() }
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
        self.detail = Some(patient.seal("audit.detail", &[], &pack(&(asked, shown))?));
        Ok(self)
    }
}

#[derive(Insertable)]
#[diesel(table_name = audit, treat_none_as_default_value = false)]
struct Row {
    tenant: Vec<u8>,
    sequence: i64,
    patient: Option<Vec<u8>>,
    event: Vec<u8>,
    detail: Option<Vec<u8>>,
}

impl Transaction<'_> {
    pub(crate) fn append_to_log(&mut self, notes: Vec<Note>) -> Result<()> {
        let (tenant, caller) = (&self.tenant, &self.permit.caller);
        let (mut sequence, mut head) = (tenant.audit_length, tenant.audit_head.clone());
        let mut rows = Vec::with_capacity(notes.len());
        for Note { patient, refused, records, detail } in notes {
            sequence += 1;
            let event = encode(&Event {
                sequence,
                time: Timestamp::now(),
                subject: caller.subject.clone(),
                client: caller.client.clone(),
                purpose: caller.purpose.clone(),
                action: self.permit.action,
                refused,
                patient,
                records,
                detail: detail.as_ref().map(|detail| hex::encode(Sha256::digest(detail))),
                previous: hex::encode(&head),
            });
            head = Sha256::digest(&event).to_vec();
            rows.push(Row {
                tenant: tenant.id.as_bytes().to_vec(),
                sequence,
                patient: patient.map(|id| id.as_bytes().to_vec()),
                event: tenant.keys.anchor.seal(tenant.place("audit.event", &sequence.to_be_bytes()), &event).0,
                detail,
            });
        }
        for rows in rows.chunks(CHUNK) {
            sql!(self.connection, |c| diesel::insert_into(audit::table).values(rows).execute(c))?;
        }
        let end = (tenants::audit_length.eq(sequence), tenants::audit_head.eq(&head));
        sql!(self.connection, |c| diesel::update(tenants::table.find(tenant.id.as_bytes())).set(end).execute(c))
            .map(drop)
    }
}
