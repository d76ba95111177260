//! Training, and the adapters that it makes.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path};
use anamnesis_core::PatientId;
use anamnesis_memory::adapters::{Kind, Manifest};
use anamnesis_memory::jobs::Status;
use anamnesis_trainer::catalog::{self, PatientTraining};
use anamnesis_trainer::status::{self, Activity};
use anamnesis_trainer::{Request, jobs};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::jobs::accepted;
use crate::error::Reply;
use crate::session::Session;

routes![
    train,
    train_patient,
    patient_training,
    end_patient_training,
    roll_back_patient,
    list_adapters,
    roll_back_adapter,
    show_adapter,
    retire_adapter,
    promote_adapter,
    adapter_weights,
    adapter_config,
    activity,
];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct OfKind {
    kind: Kind,
}

#[derive(Serialize, ToSchema)]
struct Adapters {
    adapters: Vec<Manifest>,
}

#[derive(Serialize, ToSchema)]
struct RolledBack {
    /// The adapter that is now live.
    live: Option<String>,
}

/// Trains the domain adapter or the gate. The adapter has the job's id.
#[utoipa::path(post, path = "/v1/training", request_body = Request, responses((status = 202, body = Status)))]
async fn train(session: Session, Json(request): Json<Request>) -> Reply<HttpResponse> {
    Ok(accepted(&session.run(move |platform, caller| jobs::submit(&platform.store, caller, request)).await?))
}

/// Opts the patient in, and trains their own adapter by `sleep` or `nap`.
#[utoipa::path(
    post, path = "/v1/patients/{id}/training", params(("id" = PatientId, Path)), request_body = OfKind,
    responses((status = 202, body = Status)),
)]
async fn train_patient(
    session: Session,
    id: Path<PatientId>,
    Json(OfKind { kind }): Json<OfKind>,
) -> Reply<HttpResponse> {
    let submitted = session.run(move |platform, caller| jobs::submit_for_patient(&platform.store, caller, *id, kind));
    Ok(accepted(&submitted.await?))
}

/// The patient's adapters, which of their facts are baked, and their last training job.
#[utoipa::path(
    get, path = "/v1/patients/{id}/training", params(("id" = PatientId, Path)),
    responses((status = 200, body = PatientTraining)),
)]
async fn patient_training(session: Session, id: Path<PatientId>) -> Reply<Json<PatientTraining>> {
    session.json(move |platform, caller| catalog::of_patient(platform, caller, *id)).await
}

/// Opts the patient out, and destroys their adapters.
#[utoipa::path(delete, path = "/v1/patients/{id}/training", params(("id" = PatientId, Path)), responses((status = 204)))]
async fn end_patient_training(session: Session, id: Path<PatientId>) -> Reply<HttpResponse> {
    session.run(move |platform, caller| jobs::opt_out(platform, caller, *id)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Takes the patient's live sleep or nap out of service.
#[utoipa::path(
    post, path = "/v1/patients/{id}/training/rollback", params(("id" = PatientId, Path)), request_body = OfKind,
    responses((status = 200, body = RolledBack)),
)]
async fn roll_back_patient(
    session: Session,
    id: Path<PatientId>,
    Json(OfKind { kind }): Json<OfKind>,
) -> Reply<Json<RolledBack>> {
    let live =
        session.run(move |platform, caller| catalog::rollback_patient(&platform.store, caller, *id, kind)).await?;
    Ok(Json(RolledBack { live }))
}

/// The tenant's shared adapters, newest first, and the shipped one, whose id is `default`.
#[utoipa::path(get, path = "/v1/adapters", responses((status = 200, body = Adapters)))]
async fn list_adapters(session: Session) -> Reply<Json<Adapters>> {
    session.json(|platform, caller| Ok(Adapters { adapters: catalog::list(&platform.store, caller)? })).await
}

/// Takes the live adapter of a kind out of service, and brings back the one before.
#[utoipa::path(post, path = "/v1/adapters/rollback", request_body = OfKind, responses((status = 200, body = RolledBack)))]
async fn roll_back_adapter(session: Session, Json(OfKind { kind }): Json<OfKind>) -> Reply<Json<RolledBack>> {
    session
        .json(move |platform, caller| Ok(RolledBack { live: catalog::rollback(&platform.store, caller, kind)? }))
        .await
}

/// An adapter's lineage, loss curve and checks.
#[utoipa::path(get, path = "/v1/adapters/{id}", params(("id" = String, Path)), responses((status = 200, body = Manifest)))]
async fn show_adapter(session: Session, id: Path<String>) -> Reply<Json<Manifest>> {
    session.json(move |platform, caller| catalog::show(&platform.store, caller, &id)).await
}

/// Destroys an adapter's weights. Its manifest stays.
#[utoipa::path(delete, path = "/v1/adapters/{id}", params(("id" = String, Path)), responses((status = 204)))]
async fn retire_adapter(session: Session, id: Path<String>) -> Reply<HttpResponse> {
    session.run(move |platform, caller| catalog::retire(&platform.store, caller, &id)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Puts an adapter to the checks, and makes it live if it passes.
#[utoipa::path(post, path = "/v1/adapters/{id}/promote", params(("id" = String, Path)), responses((status = 202, body = Status)))]
async fn promote_adapter(session: Session, id: Path<String>) -> Reply<HttpResponse> {
    Ok(accepted(&session.run(move |platform, caller| jobs::submit_promotion(&platform.store, caller, &id)).await?))
}

/// PEFT's `adapter_model.safetensors`.
#[utoipa::path(
    get, path = "/v1/adapters/{id}/weights", params(("id" = String, Path)),
    responses((status = 200, body = String, content_type = "application/octet-stream")),
)]
async fn adapter_weights(session: Session, id: Path<String>) -> Reply<HttpResponse> {
    let exported = session.run(move |platform, caller| catalog::export(&platform.store, caller, &id)).await?;
    Ok(HttpResponse::Ok().content_type("application/octet-stream").body(exported.weights))
}

/// PEFT's `adapter_config.json`.
#[utoipa::path(get, path = "/v1/adapters/{id}/config", params(("id" = String, Path)), responses((status = 200, body = Object)))]
async fn adapter_config(session: Session, id: Path<String>) -> Reply<HttpResponse> {
    let config = session.run(move |platform, caller| catalog::config(&platform.store, caller, &id)).await?;
    Ok(HttpResponse::Ok().content_type("application/json").body(config))
}

/// What is being indexed or trained. All has caught up when `is_idle` is true.
#[utoipa::path(get, path = "/v1/status", responses((status = 200, body = Activity)))]
async fn activity(session: Session) -> Reply<Json<Activity>> {
    session.json(status::activity).await
}
