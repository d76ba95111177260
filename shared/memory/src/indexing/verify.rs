//! Holding Qdrant against SQL, while both are in use. A chart that is in the outbox, or changes meanwhile, is passed over.

use anamnesis_core::{Code, PatientId, Result};
use anamnesis_index::{Collection, Qdrant, Search};
use anamnesis_store::{Action, Caller, Permit, Placement};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::place;
use crate::Platform;

/// Twice the rounding of a sealed vector, which Qdrant may have been given before it was stored.
const TOLERANCE: f32 = 1e-3;

/// What is wrong with the index of the caller's tenant. `reindex` mends all of it.
pub fn verify(platform: &Platform, caller: &Caller) -> Result<Vec<String>> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::Reindex)?);
    let Some(qdrant) = &platform.qdrant else { return Ok(Vec::new()) };
    let (tenant, mut holders, mut problems) = (permit.tenant().id, Vec::new(), Vec::new());
    let holders_of = |collection| match qdrant.patients_in(collection) {
        Err(error) if error.code == Code::NotFound => Ok(FxHashSet::default()),
        found => found,
    };
    let collections = || qdrant.collection_names().map(|names| Collection::among(&names, tenant));
    for collection in collections()? {
        holders.push((collection, holders_of(collection)?));
    }
    let (placement, patients) =
        store.write(&permit, |transaction| Ok((transaction.placement()?, transaction.patient_ids()?)))?;
    let (living, is_waiting) = (FxHashSet::from_iter(&patients), super::backlog(platform, caller)?.waiting > 0);
    for (collection, holders) in holders {
        let is_old = placement.as_ref().is_none_or(|placement| !place(tenant, placement).has(collection));
        if is_old && !is_waiting && collections()?.contains(&collection) {
            problems.push(format!("the collection {collection} is left from an earlier build of the index"));
        }
        for patient in holders.iter().filter(|patient| !living.contains(patient)) {
            if !store.is_posted(tenant, *patient)?
                && collections()?.contains(&collection)
                && holders_of(collection)?.contains(patient)
            {
                problems.push(format!("Qdrant holds vectors of {patient}, who has no chart"));
            }
        }
    }
    match placement {
        Some(placement) => {
            for patient in patients {
                problems.extend(difference(platform, qdrant, &permit, &placement, patient)?);
            }
        }
        None if patients.is_empty() || is_waiting => {}
        None => problems.push("the tenant is not in Qdrant yet".into()),
    }
    Ok(problems)
}

fn difference(
    platform: &Platform,
    qdrant: &Qdrant,
    permit: &Permit,
    placement: &Placement,
    id: PatientId,
) -> Result<Option<String>> {
    let (store, tenant) = (&platform.store, permit.tenant().id);
    let Some((patient, points)) = platform.all_points(permit, id, &placement.model)? else { return Ok(None) };
    if store.is_posted(tenant, id)? {
        return Ok(None);
    }
    let (shelf, wanted) = (qdrant.shelf(place(tenant, placement), id), points.ids());
    let stored = store.read(permit, |transaction| transaction.vectors_at(&patient, &wanted))?;
    let stored = wanted.iter().zip(stored).filter_map(|(id, vector)| Some((*id, vector?))).collect_vec();
    let compare = || {
        let held = shelf.held()?;
        let (present, absent): (Vec<_>, Vec<_>) = stored.iter().partition(|(id, _)| held.contains(id));
        let copies = shelf.vectors(&present.iter().map(|(id, _)| *id).collect_vec())?;
        let differs = |(copy, (_, own)): &(&anamnesis_core::Vector, &&(_, anamnesis_core::Vector))| {
            copy.len() != own.len() || copy.iter().zip(own.iter()).any(|(a, b)| (a - b).abs() > TOLERANCE)
        };
        let extra = held.iter().filter(|id| !points.texts.contains_key(*id)).count();
        Result::<_>::Ok([absent.len(), extra, copies.iter().zip(&present).filter(differs).count()])
    };
    let [absent, extra, altered] = match compare() {
        Err(error) if error.code == Code::NotFound => [stored.len(), 0, 0],
        counts => counts?,
    };
    if absent + extra + altered == 0 || store.is_posted(tenant, id)? {
        return Ok(None);
    }
    let is_unchanged = store.read(permit, |transaction| {
        let is_same_chart = transaction.patient(id)?.is_some_and(|now| now.revision == patient.revision);
        Ok(is_same_chart && transaction.placement()?.as_ref() == Some(placement))
    })?;
    Ok(is_unchanged.then(|| {
        format!("of the chart {id}, Qdrant has {absent} vectors missing, {extra} extra and {altered} altered")
    }))
}
