//! Training and promotion as jobs. A shared adapter has the id of the job that trained it.

use std::time::{Duration, Instant};

use anamnesis_core::{Error, JobId, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Kind, Manifest, State};
use anamnesis_memory::jobs::{self, Job, Status};
use anamnesis_model::Models;
use anamnesis_model::train::classifier;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Item, Owner, Patient, Role, Store, Transaction};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::run::Run;
use crate::steps::Reporter;
use crate::{Request, catalog, domain, gate, patient};

/// Each report is an audited write.
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Kept under its job's id.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Work {
    Shared(Request),
    Promote(String),
    Patient(PatientId, Kind),
}

impl Item for Work {
    const KIND: &'static str = "training_job";
}

/// A patient's last training job.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub job: JobId,
    kind: Kind,
    /// Of the chart.
    revision: i64,
}

impl Item for Attempt {
    const KIND: &'static str = "training_attempt";
}

impl Attempt {
    pub(crate) fn last(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<Option<Self>> {
        transaction.get(Owner::Patient(patient), Self::KIND)
    }
}

/// Asking again for what has not ended gives the same job, which is how a killed command is taken up.
fn queue(transaction: &mut Transaction<'_>, caller: &Caller, work: &Work) -> Result<Status> {
    for open in jobs::open(transaction)? {
        let is_same = transaction.get::<Work>(Owner::Tenant, &open.id.to_string())?.as_ref() == Some(work);
        if is_same && Job::own(transaction, caller, open.id).is_ok() {
            return Ok(open);
        }
    }
    let job = Job::submit(transaction, caller, jobs::Kind::Training, 0)?;
    transaction.put(Owner::Tenant, &job.status.id.to_string(), work).map(|()| job.status)
}

pub fn submit(store: &Store, caller: &Caller, request: Request) -> Result<Status> {
    let permit = store.permit(caller, Action::Train)?;
    if request.promote {
        store.permit(caller, Action::Promote)?;
    }
    store.write(&permit, |transaction| {
        request.check(transaction)?;
        queue(transaction, caller, &Work::Shared(request))
    })
}

/// Puts a shared adapter to the checks, and makes it live if it passes.
pub fn submit_promotion(store: &Store, caller: &Caller, id: &str) -> Result<Status> {
    store.write(&store.permit(caller, Action::Promote)?, |transaction| {
        if catalog::shipped_as(id).is_some() {
            return Err(Error::conflict("the shipped adapter is live whenever no other is: roll back to reach it"));
        }
        adapters::manifest(transaction, Owner::Tenant, id)?;
        adapters::weights(transaction, Owner::Tenant, id)?;
        queue(transaction, caller, &Work::Promote(id.into()))
    })
}

/// This is the patient's opt-in.
pub fn submit_for_patient(store: &Store, caller: &Caller, patient: PatientId, kind: Kind) -> Result<Status> {
    let permit = store.chart_permit(caller, Action::TrainPatient, patient)?;
    if !matches!(kind, Kind::Sleep | Kind::Nap) {
        return Err(Error::invalid("a patient's own adapter is trained by sleep or nap").at("kind"));
    }
    let patient = permit.patient();
    store.write(&permit, |transaction| {
        let status = queue(transaction, caller, &Work::Patient(patient.id, kind))?;
        let attempt = Attempt { job: status.id, kind, revision: patient.revision };
        transaction.note(Note::about(patient));
        transaction.put(Owner::Patient(patient), Attempt::KIND, &attempt).map(|()| status)
    })
}

/// Destroys the patient's adapters. A job that is still queued for them will not opt them in again.
pub fn opt_out(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<()> {
    let permit = platform.store.chart_permit(caller, Action::TrainPatient, patient)?;
    platform
        .store
        .write(&permit, |transaction| transaction.remove::<Attempt>(Owner::Patient(permit.patient()), Attempt::KIND))?;
    patient::opt_out(platform, caller, patient)
}

/// Queues a nap or a sleep for each patient who has opted in and whose weights lag behind a chart that has been still
/// for `quiet`. What has been tried is not tried again until the chart changes.
pub fn queue_due(platform: &Platform, tenant: &str, quiet: SignedDuration) -> Result<()> {
    let (subject, client) = ("worker".into(), "worker".into());
    let caller = Caller { tenant: tenant.into(), subject, client, roles: vec![Role::Admin], ..Caller::default() };
    let store = &platform.store;
    for id in patient::opted_in(platform, &caller)? {
        let permit = store.chart_permit(&caller, Action::TrainPatient, id)?;
        let patient = permit.patient();
        let last = store.read(&permit, |transaction| Attempt::last(transaction, patient))?;
        let tried = last.filter(|last| last.revision == patient.revision).map(|last| last.kind);
        if tried == Some(Kind::Sleep) || patient.changed_at().is_some_and(|time| time + quiet > Timestamp::now()) {
            continue;
        }
        if let Some(kind) = patient::due(platform, &caller, id)?.filter(|kind| Some(*kind) != tried) {
            submit_for_patient(store, &caller, id, kind)?;
        }
    }
    Ok(())
}

/// For the worker. The job's report names the adapter and its state: a refusal is no failure of the job.
pub fn run(platform: &Platform, models: &Models, job: &mut Job) -> Result<()> {
    let (store, caller, id) = (&platform.store, job.caller.clone(), job.status.id.to_string());
    let own = store
        .permit(&Caller { roles: vec![Role::Admin], scopes: None, patient: None, ..caller.clone() }, Action::Job)?;
    let work = store.read(&own, |transaction| transaction.get(Owner::Tenant, &id))?;
    let mut reported: Option<Instant> = None;
    let mut report = |manifest: &Manifest| {
        if manifest.step < manifest.steps && reported.is_some_and(|time| time.elapsed() < REPORT_EVERY) {
            return Ok(());
        }
        let loss = manifest.curve.last().map(|point| point.loss);
        job.status.report =
            Some(json!({"adapter": manifest.id, "kind": manifest.kind, "state": manifest.state, "loss": loss}));
        (job.status.total, reported) = (manifest.steps as u64, Some(Instant::now()));
        store.write(&own, |transaction| job.advance(transaction, manifest.step as u64))
    };
    let manifest = match work.ok_or_else(|| Error::internal("a training job's request is missing"))? {
        Work::Shared(request) => train(platform, models, &caller, id, &request, &mut report),
        Work::Promote(adapter) => promote(platform, models, &caller, &adapter),
        Work::Patient(patient, kind) => {
            let permit = store.chart_permit(&caller, Action::TrainPatient, patient)?;
            let last = store.read(&permit, |transaction| Attempt::last(transaction, permit.patient()))?;
            last.ok_or_else(|| Error::conflict("the patient has opted out, or was merged, since this was asked for"))?;
            patient::train(platform, &models.tutor()?, &caller, patient, kind, &mut report)
        }
    }?;
    report(&Manifest { step: manifest.steps, ..manifest })
}

pub(crate) fn train(
    platform: &Platform,
    models: &Models,
    caller: &Caller,
    id: String,
    request: &Request,
    report: Reporter,
) -> Result<Manifest> {
    let (permit, generator) = (platform.store.permit(caller, Action::Train)?, models.generator());
    // The tenant may have opted out since the job was queued.
    platform.store.read(&permit, |transaction| request.check(transaction))?;
    let is_gate = request.kind == Kind::Gate;
    let base = if is_gate { classifier::BASE } else { generator.name() };
    let mut run = Run::open(
        platform,
        &permit,
        Manifest { id, ..Manifest::new(request.kind, base, caller, request.seed) },
        report,
    )?;
    if run.manifest.state == State::Training {
        let weights =
            if is_gate { gate::train(&mut run, models, request) } else { domain::train(&mut run, models, request) }?;
        run.finish(&weights)?;
    }
    if request.promote { promote(platform, models, caller, &run.manifest.id) } else { Ok(run.manifest) }
}

pub(crate) fn promote(platform: &Platform, models: &Models, caller: &Caller, id: &str) -> Result<Manifest> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::Promote)?);
    let (manifest, weights) = store.read(&permit, |transaction| {
        Ok((adapters::manifest(transaction, Owner::Tenant, id)?, adapters::weights(transaction, Owner::Tenant, id)?))
    })?;
    let checks = match manifest.kind {
        Kind::Gate => gate::checks(models, &weights),
        _ => domain::checks(platform, models, &permit, &manifest, &weights),
    }?;
    store.write(&permit, |transaction| adapters::judge(transaction, Owner::Tenant, id, checks))
}
