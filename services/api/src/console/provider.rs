//! Signing in by OpenID Connect: the authorisation code flow with PKCE (RFC 7636).
//!
//! The server trades the code, so the page connects to nothing else and never holds the provider's tokens.

use std::sync::LazyLock;
use std::time::Duration;

use anamnesis_core::{Code, Error, Result};
use anamnesis_store::{ConsoleClient, Gate, Store};
use moka::sync::Cache;
use serde::{Deserialize, Serialize};

use super::sessions::{self, SignedIn};
use crate::tokens::issuer_keys::{agent_for, fetch, is_loopback, read_reply};
use crate::tokens::{self, limits};

/// A failure is kept as long, so that nobody can flood the provider from here.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(10);

#[derive(Clone, Deserialize)]
struct Endpoints {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
}

/// Where the page sends the user.
#[derive(Serialize)]
pub(super) struct Departure {
    issuer: String,
    authorization_endpoint: String,
    client_id: String,
    scope: String,
}

/// What the page brings back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Arrival {
    tenant: String,
    code: String,
    verifier: String,
    redirect_uri: String,
}

fn unavailable(issuer: &str, error: Error) -> Error {
    Error::new(Code::Unavailable, error).at(format!("the identity provider {issuer}"))
}

fn discover(issuer: &str) -> Result<Endpoints> {
    let found: Endpoints = fetch(&format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')))?;
    if found.issuer != issuer {
        return Err(Error::invalid("its discovery document names another issuer"));
    }
    if (is_loopback(&found.authorization_endpoint)? | is_loopback(&found.token_endpoint)?) && !is_loopback(issuer)? {
        return Err(Error::invalid("its endpoints are said to be on this machine"));
    }
    Ok(found)
}

fn provider_of<'a>(store: &'a Store, tenant: &str) -> Result<(Gate<'a>, ConsoleClient, Endpoints)> {
    static DISCOVERED: LazyLock<Cache<String, Result<Endpoints>>> =
        LazyLock::new(|| Cache::builder().time_to_live(DISCOVERY_LIFETIME).build());
    let none =
        || Error::not_found("no identity provider is set up under this name: ask an administrator for a sign-in link");
    let gate = sessions::gate_of(store, tenant, none)?;
    let client = gate.console_policy()?.sign_in.ok_or_else(none)?;
    let endpoints = DISCOVERED.get_with_by_ref(&client.issuer, || discover(&client.issuer));
    let endpoints = endpoints.map_err(|error| unavailable(&client.issuer, error))?;
    Ok((gate, client, endpoints))
}

pub(super) fn departure(store: &Store, tenant: &str) -> Result<Departure> {
    let (_, ConsoleClient { issuer, client_id, scope }, endpoints) = provider_of(store, tenant)?;
    let scope = scope.unwrap_or_else(|| "openid".into());
    Ok(Departure { issuer, authorization_endpoint: endpoints.authorization_endpoint, client_id, scope })
}

pub(super) fn arrive(store: &Store, arrival: &Arrival) -> Result<SignedIn> {
    #[derive(Deserialize)]
    struct Tokens {
        access_token: String,
    }
    let (gate, client, endpoints) = provider_of(store, &arrival.tenant)?;
    limits::count_sign_in(gate.tenant().id)?;
    let reply = agent_for(&endpoints.token_endpoint)?.post(&endpoints.token_endpoint).send_form([
        ("grant_type", "authorization_code"),
        ("client_id", &client.client_id),
        ("code", &arrival.code),
        ("code_verifier", &arrival.verifier),
        ("redirect_uri", &arrival.redirect_uri),
    ]);
    let refused = |why: &str| Error::new(Code::Unauthenticated, why);
    if let Err(ureq::Error::StatusCode(400..500)) = reply {
        return Err(tokens::on_record(
            gate,
            "unverified".into(),
            refused("the identity provider refused this sign-in"),
        ));
    }
    let Tokens { access_token } = read_reply(reply).map_err(|error| unavailable(&client.issuer, error))?;
    let caller = tokens::verify(store, &access_token)?;
    if caller.tenant != gate.tenant().name {
        return Err(tokens::on_record(
            gate,
            caller.subject,
            refused("the identity provider's token is for another tenant"),
        ));
    }
    sessions::open(&gate, caller)
}
