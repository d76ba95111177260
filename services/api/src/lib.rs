//! The HTTP API. Routes are thin: each calls the service function that the command line calls too.

mod access_settings;
mod chat_settings;
mod error;
mod metrics;
mod routes;
mod server;
mod session;
pub mod settings;
pub mod tokens;
mod worker;

pub use routes::openapi;
pub use server::serve;
pub use worker::start_worker;
