//! The root key: making sure that it is the store's own, and following it through a rotation.

use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use anamnesis_core::{Error, Result};
use anamnesis_crypto::{Key, Keyring, Place, Sealed, root};
use diesel::prelude::*;

use crate::database::Connection;
use crate::schema::{InstallationRow, TenantRow, installation, tenants};
use crate::tenants::keyring_place;

const KEY_CHECK: Place<'_> = Place { column: "installation.key_check", tenant: &[], patient: &[], row: &[] };
/// Keeps a rotation and the creation of a tenant apart.
pub(crate) const LOCK_ROOT: &str = "UPDATE installation SET id = id";

pub(crate) struct Root {
    pub file: PathBuf,
    key: RwLock<Key>,
}

impl Root {
    pub fn unlock(connection: &mut Connection, file: &Path) -> Result<Self> {
        let key = match (key_check(connection)?, root::read(file)?) {
            (Some(check), Some(key)) if key.open(KEY_CHECK, &check).is_ok() => key,
            // An older backup, or a rotation that was cut short.
            (Some(_), _) => connection.atomically(|connection| adopt(connection, file))?,
            (None, key) => {
                let key = key.map_or_else(|| root::create(file), Ok)?;
                let row = InstallationRow { id: 1, key_check: key.seal(KEY_CHECK, &[]).0 };
                sql!(connection, |c| diesel::insert_into(installation::table).values(&row).execute(c))?;
                key
            }
        };
        Ok(Self { file: file.into(), key: RwLock::new(key) })
    }

    /// Another process may have rotated the key, so the file is read again before a value counts as damaged.
    pub fn with_key<T>(&self, open: impl Fn(&Key) -> Result<T>) -> Result<T> {
        let attempt = open(&self.key.read().unwrap_or_else(PoisonError::into_inner));
        attempt.or_else(|error| {
            let key = root::read(&self.file)?.ok_or(error)?;
            let opened = open(&key)?;
            *self.key.write().unwrap_or_else(PoisonError::into_inner) = key;
            Ok(opened)
        })
    }

    /// The key to wrap with, for a transaction that holds a lock which a rotation needs.
    pub fn in_use(&self, connection: &mut Connection) -> Result<Key> {
        let check = key_check(connection)?.ok_or_else(|| refusal(&self.file, "does not open this store"))?;
        self.with_key(|key| key.open(KEY_CHECK, &check).map(|_| key.clone()))
    }
}

/// Within a transaction, wraps every tenant's keys under the key that the file now holds.
pub(crate) fn adopt(connection: &mut Connection, file: &Path) -> Result<Key> {
    connection.execute(LOCK_ROOT)?;
    connection.execute("UPDATE tenants SET audit_length = audit_length")?;
    let new = root::read(file)?.ok_or_else(|| refusal(file, "does not exist"))?;
    let check = key_check(connection)?;
    let opens = |key: &Key| check.as_ref().is_some_and(|check| key.open(KEY_CHECK, check).is_ok());
    let old = root::retired(file)?.into_iter().chain([new.clone()]).find(opens);
    let old = old.ok_or_else(|| refusal(file, "does not open this store"))?;
    for TenantRow { id, keyring, .. } in sql!(connection, |c| tenants::table.load(c))? {
        let keyring = Keyring::unwrap_from(&old, keyring_place(&id), &Sealed(keyring))?;
        save_keyring(connection, &new, &id, &keyring)?;
    }
    let check = installation::key_check.eq(new.seal(KEY_CHECK, &[]).0);
    sql!(connection, |c| diesel::update(installation::table).set(check).execute(c))?;
    Ok(new)
}

pub(crate) fn save_keyring(connection: &mut Connection, root: &Key, tenant: &[u8], keys: &Keyring) -> Result<()> {
    let keyring = tenants::keyring.eq(keys.wrap(root, keyring_place(tenant)).0);
    sql!(connection, |c| diesel::update(tenants::table.find(tenant)).set(keyring).execute(c)).map(drop)
}

fn key_check(connection: &mut Connection) -> Result<Option<Sealed>> {
    Ok(sql!(connection, |c| installation::table.select(installation::key_check).first(c).optional())?.map(Sealed))
}

fn refusal(file: &Path, problem: &str) -> Error {
    let file = file.display();
    Error::configuration(format!(
        "the root key {file} {problem}: set ANAMNESIS_KEY_FILE to the key that this store was made with"
    ))
}
