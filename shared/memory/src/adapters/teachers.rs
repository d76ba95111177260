//! The charts that taught a shared adapter. It lasts only while each would still give what it gave.

use std::collections::BTreeSet;

use anamnesis_core::{Digest, Error, Passage, PatientId, Result};
use anamnesis_store::{Patient, Sight, Transaction};

use crate::{Chart, Directory};

/// By its words, so that it is the same in a new version of its note.
pub fn mark_of(passage: &Passage) -> Digest {
    Digest::of(passage.text.restore())
}

/// Says which passages of the chart the adapter learns from. They may have left since they were read.
pub fn learns_from(
    transaction: &mut Transaction<'_>,
    id: &str,
    chart: &Patient,
    marks: &BTreeSet<Digest>,
) -> Result<()> {
    transaction.share_in_blobs(chart, id, &serde_json::to_vec(marks).map_err(Error::internal)?)?;
    if marks.is_empty() { Ok(()) } else { retire_outdated(transaction, chart.id) }
}

/// Retires the adapters that learned from this chart what research may no longer see in it.
pub fn retire_outdated(transaction: &mut Transaction<'_>, patient: PatientId) -> Result<()> {
    let Some(chart) = transaction.surviving(patient)? else { return Ok(()) };
    for member in transaction.members_of(&chart)? {
        let mut shares = transaction.shares_of(&member)?;
        if !shares.is_empty() && !transaction.has_opted_out(&chart)? {
            let open = open_passages(transaction, &chart)?;
            let stands = |given: &[u8]| serde_json::from_slice(given).is_ok_and(|marks| open.is_superset(&marks));
            shares.retain(|share| !stands(&share.given));
        }
        transaction.take_back(&member, shares)?;
    }
    Ok(())
}

fn open_passages(transaction: &mut Transaction<'_>, patient: &Patient) -> Result<BTreeSet<Digest>> {
    let records = transaction.chart_records(patient)?;
    let directory = Directory::load(transaction, records.iter().map(|(_, filed)| filed))?;
    let chart = Chart::build(patient.id, records, &directory, |filed| Sight::default().sees(filed));
    Ok(chart.passages.iter().map(|passage| mark_of(passage)).collect())
}
