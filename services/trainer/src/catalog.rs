//! Looking at adapters, exporting them, and rolling them back.

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Kind, Manifest, State};
use anamnesis_memory::jobs::{Job, Status};
use anamnesis_model::train::{classifier, peft_config};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Owner, Store, Transaction};
use serde::Serialize;
use utoipa::ToSchema;

use crate::jobs::Attempt;
use crate::patient;
use crate::request::check_shared;

pub(crate) fn shipped_as(id: &str) -> Option<(&'static Manifest, &'static [u8])> {
    Some(adapters::shipped()).filter(|(shipped, _)| shipped.id == id)
}

/// The tenant's shared adapters, newest first, and then the shipped one.
pub fn list(store: &Store, caller: &Caller) -> Result<Vec<Manifest>> {
    let permit = store.permit(caller, Action::ReadAdapters)?;
    let mut all = store.read(&permit, |transaction| adapters::list(transaction, Owner::Tenant))?;
    let (shipped, _) = adapters::shipped();
    let is_replaced = all.iter().any(|own| own.state == State::Live && own.base == shipped.base);
    all.push(Manifest { state: if is_replaced { State::Replaced } else { State::Live }, ..shipped.clone() });
    Ok(all)
}

pub fn show(store: &Store, caller: &Caller, id: &str) -> Result<Manifest> {
    list(store, caller)?
        .into_iter()
        .find(|manifest| manifest.id == id)
        .ok_or_else(|| Error::not_found("no such adapter"))
}

/// Returns the id of the adapter that is then live, if any.
pub fn rollback(store: &Store, caller: &Caller, kind: Kind) -> Result<Option<String>> {
    let permit = store.permit(caller, Action::Promote)?;
    check_shared(kind)?;
    store.write(&permit, |transaction| adapters::rollback(transaction, Owner::Tenant, kind))?;
    Ok(list(store, caller)?
        .into_iter()
        .find(|manifest| manifest.kind == kind && manifest.state == State::Live)
        .map(|live| live.id))
}

/// Destroys a shared adapter's weights, or an unfinished run's checkpoint. The manifest stays.
pub fn retire(store: &Store, caller: &Caller, id: &str) -> Result<()> {
    store.write(&store.permit(caller, Action::Promote)?, |transaction| match shipped_as(id) {
        Some(_) => Err(Error::conflict("the shipped adapter is part of the program")),
        None => adapters::destroy(transaction, Owner::Tenant, id),
    })
}

/// As Hugging Face PEFT loads it.
pub struct Exported {
    pub manifest: Manifest,
    /// `adapter_config.json`
    pub config: String,
    /// `adapter_model.safetensors`
    pub weights: Vec<u8>,
}

pub fn export(store: &Store, caller: &Caller, id: &str) -> Result<Exported> {
    let (permit, manifest) = (store.permit(caller, Action::Promote)?, show(store, caller, id)?);
    let weights = store.write(&permit, |transaction| {
        transaction.note(Note::default().concerning(format!("{}: exported", manifest.name())));
        weights(transaction, id)
    })?;
    Ok(Exported { config: config_of(&manifest, &weights)?, manifest, weights })
}

/// It tells only the tensors' names and shapes, so it is no export.
pub fn config(store: &Store, caller: &Caller, id: &str) -> Result<String> {
    let (permit, manifest) = (store.permit(caller, Action::Promote)?, show(store, caller, id)?);
    store.read(&permit, |transaction| config_of(&manifest, &weights(transaction, id)?))
}

fn weights(transaction: &mut Transaction<'_>, id: &str) -> Result<Vec<u8>> {
    shipped_as(id).map_or_else(|| adapters::weights(transaction, Owner::Tenant, id), |(_, weights)| Ok(weights.into()))
}

fn config_of(manifest: &Manifest, weights: &[u8]) -> Result<String> {
    (if manifest.kind == Kind::Gate { classifier::peft_config } else { peft_config })(&manifest.base, weights)
}

#[derive(Serialize, ToSchema)]
pub struct PatientTraining {
    #[serde(flatten)]
    pub status: patient::Status,
    /// The last that was queued.
    pub job: Option<Status>,
}

pub fn of_patient(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<PatientTraining> {
    let status = patient::status(platform, caller, patient)?;
    let permit = platform.store.chart_permit(caller, Action::ReadChart, patient)?;
    let job = platform.store.read(&permit, |transaction| match Attempt::last(transaction, permit.patient())? {
        Some(last) => transaction.get::<Job>(Owner::Tenant, &last.job.to_string()),
        None => Ok(None),
    })?;
    Ok(PatientTraining { status, job: job.map(|job| job.status) })
}

/// Returns the id of the patient's adapter that is then live, if any.
pub fn rollback_patient(store: &Store, caller: &Caller, patient: PatientId, kind: Kind) -> Result<Option<String>> {
    let permit = store.chart_permit(caller, Action::TrainPatient, patient)?;
    let live =
        store.write(&permit, |transaction| adapters::rollback(transaction, Owner::Patient(permit.patient()), kind))?;
    Ok(live.map(|live| live.id))
}
