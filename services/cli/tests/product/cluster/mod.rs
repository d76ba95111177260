//! Several processes on one store, and what may go wrong around them.

mod custody;
mod faults;
mod servers;
mod services;
mod tls;
mod traffic;

use crate::harness::Server;

/// `series` is a metric's name with its labels.
fn metric(server: &Server, series: &str) -> f64 {
    let text = server.client("").send("GET", "/metrics", &[], b"").1;
    text.lines()
        .find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
        .unwrap_or_else(|| panic!("no {series}"))
}
