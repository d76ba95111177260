//! Tenants and their keys.

use anamnesis_core::{Code, Error, Result, TenantId};
use anamnesis_crypto::{Key, Keyring, Lookup, Place, Sealed};
use diesel::prelude::*;

use crate::database::{Connection, failure};
use crate::root::{LOCK_ROOT, Root};
use crate::schema::{TenantRow, tenants};
use crate::{Action, Caller, Store, Transaction};

pub const DEFAULT_TENANT: &str = "default";

#[derive(Clone)]
pub struct Tenant {
    pub id: TenantId,
    pub name: String,
    /// Grows whenever a setting changes, or a drug, place or member of staff, whose names charts show.
    pub directory_revision: i64,
    pub(crate) keys: Keyring,
    pub(crate) audit_length: i64,
    pub(crate) audit_head: Vec<u8>,
}

impl Tenant {
    /// The secret that signs this tenant's own tokens.
    pub fn token_secret(&self) -> [u8; 32] {
        self.keys.tokens.derive("tokens")
    }

    pub(crate) fn lookup(&self, identifier: impl AsRef<[u8]>) -> Lookup {
        self.keys.anchor.lookup(identifier)
    }

    pub(crate) fn place<'a>(&'a self, column: &'a str, row: &'a [u8]) -> Place<'a> {
        Place { column, tenant: self.id.as_bytes(), patient: &[], row }
    }

    pub(crate) fn seal(&self, column: &str, row: &[u8], plain: &[u8]) -> Vec<u8> {
        self.keys.current.seal(self.place(column, row), plain).0
    }
}

impl Transaction<'_> {
    /// A permit may be older than a rotation, so the keys are read again before a value counts as damaged.
    pub(crate) fn with_tenant_key<T>(
        &mut self,
        column: &str,
        row: &[u8],
        open: impl Fn(&Key, Place<'_>) -> Result<T>,
    ) -> Result<T> {
        let attempt = |tenant: &Tenant| tenant.keys.either(|key| open(key, tenant.place(column, row)));
        attempt(&self.tenant).or_else(|_| {
            self.reload_tenant()?;
            attempt(&self.tenant)
        })
    }

    pub(crate) fn open_for_tenant(&mut self, column: &str, row: &[u8], sealed: Vec<u8>) -> Result<Vec<u8>> {
        let sealed = Sealed(sealed);
        self.with_tenant_key(column, row, |key, place| key.open(place, &sealed))
    }

    pub(crate) fn reload_tenant(&mut self) -> Result<()> {
        let row = sql!(self.connection, |c| tenants::table.find(self.tenant.id.as_bytes()).first(c).optional())?;
        self.take_tenant(row)
    }

    /// Waits for the tenant's other writers, in any process.
    pub(crate) fn lock_tenant(&mut self) -> Result<()> {
        let Connection::Postgres(connection) = self.connection.ready()? else { return self.reload_tenant() };
        let row = tenants::table.find(self.tenant.id.as_bytes()).for_update().get_result(connection).optional();
        self.take_tenant(row.map_err(failure)?)
    }

    fn take_tenant(&mut self, row: Option<TenantRow>) -> Result<()> {
        self.tenant = opened(self.root, row.ok_or_else(|| no_such_tenant(&self.tenant.name))?)?;
        Ok(())
    }
}

pub(crate) fn keyring_place(tenant: &[u8]) -> Place<'_> {
    Place { column: "tenants.keyring", tenant, ..Place::default() }
}

pub(crate) fn named(connection: &mut Connection, root: &Root, name: &str) -> Result<Option<Tenant>> {
    let row = sql!(connection, |c| tenants::table.filter(tenants::name.eq(name)).first(c).optional())?;
    row.map(|row| opened(root, row)).transpose()
}

pub(crate) fn opened(root: &Root, row: TenantRow) -> Result<Tenant> {
    let TenantRow { id, name, keyring, directory_revision, audit_length, audit_head } = row;
    let keyring = Sealed(keyring);
    let keys = root.with_key(|key| Keyring::unwrap_from(key, keyring_place(&id), &keyring))?;
    Ok(Tenant { id: TenantId::from_bytes(&id)?, name, directory_revision, keys, audit_length, audit_head })
}

/// False if the name is taken. It runs within a transaction.
pub(crate) fn insert(connection: &mut Connection, root: &Root, name: &str) -> Result<bool> {
    connection.execute(LOCK_ROOT)?;
    let id = TenantId::random().as_bytes().to_vec();
    let keyring = Keyring::random().wrap(&root.in_use(connection)?, keyring_place(&id)).0;
    let row =
        TenantRow { id, name: name.into(), keyring, directory_revision: 0, audit_length: 0, audit_head: Vec::new() };
    Ok(sql!(connection, |c| diesel::insert_into(tenants::table).values(&row).on_conflict_do_nothing().execute(c))? == 1)
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain && (1..=64).contains(&name.len()) {
        return Ok(());
    }
    Err(Error::invalid("a tenant's name is 1 to 64 letters, digits, dots, hyphens or underscores"))
}

pub(crate) fn no_such_tenant(name: &str) -> Error {
    Error::not_found(format!("there is no tenant named {name}: create it with `anamnesis tenant create {name}`"))
}

impl Store {
    /// Creates the tenant that `caller` names, and opens its audit log with that event.
    pub fn create_tenant(&self, caller: &Caller) -> Result<()> {
        check_name(&caller.tenant)?;
        if !self.pool.get()?.atomically(|connection| insert(connection, &self.root, &caller.tenant))? {
            return Err(Error::new(Code::Conflict, format!("the tenant {} exists already", caller.tenant)));
        }
        self.write(&self.permit(caller, Action::CreateTenant)?, |_| Ok(()))
    }

    pub fn tenant(&self, name: &str) -> Result<Tenant> {
        check_name(name)?;
        named(&mut *self.pool.get()?, &self.root, name)?.ok_or_else(|| no_such_tenant(name))
    }

    pub fn tenant_names(&self) -> Result<Vec<String>> {
        sql!(self.pool.get()?, |c| tenants::table.select(tenants::name).order(tenants::name).load(c))
    }
}
