//! Who is signed in to the console. Sessions live in the database, so that every server honours a sign-out.

use anamnesis_core::{Code, Digest, Error, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Gate;
use crate::audit::Note;
use crate::{Action, Caller, Item, Owner, Permit, Transaction};

/// A tenant's setting.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConsolePolicy {
    /// A session ends after this long without a key press or a click.
    pub idle_minutes: u16,
    /// And after this long in any case.
    pub hours: u16,
    pub sign_in: Option<ConsoleClient>,
}

impl Default for ConsolePolicy {
    fn default() -> Self {
        Self { idle_minutes: 15, hours: 8, sign_in: None }
    }
}

impl Item for ConsolePolicy {
    const KIND: &'static str = "console";
}

/// The console, as a public client of one of the tenant's identity providers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConsoleClient {
    pub issuer: String,
    pub client_id: String,
    /// `openid` unless given.
    pub scope: Option<String>,
}

/// What a secret stands for: a link that has not been used, or a session.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pass {
    name: String,
    is_link: bool,
    pub caller: Caller,
    pub issued: Timestamp,
    pub expires: Timestamp,
}

impl Item for Pass {
    const KIND: &'static str = "console.pass";
}

impl ConsolePolicy {
    fn expiry(&self, issued: Timestamp) -> Timestamp {
        let idle = Timestamp::now() + SignedDuration::from_mins(self.idle_minutes.into());
        idle.min(issued + SignedDuration::from_hours(self.hours.into()))
    }
}

impl Transaction<'_> {
    /// Rotating the key of the tenant's tokens changes every name, and so ends every session.
    fn pass_name(&self, secret: &str) -> String {
        Digest::of([&self.tenant.token_secret(), secret.as_bytes()].concat()).to_string()
    }

    fn pass(&mut self, secret: &str, is_link: bool) -> Result<Pass> {
        let pass: Option<Pass> = self.get(Owner::Tenant, &self.pass_name(secret))?;
        pass.filter(|pass| pass.is_link == is_link && Timestamp::now() < pass.expires).ok_or_else(|| {
            let message = if is_link { "this link has been used, or has expired" } else { "this session has ended" };
            Error::new(Code::Unauthenticated, message)
        })
    }

    fn add_pass(&mut self, pass: &Pass) -> Result<()> {
        for old in self.list::<Pass>(Owner::Tenant)?.iter().filter(|old| old.expires <= Timestamp::now()) {
            self.remove::<Pass>(Owner::Tenant, &old.name)?;
        }
        self.put(Owner::Tenant, &pass.name, pass)
    }

    /// Whoever brings `secret` within `lifetime` is signed in as `caller`, once.
    pub fn add_link(&mut self, secret: &str, caller: Caller, lifetime: SignedDuration) -> Result<()> {
        let (name, issued) = (self.pass_name(secret), Timestamp::now());
        self.add_pass(&Pass { name, is_link: true, caller, issued, expires: issued + lifetime })
    }
}

impl Gate<'_> {
    pub fn console_policy(&self) -> Result<ConsolePolicy> {
        self.store.read(&self.permit, |transaction| transaction.setting())
    }

    pub fn spend_link(&self, secret: &str) -> Result<Pass> {
        self.store.write_unaudited(&self.permit, |transaction| {
            let pass = transaction.pass(secret, true)?;
            transaction.remove::<Pass>(Owner::Tenant, &pass.name).map(|_| pass)
        })
    }

    /// For a caller whose identity has been established.
    pub fn open_session(&self, secret: &str, caller: Caller) -> Result<Pass> {
        self.on_record(&caller.clone(), "signed in", |transaction| {
            let (name, issued) = (transaction.pass_name(secret), Timestamp::now());
            let expires = transaction.setting::<ConsolePolicy>()?.expiry(issued);
            let pass = Pass { name, is_link: false, caller, issued, expires };
            transaction.add_pass(&pass).map(|()| pass)
        })
    }

    pub fn session(&self, secret: &str) -> Result<Pass> {
        self.store.read(&self.permit, |transaction| transaction.pass(secret, false))
    }

    /// Ordinary requests do not do this, so a page that polls keeps nobody signed in.
    pub fn prolong_session(&self, secret: &str) -> Result<Pass> {
        self.store.write_unaudited(&self.permit, |transaction| {
            let mut pass = transaction.pass(secret, false)?;
            pass.expires = transaction.setting::<ConsolePolicy>()?.expiry(pass.issued);
            transaction.put(Owner::Tenant, &pass.name, &pass).map(|()| pass)
        })
    }

    pub fn close_session(&self, secret: &str) -> Result<()> {
        let Pass { name, caller, .. } = self.session(secret)?;
        self.on_record(&caller, "signed out", |transaction| transaction.remove::<Pass>(Owner::Tenant, &name).map(drop))
    }

    fn on_record<T>(
        &self,
        caller: &Caller,
        what: &str,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let permit = Permit::unchecked(caller.clone(), Action::Authenticate, self.tenant().clone());
        self.store.write(&permit, |transaction| {
            transaction.note(Note::default().concerning(what));
            work(transaction)
        })
    }
}
