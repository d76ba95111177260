//! What is needed to judge a token, before any caller is known.

pub(crate) mod sessions;

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anamnesis_core::{Code, Digest, Error, Feed, PatientId, Reference, Result, SourceId};
use diesel::prelude::*;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Action, Caller, Permit, Role};
use crate::schema::{IssuerRow, issuers, tenants};
use crate::{Item, Owner, Store, Tenant, Transaction};

/// A tenant's setting.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccessPolicy {
    /// Whether a clinician needs a grant for each patient.
    pub care_teams: bool,
    /// How long breaking the glass lasts.
    pub glass_minutes: u16,
    /// For the whole tenant, in each server process.
    pub requests_per_second: NonZeroU32,
}

impl Default for AccessPolicy {
    fn default() -> Self {
        Self { care_teams: false, glass_minutes: 60, requests_per_second: const { NonZeroU32::new(50_000).unwrap() } }
    }
}

impl Item for AccessPolicy {
    const KIND: &'static str = "access";
    const IS_SETTING: bool = true;
}

/// Kept under the user's name. Tokens issued up to `since` never work again.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Revocation {
    pub subject: String,
    #[schema(value_type = String)]
    pub since: Timestamp,
    /// Whether later tokens work.
    pub is_reinstated: bool,
}

impl Item for Revocation {
    const KIND: &'static str = "revocation";
    const IS_SETTING: bool = true;
}

/// An outside identity provider, whose tokens for one audience count in this tenant.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub issuer: String,
    pub audience: String,
    /// The claim that lists a user's roles or groups, with dots for nesting: `roles` unless given.
    pub roles_claim: Option<String>,
    /// From the claim's values to roles. If it is empty, the values are the roles' own names.
    #[serde(default)]
    pub roles: BTreeMap<String, Role>,
    /// Whether it is a SMART server, whose tokens need no roles and allow only what their scopes say.
    #[serde(default)]
    pub smart: bool,
    /// The feed whose Patient ids the `patient` claim gives: `default` unless given.
    pub feed: Option<String>,
}

impl Item for Provider {
    const KIND: &'static str = "provider";
}

fn provider_name(issuer: &str, audience: &str) -> String {
    format!("{issuer}\0{audience}")
}

pub struct Gate<'a> {
    store: &'a Store,
    permit: Permit,
}

impl Store {
    pub fn gate(&self, tenant: &str) -> Result<Gate<'_>> {
        Ok(Gate {
            store: self,
            permit: Permit::unchecked(Caller::default(), Action::Authenticate, self.tenant(tenant)?),
        })
    }

    pub fn gate_of_provider(&self, issuer: &str, audience: &str) -> Result<Option<(Gate<'_>, Provider)>> {
        let name = provider_name(issuer, audience);
        let lookup = Digest::of(&name).0;
        let owner = issuers::table.find(&lookup[..]).select(issuers::tenant);
        let query = tenants::table.filter(tenants::id.eq_any(owner)).select(tenants::name);
        let tenant: Option<String> =
            self.pool.get()?.across_tenants(|connection| sql!(connection, |c| query.first(c).optional()))?;
        let Some(gate) = tenant.map(|tenant| self.gate(&tenant)).transpose()? else { return Ok(None) };
        // The row only points the way. The sealed item decides.
        let provider = self.read(&gate.permit, |transaction| transaction.get(Owner::Tenant, &name))?;
        Ok(provider.map(|provider| (gate, provider)))
    }
}

impl Gate<'_> {
    pub fn tenant(&self) -> &Tenant {
        &self.permit.tenant
    }

    /// For a token whose signature is good. `issued` is in seconds.
    pub fn admit(&self, subject: &str, issued: Option<i64>) -> Result<AccessPolicy> {
        self.store.read(&self.permit, |transaction| match transaction.get::<Revocation>(Owner::Tenant, subject)? {
            Some(revoked) if !revoked.is_reinstated || issued <= Some(revoked.since.as_second()) => {
                Err(Error::new(Code::Unauthenticated, "this token has been revoked"))
            }
            _ => transaction.setting(),
        })
    }

    /// The patient whom a feed knows by this id.
    pub fn patient(&self, feed: &Feed, id: &str) -> Result<Option<PatientId>> {
        let handle = Reference::from(&SourceId::new("Patient", id)).key(feed);
        let found = self.store.read(&self.permit, |transaction| transaction.find_patients(&[handle]))?.concat();
        Ok(found.first().copied().filter(|_| found.len() == 1))
    }

    /// Puts a bad token on record, and returns the error to give.
    pub fn refuse(mut self, subject: String, error: Error) -> Error {
        self.permit.caller = Caller { subject, client: "api".into(), ..Caller::default() };
        self.store.refuse(&self.permit, None, error)
    }
}

impl Transaction<'_> {
    pub fn put_provider(&mut self, provider: &Provider) -> Result<()> {
        let name = provider_name(&provider.issuer, &provider.audience);
        let row = IssuerRow { lookup: Digest::of(&name).0.to_vec(), tenant: self.tenant.id.as_bytes().to_vec() };
        sql!(self.connection, |c| diesel::insert_into(issuers::table)
            .values(&row)
            .on_conflict_do_nothing()
            .execute(c))?;
        let owner: Option<Vec<u8>> =
            sql!(self.connection, |c| issuers::table.find(&row.lookup).select(issuers::tenant).first(c).optional())?;
        if owner != Some(row.tenant) {
            return Err(Error::new(
                Code::Conflict,
                "another tenant has this issuer and audience: use an audience of your own",
            ));
        }
        self.put(Owner::Tenant, &name, provider)
    }

    /// False if there was none.
    pub fn remove_provider(&mut self, issuer: &str, audience: &str) -> Result<bool> {
        let name = provider_name(issuer, audience);
        let lookup = Digest::of(&name).0;
        let row = issuers::table.find(&lookup[..]).filter(issuers::tenant.eq(self.tenant.id.as_bytes()));
        sql!(self.connection, |c| diesel::delete(row).execute(c))?;
        self.remove::<Provider>(Owner::Tenant, &name)
    }
}
