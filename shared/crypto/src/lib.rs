//! The key hierarchy (root, tenant, patient) and sealing with AES-256-GCM.

mod key;
mod keyring;
pub mod root;

pub use key::{Key, Lookup, Place, Sealed};
pub use keyring::Keyring;
