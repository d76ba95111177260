//! The register of trained weights: a tenant's domain adapter and gate, and each patient's own adapters.
//!
//! The store destroys weights together with the patients who taught them. So an adapter is retired exactly when its
//! weights are gone, and no erasure, even one replayed into a restored backup, needs this module's help.

mod loaded;
mod manifest;
mod teachers;
#[cfg(test)]
mod tests;

use anamnesis_core::{Digest, Error, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Blob, Item, Owner, Transaction};
use serde::{Deserialize, Serialize};

pub(crate) use loaded::Loaded;
pub use loaded::shipped;
pub use manifest::{Check, Kind, Lineage, Manifest, Point, State};
pub use teachers::{learns_from, mark_of, retire_outdated};

/// The adapters of one kind that went live, in order, less those rolled back.
#[derive(Default, Serialize, Deserialize)]
struct Succession(Vec<Promoted>);

/// Enough to answer with, so that no request reads a manifest.
#[derive(Serialize, Deserialize)]
struct Promoted {
    id: String,
    base: String,
    parent: Option<String>,
}

impl Item for Succession {
    const KIND: &'static str = "derived.live_adapters";
}

fn succession(transaction: &mut Transaction<'_>, owner: Owner<'_>, kind: Kind) -> Result<Succession> {
    Ok(transaction.get(owner, kind.name())?.unwrap_or_default())
}

/// The last one promoted whose weights remain. A nap counts only on top of the sleep that it was trained on.
fn current(transaction: &mut Transaction<'_>, owner: Owner<'_>, kind: Kind) -> Result<Option<Promoted>> {
    let sleep = if kind == Kind::Nap { current(transaction, owner, Kind::Sleep)? } else { None };
    for promoted in succession(transaction, owner, kind)?.0.into_iter().rev() {
        let fits = kind != Kind::Nap || promoted.parent.as_ref() == sleep.as_ref().map(|sleep| &sleep.id);
        if fits && transaction.has_blob(owner, Blob::Weights, &promoted.id)? {
            return Ok(Some(promoted));
        }
    }
    Ok(None)
}

/// A stored state can be overtaken by an erasure, or by another adapter's promotion.
fn as_it_stands(transaction: &mut Transaction<'_>, owner: Owner<'_>, mut manifest: Manifest) -> Result<Manifest> {
    let is_training = manifest.state == State::Training;
    // A shared run has a checkpoint from its start, and a patient's only later.
    if is_training && matches!(owner, Owner::Patient(_)) {
        return Ok(manifest);
    }
    if !transaction.has_blob(owner, if is_training { Blob::Checkpoint } else { Blob::Weights }, &manifest.id)? {
        manifest.state = State::Retired;
    } else if current(transaction, owner, manifest.kind)?.is_some_and(|live| live.id == manifest.id) {
        manifest.state = State::Live;
    } else if manifest.state == State::Live {
        manifest.state = State::Replaced;
    }
    Ok(manifest)
}

fn note(transaction: &mut Transaction<'_>, owner: Owner<'_>, manifest: &Manifest, deed: &str) {
    let note = if let Owner::Patient(patient) = owner { Note::about(patient) } else { Note::default() };
    transaction.note(note.concerning(format!("{}: {deed}", manifest.name())));
}

/// Newest first.
pub fn list(transaction: &mut Transaction<'_>, owner: Owner<'_>) -> Result<Vec<Manifest>> {
    let mut manifests = transaction.list::<Manifest>(owner)?;
    manifests.sort_by_key(|manifest| std::cmp::Reverse(manifest.created));
    manifests.into_iter().map(|manifest| as_it_stands(transaction, owner, manifest)).collect()
}

pub fn manifest(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str) -> Result<Manifest> {
    let stored = transaction.get(owner, id)?.ok_or_else(|| Error::not_found("no such adapter"))?;
    as_it_stands(transaction, owner, stored)
}

pub fn live(transaction: &mut Transaction<'_>, owner: Owner<'_>, kind: Kind) -> Result<Option<Manifest>> {
    current(transaction, owner, kind)?.map(|live| manifest(transaction, owner, &live.id)).transpose()
}

