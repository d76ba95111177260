//! All SQL. Patient data is reached only through a [`Permit`], which only the access check can make.

#[macro_use]
mod database;

mod access;
pub mod audit;
mod encoding;
mod items;
mod merges;
mod migrate;
mod patients;
mod pending;
mod records;
mod schema;
mod tenants;
mod transaction;
mod vectors;

use std::path::Path;
use std::sync::Mutex;

use anamnesis_core::Result;
use anamnesis_crypto::Key;

pub use access::{Action, Caller, ChartPermit, Permit, Role, Sight};
pub use database::Database;
pub use items::{Item, Owner};
pub use patients::Patient;
pub use pending::{Pending, PendingState};
pub use records::{SealedRecord, StoredVersion};
pub use tenants::{DEFAULT_TENANT, Tenant};
pub use transaction::Transaction;

/// Its methods block: call them from a thread that may.
pub struct Store {
    pool: database::Pool,
    root: Key,
    /// SQLite has one writer, and makes the others sleep and retry. Queueing here wakes the next one at once.
    writer: Option<Mutex<()>>,
}

impl Store {
    /// Creates or upgrades the schema. The root key is created only together with a new store.
    pub fn open(database: &Database, key_file: &Path) -> Result<Self> {
        let pool = database::Pool::new(database)?;
        let root = migrate::prepare(database, &pool, key_file)?;
        Ok(Self { pool, root, writer: matches!(database, Database::Sqlite(_)).then(Mutex::default) })
    }

    /// Whether the database answers.
    pub fn ping(&self) -> Result<()> {
        self.pool.get()?.execute("SELECT 1")
    }
}
