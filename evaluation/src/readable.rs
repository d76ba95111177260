//! Who may read what was said about a patient in an answer that is no longer tied to its records.

use anamnesis_core::{PatientId, Result};
use anamnesis_store::{Patient, Sight, Transaction};

/// An answer's words may come from any record, so they go only to a reader from whom no record is kept.
pub(crate) fn sees_whole_chart(transaction: &mut Transaction<'_>, chart: &Patient, sight: &Sight) -> Result<bool> {
    let records = transaction.chart_records(chart)?;
    Ok(sight.sees_person(&records) && records.iter().all(|(_, filed)| sight.sees(filed)))
}

/// The patient who holds the items and the one whose chart they are now part of, if the reader sees all of that.
pub(crate) fn opened(transaction: &mut Transaction<'_>, id: PatientId) -> Result<Option<(Patient, Patient)>> {
    let Some((holder, chart)) = transaction.patient(id)?.zip(transaction.surviving(id)?) else { return Ok(None) };
    let Some(sight) = transaction.sight_of(&chart)? else { return Ok(None) };
    Ok(sees_whole_chart(transaction, &chart, &sight)?.then_some((holder, chart)))
}
