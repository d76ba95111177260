//! De-identification as it applies to one patient: the tenant's policy, their known identifiers, their own placeholders.

use std::sync::Arc;

use anamnesis_core::{Deidentified, Masked, Person, Result};
use anamnesis_deid::{Deidentifier, Known, Report, without_placeholders};
use anamnesis_store::{Action, Caller, Patient, Transaction};

use crate::{Deidentification, Platform};

pub struct Masker {
    deidentifier: Arc<Deidentifier>,
    known: Known,
    salt: [u8; 32],
}

impl Platform {
    /// Masks a text that belongs to no chart. Nothing of it is stored.
    pub fn deidentify(&self, caller: &Caller, text: &str) -> Result<Report> {
        let permit = self.store.permit(caller, Action::Deidentify)?;
        let policy = self.store.read(&permit, |transaction| transaction.setting::<Deidentification>())?.0;
        Ok(Deidentifier::new(&policy)?.report(text))
    }
}

impl Masker {
    /// The part that all of a tenant's patients share.
    pub fn deidentifier(transaction: &mut Transaction<'_>) -> Result<Arc<Deidentifier>> {
        Deidentifier::new(&transaction.setting::<Deidentification>()?.0.for_care()).map(Arc::new)
    }

    pub fn new(deidentifier: Arc<Deidentifier>, patient: &Patient, people: &[&Person], staff: &[&str]) -> Self {
        Self { deidentifier, known: Known::new(people, staff), salt: patient.secret("placeholders") }
    }

    /// For a nameless chart. A name in a question must not get the placeholder that it has in the notes.
    pub(crate) fn apart(deidentifier: Arc<Deidentifier>, patient: &Patient, person: &Person) -> Self {
        Self { deidentifier, known: Known::new(&[person], &[]), salt: patient.secret("research placeholders") }
    }

    pub fn mask(&self, text: &str) -> Masked {
        self.deidentifier.mask(text, &self.known, &self.salt)
    }

    /// What the embedder sees of a label or a question.
    pub fn gist(&self, text: &str) -> Deidentified {
        without_placeholders(&self.mask(text))
    }
}