/// As safetensors.
pub fn weights(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str) -> Result<Vec<u8>> {
    let weights = transaction.blob(owner, Blob::Weights, id)?;
    weights.ok_or_else(|| Error::conflict(format!("the adapter {id} has no weights: it is unfinished, or retired")))
}

/// Stores the manifest alone.
pub fn update(transaction: &mut Transaction<'_>, owner: Owner<'_>, manifest: &Manifest) -> Result<()> {
    transaction.put(owner, &manifest.id, manifest)
}

pub fn put_checkpoint(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str, state: &[u8]) -> Result<()> {
    transaction.put_blob(owner, Blob::Checkpoint, id, state)
}

pub fn checkpoint(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str) -> Result<Option<Vec<u8>>> {
    transaction.blob(owner, Blob::Checkpoint, id)
}

/// Ends a run: its weights become a candidate.
pub fn save(
    transaction: &mut Transaction<'_>,
    owner: Owner<'_>,
    manifest: &mut Manifest,
    weights: &[u8],
) -> Result<()> {
    (manifest.state, manifest.bytes) = (State::Candidate, weights.len());
    manifest.digest = Digest::of(weights).to_string();
    transaction.put_blob(owner, Blob::Weights, &manifest.id, weights)?;
    transaction.remove_blob(owner, Blob::Checkpoint, &manifest.id)?;
    note(transaction, owner, manifest, "trained");
    update(transaction, owner, manifest)
}

/// The only way to go live: by passing every check, of which there must be one.
pub fn judge(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str, checks: Vec<Check>) -> Result<Manifest> {
    let mut judged = Manifest { checks, ..manifest(transaction, owner, id)? };
    if matches!(judged.state, State::Training | State::Retired) {
        return Err(Error::conflict(format!("the adapter {id} is unfinished, or retired")));
    }
    let mut succession = succession(transaction, owner, judged.kind)?;
    succession.0.retain(|promoted| promoted.id != id);
    judged.state = if judged.has_passed() { State::Live } else { State::Refused };
    if judged.has_passed() {
        succession.0.push(Promoted { id: id.into(), base: judged.base.clone(), parent: judged.lineage.parent.clone() });
    }
    note(transaction, owner, &judged, if judged.has_passed() { "promoted" } else { "refused" });
    transaction.put(owner, judged.kind.name(), &succession)?;
    update(transaction, owner, &judged)?;
    as_it_stands(transaction, owner, judged)
}

/// Takes the live adapter out of service, and returns the one before it, which is then live.
pub fn rollback(transaction: &mut Transaction<'_>, owner: Owner<'_>, kind: Kind) -> Result<Option<Manifest>> {
    let withdrawn = live(transaction, owner, kind)?;
    let withdrawn = withdrawn.ok_or_else(|| Error::conflict(format!("no trained {} adapter is live", kind.name())))?;
    let mut succession = succession(transaction, owner, kind)?;
    succession.0.retain(|promoted| promoted.id != withdrawn.id);
    transaction.put(owner, kind.name(), &succession)?;
    note(transaction, owner, &withdrawn, "rolled back");
    live(transaction, owner, kind)
}

/// A tenant's manifest stays, as a record. A patient's may name what was taught, and goes too.
pub fn destroy(transaction: &mut Transaction<'_>, owner: Owner<'_>, id: &str) -> Result<()> {
    let retired = Manifest { state: State::Retired, ..manifest(transaction, owner, id)? };
    transaction.remove_blob(owner, Blob::Weights, id)?;
    transaction.remove_blob(owner, Blob::Checkpoint, id)?;
    let mut succession = succession(transaction, owner, retired.kind)?;
    succession.0.retain(|promoted| promoted.id != id);
    transaction.put(owner, retired.kind.name(), &succession)?;
    note(transaction, owner, &retired, "destroyed");
    match owner {
        Owner::Tenant => update(transaction, owner, &retired),
        Owner::Patient(_) => transaction.remove::<Manifest>(owner, id).map(drop),
    }
}
