//! Sessions and one-time links. The token of either is `console.TENANT.SECRET`, and says nothing of its holder.

use anamnesis_core::{Code, Error, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Gate, Pass, Role, Store};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::tokens::{admit, on_record};

pub(crate) const PREFIX: &str = "console.";
const CLIENT: &str = "console";
const LINK_LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// What the page is told of its session.
#[derive(Serialize)]
pub(super) struct SignedIn {
    token: String,
    tenant: String,
    subject: String,
    roles: Vec<Role>,
    /// Until it ends, unless it is prolonged.
    seconds: i64,
}

impl SignedIn {
    fn new(token: String, Pass { caller, expires, .. }: Pass) -> Self {
        let seconds = expires.duration_since(Timestamp::now()).as_secs();
        Self { token, tenant: caller.tenant, subject: caller.subject, roles: caller.roles, seconds }
    }
}

/// A token, and its secret.
fn new_token(tenant: &str) -> (String, String) {
    let secret = hex::encode(rand::random::<[u8; 32]>());
    (format!("{PREFIX}{tenant}.{secret}"), secret)
}

/// An address under `server` that signs one browser in, within ten minutes. Its secret is in the fragment, which no
/// server or proxy logs.
pub fn link(store: &Store, issuer: &Caller, server: &str, subject: &str, roles: &[Role]) -> Result<String> {
    let permit = store.permit(issuer, Action::IssueToken)?;
    if subject.trim().is_empty() || !["http://", "https://"].iter().any(|scheme| server.starts_with(scheme)) {
        return Err(Error::invalid(
            "a link needs a subject, and a server's address that starts with http:// or https://",
        ));
    }
    let (token, secret) = new_token(&issuer.tenant);
    let holder =
        Caller { tenant: issuer.tenant.clone(), subject: subject.into(), roles: roles.into(), ..Caller::default() };
    store.write(&permit, |transaction| {
        let names: Vec<_> = roles.iter().map(Role::to_string).collect();
        transaction.note(Note::default().concerning(format!("a console link for {subject} as {}", names.join(", "))));
        transaction.add_link(&secret, holder, LINK_LIFETIME)
    })?;
    Ok(format!("{}/console/#link={token}", server.trim_end_matches('/')))
}

/// A tenant that does not exist gets `otherwise`, so that nobody learns which do.
pub(super) fn gate_of<'a>(store: &'a Store, tenant: &str, otherwise: fn() -> Error) -> Result<Gate<'a>> {
    store
        .gate(tenant)
        .map_err(|error| if matches!(error.code, Code::NotFound | Code::Invalid) { otherwise() } else { error })
}

/// The holder's pass, unless they have since been revoked. A refusal is put on record.
fn present<'a, 't>(
    store: &'a Store,
    token: &'t str,
    find: fn(&Gate<'a>, &str) -> Result<Pass>,
) -> Result<(Gate<'a>, &'t str, Pass)> {
    let not_valid = || Error::new(Code::Unauthenticated, "this link or session is not valid");
    let (tenant, secret) = token.strip_prefix(PREFIX).and_then(|rest| rest.rsplit_once('.')).ok_or_else(not_valid)?;
    let (gate, mut subject) = (gate_of(store, tenant, not_valid)?, String::from("unverified"));
    let admitted = find(&gate, secret).and_then(|pass| {
        subject.clone_from(&pass.caller.subject);
        admit(&gate, pass.caller.clone(), Some(pass.issued.as_second() as f64)).map(|_| pass)
    });
    match admitted {
        Ok(pass) => Ok((gate, secret, pass)),
        Err(error) => Err(on_record(gate, subject, error)),
    }
}

pub(super) fn open(gate: &Gate<'_>, caller: Caller) -> Result<SignedIn> {
    let (token, secret) = new_token(&caller.tenant);
    Ok(SignedIn::new(token, gate.open_session(&secret, Caller { client: CLIENT.into(), ..caller })?))
}

pub(super) fn open_by_link(store: &Store, link: &str) -> Result<SignedIn> {
    let (gate, _, pass) = present(store, link, Gate::spend_link)?;
    open(&gate, pass.caller)
}

pub(crate) fn caller(store: &Store, token: &str) -> Result<Caller> {
    Ok(present(store, token, Gate::session)?.2.caller)
}

pub(super) fn prolong(store: &Store, token: &str) -> Result<SignedIn> {
    Ok(SignedIn::new(token.into(), present(store, token, Gate::prolong_session)?.2))
}

pub(super) fn close(store: &Store, token: &str) -> Result<()> {
    let (gate, secret, _) = present(store, token, Gate::session)?;
    gate.close_session(secret)
}
