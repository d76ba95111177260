//! Finding a patient, and reading their chart.

use actix_web::web::{Json, Path};
use actix_web::{HttpRequest, HttpResponse};
use anamnesis_conversation::ask::{self, Query, Question, Recall};
use anamnesis_core::{Answer, PatientId, RecordId};
use anamnesis_memory::recall::Recalled;
use anamnesis_memory::{Banner, Search, SourceVersion};
use serde::Serialize;
use utoipa::ToSchema;

use super::events;
use crate::error::Reply;
use crate::metrics;
use crate::session::Session;

routes![search, ask_question, run_query, recall, record_history];

#[derive(Serialize, ToSchema)]
struct Patients {
    patients: Vec<Banner>,
}

/// Every patient who matches.
#[utoipa::path(post, path = "/v1/patients/search", request_body = Search, responses((status = 200, body = Patients)))]
async fn search(session: Session, search: Json<Search>) -> Reply<Json<Patients>> {
    session.json(move |platform, caller| Ok(Patients { patients: platform.search(caller, &search)? })).await
}

/// Answers a question. It never writes a memory.
///
/// With `Accept: text/event-stream` it sends `evidence`, each checked `sentence`, and then the `answer`.
#[utoipa::path(post, path = "/v1/patients/{id}/ask", params(("id" = PatientId, Path)), request_body = Question, responses((status = 200, body = Answer)))]
async fn ask_question(
    session: Session,
    request: HttpRequest,
    id: Path<PatientId>,
    question: Json<Question>,
) -> Reply<HttpResponse> {
    events::answer(session, &request, move |platform, caller, watcher| {
        ask::ask_watched(platform, caller, *id, &question, watcher)
            .inspect(|answer| metrics::count_answer(answer.status))
    })
    .await
}

/// Runs a typed plan.
#[utoipa::path(post, path = "/v1/patients/{id}/query", params(("id" = PatientId, Path)), request_body = Query, responses((status = 200, body = Answer)))]
async fn run_query(session: Session, id: Path<PatientId>, query: Json<Query>) -> Reply<Json<Answer>> {
    let answer = session.json(move |platform, caller| ask::query(platform, caller, *id, &query));
    answer.await.inspect(|answer| metrics::count_answer(answer.status))
}

#[derive(Serialize, ToSchema)]
struct Memories {
    memories: Vec<Recalled>,
    /// Whether some of the chart is kept from this reader.
    incomplete: bool,
}

/// The memories that bear on a query, best first.
#[utoipa::path(post, path = "/v1/patients/{id}/recall", params(("id" = PatientId, Path)), request_body = Recall, responses((status = 200, body = Memories)))]
async fn recall(session: Session, id: Path<PatientId>, request: Json<Recall>) -> Reply<Json<Memories>> {
    let recalled = session.run(move |platform, caller| ask::recall(platform, caller, *id, &request));
    recalled.await.map(|(memories, incomplete)| Json(Memories { memories, incomplete }))
}

#[derive(Serialize, ToSchema)]
struct Versions {
    versions: Vec<SourceVersion>,
}

/// Every version of a cited record as it was sent, oldest first. A memory's id begins with that of its record.
#[utoipa::path(
    get, path = "/v1/patients/{id}/records/{record}", params(("id" = PatientId, Path), ("record" = RecordId, Path)),
    responses((status = 200, body = Versions)),
)]
async fn record_history(session: Session, ids: Path<(PatientId, RecordId)>) -> Reply<Json<Versions>> {
    session.json(move |platform, caller| Ok(Versions { versions: platform.source(caller, ids.0, ids.1)? })).await
}
