//! Looking through the audit log a page at a time, the latest first.

use anamnesis_core::{ClinicalTime, PatientId, Result};
use anamnesis_store::audit::{Entry, Event};
use anamnesis_store::{Action, Caller, Store};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Export, entries_of_chart, word};

const PAGE: usize = 50;
/// Events that one query reads.
const STRIDE: i64 = 250;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub patient: Option<PatientId>,
    pub user: Option<String>,
    #[param(value_type = Option<String>)]
    pub since: Option<ClinicalTime>,
    #[param(value_type = Option<String>)]
    pub until: Option<ClinicalTime>,
    /// Only refusals.
    pub refused: bool,
    /// Only events with a lower number: the last of one page leads to the next.
    pub before: Option<i64>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AuditPage)]
pub struct Found {
    pub events: Vec<Listed>,
    /// Whether earlier events match too.
    pub more: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AuditListing)]
pub struct Listed {
    pub event: i64,
    pub time: String,
    pub user: String,
    pub client: String,
    pub purpose: Option<String>,
    pub action: String,
    /// Why, if it was.
    pub refused: Option<String>,
    pub patient: Option<PatientId>,
    /// How many were returned or written.
    pub records: usize,
    pub concerning: Option<String>,
    /// Whether what was asked and shown was kept.
    pub has_answer: bool,
}

impl From<Event> for Listed {
    fn from(event: Event) -> Self {
        Self {
            event: event.sequence,
            time: event.time.to_string(),
            user: event.subject,
            client: event.client,
            purpose: event.purpose,
            action: word(&event.action),
            refused: event.refused.as_ref().map(word),
            patient: event.patient,
            records: event.records.len(),
            concerning: event.concerning,
            has_answer: event.detail.is_some(),
        }
    }
}

pub fn search(store: &Store, caller: &Caller, filter: Filter) -> Result<Found> {
    let permit = store.permit(caller, Action::ReadAudit)?;
    let Filter { patient, user, since, until, refused, before } = filter;
    let mut last = store.checkpoint(&permit)?.length.min(before.unwrap_or(i64::MAX).saturating_sub(1));
    let export = Export { user, since, until, refused, ..Export::default() };
    let matching = |entries: Vec<Entry>, last: i64| {
        let events = entries.into_iter().rev().map(|entry| entry.event);
        let export = &export;
        events.filter(move |event| event.sequence <= last && export.takes(event))
    };
    let mut events = Vec::new();
    if let Some(patient) = patient {
        events.extend(matching(store.read(&permit, |transaction| entries_of_chart(transaction, patient))?, last));
    } else {
        while last > 0 && events.len() <= PAGE {
            events.extend(matching(
                store.read(&permit, |transaction| transaction.entries_after(last - STRIDE, last))?,
                last,
            ));
            last -= STRIDE;
        }
    }
    Ok(Found { more: events.len() > PAGE, events: events.into_iter().take(PAGE).map(Listed::from).collect() })
}
