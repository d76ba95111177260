//! Evaluation runs, and clinicians' feedback on answers.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path, Query};
use anamnesis_core::PatientId;
use anamnesis_evaluation::Run;
use anamnesis_evaluation::feedback::{self, Feedback, Flag, Review, State};
use anamnesis_evaluation::runs::{self, Comparison};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::Reply;
use crate::session::Session;

routes![list_evaluations, get_evaluation, compare_evaluations, flag_answer, list_feedback, review_feedback];

#[derive(Serialize, ToSchema)]
#[schema(as = EvaluationRuns)]
struct Runs {
    runs: Vec<Run>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = FeedbackList)]
struct Queue {
    feedback: Vec<Feedback>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct Wanted {
    /// `waiting` unless given.
    #[param(inline)]
    state: Option<State>,
}

/// The stored runs, newest first and without their cases.
#[utoipa::path(get, path = "/v1/evaluations", responses((status = 200, body = Runs)))]
async fn list_evaluations(session: Session) -> Reply<Json<Runs>> {
    session.json(|platform, caller| Ok(Runs { runs: runs::list(platform, caller)? })).await
}

/// One run with its cases. Those about a patient come only to a clinician who sees all of that chart.
#[utoipa::path(get, path = "/v1/evaluations/{id}", params(("id" = String, Path)), responses((status = 200, body = Run)))]
async fn get_evaluation(session: Session, id: Path<String>) -> Reply<Json<Run>> {
    session.json(move |platform, caller| runs::get(platform, caller, &id)).await
}

/// What changed from the run `id` to the run `other`, down to the case.
#[utoipa::path(
    get, path = "/v1/evaluations/{id}/compare/{other}", params(("id" = String, Path), ("other" = String, Path)),
    responses((status = 200, body = Comparison)),
)]
async fn compare_evaluations(session: Session, ids: Path<(String, String)>) -> Reply<Json<Comparison>> {
    session.json(move |platform, caller| runs::compare(platform, caller, &ids.0, &ids.1)).await
}

/// Flags or corrects an answer. It changes nothing in the chart.
#[utoipa::path(
    post, path = "/v1/patients/{id}/feedback", params(("id" = PatientId, Path)), request_body = Flag,
    responses((status = 201, body = Feedback)),
)]
async fn flag_answer(session: Session, id: Path<PatientId>, Json(flag): Json<Flag>) -> Reply<HttpResponse> {
    let flagged = session.run(move |platform, caller| feedback::flag(platform, caller, *id, &flag)).await?;
    Ok(HttpResponse::Created().json(flagged))
}

/// The review queue, oldest first, from the charts of which the caller sees everything.
#[utoipa::path(get, path = "/v1/feedback", params(Wanted), responses((status = 200, body = Queue)))]
async fn list_feedback(session: Session, wanted: Query<Wanted>) -> Reply<Json<Queue>> {
    let state = wanted.state.unwrap_or(State::Waiting);
    session.json(move |platform, caller| Ok(Queue { feedback: feedback::list(platform, caller, state)? })).await
}

/// Makes a flag an evaluation case or a training example, or dismisses it. A decision is final.
#[utoipa::path(
    post, path = "/v1/patients/{id}/feedback/{feedback}/review",
    params(("id" = PatientId, Path), ("feedback" = String, Path)), request_body = Review,
    responses((status = 200, body = Feedback)),
)]
async fn review_feedback(
    session: Session,
    ids: Path<(PatientId, String)>,
    Json(review): Json<Review>,
) -> Reply<Json<Feedback>> {
    session.json(move |platform, caller| feedback::review(platform, caller, ids.0, &ids.1, &review)).await
}
