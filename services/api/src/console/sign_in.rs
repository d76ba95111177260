//! The routes that begin, prolong and end a session. They set no cookie, so no other site can act for the user.

use actix_web::HttpResponse;
use actix_web::web::{Data, Json, Query};
use anamnesis_memory::Platform;
use serde::Deserialize;

use super::provider::{self, Arrival, Departure};
use super::sessions::{self, SignedIn};
use crate::error::Reply;
use crate::session::blocking;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Proof {
    Link(String),
    Provider(Arrival),
}

#[derive(Deserialize)]
pub(super) struct Held {
    token: String,
}

#[derive(Deserialize)]
pub(super) struct Named {
    tenant: String,
}

pub(super) async fn provider(platform: Data<Platform>, named: Query<Named>) -> Reply<Json<Departure>> {
    blocking(move || provider::departure(&platform.store, &named.tenant)).await.map(Json)
}

pub(super) async fn open(platform: Data<Platform>, Json(proof): Json<Proof>) -> Reply<Json<SignedIn>> {
    let opened = blocking(move || match proof {
        Proof::Link(link) => sessions::open_by_link(&platform.store, &link),
        Proof::Provider(arrival) => provider::arrive(&platform.store, &arrival),
    });
    opened.await.map(Json)
}

pub(super) async fn prolong(platform: Data<Platform>, held: Json<Held>) -> Reply<Json<SignedIn>> {
    blocking(move || sessions::prolong(&platform.store, &held.token)).await.map(Json)
}

pub(super) async fn close(platform: Data<Platform>, held: Json<Held>) -> Reply<HttpResponse> {
    blocking(move || sessions::close(&platform.store, &held.token)).await?;
    Ok(HttpResponse::NoContent().finish())
}
