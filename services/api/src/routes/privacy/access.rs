//! Who may come in, and what they may open.

use actix_web::HttpResponse;
use actix_web::web::{Json, Path, Query};
use anamnesis_core::{PatientId, Result};
use anamnesis_privacy::safeguards::{self, Change};
use anamnesis_privacy::users;
use anamnesis_store::{Caller, Provider, Revocation, Safeguards, Store};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::Reply;
use crate::session::Session;
use crate::tokens::providers;

routes![
    show_safeguards,
    change_safeguards,
    break_glass,
    list_revocations,
    revoke_user,
    reinstate_user,
    list_providers,
    add_provider,
    remove_provider,
    rotate_key,
];

async fn done(
    session: Session,
    work: impl FnOnce(&Store, &Caller) -> Result<()> + Send + 'static,
) -> Reply<HttpResponse> {
    session.run(move |platform, caller| work(&platform.store, caller)).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// A patient's care team, legal hold and research opt-out.
#[utoipa::path(get, path = "/v1/patients/{id}/safeguards", params(("id" = PatientId, Path)), responses((status = 200, body = Safeguards)))]
async fn show_safeguards(session: Session, id: Path<PatientId>) -> Reply<Json<Safeguards>> {
    session.json(move |platform, caller| safeguards::show(&platform.store, caller, *id)).await
}

/// Changes one of them.
#[utoipa::path(post, path = "/v1/patients/{id}/safeguards", params(("id" = PatientId, Path)), request_body = Change, responses((status = 200, body = Safeguards)))]
async fn change_safeguards(session: Session, id: Path<PatientId>, change: Json<Change>) -> Reply<Json<Safeguards>> {
    session.json(move |platform, caller| safeguards::change(&platform.store, caller, *id, &change)).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Emergency {
    reason: String,
}

#[derive(Serialize, ToSchema)]
struct OpenedChart {
    until: String,
}

/// Opens one chart whole, for a while. A privacy officer will review it.
#[utoipa::path(post, path = "/v1/patients/{id}/break-glass", params(("id" = PatientId, Path)), request_body = Emergency, responses((status = 200, body = OpenedChart)))]
async fn break_glass(session: Session, id: Path<PatientId>, emergency: Json<Emergency>) -> Reply<Json<OpenedChart>> {
    let until =
        session.run(move |platform, caller| safeguards::break_glass(&platform.store, caller, *id, &emergency.reason));
    Ok(Json(OpenedChart { until: until.await?.to_string() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct User {
    subject: String,
}

/// Those who are, or were, revoked.
#[utoipa::path(get, path = "/v1/users/revoked", responses((status = 200, body = Vec<Revocation>)))]
async fn list_revocations(session: Session) -> Reply<Json<Vec<Revocation>>> {
    session.json(|platform, caller| users::revocations(&platform.store, caller)).await
}

/// Stops all of a user's tokens.
#[utoipa::path(post, path = "/v1/users/revoke", request_body = User, responses((status = 204)))]
async fn revoke_user(session: Session, user: Json<User>) -> Reply<HttpResponse> {
    done(session, move |store, caller| users::revoke(store, caller, &user.subject)).await
}

/// Lets a revoked user's new tokens work.
#[utoipa::path(post, path = "/v1/users/reinstate", request_body = User, responses((status = 204)))]
async fn reinstate_user(session: Session, user: Json<User>) -> Reply<HttpResponse> {
    done(session, move |store, caller| users::reinstate(store, caller, &user.subject)).await
}

/// The tenant's identity providers.
#[utoipa::path(get, path = "/v1/providers", responses((status = 200, body = Vec<Provider>)))]
async fn list_providers(session: Session) -> Reply<Json<Vec<Provider>>> {
    session.json(|platform, caller| providers::list(&platform.store, caller)).await
}

/// Trusts an OpenID Connect issuer's tokens for one audience.
#[utoipa::path(post, path = "/v1/providers", request_body = Provider, responses((status = 204)))]
async fn add_provider(session: Session, provider: Json<Provider>) -> Reply<HttpResponse> {
    done(session, move |store, caller| providers::add(store, caller, &provider)).await
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct ProviderName {
    issuer: String,
    audience: String,
}

/// Stops trusting one.
#[utoipa::path(delete, path = "/v1/providers", params(ProviderName), responses((status = 204)))]
async fn remove_provider(session: Session, name: Query<ProviderName>) -> Reply<HttpResponse> {
    done(session, move |store, caller| providers::remove(store, caller, &name.issuer, &name.audience)).await
}

/// The root key serves every tenant, so only the command line rotates it.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "key", rename_all = "snake_case")]
enum Rotation {
    Tenant,
    Tokens,
}

/// Rotates the tenant's key, or the key of its own tokens, which then all stop working.
#[utoipa::path(post, path = "/v1/keys/rotate", request_body = Rotation, responses((status = 204)))]
async fn rotate_key(session: Session, rotation: Json<Rotation>) -> Reply<HttpResponse> {
    let rotate = move |store: &Store, caller: &Caller| match *rotation {
        Rotation::Tenant => store.rotate_tenant_key(caller, |_| Ok(())),
        Rotation::Tokens => store.rotate_token_key(caller),
    };
    done(session, rotate).await
}
