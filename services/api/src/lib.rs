//! The HTTP API. Routes are thin: each calls the service function that the command line calls too.

mod access_settings;
mod admission;
mod chat_settings;
pub mod console;
mod error;
mod metrics;
mod roles;
mod routes;
mod server;
mod session;
pub mod settings;
mod tls;
pub mod tokens;
mod worker;

pub use roles::Service;
pub use routes::openapi;
pub use server::{Serving, serve, serve_with};
pub use tls::Tls;
pub use worker::{Working, start_rounds, start_worker};
