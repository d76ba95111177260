//! Generated charts with known truth, and the suites that measure the product on them.

pub mod generator;
mod large_chart;
mod sandbox;

pub use large_chart::chart;
pub use sandbox::Sandbox;
