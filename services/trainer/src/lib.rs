//! Data sets, training, and the gate that an adapter must pass to go live.

pub mod patient;
#[cfg(test)]
mod tiny;
