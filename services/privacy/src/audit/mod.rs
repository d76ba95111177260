//! Exporting and verifying a tenant's audit log.

mod fhir;
pub mod search;
mod table;

use std::io::{BufRead, Write};

use anamnesis_core::{ClinicalTime, Error, PatientId, RecordId, Result};
use anamnesis_store::audit::{Chain, Checkpoint, Entry, Event};
use anamnesis_store::{Action, Caller, Store, Transaction};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::write_line;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AuditFormat)]
pub enum Format {
    #[default]
    Csv,
    /// AuditEvent NDJSON.
    Fhir,
    /// Every event as it was hashed, then a signed checkpoint. It can be verified with nothing else.
    Chain,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => "text/csv; charset=utf-8",
            Self::Fhir => "application/fhir+ndjson",
            Self::Chain => "application/x-ndjson",
        }
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Export {
    #[param(inline)]
    pub format: Format,
    /// An erased patient's id works too.
    pub patient: Option<PatientId>,
    pub user: Option<String>,
    /// A date or a time, in UTC unless it has an offset.
    #[param(value_type = Option<String>)]
    pub since: Option<ClinicalTime>,
    /// All of this day, month or year is included.
    #[param(value_type = Option<String>)]
    pub until: Option<ClinicalTime>,
    /// Only refusals.
    pub refused: bool,
}

impl Export {
    fn takes(&self, event: &Event) -> bool {
        let time = event.time.as_millisecond();
        self.user.as_ref().is_none_or(|user| *user == event.subject)
            && (!self.refused || event.refused.is_some())
            && self.since.is_none_or(|since| since.instant() <= time)
            && self.until.is_none_or(|until| time < ClinicalTime { start: until.end(), ..until }.instant())
    }
}

pub fn export(store: &Store, caller: &Caller, export: &Export, out: &mut dyn Write) -> Result<()> {
    let permit = store.permit(caller, Action::ReadAudit)?;
    let is_filtered = export.patient.is_some() || export.user.is_some() || export.since.or(export.until).is_some();
    if export.format == Format::Chain && (is_filtered || export.refused) {
        return Err(Error::invalid("a chain can be verified only whole: leave the filters out, or use csv or fhir"));
    }
    let end = store.checkpoint(&permit)?;
    if export.format == Format::Csv {
        crate::spreadsheet::write_row(out, table::HEADINGS.map(Into::into))?;
    }
    let write = |Entry { event, line, .. }| match export.format {
        _ if !export.takes(&event) => Ok(()),
        Format::Csv => crate::spreadsheet::write_row(out, table::cells(&event)),
        Format::Fhir => write_line(out, &fhir::audit_event(&caller.tenant, &event)),
        Format::Chain => Ok(out.write_all(&[&line[..], b"\n"].concat())?),
    };
    match export.patient {
        Some(patient) => {
            store.read(&permit, |transaction| entries_of_chart(transaction, patient))?.into_iter().try_for_each(write)
        }
        None => store.each_entry(&permit, &end, write),
    }?;
    if export.format == Format::Chain { write_line(out, &end) } else { Ok(()) }
}

/// With the reads of its records while they lay in another chart, through a wrong merge or a misfiling, and the
/// disclosures of that chart in that time.
pub(crate) fn entries_of_chart(transaction: &mut Transaction<'_>, patient: PatientId) -> Result<Vec<Entry>> {
    let surviving = transaction.surviving(patient)?;
    let chart = surviving.as_ref().map_or(patient, |chart| chart.id);
    let mut entries = transaction.entries_about(chart)?;
    let is_move =
        |event: &&Event| matches!(event.action, Action::Unmerge | Action::MoveRecord) && !event.records.is_empty();
    for moved in entries.iter().map(|entry| &entry.event).filter(is_move).cloned().collect_vec() {
        let is_moved = |record: &RecordId| moved.records.binary_search(record).is_ok();
        // The chart that gave them up has no claim on their past.
        if let Some(chart) = &surviving
            && !transaction.versions_of(chart)?.iter().any(|version| is_moved(&version.id))
        {
            continue;
        }
        // A move is written as one event for each chart, side by side.
        for sequence in [moved.sequence - 1, moved.sequence + 1] {
            let other = transaction.entry(sequence)?.filter(|entry| entry.event.records == moved.records);
            let Some(other) = other.and_then(|entry| entry.event.patient).filter(|other| *other != chart) else {
                continue;
            };
            let mut lies_there = false;
            for entry in transaction.entries_about(other)? {
                let (event, shares) = (&entry.event, entry.event.records.iter().any(is_moved));
                if shares && event.patient == Some(other) {
                    lies_there = event.action != Action::Unmerge;
                }
                let is_of_whole = event.is_disclosure && event.records.is_empty() && lies_there;
                if event.sequence < moved.sequence && (shares || is_of_whole) {
                    entries.push(entry);
                }
            }
        }
    }
    entries.sort_by_key(|entry| entry.event.sequence);
    entries.dedup_by_key(|entry| entry.event.sequence);
    Ok(entries)
}

pub fn checkpoint(store: &Store, caller: &Caller) -> Result<Checkpoint> {
    store.checkpoint(&store.permit(caller, Action::ReadAudit)?)
}

/// `earlier` are checkpoints that were kept elsewhere. Returns one of the log as it is now.
pub fn verify(store: &Store, caller: &Caller, earlier: &[Checkpoint]) -> Result<Checkpoint> {
    store.verify_log(&store.permit(caller, Action::ReadAudit)?, earlier)
}

/// For an export in [`Format::Chain`]. Returns its checkpoint, whose key says who signed it.
pub fn verify_export(export: impl BufRead, earlier: &[Checkpoint]) -> Result<Checkpoint> {
    let (mut chain, mut last) = (Chain::new(earlier), None);
    for line in export.split(b'\n') {
        last.replace(line?).map(|event| chain.push(event.trim_ascii_end())).transpose()?;
    }
    let end = last.and_then(|line| serde_json::from_slice(&line).ok());
    let end = end
        .ok_or_else(|| Error::invalid("it does not end in a checkpoint: it was cut short, or is not a chain export"))?;
    chain.finish(&end).map(|()| end)
}

/// An enum's value, as the log spells it.
fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}
