//! A patient's whole record, for the patient.

use std::collections::BTreeSet;
use std::io::Write;

use anamnesis_core::{Error, Filed, MemoryId, Original, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_store::audit::{Disclosure, Note};
use anamnesis_store::{Action, AnyItem, Caller, StoredVersion};
use serde_json::{Value, json};

use crate::write_line;

/// NDJSON: the patient, then every version of every record with its memories, then whatever else is kept of them.
pub fn export_patient(platform: &Platform, caller: &Caller, patient: PatientId, out: &mut dyn Write) -> Result<()> {
    let (store, permit) = (&platform.store, platform.store.chart_permit(caller, Action::ExportPatient, patient)?);
    let patient = permit.patient();
    let (mut records, items) = store.read(&permit, |transaction| {
        let (mut records, mut items) = (Vec::new(), Vec::new());
        for version in transaction.versions_of(patient)? {
            records.push((transaction.filed(patient, &version)?, transaction.original(patient, &version)?, version));
        }
        for member in transaction.members_of(patient)? {
            items.extend(transaction.items_of(&member)?);
        }
        Ok((records, items))
    })?;
    // It is whole, or not given at all.
    if !records.iter().all(|(filed, ..)| permit.sight().sees(filed)) {
        let refusal =
            Error::forbidden("part of this chart is restricted: a full export needs a grant for restricted records");
        return Err(store.refuse(&permit, Some(patient.id), refusal));
    }
    records.sort_by_key(|(filed, _, version)| (!version.is_person, filed.recorded));
    let (person, ids) = (platform.chart(&permit)?.person.body.clone(), records.iter().map(|(.., version)| version.id));
    let ids = BTreeSet::from_iter(ids);
    let disclosure = Disclosure {
        recipient: "the patient".into(),
        description: "the whole record".into(),
        purpose: "the patient's own request".into(),
    };
    store.write(&permit, |transaction| {
        transaction.note(Note::disclosure(patient, &disclosure)?.records(ids.iter().copied().collect()));
        Ok(())
    })?;

    write_line(out, &json!({"type": "patient", "id": patient.id, "person": person, "records": records.len()}))?;
    records.iter().try_for_each(|(filed, original, version)| write_line(out, &record(version, filed, original)))?;
    items.into_iter().try_for_each(|AnyItem { kind, value, .. }| {
        // A misfiled record that was moved is someone else's, and so is what was said of it.
        let memories =
            crate::texts_in(&value).into_iter().filter_map(|text| Some(text.parse::<MemoryId>().ok()?.record));
        let records = crate::texts_in(&value["records"]).into_iter().filter_map(|text| text.parse().ok());
        let is_withheld = memories.chain(records).any(|record| !ids.contains(&record));
        write_line(
            out,
            &json!({"type": "item", "kind": kind, "withheld": is_withheld, "value": (!is_withheld).then_some(value)}),
        )
    })
}

fn record(version: &StoredVersion, filed: &Filed, original: &Original) -> Value {
    let passages: Vec<_> = filed.passages.iter().map(|passage| passage.text.restore()).collect();
    json!({
        "type": "record",
        "id": version.id,
        "feed": filed.feed,
        "source": filed.source,
        "recorded": filed.recorded,
        "is_current": version.is_current,
        "labels": filed.labels,
        "media_type": filed.format,
        "text": original.text,
        "facts": filed.facts,
        "passages": passages,
    })
}
