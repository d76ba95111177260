//! From a question to a cited answer.

pub mod actions;
pub mod ask;
pub mod browse;
pub mod chat;
pub mod cohort;
pub mod instructions;
pub mod narrative;
pub mod planner;
pub mod reply;
pub mod safety;
pub mod weights;
