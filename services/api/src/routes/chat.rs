//! The chat routes.

pub(super) fn describe() -> utoipa::openapi::OpenApi {
    utoipa::openapi::OpenApi::default()
}

pub(super) fn mount(_: &mut actix_web::web::ServiceConfig) {}
