//! Erasing, forgetting and exporting.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path, Query};
use anamnesis_core::PatientId;
use anamnesis_privacy::{self as privacy, Forgotten, What, research};
use anamnesis_store::Receipt;
use serde::Deserialize;
use utoipa::IntoParams;

use super::download::download;
use crate::error::Reply;
use crate::session::Session;

routes![erase_patient, erase_tenant, forget, export_patient, export_research];

const NDJSON: &str = "application/x-ndjson";

/// Erases the patient for good. A legal hold makes it 409.
#[utoipa::path(delete, path = "/v1/patients/{id}", params(("id" = PatientId, Path)), responses((status = 200, body = Receipt)))]
async fn erase_patient(session: Session, id: Path<PatientId>) -> Reply<Json<Receipt>> {
    session.json(move |platform, caller| privacy::erase_patient(platform, caller, *id)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Confirmation {
    /// The tenant's name.
    #[serde(default)]
    confirm: String,
}

/// Erases the caller's tenant for good, with its audit log.
#[utoipa::path(delete, path = "/v1/tenant", params(Confirmation), responses((status = 200, body = Receipt)))]
async fn erase_tenant(session: Session, query: Query<Confirmation>) -> Reply<Json<Receipt>> {
    session.json(move |platform, caller| privacy::erase_tenant(platform, caller, &query.confirm)).await
}

/// Forgets memories, or a topic, for good.
#[utoipa::path(post, path = "/v1/patients/{id}/forget", params(("id" = PatientId, Path)), request_body = What, responses((status = 200, body = Forgotten)))]
async fn forget(session: Session, id: Path<PatientId>, what: Json<What>) -> Reply<Json<Forgotten>> {
    session.json(move |platform, caller| privacy::forget(platform, caller, *id, &what)).await
}

/// All that is kept of a patient, as NDJSON.
#[utoipa::path(get, path = "/v1/patients/{id}/export", params(("id" = PatientId, Path)), responses((status = 200, body = String)))]
async fn export_patient(session: Session, id: Path<PatientId>) -> Reply<HttpResponse> {
    download(session, NDJSON, move |platform, caller, out| privacy::export_patient(platform, caller, *id, out)).await
}

/// Every patient who has not opted out, under fresh pseudonyms, as NDJSON.
#[utoipa::path(post, path = "/v1/exports/research", request_body = research::Request, responses((status = 200, body = String)))]
async fn export_research(session: Session, request: Json<research::Request>) -> Reply<HttpResponse> {
    download(session, NDJSON, move |platform, caller, out| research::export(platform, caller, &request, out).map(drop))
        .await
}
