//! Long work: large uploads and questions put to a cohort.

use actix_web::web::{self, Json, Path};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use anamnesis_conversation::cohort::{self, Cohort, Counts, Criteria, Format, Listed, Row};
use anamnesis_core::JobId;
use anamnesis_ingest::upload;
use anamnesis_memory::jobs::{self, Status};
use anamnesis_store::Action;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::ingest::{Upload, file_body};
use super::privacy::download::download;
use crate::error::Reply;
use crate::session::Session;
use crate::worker;

routes![
    submit_upload,
    submit_cohort,
    job_status,
    cancel_job,
    resume_job,
    job_results,
    job_counts,
    list_jobs,
    read_cohort
];

pub(super) fn accepted(status: &Status) -> HttpResponse {
    worker::wake();
    HttpResponse::Accepted().json(status)
}

/// Takes what `/v1/ingest` takes, and answers once the file is durable. The job's status has the report.
#[utoipa::path(
    post, path = "/v1/uploads", params(Upload), request_body(content = String, content_type = "*/*"),
    responses((status = 202, body = Status)),
)]
async fn submit_upload(
    session: Session,
    request: HttpRequest,
    query: web::Query<Upload>,
    payload: web::Payload,
) -> Reply<HttpResponse> {
    let permit = session.run(|platform, caller| platform.store.permit(caller, Action::Ingest)).await?;
    let media_type = Some(request.content_type().to_ascii_lowercase()).filter(|media_type| !media_type.is_empty());
    let file = upload::Upload { feed: query.feed(), media_type, options: query.options(&request)? };
    let body = file_body(&request, payload).await?;
    Ok(accepted(&session.run(move |platform, _| upload::submit(platform, &permit, file, &body)).await?))
}

/// Asks one question of every patient, or of those chosen by list or by criteria.
#[utoipa::path(post, path = "/v1/jobs", request_body = Cohort, responses((status = 202, body = Status)))]
async fn submit_cohort(session: Session, Json(request): Json<Cohort>) -> Reply<HttpResponse> {
    Ok(accepted(&session.run(move |platform, caller| cohort::submit(platform, caller, request)).await?))
}

/// A job's state and progress.
#[utoipa::path(get, path = "/v1/jobs/{id}", params(("id" = JobId, Path)), responses((status = 200, body = Status)))]
async fn job_status(session: Session, id: Path<JobId>) -> Reply<Json<Status>> {
    session.json(move |platform, caller| jobs::status(&platform.store, caller, *id)).await
}

/// Stops a job. What it has done stays.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", params(("id" = JobId, Path)), responses((status = 200, body = Status)))]
async fn cancel_job(session: Session, id: Path<JobId>) -> Reply<Json<Status>> {
    let status = session.json(move |platform, caller| {
        let store = &platform.store;
        let status = jobs::cancel(store, caller, *id)?;
        store.write(&store.permit(caller, Action::Job)?, |transaction| upload::discard(transaction, *id))?;
        Ok(status)
    });
    status.await
}

/// Goes on with a cohort job that was cancelled or failed.
#[utoipa::path(post, path = "/v1/jobs/{id}/resume", params(("id" = JobId, Path)), responses((status = 202, body = Status)))]
async fn resume_job(session: Session, id: Path<JobId>) -> Reply<HttpResponse> {
    Ok(accepted(&session.run(move |platform, caller| jobs::resume(&platform.store, caller, *id)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct Wanted {
    #[serde(default)]
    #[param(inline, required = false)]
    format: Format,
}

/// A line for each patient of the cohort who has been answered so far.
#[utoipa::path(
    get, path = "/v1/jobs/{id}/results", params(("id" = JobId, Path), Wanted),
    responses((status = 200, content((Row = "application/x-ndjson"), (String = "text/csv")))),
)]
async fn job_results(session: Session, id: Path<JobId>, wanted: web::Query<Wanted>) -> Reply<HttpResponse> {
    let format = wanted.format;
    let media_type = if format == Format::Csv { "text/csv; charset=utf-8" } else { "application/x-ndjson" };
    download(session, media_type, move |platform, caller, out| cohort::results(platform, caller, *id, format, out))
        .await
}

/// How many patients gave each answer, without the cells of 1 to 10, and how the cohort was defined.
#[utoipa::path(get, path = "/v1/jobs/{id}/counts", params(("id" = JobId, Path)), responses((status = 200, body = Counts)))]
async fn job_counts(session: Session, id: Path<JobId>) -> Reply<Json<Counts>> {
    session.json(move |platform, caller| cohort::counts(platform, caller, *id)).await
}

/// Your latest jobs, the newest first.
#[utoipa::path(get, path = "/v1/jobs", responses((status = 200, body = Vec<Listed>)))]
async fn list_jobs(session: Session) -> Reply<Json<Vec<Listed>>> {
    session.json(cohort::list).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = CohortDescription)]
struct Described {
    /// Such as "diabetics with last A1c above 9 and no statin".
    text: String,
}

/// The criteria that a description is read as.
#[utoipa::path(post, path = "/v1/cohorts/read", request_body = Described, responses((status = 200, body = Criteria)))]
async fn read_cohort(session: Session, Json(request): Json<Described>) -> Reply<Json<Criteria>> {
    session.json(move |platform, caller| cohort::read(platform, caller, &request.text)).await
}
