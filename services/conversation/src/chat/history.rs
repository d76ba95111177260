//! The log of what conversation has changed in a chart. It holds ids and reasons, and its words are read from the
//! records when it is shown, so it gives away nothing that was forgotten or is restricted.

use anamnesis_core::{MemoryId, PatientId, RecordId, Result};
use anamnesis_memory::{Coverage, Platform};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit, Item, Owner, Transaction};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::changes::Operation;
use super::told;

#[derive(Serialize, Deserialize)]
pub(crate) struct Logged {
    pub operation: Operation,
    pub reason: String,
    pub memory: MemoryId,
    pub earlier: Option<MemoryId>,
}

/// The changes of one message.
#[derive(Serialize, Deserialize)]
struct Entry {
    time: Timestamp,
    by: String,
    changes: Vec<Logged>,
}

impl Item for Entry {
    const KIND: &'static str = "memory-change";
}

#[derive(Serialize, ToSchema)]
pub struct PastChange {
    #[schema(value_type = String)]
    pub time: Timestamp,
    pub by: String,
    pub operation: Operation,
    pub reason: String,
    #[schema(value_type = String)]
    pub memory: MemoryId,
    /// Absent once the memory is forgotten.
    pub text: Option<String>,
    pub before: Option<String>,
}

pub(crate) fn log(platform: &Platform, permit: &ChartPermit, changes: Vec<Logged>) -> Result<()> {
    let entry = Entry { time: Timestamp::now(), by: permit.caller().subject.clone(), changes };
    platform.store.write(permit, |transaction| {
        let records = entry.changes.iter().map(|change| change.memory.record).collect();
        transaction.note(Note::about(permit.patient()).records(records));
        let named = transaction.patient(permit.named())?;
        transaction.put(
            Owner::Patient(named.as_ref().unwrap_or(permit.patient())),
            &RecordId::random().to_string(),
            &entry,
        )
    })
}

/// Oldest first.
pub fn history(platform: &Platform, caller: &Caller, patient: PatientId) -> Result<Vec<PastChange>> {
    let permit = platform.store.chart_permit(caller, Action::ReadChart, patient)?;
    let changes = platform.store.read(&permit, |transaction| {
        if !transaction.shows(&permit, &[])? {
            return Ok(Vec::new());
        }
        let entries: Vec<Entry> = with_merged(transaction, &permit)?;
        let (coverage, mut changes) = (Coverage::load(transaction, &permit)?, Vec::new());
        for Entry { time, by, changes: logged } in entries.into_iter().sorted_by_key(|entry| entry.time) {
            for Logged { operation, reason, memory, earlier } in logged {
                let text = words(transaction, &permit, &coverage, memory)?;
                let before =
                    earlier.map(|earlier| words(transaction, &permit, &coverage, earlier)).transpose()?.flatten();
                // That a restricted memory exists, and what it did, is itself restricted.
                if text.is_none() && transaction.version(permit.patient(), memory.record)?.is_some() {
                    continue;
                }
                changes.push(PastChange { time, by: by.clone(), operation, reason, memory, text, before });
            }
        }
        Ok(changes)
    })?;
    let records = changes.iter().map(|change| change.memory.record).collect();
    platform.store.release(&permit, &"history", (), records)?;
    Ok(changes)
}

/// The items of the patient, and of all who were merged into them: a merge moves only records.
pub(crate) fn with_merged<T: Item>(transaction: &mut Transaction<'_>, permit: &ChartPermit) -> Result<Vec<T>> {
    let mut items = Vec::new();
    for id in transaction.with_merged(permit.patient().id)? {
        if let Some(patient) = transaction.patient(id)? {
            items.extend(transaction.list(Owner::Patient(&patient))?);
        }
    }
    Ok(items)
}

fn words(
    transaction: &mut Transaction<'_>,
    permit: &ChartPermit,
    coverage: &Coverage,
    id: MemoryId,
) -> Result<Option<String>> {
    let Some(version) = transaction.version(permit.patient(), id.record)? else { return Ok(None) };
    let filed = transaction.filed(permit.patient(), &version)?;
    let facts = filed.facts.iter().map(told::line);
    let mut lines = facts.chain(filed.passages.iter().map(|passage| passage.text.restore()));
    Ok(if coverage.shows(transaction, &[id.record])? { lines.nth(id.index as usize) } else { None })
}
