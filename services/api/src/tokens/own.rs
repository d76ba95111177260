//! The product's own tokens: JWTs signed with a key of their tenant.

use anamnesis_core::{Code, Error, PatientId, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Gate, Owner, Revocation, Role, Scopes, Store};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use serde::{Deserialize, Serialize};

pub(super) const ISSUER: &str = "anamnesis";

pub struct Request {
    pub subject: String,
    pub roles: Vec<Role>,
    pub lifetime: SignedDuration,
    pub patient: Option<PatientId>,
    /// SMART scopes, with spaces between them.
    pub scope: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: String,
    iat: i64,
    exp: i64,
    tenant: String,
    roles: Vec<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patient: Option<PatientId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<String>,
}

pub fn issue(store: &Store, issuer: &Caller, request: Request) -> Result<String> {
    let Request { subject, roles, lifetime, patient, scope } = request;
    if subject.trim().is_empty() || !lifetime.is_positive() {
        return Err(Error::invalid("a token needs a subject and a lifetime above zero"));
    }
    if let Some(idle) = scope
        .iter()
        .flat_map(|scope| scope.split_whitespace())
        .find(|scope| Scopes::parse(scope, patient.is_some()) == Scopes::default())
    {
        return Err(Error::invalid(format!(
            "the scope {idle} would grant nothing: write it like user/Observation.rs, and bind patient/ scopes to a patient"
        )));
    }
    let (permit, now) = (store.permit(issuer, Action::IssueToken)?, Timestamp::now().as_second());
    let iat = store.write(&permit, |transaction| {
        let names: Vec<_> = roles.iter().map(Role::to_string).collect();
        transaction.note(Note::default().concerning(format!("{subject} as {}", names.join(", "))));
        match transaction.get::<Revocation>(Owner::Tenant, &subject)? {
            None => Ok(now),
            Some(revoked) if revoked.is_reinstated => Ok(now.max(revoked.since.as_second() + 1)),
            Some(_) => Err(Error::new(Code::Conflict, "this user is revoked: `anamnesis user reinstate` comes first")),
        }
    })?;
    let (exp, tenant) = (now.saturating_add(lifetime.as_secs()), issuer.tenant.clone());
    let claims =
        Claims { iss: ISSUER.into(), aud: ISSUER.into(), sub: subject, iat, exp, tenant, roles, patient, scope };
    let key = EncodingKey::from_secret(&permit.tenant().token_secret()).map_err(Error::internal)?;
    jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &key).map_err(Error::internal)
}

pub(super) fn check(gate: &Gate<'_>, token: &str) -> Result<Caller> {
    let key = DecodingKey::from_secret(&gate.tenant().token_secret()).map_err(Error::internal)?;
    let decoded = jsonwebtoken::decode(token, &key, &super::validation(Algorithm::HS256, ISSUER, ISSUER, 0));
    let Claims { sub, tenant, roles, patient, scope, .. } = decoded.map_err(|_| super::not_valid())?.claims;
    let scopes = scope.map(|scope| Scopes::parse(&scope, patient.is_some()));
    Ok(Caller { tenant, subject: sub, roles, client: "api".into(), patient, scopes, ..Caller::default() })
}
