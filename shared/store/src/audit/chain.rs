//! Checking a log. It takes only the events and signed checkpoints, so it works on an export as on the store.

use anamnesis_core::{Code, Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::Event;
use crate::Tenant;

/// A signed statement of where a log ended. Kept elsewhere, it shows if the log is later cut short or rewritten.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    pub tenant: String,
    pub length: i64,
    /// SHA-256 of the last event.
    pub head: String,
    #[schema(value_type = String)]
    pub time: Timestamp,
    /// Ed25519. It is the same for all of a tenant's checkpoints.
    pub public_key: String,
    pub signature: String,
}

impl Checkpoint {
    fn message(&self) -> String {
        format!("anamnesis checkpoint\n{}\n{}\n{}\n{}", self.tenant, self.length, self.head, self.time)
    }

    /// Fails unless `public_key` signed it.
    pub fn check(&self, public_key: &str) -> Result<()> {
        if anamnesis_crypto::is_signed(self.message().as_bytes(), public_key, &self.signature) {
            return Ok(());
        }
        Err(broken("a checkpoint was changed, or was signed with another key"))
    }
}

impl Tenant {
    /// Of the log as it was when this value was read.
    pub fn checkpoint(&self) -> Checkpoint {
        let unsigned = Checkpoint {
            tenant: self.name.clone(),
            length: self.audit_length,
            head: hex::encode(&self.audit_head),
            time: Timestamp::now(),
            public_key: self.keys.anchor.public_key(),
            signature: String::new(),
        };
        Checkpoint { signature: self.keys.anchor.sign(unsigned.message().as_bytes()), ..unsigned }
    }
}

pub(super) fn broken(problem: impl std::fmt::Display) -> Error {
    Error::new(Code::Conflict, problem).at("the audit log is not whole")
}

/// Follows a log from its first event.
pub struct Chain<'a> {
    length: i64,
    head: String,
    earlier: &'a [Checkpoint],
}

impl<'a> Chain<'a> {
    pub fn new(earlier: &'a [Checkpoint]) -> Self {
        Self { length: 0, head: String::new(), earlier }
    }

    /// `line` is the next event, byte for byte as it was written.
    pub fn push(&mut self, line: &[u8]) -> Result<()> {
        self.length += 1;
        let at = self.length;
        let event: Event = serde_json::from_slice(line).map_err(|_| broken(format!("event {at} cannot be read")))?;
        if event.sequence != at {
            return Err(broken(format!("event {at} is missing or out of order")));
        }
        if event.previous != self.head {
            return Err(broken(format!("event {at}, or the one before, was changed")));
        }
        self.head = hex::encode(Sha256::digest(line));
        if self.earlier.iter().any(|checkpoint| checkpoint.length == at && checkpoint.head != self.head) {
            return Err(broken(format!("event {at} is not the one that a checkpoint signed")));
        }
        Ok(())
    }

    /// `last` says where the log should end.
    pub fn finish(self, last: &Checkpoint) -> Result<()> {
        for checkpoint in self.earlier.iter().chain([last]) {
            checkpoint.check(&last.public_key)?;
            if checkpoint.length > self.length {
                return Err(broken(format!(
                    "it has {} events, and a checkpoint signed {}",
                    self.length, checkpoint.length
                )));
            }
        }
        if (last.length, &last.head) == (self.length, &self.head) { Ok(()) } else { Err(broken("its end was changed")) }
    }
}
