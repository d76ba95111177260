//! Each connection's socket is driven by the thread that waits for it. Handing every statement to another thread and
//! back cost more than the database took to run it.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use anamnesis_core::{Error, Result};
use diesel::connection::SimpleConnection;
use diesel_async::async_connection_wrapper::{AsyncConnectionWrapper, BlockOn};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;

use super::address::SILENCE;
use super::{Address, wall};
use crate::database::failure;

pub(crate) type Postgres = AsyncConnectionWrapper<AsyncPgConnection, Driver>;

#[derive(Clone)]
pub struct Driver(Arc<Owned>);

struct Owned(Option<Runtime>);

thread_local! {
    /// The wrapper asks for its driver with a function that takes no argument.
    static NEXT: Cell<Option<Driver>> = const { Cell::new(None) };
}

impl BlockOn for Driver {
    fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.0.0.as_ref().expect("it is taken only when dropped").block_on(future)
    }

    fn get_runtime() -> Self {
        NEXT.take().expect("only `connect` wraps a connection")
    }
}

impl Drop for Owned {
    /// The pool drops connections where waiting is not allowed.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

pub(crate) struct Socket {
    driver: Driver,
    task: JoinHandle<()>,
}

impl Socket {
    /// Writes what is queued and reads what has come, without waiting.
    pub(crate) fn flush(&self) {
        self.driver.block_on(tokio::task::yield_now());
    }

    /// It needs no round trip. The first turn finds the hang-up, and the second lets the task end.
    pub(crate) fn is_closed(&self) -> bool {
        self.flush();
        self.flush();
        self.task.is_finished()
    }
}

pub(crate) fn connect(address: &Address) -> Result<(Postgres, Socket)> {
    let driver = Driver(Arc::new(Owned(Some(Builder::new_current_thread().enable_all().build()?))));
    let (connection, task) = driver.block_on(async {
        let connecting = tokio::time::timeout(SILENCE, address.config.connect(address.tls.clone()));
        let (client, socket) = connecting.await.map_err(|_| failure("it does not answer"))?.map_err(unreachable)?;
        let task = tokio::spawn(async move { drop(socket.await) });
        AsyncPgConnection::try_from(client).await.map_err(failure).map(|connection| (connection, task))
    })?;
    NEXT.set(Some(driver.clone()));
    let mut connection = Postgres::from(connection);
    SimpleConnection::batch_execute(&mut connection, wall::AS_SERVICE).map_err(failure)?;
    Ok((connection, Socket { driver, task }))
}

/// Queues statements to go out with the next ones. Their outcome is never heard.
pub(crate) fn send_ahead(connection: &mut Postgres, statements: &str) {
    let sending = pin!(SimpleAsyncConnection::batch_execute(&mut **connection, statements));
    let _ = sending.poll(&mut Context::from_waker(Waker::noop()));
}

/// The driver's own message names only the step that failed.
fn unreachable(error: tokio_postgres::Error) -> Error {
    let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}")).unwrap_or_default();
    let is_untrusted = cause.contains("invalid peer certificate");
    let advice = if is_untrusted { "; check the host's name, and sslrootcert in the URL" } else { "" };
    failure(format!("{error}{cause}{advice}"))
}
