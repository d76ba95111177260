//! A chart, page by page.

use actix_web::web::{Json, Path, Query};
use anamnesis_conversation::browse::{
    self, Highlight, Memories, Overview, Page, Results, Source, Test, Timeline, Wanted,
};
use anamnesis_core::{MemoryId, PatientId};
use anamnesis_memory::Banner;

use crate::error::Reply;
use crate::session::Session;

routes![recent_patients, show_overview, show_timeline, show_results, show_memories, show_source];

/// The charts whose overview the caller opened last.
#[utoipa::path(get, path = "/v1/recent-patients", responses((status = 200, body = Vec<Banner>)))]
async fn recent_patients(session: Session) -> Reply<Json<Vec<Banner>>> {
    session.json(|platform, caller| platform.recent_patients(caller)).await
}

/// Identifiers, allergies, problems, current drugs, abnormal results and alerts.
#[utoipa::path(get, path = "/v1/patients/{id}/overview", params(("id" = PatientId, Path)), responses((status = 200, body = Overview)))]
async fn show_overview(session: Session, id: Path<PatientId>) -> Reply<Json<Overview>> {
    session.json(move |platform, caller| browse::overview(platform, caller, *id)).await
}

/// Facts and notes, the latest first.
#[utoipa::path(get, path = "/v1/patients/{id}/timeline", params(("id" = PatientId, Path), Page), responses((status = 200, body = Timeline)))]
async fn show_timeline(session: Session, id: Path<PatientId>, page: Query<Page>) -> Reply<Json<Timeline>> {
    session.json(move |platform, caller| browse::timeline(platform, caller, *id, &page)).await
}

/// Each test's results over time, with their reference ranges.
#[utoipa::path(post, path = "/v1/patients/{id}/results", params(("id" = PatientId, Path)), request_body = Test, responses((status = 200, body = Results)))]
async fn show_results(session: Session, id: Path<PatientId>, test: Json<Test>) -> Reply<Json<Results>> {
    session.json(move |platform, caller| browse::results(platform, caller, *id, &test)).await
}

/// The words of cited memories.
#[utoipa::path(post, path = "/v1/patients/{id}/citations", params(("id" = PatientId, Path)), request_body = Wanted, responses((status = 200, body = Memories)))]
async fn show_memories(session: Session, id: Path<PatientId>, wanted: Json<Wanted>) -> Reply<Json<Memories>> {
    session.json(move |platform, caller| browse::memories(platform, caller, *id, &wanted)).await
}

/// A cited memory, and its note with the span marked.
#[utoipa::path(
    get, path = "/v1/patients/{id}/citations/{memory}", params(("id" = PatientId, Path), ("memory" = String, Path), Highlight),
    responses((status = 200, body = Source)),
)]
async fn show_source(
    session: Session,
    ids: Path<(PatientId, MemoryId)>,
    highlight: Query<Highlight>,
) -> Reply<Json<Source>> {
    session.json(move |platform, caller| browse::source(platform, caller, ids.0, ids.1, &highlight)).await
}
