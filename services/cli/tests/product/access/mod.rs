//! Who may call which route, and what their token lets them see.

mod providers;
mod routes;
mod tokens;
