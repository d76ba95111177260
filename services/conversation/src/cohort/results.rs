//! A job's results, which are kept under each patient's key.

use std::io::Write;

use anamnesis_core::{Answer, Error, JobId, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::Job;
use anamnesis_privacy::spreadsheet::write_row;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Owner, Permit};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::study::{Stored, Study};
use super::{Cohort, PrivateCounts, STEP, open, stored};
use crate::ask::cited_records;

const HEADINGS: [&str; 6] = ["patient", "status", "values", "text", "sources", "error"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CohortFormat)]
pub enum Format {
    #[default]
    Ndjson,
    Csv,
}

/// One patient's result. Identifiers in it are placeholders.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = CohortRow)]
pub struct Row {
    pub patient: PatientId,
    #[serde(flatten)]
    pub answer: Option<Answer>,
    /// Why there is no answer, or why the criteria could not be decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Row {
    fn cells(self) -> [String; 6] {
        let plain = |value: Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let [status, values, text, sources] = self.answer.map_or_else(Default::default, |answer| {
            let values = answer.values.iter().map(|value| plain(json!(value))).join("; ");
            let sources = answer.citations.iter().map(|citation| &citation.source).unique().join(" ");
            [plain(json!(answer.status)), values, answer.text, sources]
        });
        [self.patient.to_string(), status, values, text, sources, self.error.unwrap_or_default()]
    }
}

pub fn results(platform: &Platform, caller: &Caller, id: JobId, format: Format, out: &mut dyn Write) -> Result<()> {
    let (store, permit) = (&platform.store, platform.store.permit(caller, Action::Cohort)?);
    let (cohort, privacy) = store.read(&permit, |transaction| {
        Job::own(transaction, caller, id)?;
        Ok((stored(transaction, id)?, transaction.setting::<PrivateCounts>()?))
    })?;
    if privacy.enabled {
        let refusal = Error::forbidden("this tenant releases only differentially private counts");
        return Err(store.refuse(&permit, None, refusal));
    }
    if format == Format::Csv {
        write_row(out, HEADINGS.map(Into::into))?;
    }
    each_row(platform, &permit, id, &cohort, |row| match format {
        Format::Csv => write_row(out, row.cells()),
        Format::Ndjson => Ok(writeln!(out, "{}", serde_json::to_string(&row).map_err(Error::internal)?)?),
    })
}

/// Access is checked again: whoever has opted out, or been erased or restricted since is left out.
pub(super) fn each_row(
    platform: &Platform,
    permit: &Permit,
    id: JobId,
    cohort: &Cohort,
    mut take: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let (store, name, study) = (&platform.store, id.to_string(), Study::new(platform, permit, cohort)?);
    for step in cohort.patients.as_deref().unwrap_or_default().chunks(STEP) {
        let permits: Vec<_> =
            step.iter().map(|patient| open(platform, permit.caller(), *patient)).flatten_ok().try_collect()?;
        let stored: Vec<Option<Stored>> = store.read(permit, |transaction| {
            permits.iter().map(|permit| transaction.get(Owner::Patient(permit.patient()), &name)).collect()
        })?;
        let (mut notes, mut rows) = (Vec::new(), Vec::new());
        for (permit, stored) in permits.iter().zip(stored).filter_map(|(permit, stored)| Some((permit, stored?))) {
            let Some(row) = study.standing(permit, stored)? else { continue };
            let records = row.answer.as_ref().map(cited_records).unwrap_or_default();
            notes.push(Note::about(permit.patient()).records(records));
            rows.push(row);
        }
        store.write(permit, |transaction| {
            notes.into_iter().for_each(|note| transaction.note(note));
            Ok(())
        })?;
        rows.into_iter().try_for_each(&mut take)?;
    }
    Ok(())
}
