//! A patient's chart: consolidation, queries, recall and profiles.

mod chart;
pub mod query;
pub mod recall;

pub use chart::Chart;
