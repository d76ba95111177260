//! What a privacy officer does.

mod access;
mod audit;
pub(super) mod download;
mod records;

use actix_web::web::ServiceConfig;
use utoipa::openapi::OpenApi;

pub(super) fn describe() -> OpenApi {
    access::describe().merge_from(audit::describe()).merge_from(records::describe())
}

pub(super) fn mount(config: &mut ServiceConfig) {
    access::mount(config);
    audit::mount(config);
    records::mount(config);
}
