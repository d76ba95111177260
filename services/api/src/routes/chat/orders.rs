//! Proposing an order, and deciding on it.

use actix_web::web::{Json, Path};
use anamnesis_conversation::actions::{self, Decision, Order};
use anamnesis_core::PatientId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Reply;
use crate::session::Session;

routes![propose_order, list_orders, confirm_order, cancel_order];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewOrder {
    /// "Order a potassium for next week".
    text: String,
}

#[derive(Serialize, ToSchema)]
struct Orders {
    orders: Vec<Order>,
}

/// Makes a checked proposal for each thing ordered. Nothing is sent.
#[utoipa::path(post, path = "/v1/patients/{id}/orders", params(("id" = PatientId, Path)), request_body = NewOrder, responses((status = 200, body = Orders)))]
async fn propose_order(session: Session, id: Path<PatientId>, new: Json<NewOrder>) -> Reply<Json<Orders>> {
    session
        .json(move |platform, caller| Ok(Orders { orders: actions::propose(platform, caller, *id, &new.text)? }))
        .await
}

/// The patient's orders. Those that are open are checked anew.
#[utoipa::path(get, path = "/v1/patients/{id}/orders", params(("id" = PatientId, Path)), responses((status = 200, body = Orders)))]
async fn list_orders(session: Session, id: Path<PatientId>) -> Reply<Json<Orders>> {
    session.json(move |platform, caller| Ok(Orders { orders: actions::list(platform, caller, *id)? })).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Confirmation {
    /// Why it should go ahead despite a warning.
    reason: Option<String>,
}

/// Sends a proposal to the tenant's driver; 409 if a check stands in its way.
#[utoipa::path(
    post, path = "/v1/patients/{id}/orders/{order}/confirm", params(("id" = PatientId, Path), ("order" = String, Path)),
    request_body = Confirmation, responses((status = 200, body = Order)),
)]
async fn confirm_order(
    session: Session,
    ids: Path<(PatientId, String)>,
    Json(body): Json<Confirmation>,
) -> Reply<Json<Order>> {
    decide(session, ids, Decision::Confirm(body.reason)).await
}

/// Drops a proposal.
#[utoipa::path(
    post, path = "/v1/patients/{id}/orders/{order}/cancel", params(("id" = PatientId, Path), ("order" = String, Path)),
    responses((status = 200, body = Order)),
)]
async fn cancel_order(session: Session, ids: Path<(PatientId, String)>) -> Reply<Json<Order>> {
    decide(session, ids, Decision::Cancel).await
}

async fn decide(session: Session, ids: Path<(PatientId, String)>, decision: Decision) -> Reply<Json<Order>> {
    let decided = session.json(move |platform, caller| {
        let (order, refusal) = actions::decide(platform, caller, ids.0, &ids.1, &decision)?;
        refusal.map_or(Ok(order), Err)
    });
    decided.await
}
