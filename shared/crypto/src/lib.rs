//! The key hierarchy (root, tenant, patient) and sealing with AES-256-GCM.

mod key;
mod keyring;
pub mod root;
mod signature;

pub use key::{Key, Lookup, Place, Sealed};
pub use keyring::Keyring;
pub use signature::is_signed;
