//! Rotating keys while the store is in use. Each step leaves everything readable, so a kill loses nothing.

use std::path::PathBuf;

use anamnesis_core::{Code, Error, Result};
use anamnesis_crypto::{Key, Keyring};
use diesel::prelude::*;

use crate::audit::Note;
use crate::database::CHUNK;
use crate::patients::WRAPPED_KEY;
use crate::root::{adopt, save_keyring};
use crate::schema::{items, patients, pending};
use crate::{Action, Caller, Store, Transaction};

type Rows = Vec<(Vec<u8>, Vec<u8>)>;

impl Store {
    /// Returns the file that now holds the old key.
    pub fn rotate_root_key(&self, caller: &Caller) -> Result<PathBuf> {
        self.permit(caller, Action::RotateKeys)?;
        let retired = anamnesis_crypto::root::replace(&self.root.file)?;
        self.pool.get()?.atomically(|connection| adopt(connection, &self.root.file))?;
        self.note_in_every_tenant(caller, Action::RotateKeys, "the root key")?;
        self.purge()?;
        Ok(retired)
    }

    pub(crate) fn note_in_every_tenant(&self, caller: &Caller, action: Action, concerning: &str) -> Result<()> {
        self.tenant_names()?.into_iter().try_for_each(|tenant| {
            self.write(&self.permit(&Caller { tenant, ..caller.clone() }, action)?, |transaction| {
                transaction.note(Note::default().concerning(concerning));
                Ok(())
            })
        })
    }

    /// Every token that the product has issued for the tenant stops working.
    pub fn rotate_token_key(&self, caller: &Caller) -> Result<()> {
        self.write(&self.permit(caller, Action::RotateKeys)?, |transaction| {
            transaction.change_keys("the token key", |keys| keys.tokens = Key::random())
        })
    }

    /// Takes up a rotation that was cut short, if there is one. `progress` hears of each committed batch of values.
    pub fn rotate_tenant_key(&self, caller: &Caller, mut progress: impl FnMut(usize) -> Result<()>) -> Result<()> {
        let permit = self.permit(caller, Action::RotateKeys)?;
        let (new, kinds) = self.write(&permit, |transaction| {
            transaction.change_keys("the tenant key: begun", |keys| {
                keys.previous.get_or_insert_with(|| std::mem::replace(&mut keys.current, Key::random()));
            })?;
            let own = items::table.filter(items::owner.eq(permit.tenant.id.as_bytes()));
            let kinds: Vec<String> = sql!(transaction.connection, |c| own.select(items::kind).distinct().load(c))?;
            Ok((transaction.tenant.keys.current.public_key(), kinds))
        })?;
        for values in [Values::PatientKeys, Values::Pending].into_iter().chain(kinds.into_iter().map(Values::Items)) {
            let mut done = Vec::new();
            loop {
                let mut rows = self.write_unaudited(&permit, |transaction| transaction.reseal(&values, &done))?;
                progress(rows.len())?;
                let Some((last, _)) = rows.pop() else { break };
                done = last;
            }
        }
        self.write(&permit, |transaction| {
            if transaction.tenant.keys.current.public_key() != new {
                return Err(Error::new(
                    Code::Conflict,
                    "another rotation has begun meanwhile, and will finish this one",
                ));
            }
            transaction.change_keys("the tenant key: finished", |keys| keys.previous = None)
        })?;
        self.purge()
    }
}

/// What the tenant's key seals.
enum Values {
    PatientKeys,
    Pending,
    Items(String),
}

impl Transaction<'_> {
    fn change_keys(&mut self, concerning: &str, change: impl FnOnce(&mut Keyring)) -> Result<()> {
        change(&mut self.tenant.keys);
        self.note(Note::default().concerning(concerning));
        // Cached settings may be sealed under a key that is going.
        self.directory_changed()?;
        let root = self.root.in_use(self.connection.ready()?)?;
        save_keyring(self.connection.ready()?, &root, self.tenant.id.as_bytes(), &self.tenant.keys)
    }

    /// Seals the next batch of values under the current key, and returns it.
    fn reseal(&mut self, values: &Values, after: &[u8]) -> Result<Rows> {
        let tenant = self.permit.tenant.id.as_bytes();
        macro_rules! reseal {
            ($rows:expr, $id:expr, $value:expr, $column:expr) => {{
                let page = $rows.filter($id.gt(after)).order($id).limit(CHUNK as i64).select(($id, $value));
                let rows: Rows = sql!(self.connection, |c| page.load(c))?;
                for (id, sealed) in &rows {
                    let plain = self.open_for_tenant($column, id, sealed.clone())?;
                    let value = $value.eq(self.tenant.seal($column, id, &plain));
                    sql!(self.connection, |c| diesel::update($rows.filter($id.eq(id))).set(value).execute(c))?;
                }
                Ok(rows)
            }};
        }
        match values {
            Values::PatientKeys => {
                reseal!(
                    patients::table.filter(patients::tenant.eq(tenant)),
                    patients::id,
                    patients::wrapped_key,
                    WRAPPED_KEY
                )
            }
            Values::Pending => {
                reseal!(
                    pending::table.filter(pending::tenant.eq(tenant)),
                    pending::id,
                    pending::body,
                    crate::pending::BODY
                )
            }
            Values::Items(kind) => {
                let rows = items::table.filter(items::owner.eq(tenant)).filter(items::kind.eq(kind));
                reseal!(rows, items::lookup, items::body, &crate::items::column(kind))
            }
        }
    }
}
