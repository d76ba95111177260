//! The pages, scripts and styles, which are part of the program.

use actix_web::http::header;
use actix_web::{HttpResponse, web};
use anamnesis_core::Error;
use include_dir::{Dir, include_dir};

use crate::error::Reply;

static SITE: Dir = include_dir!("$CARGO_MANIFEST_DIR/console/site");

/// Nothing inline and nothing from elsewhere. With no Trusted Types policy allowed, no text can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

pub(super) async fn send(path: web::Path<String>) -> Reply<HttpResponse> {
    let path = if path.is_empty() { "index.html" } else { &path };
    let file = SITE.get_file(path).ok_or_else(|| Error::not_found("the console has no such file"))?;
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    Ok(HttpResponse::Ok()
        .content_type(media_type)
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::REFERRER_POLICY, "no-referrer"))
        .insert_header((header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"))
        .body(file.contents()))
}
