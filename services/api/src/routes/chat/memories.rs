//! Talking about a patient, and looking at what is remembered.

use actix_web::web::{Json, Path, Query};
use actix_web::{HttpRequest, HttpResponse};
use anamnesis_conversation::chat::{self, Message, PastChange, Receipt, Telling, ToldFact, Transcript};
use anamnesis_core::{ClinicalTime, PatientId};
use anamnesis_memory::profiles::Portrait;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::Reply;
use crate::metrics;
use crate::routes::events;
use crate::session::Session;

routes![send_message, list_conversations, show_conversation, remember, list_facts, memory_history, show_profile];

/// Answers a message, and remembers what is worth keeping in it.
///
/// With `Accept: text/event-stream` it sends `evidence`, each checked `sentence`, and then the `answer`.
#[utoipa::path(post, path = "/v1/patients/{id}/chat", params(("id" = PatientId, Path)), request_body = Message, responses((status = 200, body = chat::Reply)))]
async fn send_message(
    session: Session,
    request: HttpRequest,
    id: Path<PatientId>,
    message: Json<Message>,
) -> Reply<HttpResponse> {
    events::answer(session, &request, move |platform, caller, watcher| {
        chat::chat_watched(platform, caller, *id, &message, watcher)
            .inspect(|reply| metrics::count_answer(reply.answer.status))
    })
    .await
}

#[derive(Serialize, ToSchema)]
struct Conversations {
    conversations: Vec<Transcript>,
}

/// The caller's own conversations about a patient.
#[utoipa::path(get, path = "/v1/patients/{id}/conversations", params(("id" = PatientId, Path)), responses((status = 200, body = Conversations)))]
async fn list_conversations(session: Session, id: Path<PatientId>) -> Reply<Json<Conversations>> {
    let found = session.run(move |platform, caller| chat::conversations(platform, caller, *id, None));
    found.await.map(|conversations| Json(Conversations { conversations }))
}

/// A conversation's last turns, and the summary of those before.
#[utoipa::path(
    get, path = "/v1/patients/{id}/conversations/{conversation}", params(("id" = PatientId, Path), ("conversation" = String, Path)),
    responses((status = 200, body = Transcript)),
)]
async fn show_conversation(session: Session, ids: Path<(PatientId, String)>) -> Reply<Json<Transcript>> {
    session
        .json(move |platform, caller| Ok(chat::conversations(platform, caller, ids.0, Some(&ids.1))?.remove(0)))
        .await
}

/// Remembers a text, past the gate.
#[utoipa::path(post, path = "/v1/patients/{id}/memories", params(("id" = PatientId, Path)), request_body = Telling, responses((status = 200, body = Receipt)))]
async fn remember(session: Session, id: Path<PatientId>, telling: Json<Telling>) -> Reply<Json<Receipt>> {
    session.json(move |platform, caller| chat::remember(platform, caller, *id, &telling)).await
}

#[derive(Serialize, ToSchema)]
struct ToldFacts {
    facts: Vec<ToldFact>,
}

/// What was told in conversation, and still stands.
#[utoipa::path(get, path = "/v1/patients/{id}/facts", params(("id" = PatientId, Path)), responses((status = 200, body = ToldFacts)))]
async fn list_facts(session: Session, id: Path<PatientId>) -> Reply<Json<ToldFacts>> {
    session.json(move |platform, caller| Ok(ToldFacts { facts: chat::facts(platform, caller, *id)? })).await
}

#[derive(Serialize, ToSchema)]
struct PastChanges {
    changes: Vec<PastChange>,
}

/// Each change that conversation made to the chart, with its reason.
#[utoipa::path(get, path = "/v1/patients/{id}/history", params(("id" = PatientId, Path)), responses((status = 200, body = PastChanges)))]
async fn memory_history(session: Session, id: Path<PatientId>) -> Reply<Json<PastChanges>> {
    session.json(move |platform, caller| Ok(PastChanges { changes: chat::history(platform, caller, *id)? })).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Cut {
    /// Cuts the chart at this clinical time.
    #[param(value_type = Option<String>)]
    as_of: Option<ClinicalTime>,
}

/// The biography, the profiles and the insights.
#[utoipa::path(get, path = "/v1/patients/{id}/profile", params(("id" = PatientId, Path), Cut), responses((status = 200, body = Portrait)))]
async fn show_profile(session: Session, id: Path<PatientId>, cut: Query<Cut>) -> Reply<Json<Portrait>> {
    session.json(move |platform, caller| platform.portrait(caller, *id, cut.as_of)).await
}
