//! Connections to SQLite or PostgreSQL, behind one set of queries.

use std::path::PathBuf;

use anamnesis_core::{Code, Error, Result};
use diesel::SqliteConnection;
use diesel::connection::SimpleConnection;

use crate::postgres::Postgres;
use crate::postgres::wall::FOR_EVERY_TENANT;

/// Rows or values in one statement, far below either backend's limit on parameters.
pub(crate) const CHUNK: usize = 500;
pub(crate) const BEGIN_SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// A process that freezes while it holds a lock loses it after this long.
pub(crate) const BEGIN_WRITING: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'";

/// Compiles one diesel query for both backends.
macro_rules! sql {
    ($connection:expr, |$name:ident| $query:expr) => {
        match $connection.ready() {
            Ok($crate::database::Connection::Sqlite($name)) => $query.map_err($crate::database::failure),
            Ok($crate::database::Connection::Postgres($name)) => $query.map_err($crate::database::failure),
            Err(error) => Err(error),
        }
    };
}

/// Loads one query of one tenant as a transaction of its own. Beginning and ending one costs more than a small query.
macro_rules! load_alone {
    ($connection:expr, $tenant:expr, $query:expr) => {
        match &mut *$connection {
            $crate::database::Connection::Sqlite(sqlite) => $query.load(sqlite),
            $crate::database::Connection::Postgres(postgres) => {
                $crate::postgres::wall::Walled { tenant: $tenant, query: $query }.load(postgres)
            }
        }
        .map_err($crate::database::failure)
    };
}

#[derive(Clone)]
pub enum Database {
    /// The data folder.
    Sqlite(PathBuf),
    /// A URL, which may hold a password.
    Postgres(String),
}

impl Database {
    pub fn from_url(url: &str) -> Result<Self> {
        match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(url.into())),
            _ => Err(Error::configuration("the database URL must start with postgres://; leave it unset for SQLite")),
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "there are few connections, and they stay in their pool")]
pub enum Connection {
    Sqlite(SqliteConnection),
    Postgres(Postgres),
}

impl Connection {
    /// For `sql!`, which also takes a transaction that has yet to begin.
    pub(crate) fn ready(&mut self) -> Result<&mut Self> {
        Ok(self)
    }

    pub(crate) fn execute(&mut self, statements: &str) -> Result<()> {
        sql!(self, |connection| SimpleConnection::batch_execute(connection, statements))
    }

    /// A writing transaction that reaches every tenant.
    pub(crate) fn atomically<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.past_the_wall("BEGIN IMMEDIATE", BEGIN_WRITING, work)
    }

    /// One snapshot of every tenant.
    pub(crate) fn across_tenants<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.past_the_wall("BEGIN", BEGIN_SNAPSHOT, work)
    }

    fn past_the_wall<T>(
        &mut self,
        sqlite: &str,
        postgres: &str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        /// A panic must not hand the pool a connection that still reaches every tenant.
        struct Open<'a>(&'a mut Connection, bool);
        impl Drop for Open<'_> {
            fn drop(&mut self) {
                if self.1 {
                    self.0.roll_back();
                }
            }
        }
        let begin = if self.is_sqlite() { sqlite.into() } else { format!("{postgres}; {FOR_EVERY_TENANT}") };
        let mut open = Open(self, true);
        open.0.execute(&begin)?;
        let outcome = work(open.0)?;
        open.0.execute("COMMIT")?;
        open.1 = false;
        Ok(outcome)
    }

    pub(crate) fn roll_back(&mut self) {
        // It fails only where the database has ended the transaction itself.
        let _ = self.execute("ROLLBACK");
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }
}

pub(crate) fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("the database failed: {error}"))
}
