//! From a question to a cited answer.

pub mod ask;
pub mod chat;
pub mod cohort;
pub mod planner;
pub mod reply;
pub mod safety;
