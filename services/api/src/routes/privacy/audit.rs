//! The audit log, and the reports drawn from it.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path, Query};
use anamnesis_core::PatientId;
use anamnesis_privacy::accounting::{self, BrokenGlass, Disclosed, StoredAnswer};
use anamnesis_privacy::audit::search::{self, Filter, Found};
use anamnesis_privacy::audit::{self, Export};
use anamnesis_privacy::glass_review::{self, GlassReview, Verdict};
use anamnesis_store::audit::{Checkpoint, Disclosure};
use serde::Deserialize;
use utoipa::ToSchema;

use super::download::download;
use crate::error::Reply;
use crate::session::Session;

routes![
    export_audit,
    search_audit,
    review_glass,
    sign_checkpoint,
    verify_audit,
    stored_answer,
    broken_glass,
    list_disclosures,
    record_disclosure
];

/// The audit log, as CSV, as FHIR AuditEvent resources or as a chain that can be verified.
#[utoipa::path(get, path = "/v1/audit", params(Export), responses((status = 200, body = String)))]
async fn export_audit(session: Session, export: Query<Export>) -> Reply<HttpResponse> {
    let media_type = export.format.media_type();
    download(session, media_type, move |platform, caller, out| audit::export(&platform.store, caller, &export, out))
        .await
}

/// The events that match, 50 at a time and the latest first.
#[utoipa::path(get, path = "/v1/audit/events", params(Filter), responses((status = 200, body = Found)))]
async fn search_audit(session: Session, Query(filter): Query<Filter>) -> Reply<Json<Found>> {
    session.json(move |platform, caller| search::search(&platform.store, caller, filter)).await
}

/// Signs the end of the log. Keep the reply elsewhere.
#[utoipa::path(post, path = "/v1/audit/checkpoint", responses((status = 200, body = Checkpoint)))]
async fn sign_checkpoint(session: Session) -> Reply<Json<Checkpoint>> {
    session.json(|platform, caller| audit::checkpoint(&platform.store, caller)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Verification {
    /// Earlier ones, which were kept elsewhere.
    #[serde(default)]
    checkpoints: Vec<Checkpoint>,
}

/// A new checkpoint if the log is whole, and 409 if it is not.
#[utoipa::path(post, path = "/v1/audit/verify", request_body = Verification, responses((status = 200, body = Checkpoint)))]
async fn verify_audit(session: Session, request: Json<Verification>) -> Reply<Json<Checkpoint>> {
    session.json(move |platform, caller| audit::verify(&platform.store, caller, &request.checkpoints)).await
}

/// What was asked and shown in one event.
#[utoipa::path(get, path = "/v1/audit/answers/{event}", params(("event" = i64, Path)), responses((status = 200, body = StoredAnswer)))]
async fn stored_answer(session: Session, event: Path<i64>) -> Reply<Json<StoredAnswer>> {
    session.json(move |platform, caller| accounting::stored_answer(&platform.store, caller, *event)).await
}

/// Every time that someone broke the glass.
#[utoipa::path(get, path = "/v1/audit/broken-glass", responses((status = 200, body = Vec<BrokenGlass>)))]
async fn broken_glass(session: Session) -> Reply<Json<Vec<BrokenGlass>>> {
    session.json(|platform, caller| accounting::broken_glass(&platform.store, caller)).await
}

/// Says whether breaking the glass was justified.
#[utoipa::path(
    post, path = "/v1/audit/broken-glass/{event}/review", params(("event" = i64, Path)), request_body = Verdict,
    responses((status = 200, body = GlassReview)),
)]
async fn review_glass(session: Session, event: Path<i64>, verdict: Json<Verdict>) -> Reply<Json<GlassReview>> {
    session.json(move |platform, caller| glass_review::review(&platform.store, caller, *event, &verdict)).await
}

/// The accounting of disclosures, six years back.
#[utoipa::path(get, path = "/v1/patients/{id}/disclosures", params(("id" = PatientId, Path)), responses((status = 200, body = Vec<Disclosed>)))]
async fn list_disclosures(session: Session, id: Path<PatientId>) -> Reply<Json<Vec<Disclosed>>> {
    session.json(move |platform, caller| accounting::disclosures(&platform.store, caller, *id)).await
}

/// Records a disclosure that was made outside the product.
#[utoipa::path(post, path = "/v1/patients/{id}/disclosures", params(("id" = PatientId, Path)), request_body = Disclosure, responses((status = 204)))]
async fn record_disclosure(session: Session, id: Path<PatientId>, disclosure: Json<Disclosure>) -> Reply<HttpResponse> {
    session
        .run(move |platform, caller| accounting::record_disclosure(&platform.store, caller, *id, &disclosure))
        .await?;
    Ok(HttpResponse::NoContent().finish())
}
