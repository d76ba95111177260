//! A patient's own memory in weights: who has opted in, what their weights hold, and when they have fallen behind.
//!
//! A sleep learns every statement of the chart anew. A nap learns the newer ones on top of it.

mod checks;
mod lessons;
mod run;
mod syllabus;
#[cfg(test)]
mod tests;
mod wordings;

use anamnesis_conversation::ask::Consultation;
use anamnesis_core::{Citation, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Kind, Manifest, State};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Transaction};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub(crate) use checks::perplexity;
pub use run::{Recipe, train, train_by};
use syllabus::{Details, Syllabus};

/// More new statements than this call for a sleep.
const MOST_FOR_A_NAP: usize = 8;
/// A run that has stored nothing for so long was killed.
const SILENCE: SignedDuration = SignedDuration::from_mins(5);

/// The tenant's, so that the background need not open every patient to find the few. It holds only the opaque id.
#[derive(Serialize, Deserialize)]
struct OptIn(PatientId);

impl Item for OptIn {
    const KIND: &'static str = "weights.opt_in";
}

#[derive(Serialize, ToSchema)]
#[schema(as = PatientWeights)]
pub struct Status {
    pub opted_in: bool,
    /// What would bring the weights up to date.
    pub due: Option<Kind>,
    pub facts: Vec<Baking>,
    /// Newest first.
    pub adapters: Vec<Manifest>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BakedFact)]
pub struct Baking {
    pub text: String,
    pub citations: Vec<Citation>,
    /// Whether the live weights answered its probe.
    pub baked: bool,
}

/// Restricted records stay out of weights, whoever trains them.
fn permit(platform: &Platform, caller: &Caller, action: Action, patient: PatientId) -> Result<ChartPermit> {
    Ok(platform.store.chart_permit(caller, action, patient)?.without_restricted())
}

fn open<'a>(platform: &'a Platform, permit: &'a ChartPermit) -> Result<Consultation<'a>> {
    Consultation::with_chart(platform, permit, platform.chart_in_passing(permit)?, None, None)
}

/// Whether the patient has opted in, and their adapters.
fn standing(transaction: &mut Transaction<'_>, permit: &ChartPermit) -> Result<(bool, Vec<Manifest>)> {
    let opt_in = transaction.get::<OptIn>(Owner::Tenant, &permit.patient().id.to_string())?;
    Ok((opt_in.is_some(), adapters::list(transaction, Owner::Patient(permit.patient()))?))
}

fn live(adapters: &[Manifest], kind: Kind) -> Option<&Manifest> {
    adapters.iter().find(|adapter| adapter.kind == kind && adapter.state == State::Live)
}

pub fn status(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Status> {
    let permit = permit(platform, caller, Action::ReadChart, patient)?;
    let syllabus = Syllabus::of(&open(platform, &permit)?)?;
    let (opted_in, adapters) = platform.store.read(&permit, |transaction| standing(transaction, &permit))?;
    // A nap probes every statement, so its marks stand for both.
    let baked = live(&adapters, Kind::Nap).or(live(&adapters, Kind::Sleep)).map(Details::of).unwrap_or_default().baked;
    let facts = syllabus.marked().map(|(statement, mark)| Baking {
        text: statement.text.clone(),
        citations: statement.citations.clone(),
        baked: baked.contains(mark),
    });
    let facts = facts.collect_vec();
    let records = facts.iter().flat_map(|fact| &fact.citations).map(|citation| citation.memory.record).collect();
    let due = wanted(&syllabus, &adapters).filter(|_| opted_in);
    platform.store.release(&permit, &"weights", Status { opted_in, due, facts, adapters }, records)
}

/// What the background should run now for this patient.
pub fn due(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Option<Kind>> {
    let permit = permit(platform, caller, Action::TrainPatient, patient)?;
    let (opted_in, adapters) = platform.store.read(&permit, |transaction| standing(transaction, &permit))?;
    let is_running = |adapter: &Manifest| {
        adapter.state == State::Training && Timestamp::now().duration_since(Details::of(adapter).stored) < SILENCE
    };
    if !opted_in || adapters.iter().any(is_running) {
        return Ok(None);
    }
    Ok(wanted(&Syllabus::of(&open(platform, &permit)?)?, &adapters))
}

fn wanted(syllabus: &Syllabus, adapters: &[Manifest]) -> Option<Kind> {
    // Only a sleep takes out of the weights what no longer stands.
    if adapters.iter().any(|adapter| syllabus.has_outgrown(adapter)) {
        return Some(Kind::Sleep);
    }
    let untaught = |adapter: Option<&Manifest>| {
        let taught = adapter.map(Details::of).unwrap_or_default().taught;
        syllabus.marks.iter().filter(|mark| !taught.contains(*mark)).count()
    };
    let sleep = live(adapters, Kind::Sleep);
    let kind = if sleep.is_none() || untaught(sleep) > MOST_FOR_A_NAP { Kind::Sleep } else { Kind::Nap };
    // Training is seeded, so what was refused or rolled back would only come out the same.
    let was_tried =
        |kind| adapters.iter().any(|one| one.kind == kind && one.state != State::Training && untaught(Some(one)) == 0);
    let is_behind = untaught(live(adapters, Kind::Nap).or(sleep)) > 0 && syllabus.check_size().is_ok();
    [kind, Kind::Sleep].into_iter().find(|&kind| is_behind && !was_tried(kind))
}

/// Those who are still in the store.
pub fn opted_in(platform: &Platform, caller: &Caller) -> Result<Vec<PatientId>> {
    let permit = platform.store.permit(caller, Action::TrainPatient)?;
    platform.store.read(&permit, |transaction| {
        let listed = transaction.list::<OptIn>(Owner::Tenant)?;
        let found = listed.into_iter().filter_map(|OptIn(id)| transaction.patient(id).transpose());
        found.filter_ok(|patient| patient.merged_into.is_none()).map_ok(|patient| patient.id).collect()
    })
}

/// Destroys the patient's adapters, and ends a run that is under way.
pub fn opt_out(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<()> {
    let permit = permit(platform, caller, Action::TrainPatient, patient)?;
    let owner = Owner::Patient(permit.patient());
    platform.store.write(&permit, |transaction| {
        transaction.note(Note::about(permit.patient()).concerning("weights: opted out"));
        transaction.remove::<OptIn>(Owner::Tenant, &permit.patient().id.to_string())?;
        let adapters = adapters::list(transaction, owner)?;
        adapters.iter().try_for_each(|adapter| adapters::destroy(transaction, owner, &adapter.id))
    })
}
