//! Generated charts with known truth, and the suites that measure the product on them.
//!
//! A suite writes `probe`s for the charts of the [`generator`], the `examiner` puts them to the product in a
//! [`Sandbox`], and the cases add up to a [`Run`], which [`runs`] stores and [`report`] shows.

mod examiner;
pub mod feedback;
mod figure;
pub mod generator;
mod large_chart;
mod probe;
mod readable;
pub mod report;
mod run;
pub mod runs;
mod sandbox;
pub mod sets;
mod suites;

pub use examiner::Setup;
pub use figure::Figure;
pub use large_chart::chart;
pub use run::{Ablated, Case, Point, Report, Run, Sweep};
pub use sandbox::Sandbox;
pub use suites::{Request, Suite, evaluate, evaluate_watched};
