//! From a bearer token to a caller. A token is the product's own, a console session's, or an identity provider's.

pub(crate) mod issuer_keys;
pub(crate) mod limits;
mod own;
pub mod providers;

use anamnesis_core::{Code, Error, Result};
use anamnesis_store::{Caller, Gate, Store};
use jsonwebtoken::{Algorithm, Validation};
use serde_json::Value;

pub use own::{Request, issue};

use crate::console::sessions;

const LONGEST_CLAIMED_NAME: usize = 100;

pub(crate) fn verify(store: &Store, token: &str) -> Result<Caller> {
    if token.starts_with(sessions::PREFIX) {
        return sessions::caller(store, token);
    }
    // The unchecked claims only choose the key that then checks them.
    let claims: Value = jsonwebtoken::dangerous::insecure_decode_claims(token).map_err(|_| not_valid())?;
    let (gate, checked) = if claims["iss"] == own::ISSUER {
        let gate = store.gate(claims["tenant"].as_str().unwrap_or_default());
        let gate = gate
            .map_err(|error| if matches!(error.code, Code::NotFound | Code::Invalid) { not_valid() } else { error })?;
        let checked = own::check(&gate, token);
        (gate, checked)
    } else {
        let (gate, provider) = providers::of_token(store, &claims)?.ok_or_else(not_valid)?;
        let checked = providers::check(&gate, &provider, token);
        (gate, checked)
    };
    let subject = match &checked {
        Ok(caller) => caller.subject.clone(),
        Err(_) => {
            let claimed = claims["sub"].as_str().unwrap_or_default().chars().take(LONGEST_CLAIMED_NAME);
            format!("unverified: {}", String::from_iter(claimed))
        }
    };
    checked
        .and_then(|caller| admit(&gate, caller, claims["iat"].as_f64()))
        .map_err(|error| on_record(gate, subject, error))
}

pub(crate) fn on_record(gate: Gate<'_>, subject: String, error: Error) -> Error {
    let is_refusal = matches!(error.code, Code::Unauthenticated | Code::RateLimited);
    if is_refusal && limits::may_record_refusal(gate.tenant().id) { gate.refuse(subject, error) } else { error }
}

pub(crate) fn admit(gate: &Gate<'_>, caller: Caller, issued: Option<f64>) -> Result<Caller> {
    let policy = gate.admit(&caller.subject, issued.map(|seconds| seconds as i64))?;
    limits::count_request(gate.tenant().id, policy.requests_per_second).map(|()| caller)
}

fn validation(algorithm: Algorithm, issuer: &str, audience: &str, leeway: u64) -> Validation {
    let mut validation = Validation::new(algorithm);
    validation.set_required_spec_claims(&["exp", "aud", "iss", "sub"]);
    validation.set_issuer(&[issuer]);
    validation.set_audience(&[audience]);
    (validation.validate_nbf, validation.leeway) = (true, leeway);
    validation
}

fn not_valid() -> Error {
    Error::new(Code::Unauthenticated, "the token is not valid, or has expired")
}
