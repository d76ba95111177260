//! The access check. It alone makes permits, and it records every refusal.

mod caller;
mod sight;

use anamnesis_core::{Error, PatientId, Result};
use serde::Serialize;

pub use caller::{Action, Caller, Role};
pub use sight::Sight;

use crate::audit::Note;
use crate::{Patient, Store, Tenant};

/// Proof that a caller may do one kind of thing in a tenant.
pub struct Permit {
    pub(crate) caller: Caller,
    pub(crate) action: Action,
    pub(crate) tenant: Tenant,
}

impl Permit {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }
}

/// Proof that they may do it to one patient, and how much of the chart they may see.
pub struct ChartPermit {
    permit: Permit,
    patient: Patient,
    sight: Sight,
}

impl ChartPermit {
    pub fn patient(&self) -> &Patient {
        &self.patient
    }

    pub fn sight(&self) -> &Sight {
        &self.sight
    }
}

impl std::ops::Deref for ChartPermit {
    type Target = Permit;

    fn deref(&self) -> &Permit {
        &self.permit
    }
}

impl Store {
    pub fn permit(&self, caller: &Caller, action: Action) -> Result<Permit> {
        self.check_role(caller, action, None)
    }

    /// The id of a patient who was merged leads to the surviving chart.
    pub fn chart_permit(&self, caller: &Caller, action: Action, patient: PatientId) -> Result<ChartPermit> {
        let permit = self.check_role(caller, action, Some(patient))?;
        match self.read(&permit, |transaction| transaction.surviving(patient))? {
            Some(patient) => Ok(ChartPermit { sight: Sight::of(caller), permit, patient }),
            None => Err(self.refuse(&permit, None, Error::not_found("no such patient"))),
        }
    }

    /// Hands `shown` back once the read is on record. It is kept, with `asked`, under the patient's key.
    pub fn release<T: Serialize>(
        &self,
        permit: &ChartPermit,
        asked: &impl Serialize,
        shown: T,
        records: Vec<anamnesis_core::RecordId>,
    ) -> Result<T> {
        self.write(permit, |transaction| {
            transaction.note(Note::about(permit.patient()).records(records).exchange(
                permit.patient(),
                asked,
                &shown,
            )?);
            Ok(())
        })?;
        Ok(shown)
    }

    fn check_role(&self, caller: &Caller, action: Action, patient: Option<PatientId>) -> Result<Permit> {
        let permit = Permit { caller: caller.clone(), action, tenant: self.tenant(&caller.tenant)? };
        if action.roles().iter().any(|role| caller.roles.contains(role)) {
            return Ok(permit);
        }
        let roles: Vec<_> = action.roles().iter().map(Role::to_string).collect();
        Err(self.refuse(&permit, patient, Error::forbidden(format!("this needs the role {}", roles.join(" or ")))))
    }

    /// Puts a refusal on record, and returns the error to give.
    pub fn refuse(&self, permit: &Permit, patient: Option<PatientId>, error: Error) -> Error {
        let recorded = self.write(permit, |transaction| {
            transaction.note(Note::refusal(patient, error.code));
            Ok(())
        });
        recorded.err().unwrap_or(error)
    }
}
