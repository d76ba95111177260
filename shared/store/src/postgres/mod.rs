//! What only PostgreSQL needs: connecting, with TLS, and the wall between tenants.

mod address;
mod append;
mod certificates;
mod driver;
pub(crate) mod wall;

pub(crate) use address::Address;
pub(crate) use append::Append;
pub(crate) use driver::{Postgres, Socket, connect, send_ahead};
