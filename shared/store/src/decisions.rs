//! Revocations, legal holds and opt-outs also go into the ledger, so that a restored backup does not undo them.

use anamnesis_core::{PatientId, Result};
use anamnesis_crypto::Sealed;
use serde::{Deserialize, Serialize};

use crate::audit::Note;
use crate::encoding::{decode, encode};
use crate::ledger::{Deed, Hex};
use crate::{Item, Owner, Patient, Revocation, Safeguards, Transaction};

const DECISION: &str = "ledger.decision";

/// It is sealed: a revocation under the tenant's key that never rotates, and safeguards under their patient's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Decision {
    pub patient: Option<PatientId>,
    sealed: Hex,
}

impl Transaction<'_> {
    pub fn put_revocation(&mut self, revocation: &Revocation) -> Result<()> {
        self.put(Owner::Tenant, &revocation.subject, revocation)?;
        let sealed = self.tenant.keys.anchor.seal(self.tenant.place(DECISION, &[]), &encode(revocation));
        self.enter_in_ledger(&Deed::Decision(Decision { patient: None, sealed: Hex(sealed.0) }))
    }

    pub fn change_safeguards(
        &mut self,
        patient: &Patient,
        change: impl FnOnce(&mut Safeguards) -> Result<()>,
    ) -> Result<()> {
        let lasting = |safeguards: &Safeguards| encode(&(&safeguards.hold, safeguards.research_opt_out));
        let mut safeguards = self.safeguards(patient)?;
        let before = lasting(&safeguards);
        change(&mut safeguards)?;
        self.put_safeguards(patient, &safeguards)?;
        if lasting(&safeguards) == before {
            return Ok(());
        }
        let sealed = Hex(patient.seal(DECISION, &[], &lasting(&safeguards)));
        self.enter_in_ledger(&Deed::Decision(Decision { patient: Some(patient.id), sealed }))
    }

    pub(crate) fn decide_again(&mut self, Decision { patient, sealed: Hex(sealed) }: &Decision) -> Result<()> {
        let Some(patient) = patient else {
            let opened = self.tenant.keys.anchor.open(self.tenant.place(DECISION, &[]), &Sealed(sealed.clone()))?;
            let revocation: Revocation = decode(&opened)?;
            self.note(Note::default().concerning(&revocation.subject));
            return self.put(Owner::Tenant, &revocation.subject, &revocation);
        };
        let Some(patient) = self.patient(*patient)? else { return Ok(()) };
        let (hold, research_opt_out) = decode(&patient.open(DECISION, &[], sealed.clone())?)?;
        let safeguards = Safeguards { hold, research_opt_out, ..self.safeguards(&patient)? };
        self.note(Note::about(&patient));
        self.put_safeguards(&patient, &safeguards)
    }

    /// An opt-out also reaches what has been learned already.
    fn put_safeguards(&mut self, patient: &Patient, safeguards: &Safeguards) -> Result<()> {
        if safeguards.research_opt_out {
            let shares = self.shares_of(patient)?;
            self.take_back(patient, shares)?;
        }
        self.put(Owner::Patient(patient), Safeguards::KIND, safeguards)
    }
}
