//! Pooled connections to SQLite or PostgreSQL, behind one set of queries.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use anamnesis_core::{Code, Error, Result};
use deadpool::managed::{Manager, Metrics, Object, PoolError, RecycleResult};
use diesel::connection::SimpleConnection;
use diesel::{Connection as _, SqliteConnection};
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use diesel_async::{AsyncConnection, AsyncPgConnection, SimpleAsyncConnection};
use tokio::runtime::Runtime;

const CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(30);
/// Rows or values in one statement, far below either backend's limit on parameters.
pub(crate) const CHUNK: usize = 500;

/// Drives the pool and PostgreSQL's sockets, whichever runtime the caller has, if any.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

/// Compiles one diesel query for both backends.
macro_rules! sql {
    ($connection:expr, |$name:ident| $query:expr) => {
        match &mut *$connection {
            $crate::database::Connection::Sqlite($name) => $query,
            $crate::database::Connection::Postgres($name) => $query,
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
    Postgres(AsyncConnectionWrapper<AsyncPgConnection>),
}

impl Connection {
    pub(crate) fn execute(&mut self, statements: &str) -> Result<()> {
        sql!(self, |connection| SimpleConnection::batch_execute(connection, statements))
    }

    /// A writing transaction that belongs to no tenant.
    pub(crate) fn atomically<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.execute(if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
        let outcome = work(self).and_then(|outcome| self.execute("COMMIT").map(|()| outcome));
        if outcome.is_err() {
            // It fails only where the database has ended the transaction itself.
            let _ = self.execute("ROLLBACK");
        }
        outcome
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self, Self::Sqlite(_))
    }
}

pub(crate) fn failure(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("the database failed: {error}"))
}

impl Manager for Database {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        match self {
            Self::Postgres(url) => {
                Ok(Connection::Postgres(AsyncPgConnection::establish(url).await.map_err(failure)?.into()))
            }
            Self::Sqlite(folder) => {
                let file = folder.join("anamnesis.db");
                let mut connection =
                    Connection::Sqlite(SqliteConnection::establish(&file.to_string_lossy()).map_err(failure)?);
                // FULL makes an acknowledged write survive a power cut; secure_delete overwrites what is erased.
                connection.execute(
                    "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
                     PRAGMA secure_delete = ON; PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY;
                     PRAGMA wal_autocheckpoint = 8192;",
                )?;
                Ok(connection)
            }
        }
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Error> {
        if let Connection::Postgres(connection) = connection {
            SimpleAsyncConnection::batch_execute(&mut **connection, "").await.map_err(failure)?;
        }
        Ok(())
    }
}

pub(crate) struct Pool(deadpool::managed::Pool<Database>);

pub(crate) type Pooled = Object<Database>;

impl Pool {
    pub(crate) fn new(database: &Database) -> Result<Self> {
        deadpool::managed::Pool::builder(database.clone())
            .max_size(CONNECTIONS)
            .queue_mode(deadpool::managed::QueueMode::Lifo)
            .runtime(deadpool::Runtime::Tokio1)
            .wait_timeout(Some(PATIENCE))
            .create_timeout(Some(PATIENCE))
            .recycle_timeout(Some(PATIENCE))
            .build()
            .map(Self)
            .map_err(failure)
    }

    pub(crate) fn get(&self) -> Result<Pooled> {
        RUNTIME.block_on(self.0.get()).map_err(|error| match error {
            PoolError::Backend(error) => error,
            other => failure(other),
        })
    }
}
