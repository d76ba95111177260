//! Reports drawn from the audit log: disclosures, broken glass, and what the product once said.

use anamnesis_core::{Error, PatientId, RecordId, Result};
use anamnesis_memory::Coverage;
use anamnesis_store::audit::{Disclosure, Entry, Note};
use anamnesis_store::{Action, Caller, Owner, Store};
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::audit::entries_of_chart;
use crate::glass_review::GlassReview;
use crate::stated;

/// How far back HIPAA's accounting reaches (45 CFR 164.528).
const ACCOUNTING_YEARS: i8 = 6;

#[derive(Serialize, ToSchema)]
pub struct Disclosed {
    #[schema(value_type = String)]
    pub date: Timestamp,
    pub recipient: String,
    pub description: String,
    pub purpose: String,
    pub recorded_by: String,
}

pub(crate) fn check(disclosure: &Disclosure) -> Result<()> {
    stated("recipient", &disclosure.recipient)?;
    stated("description", &disclosure.description)?;
    stated("purpose", &disclosure.purpose)
}

/// For one that was made outside the product, such as a report to a health department.
pub fn record_disclosure(store: &Store, caller: &Caller, patient: PatientId, disclosure: &Disclosure) -> Result<()> {
    let permit = store.chart_permit(caller, Action::Disclose, patient)?;
    check(disclosure)?;
    store
        .write(&permit, |transaction| Note::disclosure(permit.patient(), disclosure).map(|note| transaction.note(note)))
}

/// Those of the last six years, oldest first.
pub fn disclosures(store: &Store, caller: &Caller, patient: PatientId) -> Result<Vec<Disclosed>> {
    let permit = store.chart_permit(caller, Action::ReadAudit, patient)?;
    let since = Offset::UTC.to_datetime(Timestamp::now()).saturating_sub(ACCOUNTING_YEARS.years());
    let disclosed = store.read(&permit, |transaction| {
        let mut disclosed = Vec::new();
        for entry in entries_of_chart(transaction, permit.patient().id)? {
            if entry.event.is_disclosure
                && Offset::UTC.to_datetime(entry.event.time) >= since
                && let Some((Disclosure { recipient, description, purpose }, ())) = transaction.exchange(&entry)?
            {
                disclosed.push(Disclosed {
                    date: entry.event.time,
                    recipient,
                    description,
                    purpose,
                    recorded_by: entry.event.subject,
                });
            }
        }
        Ok(disclosed)
    })?;
    store.release(&permit, &"the accounting of disclosures", (), Vec::new()).map(|()| disclosed)
}

#[derive(Serialize, ToSchema)]
pub struct BrokenGlass {
    /// Its number in the audit log.
    pub event: i64,
    #[schema(value_type = String)]
    pub time: Timestamp,
    pub subject: String,
    pub patient: Option<PatientId>,
    /// Absent once the patient is erased.
    pub reason: Option<String>,
    #[schema(value_type = Option<String>)]
    pub until: Option<Timestamp>,
    pub review: Option<GlassReview>,
}

/// The review list, oldest first.
pub fn broken_glass(store: &Store, caller: &Caller) -> Result<Vec<BrokenGlass>> {
    let (permit, mut list) = (store.permit(caller, Action::ReadAudit)?, Vec::new());
    store.each_entry(&permit, &store.checkpoint(&permit)?, |entry| {
        if entry.event.action == Action::BreakGlass && entry.event.refused.is_none() {
            let (reason, until) = store.read(&permit, |transaction| transaction.exchange(&entry))?.unzip();
            let Entry { event, .. } = entry;
            let review =
                store.read(&permit, |transaction| transaction.get(Owner::Tenant, &event.sequence.to_string()))?;
            list.push(BrokenGlass {
                event: event.sequence,
                time: event.time,
                subject: event.subject,
                patient: event.patient,
                reason,
                until,
                review,
            });
        }
        Ok(())
    })?;
    Ok(list)
}

#[derive(Serialize, ToSchema)]
pub struct StoredAnswer {
    pub event: i64,
    #[schema(value_type = String)]
    pub time: Timestamp,
    pub subject: String,
    pub patient: PatientId,
    /// The program's version, then the models that had a part in it.
    pub versions: Vec<String>,
    /// The versions of records that it cited, which stay readable after a correction.
    pub evidence: Vec<RecordId>,
    pub asked: Option<Value>,
    pub shown: Option<Value>,
    /// Why the question and the answer are not given.
    pub withheld: Option<&'static str>,
}

/// What was asked and shown in one event of the audit log.
pub fn stored_answer(store: &Store, caller: &Caller, sequence: i64) -> Result<StoredAnswer> {
    let entry = store.read(&store.permit(caller, Action::ReadAnswer)?, |transaction| transaction.entry(sequence))?;
    let kept = entry.and_then(|entry| Some((entry.event.patient.filter(|_| entry.event.detail.is_some())?, entry)));
    let (patient, entry) = kept.ok_or_else(|| Error::not_found("no answer was kept with this event"))?;
    let permit = store.chart_permit(caller, Action::ReadAnswer, patient)?;
    store.write(&permit, |transaction| {
        let (event, exchange) = (&entry.event, transaction.exchange(&entry)?);
        let is_cleared = permit.sight().sees_restricted()
            || !event.saw_restricted && Coverage::load(transaction, &permit)?.shows(transaction, &event.records)?;
        let withheld = match exchange {
            None => Some("it repeated something that has since been forgotten"),
            Some(_) if is_cleared => None,
            Some(_) => Some(
                "it rests on records that are restricted or have left this chart: \
                 this needs a grant for restricted records",
            ),
        };
        let (asked, shown) = exchange.filter(|_| is_cleared).unzip();
        transaction.note(Note::about(permit.patient()).concerning(format!("event {sequence}")));
        Ok(StoredAnswer {
            event: sequence,
            time: event.time,
            subject: event.subject.clone(),
            patient,
            versions: event.versions.clone(),
            evidence: event.records.clone(),
            asked,
            shown,
            withheld,
        })
    })
}
