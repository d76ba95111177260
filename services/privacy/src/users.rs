//! Revoking a user.

use anamnesis_core::{Error, Result};
use anamnesis_store::audit::Note;
use anamnesis_store::{Action, Caller, Owner, Revocation, Store};
use jiff::Timestamp;

/// Their tokens stop working at once, whoever issued them.
pub fn revoke(store: &Store, caller: &Caller, subject: &str) -> Result<()> {
    let permit = store.permit(caller, Action::Revoke)?;
    crate::stated("subject", subject)?;
    store.write(&permit, |transaction| {
        transaction.note(Note::default().concerning(format!("{subject} revoked")));
        let revocation = Revocation { subject: subject.into(), since: Timestamp::now(), is_reinstated: false };
        transaction.put_revocation(&revocation)
    })
}

/// New tokens work for them again. Those from before the revocation do not.
pub fn reinstate(store: &Store, caller: &Caller, subject: &str) -> Result<()> {
    store.write(&store.permit(caller, Action::Revoke)?, |transaction| {
        let revoked =
            transaction.get(Owner::Tenant, subject)?.ok_or_else(|| Error::not_found("this user is not revoked"))?;
        transaction.note(Note::default().concerning(format!("{subject} reinstated")));
        transaction.put_revocation(&Revocation { is_reinstated: true, ..revoked })
    })
}

/// Oldest first.
pub fn revocations(store: &Store, caller: &Caller) -> Result<Vec<Revocation>> {
    let permit = store.permit(caller, Action::Revoke)?;
    let mut all: Vec<Revocation> = store.write(&permit, |transaction| transaction.list(Owner::Tenant))?;
    all.sort_by_key(|revocation| revocation.since);
    Ok(all)
}
