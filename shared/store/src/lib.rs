//! All SQL. Patient data is reached only through a [`Permit`], which only the access check can make.

#[macro_use]
mod database;
#[macro_use]
mod backup;

mod access;
pub mod audit;
mod blobs;
mod decisions;
mod encoding;
mod erasure;
mod forgetting;
mod items;
mod ledger;
mod merges;
mod migrate;
mod moving;
mod outbox;
mod patients;
mod pending;
mod pool;
mod postgres;
mod queue;
mod records;
mod repetitions;
mod root;
mod rotation;
mod schema;
mod tenants;
mod tombstones;
mod transaction;
mod vectors;
mod verify;

use std::path::Path;

use anamnesis_core::Result;

pub use access::{
    AccessPolicy, Action, Caller, ChartPermit, ConsoleClient, ConsolePolicy, Gate, Grant, Hold, Pass, Permit, Provider,
    Revocation, Role, Safeguards, Scopes, Sight,
};
pub use blobs::{Blob, Share};
pub use database::Database;
pub use erasure::Receipt;
pub use forgetting::{Forgetting, is_read_from, wording_of};
pub use items::{AnyItem, Item, Owner};
pub use outbox::{Backlog, Delivery, IndexErasure, OutboxLease, Placement};
pub use patients::Patient;
pub use pending::{Pending, PendingState};
pub use queue::{Lease, Place, Taken};
pub use records::{SealedRecord, StoredVersion};
pub use tenants::{DEFAULT_TENANT, Tenant};
pub use tombstones::Tombstones;
pub use transaction::Transaction;
pub use verify::Verified;

/// Its methods block: call them from a thread that may.
pub struct Store {
    pool: pool::Pool,
    root: root::Root,
    writers: transaction::Writers,
    settings: items::Settings,
    /// Of an embedded store: a shared lock, by which a move knows that it is not alone.
    in_use: Option<std::fs::File>,
}

impl Store {
    /// Creates or upgrades the schema. The root key is created only together with a new store.
    /// Whatever was erased after this copy of the database was made is erased again first.
    pub fn open(database: &Database, key_file: &Path) -> Result<Self> {
        let (pool, in_use) = (pool::Pool::new(database)?, migrate::mark_in_use(database)?);
        let root = migrate::prepare(database, &pool, |connection| {
            let root = root::Root::unlock(connection, key_file)?;
            if tenants::named(connection, &root, DEFAULT_TENANT)?.is_none() {
                connection.atomically(|connection| tenants::insert(connection, &root, DEFAULT_TENANT))?;
            }
            Ok(root)
        })?;
        let store = Self { pool, root, writers: Default::default(), settings: items::no_settings(), in_use };
        store.catch_up_with_ledger()?;
        Ok(store)
    }

    /// Whether the database answers.
    pub fn ping(&self) -> Result<()> {
        self.pool.get()?.execute("SELECT 1")
    }
}
