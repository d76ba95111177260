//! A conversation about one patient.
//!
//! A message is cut into [`sentence`]s, and `turn` gives each to its reader: the [`gate`] and `remember` for what it
//! tells, the planner and `follow_up` for what it asks, and the instructions and actions for what it commands.

mod amend;
pub(crate) mod changes;
pub(crate) mod cues;
mod follow_up;
mod forget;
pub mod gate;
pub(crate) mod history;
pub(crate) mod personal;
mod remember;
pub mod sentence;
mod stranger;
pub(crate) mod told;
mod turn;
pub(crate) mod uses;
mod working;

use anamnesis_core::{Answer, ClinicalTime, Code, Error, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, ChartPermit};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use changes::Operation;
pub use history::{PastChange, history};
pub use personal::Guard;
pub use remember::{Receipt, Remembered, Telling, remember};
pub use told::{ToldFact, facts};
pub use working::{Exchange, Transcript, conversations};

use crate::actions::Order;
use crate::ask::{Consultation, Manner};
use crate::narrative::Watcher;
use gate::{Gate, Worth};
use uses::Uses;
use working::Conversation;

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Message {
    pub message: String,
    /// Left out, it begins a new one.
    pub conversation: Option<String>,
    /// Anchors phrases such as "last week".
    #[schema(value_type = Option<String>)]
    pub now: Option<ClinicalTime>,
    /// Adds the prompt, the scores and the token counts to a generated answer.
    #[serde(default)]
    pub explain: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ChatReply)]
pub struct Reply {
    #[serde(flatten)]
    pub answer: Answer,
    pub conversation: String,
    /// What the message added or changed.
    pub remembered: Vec<Remembered>,
    pub gate: Verdict,
    /// The orders that it proposed, confirmed or cancelled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<Order>,
}

/// How the gate scored the message's best sentence.
#[derive(Serialize, ToSchema)]
#[schema(as = GateVerdict)]
pub struct Verdict {
    pub score: f64,
    pub threshold: f64,
    pub reason: Worth,
}

pub fn chat(platform: &Platform, caller: &Caller, patient: PatientId, message: &Message) -> Result<Reply> {
    chat_watched(platform, caller, patient, message, None)
}

pub fn chat_watched(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    message: &Message,
    watcher: Option<&dyn Watcher>,
) -> Result<Reply> {
    let permit = platform.store.chart_permit(caller, Action::Chat, patient)?;
    sentence::check_length(&message.message)?;
    let mut consultation = Consultation::open(platform, &permit, message.now, None)?;
    consultation.manner = Manner { explain: message.explain, watcher, ..Manner::default() };
    let id = message.conversation.as_deref();
    let opened = platform.store.read(&permit, |transaction| {
        let earlier =
            Conversation::open(transaction, &permit, id)?.recent(transaction, &permit, &consultation.chart)?;
        Ok((earlier, transaction.setting::<Gate>()?))
    });
    let (earlier, gate) = opened.map_err(|error| on_record(platform, &permit, error))?;
    let (mut reply, turn) = turn::take(&consultation, &earlier, gate, &message.message)?;
    let explanation = reply.answer.explanation.take();
    platform.store.write(&permit, |transaction| {
        let note = Note::about(permit.patient()).records(turn.records.clone());
        transaction.note(note.exchange(permit.patient(), &turn.message, &reply.answer)?);
        // Opened again, so that two messages at once both stay.
        let mut conversation = Conversation::open(transaction, &permit, id)?;
        conversation.push(transaction, &permit, &turn)?;
        reply.conversation = conversation.id;
        Uses::count(transaction, permit.patient(), &reply.answer)
    })?;
    reply.answer.explanation = explanation;
    Ok(reply)
}

/// A conversation or an order that is "not found" may be someone else's, so the attempt is audited as a refusal.
pub(crate) fn on_record(platform: &Platform, permit: &ChartPermit, error: Error) -> Error {
    if error.code == Code::NotFound { platform.store.refuse(permit, Some(permit.patient().id), error) } else { error }
}
