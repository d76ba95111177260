//! A tenant's outside identity providers, and what their tokens mean here.

use anamnesis_core::{Error, Feed, PatientId, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Gate, Owner, Provider, Role, Scopes, Store};
use serde_json::Value;

use super::{issuer_keys, not_valid};

/// Seconds by which the provider's clock may differ.
const LEEWAY: u64 = 30;
const MOST_AUDIENCES: usize = 16;

/// Replaces any with the same issuer and audience. Nothing is fetched until a token comes.
pub fn add(store: &Store, caller: &Caller, provider: &Provider) -> Result<()> {
    let permit = store.permit(caller, Action::Configure)?;
    issuer_keys::is_loopback(&provider.issuer).map_err(|error| error.at("the issuer"))?;
    if provider.audience.trim().is_empty() {
        return Err(Error::invalid("a provider needs an audience"));
    }
    store.write(&permit, |transaction| {
        transaction.note(Note::default().concerning(format!("provider {} added", provider.issuer)));
        transaction.put_provider(provider)
    })
}

pub fn remove(store: &Store, caller: &Caller, issuer: &str, audience: &str) -> Result<()> {
    store.write(&store.permit(caller, Action::Configure)?, |transaction| {
        transaction.note(Note::default().concerning(format!("provider {issuer} removed")));
        let was_there = transaction.remove_provider(issuer, audience)?;
        was_there.then_some(()).ok_or_else(|| Error::not_found("no provider has this issuer and audience"))
    })
}

pub fn list(store: &Store, caller: &Caller) -> Result<Vec<Provider>> {
    store.write(&store.permit(caller, Action::Configure)?, |transaction| transaction.list(Owner::Tenant))
}

/// A claim is one text or a list of them.
fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// `None` too for a token whose audiences lead to several tenants.
pub(super) fn of_token<'a>(store: &'a Store, claims: &Value) -> Result<Option<(Gate<'a>, Provider)>> {
    let (issuer, mut found) = (claims["iss"].as_str().unwrap_or_default(), Vec::new());
    for audience in texts(&claims["aud"]).take(MOST_AUDIENCES) {
        found.extend(store.gate_of_provider(issuer, audience)?);
    }
    let is_one_tenant = found.windows(2).all(|pair| pair[0].0.tenant().id == pair[1].0.tenant().id);
    Ok(found.into_iter().next().filter(|_| is_one_tenant))
}

pub(super) fn check(gate: &Gate<'_>, provider: &Provider, token: &str) -> Result<Caller> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| not_valid())?;
    let key = issuer_keys::find(&provider.issuer, header.kid.as_deref())?.ok_or_else(not_valid)?;
    let validation = super::validation(key.algorithm, &provider.issuer, &provider.audience, LEEWAY);
    let claims: Value = jsonwebtoken::decode(token, &key.key, &validation).map_err(|_| not_valid())?.claims;

    let named = provider.roles_claim.as_deref().unwrap_or("roles");
    let listed = claims.get(named).unwrap_or_else(|| named.split('.').fold(&claims, |claim, name| &claim[name]));
    let role =
        |name: &str| if provider.roles.is_empty() { name.parse().ok() } else { provider.roles.get(name).copied() };
    let mut roles: Vec<Role> = texts(listed).filter_map(role).collect();
    let scope = texts(&claims["scope"]).chain(texts(&claims["scp"])).collect::<Vec<_>>().join(" ");
    if provider.smart {
        roles.extend([Role::Clinician, Role::Ingest]);
    }
    let patient = claims
        .get("patient")
        .filter(|claim| !claim.is_null())
        .map(|claim| bound_patient(gate, provider, claim))
        .transpose()?;
    Ok(Caller {
        tenant: gate.tenant().name.clone(),
        subject: claims["sub"].as_str().filter(|subject| !subject.is_empty()).ok_or_else(not_valid)?.into(),
        roles,
        client: ["client_id", "azp"].iter().find_map(|claim| claims[claim].as_str()).unwrap_or("api").into(),
        patient,
        scopes: (provider.smart || Scopes::are_in(&scope)).then(|| Scopes::parse(&scope, patient.is_some())),
        ..Caller::default()
    })
}

/// A patient who is not known binds the token to nobody.
fn bound_patient(gate: &Gate<'_>, provider: &Provider, claim: &Value) -> Result<PatientId> {
    let (feed, id) = (provider.feed.clone().map(Feed).unwrap_or_default(), claim.as_str().unwrap_or_default());
    Ok(gate.patient(&feed, id.trim_start_matches("Patient/"))?.unwrap_or_else(PatientId::random))
}
