//! Correcting who is who.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path};
use anamnesis_core::{PatientId, RecordId};
use anamnesis_ingest::identity;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::error::Reply;
use crate::session::Session;

routes![merge, unmerge, move_record];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Destination {
    into: PatientId,
}

/// Merges this patient into another, to whom their id then leads.
#[utoipa::path(post, path = "/v1/patients/{id}/merge", params(("id" = PatientId, Path)), request_body = Destination, responses((status = 204)))]
async fn merge(session: Session, id: Path<PatientId>, destination: Json<Destination>) -> Reply<HttpResponse> {
    session.run(move |platform, caller| identity::merge(platform, caller, *id, destination.into)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Gives a merged patient their own chart back.
#[utoipa::path(post, path = "/v1/patients/{id}/unmerge", params(("id" = PatientId, Path)), responses((status = 204)))]
async fn unmerge(session: Session, id: Path<PatientId>) -> Reply<HttpResponse> {
    session.run(move |platform, caller| identity::unmerge(platform, caller, *id)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Moves a misfiled record to another patient's chart.
#[utoipa::path(
    post, path = "/v1/patients/{id}/records/{record}/move", params(("id" = PatientId, Path), ("record" = RecordId, Path)),
    request_body = Destination, responses((status = 204)),
)]
async fn move_record(
    session: Session,
    ids: Path<(PatientId, RecordId)>,
    destination: Json<Destination>,
) -> Reply<HttpResponse> {
    session
        .run(move |platform, caller| identity::move_record(platform, caller, ids.1, ids.0, destination.into))
        .await?;
    Ok(HttpResponse::NoContent().finish())
}
