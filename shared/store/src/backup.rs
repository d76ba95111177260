//! A backup is one file of every row, still sealed. Either database can restore what the other wrote.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anamnesis_core::{Code, Error, Result};
use diesel::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::database::{Connection, failure};
use crate::pool::Pool;
use crate::schema::{TABLES, tenants};
use crate::{Action, Caller, Database, Store, migrate, root};

const FORMAT: &str = "anamnesis backup";

pub(crate) struct Table {
    pub name: &'static str,
    pub columns: &'static [&'static str],
    /// The same for the same rows, in any order.
    pub sum: fn(&mut Connection) -> Result<u128>,
    /// Each returns the number of rows.
    pub dump: fn(&mut Connection, &mut dyn Write) -> Result<usize>,
    pub load: fn(&mut Connection, &mut dyn Read) -> Result<usize>,
}

macro_rules! backed_up {
    ($table:ident, $row:ident, $($column:ident),+) => {{
        use diesel::connection::DefaultLoadingMode;
        use diesel::prelude::*;
        use $crate::backup::{read_frame, sum_rows, write_rows};
        $crate::backup::Table {
            name: stringify!($table),
            columns: &[$(stringify!($column)),+],
            sum: |connection| {
                sql!(connection, |c| $table::table.load_iter::<$row, DefaultLoadingMode>(c).map(sum_rows))?
            },
            dump: |connection, out| {
                sql!(connection, |c| $table::table
                    .load_iter::<$row, DefaultLoadingMode>(c)
                    .map(|rows| write_rows(rows, out)))?
            },
            load: |connection, input| {
                let mut count = 0;
                while let Some(rows) = read_frame::<Option<Vec<$row>>>(input)? {
                    count += sql!(connection, |c| diesel::insert_into($table::table).values(&rows).execute(c))?;
                }
                Ok(count)
            },
        }
    }};
}

fn write_frame(value: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(Error::internal)?;
    Ok(out.write_all(&(bytes.len() as u64).to_le_bytes()).and_then(|()| out.write_all(&bytes))?)
}

pub(crate) fn write_rows<T: Serialize>(
    rows: impl Iterator<Item = QueryResult<T>>,
    out: &mut dyn Write,
) -> Result<usize> {
    // PostgreSQL's cursor fails if it is asked again after its end.
    let (mut rows, mut count) = (rows.fuse(), 0);
    loop {
        let batch: Vec<T> = rows.by_ref().take(100).collect::<QueryResult<_>>().map_err(failure)?;
        write_frame(&Some(&batch).filter(|batch| !batch.is_empty()), out)?;
        if batch.is_empty() {
            return Ok(count);
        }
        count += batch.len();
    }
}

pub(crate) fn sum_rows<T: Serialize>(mut rows: impl Iterator<Item = QueryResult<T>>) -> Result<u128> {
    rows.try_fold(0, |sum: u128, row| {
        let hash = Sha256::digest(postcard::to_stdvec(&row.map_err(failure)?).map_err(Error::internal)?);
        Ok(sum.wrapping_add(u128::from_le_bytes(std::array::from_fn(|at| hash[at]))))
    })
}

pub(crate) fn read_frame<T: DeserializeOwned>(input: &mut dyn Read) -> Result<T> {
    let (mut length, mut bytes) = ([0; 8], Vec::new());
    input.read_exact(&mut length).map_err(damaged)?;
    input.take(u64::from_le_bytes(length)).read_to_end(&mut bytes).map_err(damaged)?;
    postcard::from_bytes(&bytes).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("it is not a whole backup ({cause})"))
}

impl Store {
    /// Writes one snapshot of every tenant, while the store stays in use. Returns the number of rows.
    pub fn back_up(&self, caller: &Caller, file: &Path) -> Result<usize> {
        let at_file = |error: std::io::Error| Error::invalid(error).at(file.display());
        if file.exists() {
            return Err(Error::new(Code::Conflict, "it exists already").at(file.display()));
        }
        let path = std::path::absolute(file).map_err(at_file)?;
        let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(at_file)?;
        self.note_in_every_tenant(caller, Action::Backup, "the whole store")?;
        let mut encoder = zstd::Encoder::new(draft.as_file(), 1)?;
        encoder.include_checksum(true)?;
        let mut out = BufWriter::new(&mut encoder);
        write_frame(&(FORMAT, migrate::schema_version()?), &mut out)?;
        let count = self
            .pool
            .get()?
            .across_tenants(|connection| TABLES.iter().map(|table| (table.dump)(connection, &mut out)).sum())?;
        out.flush()?;
        drop(out);
        encoder.finish()?.sync_all()?;
        draft.persist_noclobber(&path).map_err(|failed| at_file(failed.error))?;
        Ok(count)
    }

    /// Fills a new store, all or nothing, and erases again what the ledger lists. Returns the number of rows.
    pub fn restore(database: &Database, key_file: &Path, caller: &Caller, file: &Path) -> Result<usize> {
        let opened = File::open(file).map_err(|error| Error::invalid(error).at(file.display()))?;
        let mut input = BufReader::new(zstd::Decoder::new(opened)?);
        let count = migrate::prepare(database, &Pool::new(database)?, |connection| {
            connection.atomically(|connection| {
                check_unused(connection)?;
                let count = load(connection, &mut input).map_err(|error| error.at(file.display()))?;
                root::adopt(connection, key_file).map(|_| count)
            })
        })?;
        Self::open(database, key_file)?.note_in_every_tenant(caller, Action::Restore, "the whole store")?;
        Ok(count)
    }
}

/// Merely opening a store makes its default tenant, so that much is allowed.
pub(crate) fn check_unused(connection: &mut Connection) -> Result<()> {
    let tenants: i64 = sql!(connection, |c| tenants::table.count().get_result(c))?;
    let events: Option<i64> = sql!(connection, |c| tenants::table.select(tenants::audit_length).first(c).optional())?;
    if tenants > 1 || events > Some(0) {
        return Err(Error::new(Code::Conflict, "the store to be filled is in use: give a new data folder or database"));
    }
    Ok(())
}

fn load(connection: &mut Connection, input: &mut impl BufRead) -> Result<usize> {
    let (format, schema): (String, String) = read_frame(input)?;
    let newest = migrate::schema_version()?;
    if format != FORMAT || schema > newest {
        return Err(Error::invalid("a later version of the program wrote it: restore with that one"));
    }
    let mut count = 0;
    for table in TABLES {
        connection.execute(&format!("DELETE FROM {}", table.name))?;
        // An earlier version had only the first tables.
        if schema == newest || !input.fill_buf().map_err(damaged)?.is_empty() {
            count += (table.load)(connection, input)?;
        }
    }
    // Reading on to the end checks the checksum.
    match input.read(&mut [0]).map_err(damaged)? {
        0 => Ok(count),
        _ => Err(damaged("it goes on past its end")),
    }
}
