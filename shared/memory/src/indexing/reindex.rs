//! Rebuilding a tenant's index from SQL. Recall scans a chart until its turn has come, so nothing stops meanwhile.

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_index::{Collection, Layout, Qdrant};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Backlog, Caller, Permit};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{catch_up, place};
use crate::Platform;

#[derive(Default)]
pub struct Reindex {
    /// The tenant's present one, unless given.
    pub layout: Option<Layout>,
    /// Also drop the sealed vectors that no chart needs from the model in use.
    pub prune: bool,
}

#[derive(Default, Serialize)]
pub struct Reindexed {
    pub charts: usize,
    pub model: String,
    /// Sealed vectors that were missing, and were made.
    pub embedded: usize,
    pub pruned: usize,
    /// `null` without Qdrant.
    pub layout: Option<String>,
    /// Collections that belonged to nobody, or to an earlier build.
    pub swept: usize,
    pub backlog: Backlog,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

pub(super) fn over_cap(charts: u64, qdrant: &Qdrant) -> String {
    format!(
        "Qdrant is at the cap of {} collections, so {charts} charts were left out of it, and recall scans them instead: \
         run `anamnesis reindex --layout partitioned`, or raise ANAMNESIS_QDRANT_MAX_COLLECTIONS and run `anamnesis reindex`",
        qdrant.most_collections
    )
}

/// It can be interrupted: workers carry on with the charts, and running it again sweeps up.
pub fn reindex(platform: &Platform, caller: &Caller, options: &Reindex) -> Result<Reindexed> {
    let (store, model) = (&platform.store, platform.embedder.name());
    let permit = store.permit(caller, Action::Reindex)?;
    if options.layout.is_some() && platform.qdrant.is_none() {
        return Err(Error::invalid("only Qdrant has layouts: set ANAMNESIS_QDRANT_URL"));
    }
    let mut report = Reindexed { model: model.into(), ..Reindexed::default() };
    // First, so that orphans do not count against the cap.
    report.swept = platform.qdrant.as_ref().map_or(Ok(0), |qdrant| sweep(platform, qdrant, &permit))?;
    for patient in store.write(&permit, |transaction| transaction.patient_ids())? {
        complete(platform, &permit, patient, options.prune, &mut report)?;
    }
    let Some(qdrant) = &platform.qdrant else { return Ok(report) };
    let placement = store.write(&permit, |transaction| {
        let present = transaction.placement()?.map(|placement| place(permit.tenant().id, &placement).layout);
        transaction.place(options.layout.or(present).unwrap_or(qdrant.layout) == Layout::Partitioned, model)
    })?;
    report.layout = Some(place(permit.tenant().id, &placement).layout.to_string());
    report.backlog = catch_up(platform, caller)?;
    report.swept += sweep(platform, qdrant, &permit)?;
    report.warning = (report.backlog.over_cap > 0).then(|| over_cap(report.backlog.over_cap, qdrant));
    Ok(report)
}

/// Stores the vectors that a chart lacks from the model in use, beside any other model's.
fn complete(platform: &Platform, permit: &Permit, id: PatientId, prune: bool, report: &mut Reindexed) -> Result<()> {
    let (store, model) = (&platform.store, platform.embedder.name());
    let Some((patient, points)) = platform.all_points(permit, id, model)? else { return Ok(()) };
    report.charts += 1;
    let digests = points.texts.values().map(|text| text.digest()).collect_vec();
    let is_stored = store.read(permit, |transaction| transaction.has_vectors(&patient, model, &digests))?;
    let missing = points.texts.values().zip(is_stored).filter_map(|(text, is)| (!is).then_some(text)).collect_vec();
    if missing.is_empty() && !prune {
        return Ok(());
    }
    let made = missing.iter().map(|text| text.digest()).zip(platform.embed(permit, &missing)?).collect_vec();
    let pruned = store.write(permit, |transaction| {
        // One of the texts may have been forgotten since. What is left out is made when it is needed.
        if transaction.patient(id)?.is_none_or(|now| now.revision != patient.revision) {
            return Ok(None);
        }
        transaction.note(Note::about(&patient));
        transaction.add_vectors(&patient, model, &made)?;
        if prune { transaction.prune_vectors(&patient, &points.ids()).map(Some) } else { Ok(Some(0)) }
    })?;
    if let Some(pruned) = pruned {
        (report.embedded, report.pruned) = (report.embedded + made.len(), report.pruned + pruned);
    }
    Ok(())
}

fn sweep(platform: &Platform, qdrant: &Qdrant, permit: &Permit) -> Result<usize> {
    // Listed before SQL is read, so that a new patient's collection is not taken for an orphan.
    let mut collections = Collection::among(&qdrant.collection_names()?, permit.tenant().id);
    let (placement, patients) =
        platform.store.read(permit, |transaction| Ok((transaction.placement()?, transaction.patient_ids()?)))?;
    let (place, patients) = (placement.map(|one| place(permit.tenant().id, &one)), FxHashSet::from_iter(patients));
    collections.retain(|&collection| {
        place.is_none_or(|place| !place.has(collection)) || collection.patient.is_some_and(|id| !patients.contains(&id))
    });
    collections.iter().try_for_each(|&collection| qdrant.drop_collection(collection))?;
    Ok(collections.len())
}
