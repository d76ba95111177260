//! What must hold of any store, whatever was killed, restarted or full while it was written.

use anamnesis_core::{Code, PatientId, Result};
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Binary, Text};
use itertools::Itertools;
use serde::Serialize;

use crate::database::{CHUNK, Connection, failure};
use crate::schema::{TABLES, items, patients, records, vectors};
use crate::vectors::VECTOR;
use crate::{Owner, PendingState, Permit, Store, Transaction};

/// Each finds what must not be there, in the tenant `$1`.
const STRAYS: [(&str, &str); 8] = [
    (
        "records are in no chart",
        "records r WHERE r.tenant = $1 AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = r.patient AND p.tenant = r.tenant AND p.merged_into IS NULL)",
    ),
    (
        "records have more than one current version",
        "(SELECT 1 AS one FROM records WHERE tenant = $1 AND is_current GROUP BY lookup HAVING count(*) > 1) twice",
    ),
    (
        "versions of records are stored twice",
        "(SELECT 1 AS one FROM records WHERE tenant = $1 GROUP BY lookup, fingerprint HAVING count(*) > 1) twice",
    ),
    (
        "vectors belong to no patient",
        "vectors v WHERE v.tenant = $1 AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = v.patient AND p.tenant = v.tenant)",
    ),
    (
        "items belong to no patient",
        "items i WHERE i.tenant = $1 AND i.owner <> i.tenant AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = i.owner AND p.tenant = i.tenant)",
    ),
    (
        "words of names belong to no patient",
        "handles h WHERE h.tenant = $1 AND h.is_name AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = h.patient AND p.tenant = h.tenant)",
    ),
    (
        "answers are kept for patients who are gone",
        "audit a WHERE a.tenant = $1 AND a.detail IS NOT NULL AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = a.patient AND p.tenant = a.tenant)",
    ),
    (
        "patients are merged into nobody",
        "patients m WHERE m.tenant = $1 AND m.merged_into IS NOT NULL AND NOT EXISTS
         (SELECT 1 FROM patients p WHERE p.id = m.merged_into AND p.tenant = m.tenant)",
    ),
];

#[derive(Serialize)]
pub struct Verified {
    pub tenant: String,
    pub patients: usize,
    /// Versions of records.
    pub records: usize,
    pub events: i64,
    /// They hold ids at most.
    pub problems: Vec<String>,
}

#[derive(QueryableByName)]
struct Count {
    #[diesel(sql_type = BigInt)]
    count: i64,
}

#[derive(QueryableByName)]
struct Words {
    #[diesel(sql_type = Text)]
    words: String,
}

impl Verified {
    /// Damage is a finding. A database that does not answer is not.
    pub fn note<T>(&mut self, place: impl std::fmt::Display, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.code == Code::Unavailable => Err(error),
            outcome => Ok(outcome.map_err(|error| self.problems.push(error.at(place).message)).ok()),
        }
    }
}

impl Store {
    /// Opens every sealed value of the tenant and follows its audit log, while the store stays in use.
    pub fn verify_tenant(&self, permit: &Permit) -> Result<Verified> {
        let (tenant, name) = (permit.tenant.id.as_bytes(), permit.tenant.name.clone());
        let mut found = Verified { tenant: name, patients: 0, records: 0, events: 0, problems: Vec::new() };
        found.events = found.note("audit", self.verify_log(permit, &[]))?.map_or(0, |end| end.length);
        for (problem, rows) in STRAYS {
            let query = diesel::sql_query(format!("SELECT count(*) AS count FROM {rows}")).bind::<Binary, _>(tenant);
            let Count { count } =
                self.read(permit, |transaction| sql!(transaction.connection, |c| query.get_result(c)))?;
            found.problems.extend((count > 0).then(|| format!("{count} {problem}")));
        }
        let own = patients::table.filter(patients::tenant.eq(tenant)).select(patients::id);
        let ids: Vec<Vec<u8>> = self.read(permit, |transaction| sql!(transaction.connection, |c| own.load(c)))?;
        found.patients = ids.len();
        for id in ids {
            let id = PatientId::from_bytes(&id)?;
            let opened = self.read(permit, |transaction| transaction.open_all_of(id));
            found.records += found.note(format!("the patient {id}"), opened)?.unwrap_or_default();
        }
        found.note("settings and jobs", self.read(permit, |transaction| transaction.open_items(Owner::Tenant)))?;
        found.note("pending records", self.read(permit, |transaction| transaction.open_all_pending()))?;
        Ok(found)
    }

    /// The problems that are no one tenant's.
    pub fn verify_database(&self) -> Result<Vec<String>> {
        self.pool.get()?.across_tenants(|connection| {
            let mut problems = match connection {
                Connection::Sqlite(sqlite) => {
                    diesel::sql_query("SELECT quick_check AS words FROM pragma_quick_check WHERE quick_check <> 'ok'")
                        .load::<Words>(sqlite)
                }
                Connection::Postgres(postgres) => diesel::sql_query(format!(
                    "SELECT 'row-level security is not in force on ' || name AS words
                     FROM unnest(ARRAY[{}]) name WHERE NOT row_security_active(name)",
                    tenants_tables().map(|table| format!("'{table}'")).join(", ")
                ))
                .load(postgres),
            }
            .map_err(failure)?
            .into_iter()
            .map(|row| row.words)
            .collect_vec();
            for table in tenants_tables() {
                let query =
                    format!("SELECT count(*) AS count FROM {table} WHERE tenant NOT IN (SELECT id FROM tenants)");
                let Count { count } = sql!(connection, |c| diesel::sql_query(&query).get_result(c))?;
                problems.extend((count > 0).then(|| format!("{count} rows of {table} belong to no tenant")));
            }
            Ok(problems)
        })
    }
}

fn tenants_tables() -> impl Iterator<Item = &'static str> {
    TABLES.iter().filter(|table| table.columns.contains(&"tenant")).map(|table| table.name)
}

impl Transaction<'_> {
    /// Returns the number of versions of records.
    fn open_all_of(&mut self, id: PatientId) -> Result<usize> {
        let Some(patient) = self.patient(id)? else { return Ok(0) };
        let rows = records::table.filter(records::patient.eq(id.as_bytes()));
        let rows = sql!(self.connection, |c| rows.load(c))?;
        let count = rows.len();
        rows.into_iter().try_for_each(|row| crate::records::check(&patient, row))?;
        let rows = vectors::table.filter(vectors::patient.eq(id.as_bytes())).select((vectors::lookup, vectors::vector));
        for (lookup, sealed) in sql!(self.connection, |c| rows.load::<(Vec<u8>, Vec<u8>)>(c))? {
            patient.open(VECTOR, &lookup, sealed)?;
        }
        self.open_items(Owner::Patient(&patient)).map(|()| count)
    }

    fn open_items(&mut self, owner: Owner<'_>) -> Result<()> {
        let id = owner.id(&self.permit.tenant);
        let names = items::table.filter(items::owner.eq(id)).select((items::kind, items::lookup));
        // One at a time, since an upload or an adapter is large.
        for (kind, lookup) in sql!(self.connection, |c| names.load::<(String, Vec<u8>)>(c))? {
            let sealed =
                sql!(self.connection, |c| items::table.find((id, &kind, &lookup)).select(items::body).first(c))?;
            self.open_sealed(owner, &kind, &lookup, sealed)?;
        }
        Ok(())
    }

    fn open_all_pending(&mut self) -> Result<()> {
        for state in PendingState::ALL {
            self.pending_ids(state)?.chunks(CHUNK).try_for_each(|ids| self.open_pending(ids).map(drop))?;
        }
        Ok(())
    }
}
