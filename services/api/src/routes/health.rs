//! The routes that need no token. They hold no patient data.

use std::time::Duration;

use actix_web::rt::time::timeout;
use actix_web::web;
use anamnesis_memory::Platform;
use utoipa::openapi::OpenApi;

use crate::error::Reply;
use crate::session::blocking;

routes![ready, metrics, description];

/// Whether the server can answer.
#[utoipa::path(get, path = "/readyz", responses((status = 200), (status = 503)))]
async fn ready(platform: web::Data<Platform>) -> Reply<&'static str> {
    blocking(move || platform.store.ping()).await.map(|()| "ready\n")
}

/// Prometheus metrics.
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String)))]
async fn metrics(platform: web::Data<Platform>) -> Reply<String> {
    // They are needed most when the database hangs.
    let _ = timeout(Duration::from_secs(3), web::block(move || crate::metrics::observe(&platform))).await;
    Ok(crate::metrics::text()?)
}

/// This description.
#[utoipa::path(get, path = "/openapi.json", responses((status = 200)))]
async fn description() -> web::Json<OpenApi> {
    web::Json(super::openapi())
}
