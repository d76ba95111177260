//! The product's own tokens: JWTs signed with a key of their tenant.

use anamnesis_core::{Code, Error, Result};
use anamnesis_store::{Action, Caller, Role, Store};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};

const ISSUER: &str = "anamnesis";

#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: String,
    iat: i64,
    exp: i64,
    tenant: String,
    roles: Vec<Role>,
}

pub fn issue(
    store: &Store,
    issuer: &Caller,
    subject: &str,
    roles: &[Role],
    lifetime: SignedDuration,
) -> Result<String> {
    if subject.trim().is_empty() || !lifetime.is_positive() {
        return Err(Error::invalid("a token needs a subject and a lifetime above zero"));
    }
    let permit = store.permit(issuer, Action::IssueToken)?;
    store.write(&permit, |_| Ok(()))?;
    let now = Timestamp::now().as_second();
    let claims = Claims {
        iss: ISSUER.into(),
        aud: ISSUER.into(),
        sub: subject.into(),
        iat: now,
        exp: now.saturating_add(lifetime.as_secs()),
        tenant: issuer.tenant.clone(),
        roles: roles.to_vec(),
    };
    let key = EncodingKey::from_secret(&permit.tenant().token_secret()).map_err(Error::internal)?;
    jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key).map_err(Error::internal)
}

pub(crate) fn verify(store: &Store, token: &str) -> Result<Caller> {
    let refusal = || Error::new(Code::Unauthenticated, "the token is not valid, or has expired");
    // The unchecked claims only choose the key that then checks them.
    let claimed: Claims = jsonwebtoken::dangerous::insecure_decode_claims(token).map_err(|_| refusal())?;
    let tenant = store
        .tenant(&claimed.tenant)
        .map_err(|error| if error.code == Code::Unavailable { error } else { refusal() })?;
    let mut validation = Validation::new(Algorithm::HS256);
    validation.set_issuer(&[ISSUER]);
    validation.set_audience(&[ISSUER]);
    validation.leeway = 0;
    let key = DecodingKey::from_secret(&tenant.token_secret()).map_err(Error::internal)?;
    let Claims { sub, tenant, roles, .. } =
        jsonwebtoken::decode(token, &key, &validation).map_err(|_| refusal())?.claims;
    Ok(Caller { tenant, subject: sub, roles, client: "api".into(), ..Caller::default() })
}
