//! One training of a shared adapter, kept in the store as it goes, so that it can be taken up after a kill.

use anamnesis_core::{Code, Digest, Error, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Manifest, State};
use anamnesis_model::train::{Outcome, Watch};
use anamnesis_store::{Blob, Owner, Permit, Transaction};
use serde_json::{Value, json};

use crate::steps::{Reporter, follow};

pub struct Run<'a> {
    pub platform: &'a Platform,
    pub permit: &'a Permit,
    pub manifest: Manifest,
    report: Reporter<'a>,
}

impl<'a> Run<'a> {
    /// Takes up the stored run of this manifest's id, if there is one.
    pub fn open(platform: &'a Platform, permit: &'a Permit, new: Manifest, report: Reporter<'a>) -> Result<Self> {
        let manifest = platform.store.write(permit, |transaction| {
            match adapters::manifest(transaction, Owner::Tenant, &new.id) {
                Ok(stored) if stored.state != State::Retired => return Ok(stored),
                Err(error) if error.code != Code::NotFound => return Err(error),
                _ => {}
            }
            // It exists before any chart is read, so that it is missed if an erasure takes it.
            adapters::put_checkpoint(transaction, Owner::Tenant, &new.id, &[])?;
            adapters::update(transaction, Owner::Tenant, &new).map(|()| new)
        })?;
        Ok(Self { platform, permit, manifest, report })
    }

    /// Runs `train` from the last checkpoint that was made from this `data`, and returns its weights.
    pub fn learn(
        &mut self,
        data: &Value,
        train: impl FnOnce(Option<&[u8]>, Watch) -> Result<(Vec<u8>, Outcome)>,
    ) -> Result<Vec<u8>> {
        let details = json!({"data": Digest::of(json!([data, self.manifest.settings]).to_string())});
        let stored =
            |transaction: &mut Transaction<'_>| adapters::checkpoint(transaction, Owner::Tenant, &self.manifest.id);
        let checkpoint = self.platform.store.read(self.permit, stored)?;
        let checkpoint = checkpoint.filter(|state| !state.is_empty() && self.manifest.details == details);
        if checkpoint.is_none() {
            (self.manifest.curve, self.manifest.seconds, self.manifest.details) = (Vec::new(), 0.0, details);
        }
        let (store, permit) = (&self.platform.store, self.permit);
        let keep = |manifest: &mut Manifest, state: &[u8]| {
            store.write(permit, |transaction| {
                check_still_allowed(transaction, manifest)?;
                adapters::put_checkpoint(transaction, Owner::Tenant, &manifest.id, state)?;
                adapters::update(transaction, Owner::Tenant, manifest)
            })
        };
        let (weights, outcome) =
            follow(&mut self.manifest, self.report, keep, |watch| train(checkpoint.as_deref(), watch))?;
        self.manifest.best_step = outcome.best_step;
        Ok(weights)
    }

    /// Fails if the job has been cancelled.
    pub fn report(&mut self) -> Result<()> {
        (self.report)(&self.manifest)
    }

    /// The weights become a candidate.
    pub fn finish(&mut self, weights: &[u8]) -> Result<()> {
        self.platform.store.write(self.permit, |transaction| {
            check_still_allowed(transaction, &self.manifest)?;
            adapters::save(transaction, Owner::Tenant, &mut self.manifest, weights)
        })
    }
}

fn check_still_allowed(transaction: &mut Transaction<'_>, manifest: &Manifest) -> Result<()> {
    match transaction.has_blob(Owner::Tenant, Blob::Checkpoint, &manifest.id)? {
        true => Ok(()),
        false => Err(Error::conflict("something that it was learning from may no longer be used: train again")),
    }
}
