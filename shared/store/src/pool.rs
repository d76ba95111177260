//! The pool of connections.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anamnesis_core::{Error, Result};
use deadpool::managed::{Manager, Metrics, Object, PoolError, RecycleResult};
use diesel::{Connection as _, SqliteConnection};
use tokio::runtime::Runtime;

use crate::database::{Connection, Database, failure};
use crate::postgres::{self, Address, Socket};

const CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(30);

/// Keeps the pool's time limits, whichever runtime the caller has, if any.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

enum Connector {
    Sqlite(PathBuf),
    Postgres(Arc<Address>),
}

struct Link {
    connection: Connection,
    socket: Option<Socket>,
}

impl Manager for Connector {
    type Type = Link;
    type Error = Error;

    async fn create(&self) -> Result<Link> {
        match self {
            Self::Sqlite(folder) => Ok(Link { connection: open_sqlite(folder)?, socket: None }),
            Self::Postgres(address) => {
                let address = address.clone();
                let connecting = tokio::task::spawn_blocking(move || postgres::connect(&address));
                let (connection, socket) = connecting.await.map_err(failure)??;
                Ok(Link { connection: Connection::Postgres(connection), socket: Some(socket) })
            }
        }
    }

    /// [`Pool::get`] looks at the socket, which cannot be done from within a runtime.
    async fn recycle(&self, _: &mut Link, _: &Metrics) -> RecycleResult<Error> {
        Ok(())
    }
}

fn open_sqlite(folder: &Path) -> Result<Connection> {
    let file = folder.join("anamnesis.db");
    let mut connection = Connection::Sqlite(SqliteConnection::establish(&file.to_string_lossy()).map_err(failure)?);
    // FULL makes an acknowledged write survive a power cut; secure_delete overwrites what is erased.
    connection.execute(
        "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA secure_delete = ON; PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY;
         PRAGMA wal_autocheckpoint = 8192;",
    )?;
    Ok(connection)
}

pub(crate) struct Pool(deadpool::managed::Pool<Connector>);

pub(crate) struct Pooled(Object<Connector>);

impl Pooled {
    /// Ends a transaction that wrote nothing, without waiting to hear of it.
    pub(crate) fn end_reading(&mut self) {
        match &mut *self.0 {
            Link { connection: Connection::Postgres(connection), socket: Some(socket) } => {
                postgres::send_ahead(connection, "ROLLBACK");
                socket.flush();
            }
            Link { connection, .. } => connection.roll_back(),
        }
    }
}

impl Deref for Pooled {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0.connection
    }
}

impl DerefMut for Pooled {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.0.connection
    }
}

impl Pool {
    pub(crate) fn new(database: &Database) -> Result<Self> {
        let connector = match database {
            Database::Sqlite(folder) => Connector::Sqlite(folder.clone()),
            Database::Postgres(url) => Connector::Postgres(Address::parse(url)?.into()),
        };
        deadpool::managed::Pool::builder(connector)
            .max_size(CONNECTIONS)
            .queue_mode(deadpool::managed::QueueMode::Lifo)
            .runtime(deadpool::Runtime::Tokio1)
            .wait_timeout(Some(PATIENCE))
            .create_timeout(Some(PATIENCE))
            .build()
            .map(Self)
            .map_err(failure)
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.0.manager(), Connector::Sqlite(_))
    }

    /// On PostgreSQL it reaches no tenant's rows until a transaction says whose it may.
    pub(crate) fn get(&self) -> Result<Pooled> {
        for _ in 0..=CONNECTIONS {
            let link = RUNTIME.block_on(self.0.get()).map_err(|error| match error {
                PoolError::Backend(error) => error,
                other => failure(other),
            })?;
            if !link.socket.as_ref().is_some_and(Socket::is_closed) {
                return Ok(Pooled(link));
            }
            drop(Object::take(link));
        }
        Err(failure("it closes every connection"))
    }
}
