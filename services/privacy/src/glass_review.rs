//! A privacy officer's verdict on an emergency opening of a chart.

use anamnesis_core::{Code, Error, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Item, Owner, Store};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = GlassVerdict)]
pub struct Verdict {
    pub is_justified: bool,
}

/// Kept under the number of the audit event. It has no free text, so that it may outlive an erasure.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct GlassReview {
    pub is_justified: bool,
    pub by: String,
    #[schema(value_type = String)]
    pub time: Timestamp,
}

impl Item for GlassReview {
    const KIND: &'static str = "glass_review";
}

/// A later verdict replaces an earlier one. The audit log has both.
pub fn review(store: &Store, caller: &Caller, event: i64, &Verdict { is_justified }: &Verdict) -> Result<GlassReview> {
    store.write(&store.permit(caller, Action::ReviewGlass)?, |transaction| {
        let opening = transaction.entry(event)?.map(|entry| entry.event);
        let opening = opening.filter(|opening| opening.action == Action::BreakGlass && opening.refused.is_none());
        if opening.ok_or_else(|| Error::not_found("nobody broke the glass in this event"))?.subject == caller.subject {
            return Err(Error::new(Code::Conflict, "someone else must review your own emergency access"));
        }
        let verdict = if is_justified { "justified" } else { "not justified" };
        transaction.note(Note::default().concerning(format!("event {event} was {verdict}")));
        let review = GlassReview { is_justified, by: caller.subject.clone(), time: Timestamp::now() };
        transaction.put(Owner::Tenant, &event.to_string(), &review).map(|()| review)
    })
}
