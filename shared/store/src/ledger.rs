//! The erasure ledger: a folder beside the root key, so that it outlives any copy of the database.
//!
//! An entry holds only random ids, keyed hashes and sealed values. It is written before its transaction commits, and a
//! database that has not carried it out does so when it is next opened.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anamnesis_core::{Error, RecordId, Result, TenantId};
use anamnesis_crypto::root::{files_in, write_whole};
use diesel::prelude::*;
use serde::{Deserialize, Serialize};

use crate::database::{Connection, failure};
use crate::decisions::Decision;
use crate::encoding::{decode, encode};
use crate::erasure::Erasure;
use crate::forgetting::Forgotten;
use crate::root::Root;
use crate::schema::{LedgerRow, ledger, tenants};
use crate::{Action, Caller, Permit, Store, Transaction};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Deed {
    Patients(Erasure),
    Memories(Forgotten),
    Tenant,
    Decision(Decision),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Hex(#[serde(with = "hex")] pub Vec<u8>);

#[derive(QueryableByName)]
struct WalCheckpoint {
    #[diesel(sql_type = diesel::sql_types::Integer)]
    busy: i32,
}

fn folder(root: &Root) -> PathBuf {
    root.file.with_added_extension("ledger")
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::configuration(format!("the erasure ledger {}: {cause}", path.display()))
}

impl Transaction<'_> {
    pub(crate) fn enter_in_ledger(&mut self, deed: &Deed) -> Result<()> {
        let name =
            format!("{}.{:020}.{}.json", self.tenant.id, jiff::Timestamp::now().as_nanosecond(), RecordId::random());
        self.mark_carried_out(&name)?;
        let file = folder(self.root).join(name);
        write_whole(&file, &encode(deed), false).map_err(|error| unusable(&file, error))
    }

    /// False only if no patient of this tenant was ever erased.
    pub fn may_have_erased(&mut self) -> Result<bool> {
        let own = ledger::table.filter(ledger::tenant.eq(self.tenant.id.as_bytes())).select(ledger::id);
        Ok(sql!(self.connection, |c| own.first::<String>(c).optional())?.is_some())
    }

    /// False if it was already.
    fn mark_carried_out(&mut self, entry: &str) -> Result<bool> {
        let row = LedgerRow { id: entry.into(), tenant: self.tenant.id.as_bytes().to_vec(), is_purged: false };
        let insert = diesel::insert_into(ledger::table).values(&row).on_conflict_do_nothing();
        Ok(sql!(self.connection, |c| insert.execute(c))? == 1)
    }
}

impl Store {
    pub(crate) fn catch_up_with_ledger(&self) -> Result<()> {
        let folder = folder(&self.root);
        let mut files = files_in(&folder).map_err(|error| unusable(&folder, error))?;
        // By tenant, then by time.
        files.sort();
        if files.is_empty() {
            return Ok(());
        }
        let done: Vec<LedgerRow> =
            self.pool.get()?.across_tenants(|connection| sql!(connection, |c| ledger::table.load(c)))?;
        let mut needs_purge = done.iter().any(|row| !row.is_purged);
        let done: BTreeSet<&str> = done.iter().map(|row| row.id.as_str()).collect();
        for file in &files {
            let entry = file.file_name().and_then(|name| name.to_str()).filter(|name| !done.contains(name));
            let Some((entry, tenant)) = entry.and_then(|entry| Some((entry, entry.split('.').next()?.parse().ok()?)))
            else {
                continue;
            };
            needs_purge |= self.carry_out(tenant, entry, file)?;
        }
        if needs_purge { self.purge() } else { Ok(()) }
    }

    /// False if the tenant is gone, or is that of another store with the same root key.
    fn carry_out(&self, tenant: TenantId, entry: &str, file: &Path) -> Result<bool> {
        let query = tenants::table.find(tenant.as_bytes()).select(tenants::name);
        let Some(name): Option<String> = sql!(self.pool.get()?, |c| query.first(c).optional())? else {
            return Ok(false);
        };
        let bytes = std::fs::read(file).map_err(|error| unusable(file, error))?;
        let deed: Deed = decode(&bytes).map_err(|error| unusable(file, error))?;
        let action = match &deed {
            Deed::Patients(_) | Deed::Tenant => Action::Erase,
            Deed::Memories(_) => Action::Forget,
            Deed::Decision(decision) => decision.patient.map_or(Action::Revoke, |_| Action::Safeguard),
        };
        let caller = Caller { subject: "erasure ledger".into(), client: "store".into(), ..Caller::default() };
        self.write_unaudited(&Permit::unchecked(caller, action, self.tenant(&name)?), |transaction| {
            if !transaction.mark_carried_out(entry)? {
                return Ok(());
            }
            match &deed {
                Deed::Patients(erasure) => transaction.erase(erasure).map(drop),
                Deed::Memories(forgotten) => transaction.forget_again(forgotten),
                Deed::Decision(decision) => transaction.decide_again(decision),
                Deed::Tenant => return transaction.erase_tenant().map(drop),
            }?;
            transaction.put_on_record()
        })?;
        Ok(true)
    }

    /// SQLite's write-ahead log keeps deleted bytes until it is emptied.
    pub(crate) fn purge(&self) -> Result<()> {
        let mut connection = self.pool.get()?;
        let unpurged = ledger::table.filter(ledger::is_purged.eq(false)).select(ledger::id);
        let entries: Vec<String> = connection.across_tenants(|connection| sql!(connection, |c| unpurged.load(c)))?;
        if let Connection::Sqlite(connection) = &mut *connection {
            let mut is_busy = || {
                let outcome = diesel::sql_query("PRAGMA wal_checkpoint(TRUNCATE)").get_result(connection);
                outcome.map(|WalCheckpoint { busy }| busy != 0).map_err(failure)
            };
            // It waits for readers and writers by itself, but not for another checkpoint.
            let started = std::time::Instant::now();
            while is_busy()? {
                if started.elapsed().as_secs() > 30 {
                    return Err(failure(
                        "the change is made, but its old bytes stay in the log until the next command",
                    ));
                }
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        }
        let purged = diesel::update(ledger::table.filter(ledger::id.eq_any(&entries))).set(ledger::is_purged.eq(true));
        connection.atomically(|connection| sql!(connection, |c| purged.execute(c))).map(drop)
    }
}
