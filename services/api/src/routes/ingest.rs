//! Taking records in, and reviewing those that are in no chart.

use actix_web::web::{self, Json};
use actix_web::{HttpMessage, HttpRequest};
use anamnesis_core::{Code, Error, Feed, PatientId, Result};
use anamnesis_ingest::readers::{Input, Options, limits};
use anamnesis_ingest::review::{self, Decision, PendingList};
use anamnesis_ingest::{Ingest, Report, Reprocessed};
use anamnesis_memory::handles;
use anamnesis_store::{Action, PendingState};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::error::Reply;
use crate::metrics;
use crate::session::Session;

routes![ingest, list_pending, retry_pending, resolve_pending, reprocess];

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Upload {
    /// The feed that the record ids belong to.
    source: Option<String>,
    /// Whose plain note or table it is.
    patient: Option<PatientId>,
    /// When a plain note was written.
    date: Option<String>,
    /// Whether a table's 03/04/2025 is 3 April.
    day_first: Option<bool>,
    decimal_comma: Option<bool>,
    /// A table's headings by field, as a JSON object.
    columns: Option<String>,
}

impl Upload {
    pub(super) fn feed(&self) -> Feed {
        self.source.clone().map(Feed).unwrap_or_default()
    }

    pub(super) fn options(&self, request: &HttpRequest) -> Result<Options> {
        let columns = self.columns.as_deref().map(serde_json::from_str).transpose();
        let media_type = request.mime_type().map_err(Error::invalid)?;
        Ok(Options {
            patient: self.patient.map(handles::own_reference),
            date: self.date.as_deref().map(str::parse).transpose().map_err(|error: Error| error.at("date"))?,
            columns: columns.map_err(|error| Error::invalid(error).at("columns"))?.unwrap_or_default(),
            day_first: self.day_first,
            decimal_comma: self.decimal_comma,
            encoding: media_type.and_then(|media_type| Some(media_type.get_param("charset")?.to_string())),
        })
    }
}

/// Refuses a body that is too large before reading it, where its length is declared.
pub(super) async fn file_body(request: &HttpRequest, payload: web::Payload) -> Result<web::Bytes> {
    let too_large = || {
        Error::new(
            Code::TooLarge,
            format!(
                "a request may have at most {} MiB: split it, or use `anamnesis ingest`",
                limits::DOCUMENT_BYTES >> 20
            ),
        )
    };
    let declared = request.get_header::<actix_web::http::header::ContentLength>();
    if declared.is_some_and(|length| length.0 > limits::DOCUMENT_BYTES) {
        return Err(too_large());
    }
    payload.to_bytes_limited(limits::DOCUMENT_BYTES).await.map_err(|_| too_large())?.map_err(Error::invalid)
}

/// Takes in one file, and answers once it is durable and searchable.
#[utoipa::path(
    post, path = "/v1/ingest", params(Upload),
    request_body(content(
        (String = "application/fhir+json"), (String = "application/fhir+ndjson"), (String = "x-application/hl7-v2+er7"),
        (String = "application/xml"), (String = "text/csv"), (String = "text/plain"),
    )),
    responses((status = 200, body = Report)),
)]
async fn ingest(
    session: Session,
    request: HttpRequest,
    upload: web::Query<Upload>,
    payload: web::Payload,
) -> Reply<Json<Report>> {
    let permit = session.run(|platform, caller| platform.store.permit(caller, Action::Ingest)).await?;
    let (options, media_type) = (upload.options(&request)?, request.content_type().to_ascii_lowercase());
    let body = file_body(&request, payload).await?;
    let report = session.json(move |platform, _| {
        let mut ingest = Ingest::new(platform, &permit, upload.feed())?;
        let media_type = Some(media_type.as_str()).filter(|media_type| !media_type.is_empty());
        let input = Input { name: "the request", media_type, bytes: Box::new(&body[..]), options: &options };
        ingest.input(input).map_err(|error| platform.store.refuse(&permit, None, error))?;
        ingest.finish()
    });
    report.await.inspect(|report| metrics::count_records(report))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Selection {
    #[param(inline)]
    state: Option<PendingState>,
    /// 1,000 unless given.
    limit: Option<usize>,
}

/// Records that wait, are held for review, or were rejected.
#[utoipa::path(get, path = "/v1/pending", params(Selection), responses((status = 200, body = PendingList)))]
async fn list_pending(session: Session, selection: web::Query<Selection>) -> Reply<Json<PendingList>> {
    session
        .json(move |platform, caller| review::list(platform, caller, selection.state, selection.limit.unwrap_or(1000)))
        .await
}

/// Tries waiting and rejected records again.
#[utoipa::path(post, path = "/v1/pending/retry", responses((status = 200, body = Report)))]
async fn retry_pending(session: Session) -> Reply<Json<Report>> {
    session.json(review::retry).await
}

/// Decides what becomes of a pending record.
#[utoipa::path(post, path = "/v1/pending/{id}/resolve", params(("id" = String, Path)), request_body = Decision, responses((status = 200, body = Report)))]
async fn resolve_pending(session: Session, id: web::Path<String>, decision: Json<Decision>) -> Reply<Json<Report>> {
    session.json(move |platform, caller| review::resolve(platform, caller, &id, &decision)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reprocess {
    /// Every patient, unless given.
    patient: Option<PatientId>,
}

/// Derives charts again from their sources.
#[utoipa::path(post, path = "/v1/reprocess", request_body = Reprocess, responses((status = 200, body = Reprocessed)))]
async fn reprocess(session: Session, request: Json<Reprocess>) -> Reply<Json<Reprocessed>> {
    session.json(move |platform, caller| anamnesis_ingest::reprocess(platform, caller, request.patient)).await
}
