//! A patient's chart: consolidation, queries, recall and profiles.

pub mod adapters;
mod cache;
mod chart;
mod directory;
mod embedding;
mod generators;
pub mod handles;
pub mod indexing;
pub mod insights;
pub mod jobs;
mod masker;
pub mod mentions;
mod platform;
pub mod profiles;
pub mod query;
pub mod recall;
mod search;
mod settings;
mod source;
mod verify;

pub use cache::CHART_CACHE_MB;
pub use chart::{Chart, Coverage, Secrets, TOLD, amendment_of, topics};
pub use directory::{Directory, Listing};
pub use generators::GeneratorProfile;
pub use masker::Masker;
pub use platform::{Judges, Platform};
pub use search::{Banner, Search};
pub use settings::{Conventions, Deidentification};
pub use source::SourceVersion;
pub use verify::Verification;
