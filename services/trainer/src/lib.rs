//! Data sets, training, and the gate that an adapter must pass to go live.
//!
//! All training runs as [`jobs`], from the command line too. `domain` and `gate` make a tenant's shared adapters, and
//! [`patient`] a patient's own.

pub mod catalog;
mod domain;
mod gate;
pub mod jobs;
pub mod patient;
mod patterns;
mod request;
mod run;
pub mod status;
mod steps;
#[cfg(test)]
mod tiny;

pub use anamnesis_model::Models;
pub use request::{Request, Training};
