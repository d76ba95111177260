//! A tenant's settings.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path};
use serde_json::{Map, Value};

use crate::error::Reply;
use crate::session::Session;
use crate::settings;

routes![show_settings, set_setting];

/// Every setting, by name.
#[utoipa::path(get, path = "/v1/settings", responses((status = 200, body = Object)))]
async fn show_settings(session: Session) -> Reply<Json<Map<String, Value>>> {
    session.json(|platform, caller| settings::show(&platform.store, caller)).await
}

/// Replaces one setting.
#[utoipa::path(put, path = "/v1/settings/{name}", params(("name" = String, Path)), request_body = Object, responses((status = 204)))]
async fn set_setting(session: Session, name: Path<String>, Json(value): Json<Value>) -> Reply<HttpResponse> {
    session.run(move |platform, caller| settings::set(&platform.store, caller, &name, value)).await?;
    Ok(HttpResponse::NoContent().finish())
}
