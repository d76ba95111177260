//! What only PostgreSQL needs: connecting, with TLS, and the wall between tenants.

mod address;
mod certificates;
pub(crate) mod wall;

use anamnesis_core::{Error, Result};
use diesel_async::{AsyncPgConnection, SimpleAsyncConnection};
use tokio::task::JoinHandle;

pub(crate) use address::Address;

use crate::database::failure;

/// The task reads the socket, and ends when either side closes it.
pub(crate) async fn connect(address: &Address) -> Result<(AsyncPgConnection, JoinHandle<()>)> {
    let (client, socket) = address.config.connect(address.tls.clone()).await.map_err(unreachable)?;
    let reader = tokio::spawn(async move { drop(socket.await) });
    let mut connection = AsyncPgConnection::try_from(client).await.map_err(failure)?;
    connection.batch_execute(wall::AS_SERVICE).await.map_err(failure)?;
    Ok((connection, reader))
}

/// The driver's own message names only the step that failed.
fn unreachable(error: tokio_postgres::Error) -> Error {
    let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}")).unwrap_or_default();
    let is_untrusted = cause.contains("invalid peer certificate");
    let advice = if is_untrusted { "; check the host's name, and sslrootcert in the URL" } else { "" };
    failure(format!("{error}{cause}{advice}"))
}
