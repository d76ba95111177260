//! The access check. It alone makes permits, and it records every refusal.

mod caller;
mod doorway;
mod gate;
mod safeguards;
mod scopes;
mod sight;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anamnesis_core::{Code, Error, PatientId, Result};
use serde::Serialize;

use caller::Nature;
pub use caller::{Action, Caller, Role};
pub use gate::sessions::{ConsoleClient, ConsolePolicy, Pass};
pub use gate::{AccessPolicy, Gate, Provider, Revocation};
pub use safeguards::{Grant, Hold, Safeguards};
pub use scopes::Scopes;
pub use sight::Sight;

use crate::audit::Note;
use crate::{Patient, Store, Tenant, Transaction};

/// Proof that a caller may do one kind of thing in a tenant.
pub struct Permit {
    pub(crate) caller: Caller,
    pub(crate) action: Action,
    pub(crate) tenant: Tenant,
    pub(crate) sees_restricted: bool,
    /// That of a [`ChartPermit`].
    pub(crate) chart: Option<PatientId>,
    models: Mutex<BTreeSet<String>>,
}

impl Permit {
    /// Outside this module, only for what the store does on its own account.
    pub(crate) fn unchecked(caller: Caller, action: Action, tenant: Tenant) -> Self {
        Self { caller, action, tenant, sees_restricted: false, chart: None, models: Mutex::default() }
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    /// The audit event of the answer will name the model.
    pub fn used_model(&self, name: &str) {
        self.models.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
    }

    pub(crate) fn models(&self) -> BTreeSet<String> {
        self.models.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// Proof that they may do it to one patient, and how much of the chart they may see.
pub struct ChartPermit {
    permit: Permit,
    patient: Patient,
    named: PatientId,
    sight: Sight,
}

impl ChartPermit {
    pub fn patient(&self) -> &Patient {
        &self.patient
    }

    /// Whom the caller named, who may have been merged into this chart. What is written goes with them, should that be undone.
    pub fn named(&self) -> PatientId {
        self.named
    }

    pub fn sight(&self) -> &Sight {
        &self.sight
    }

    /// For making something that others will read, who may not be cleared as this caller is.
    #[must_use]
    pub fn without_restricted(mut self) -> Self {
        (self.sight.restricted, self.permit.sees_restricted) = (false, false);
        self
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
        self.check_token(caller, action, self.tenant(&caller.tenant)?, None)
    }

    /// The id of a patient who was merged leads to the surviving chart.
    pub fn chart_permit(&self, caller: &Caller, action: Action, patient: PatientId) -> Result<ChartPermit> {
        let (tenant, doorway) = self.doorway(&caller.tenant, patient)?;
        let mut permit = self.check_token(caller, action, tenant, Some(patient))?;
        let found = self.read(&permit, |transaction| {
            let opened = doorway.map(|doorway| doorway.open(transaction)).transpose()?;
            let Some((patient, safeguards)) = opened.flatten() else { return Ok(None) };
            Ok(Some((transaction.objection(&patient, &safeguards)?, safeguards, patient)))
        })?;
        let named = patient;
        match found {
            None => Err(self.refuse(&permit, None, no_such_patient())),
            Some((Some(objection), _, patient)) => Err(self.refuse(&permit, Some(patient.id), objection)),
            Some((None, safeguards, patient)) => {
                let sight = Sight::of(&permit, &safeguards);
                (permit.sees_restricted, permit.chart) = (sight.sees_restricted(), Some(patient.id));
                if action.nature() != Nature::Research && safeguards.is_glass_broken_by(&caller.subject) {
                    permit.caller.purpose = Some(Action::BreakGlass.usual_purpose().into());
                }
                Ok(ChartPermit { permit, patient, named, sight })
            }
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
        let note = Note::about(permit.patient()).records(records).exchange(permit.patient(), asked, &shown)?;
        if !self.append_at_once(permit, &note)? {
            self.write(permit, |transaction| {
                transaction.note(note);
                Ok(())
            })?;
        }
        Ok(shown)
    }

    fn check_token(
        &self,
        caller: &Caller,
        action: Action,
        tenant: Tenant,
        patient: Option<PatientId>,
    ) -> Result<Permit> {
        let permit = Permit::unchecked(caller.clone(), action, tenant);
        let problem = if !action.roles().iter().any(|role| caller.roles.contains(role)) {
            let roles: Vec<_> = action.roles().iter().map(Role::to_string).collect();
            format!("this needs the role {}", roles.join(" or "))
        } else if caller.patient.is_some() && !suits_one_patient(action, patient.is_some()) {
            "a token that is bound to one patient does not allow this".into()
        } else if caller.scopes.as_ref().is_some_and(|scopes| !scopes.allow(action)) {
            "this token's scopes do not allow this".into()
        } else {
            return Ok(permit);
        };
        Err(self.refuse(&permit, patient, Error::forbidden(problem)))
    }

    /// Puts a refusal on record, and returns the error to give.
    pub fn refuse(&self, permit: &Permit, patient: Option<PatientId>, error: Error) -> Error {
        let recorded = self.write_unaudited(permit, |transaction| {
            transaction.note(Note::refusal(patient, error.code));
            transaction.put_on_record()
        });
        recorded.err().unwrap_or(error)
    }

    /// Asking a chart for what one may not have is a refusal too, whichever service notices.
    pub(crate) fn noting_refusal(&self, permit: &Permit, error: Error) -> Error {
        let is_refusal = permit.chart.is_some() && matches!(error.code, Code::Forbidden | Code::NotFound);
        if is_refusal { self.refuse(permit, permit.chart, error) } else { error }
    }
}

fn suits_one_patient(action: Action, names_chart: bool) -> bool {
    match action.nature() {
        Nature::LookUp => true,
        Nature::CareReading | Nature::CareWriting => names_chart,
        Nature::Research | Nature::Operations => false,
    }
}

pub(crate) fn no_such_patient() -> Error {
    Error::not_found("no such patient")
}

impl Transaction<'_> {
    /// For a patient whom a search has found. `None` if the token is bound to another.
    pub fn sight_of(&mut self, patient: &Patient) -> Result<Option<Sight>> {
        let safeguards = self.safeguards(patient)?;
        Ok(self.objection(patient, &safeguards)?.is_none().then(|| Sight::of(self.permit, &safeguards)))
    }

    /// Why this chart stays shut to a caller whose token is in order.
    fn objection(&mut self, patient: &Patient, safeguards: &Safeguards) -> Result<Option<Error>> {
        let Permit { caller, action, .. } = self.permit;
        if let Some(bound) = caller.patient
            && (bound != patient.id || patient.merged_into.is_some())
            && self.surviving(bound)?.is_none_or(|bound| bound.id != patient.id)
        {
            return Ok(Some(no_such_patient()));
        }
        let is_as_admin = action.roles().contains(&Role::Admin) && caller.roles.contains(&Role::Admin);
        let objection = match action.nature() {
            Nature::Research if self.has_opted_out(patient)? => "this patient has opted out of research",
            Nature::CareReading | Nature::CareWriting
                if !is_as_admin
                    && !safeguards.admits(&caller.subject)
                    && self.setting::<AccessPolicy>()?.care_teams =>
            {
                "you are not on this patient's care team: ask for a grant or, in an emergency, break the glass"
            }
            _ => return Ok(None),
        };
        Ok(Some(Error::forbidden(objection)))
    }
}
