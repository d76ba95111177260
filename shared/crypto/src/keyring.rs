//! A tenant's keys, stored as one value under the root key.

use anamnesis_core::{Error, Result};
use zeroize::Zeroizing;

use crate::{Key, Place, Sealed};

#[derive(Clone)]
pub struct Keyring {
    /// Hashes identifiers and seals the audit log. Neither can be rewritten, so it never changes.
    pub anchor: Key,
    /// Signs the tenant's own tokens.
    pub tokens: Key,
    /// Wraps the patients' keys and seals what belongs to no patient.
    pub current: Key,
    /// What `current` was, while a rotation is under way.
    pub previous: Option<Key>,
}

impl Keyring {
    pub fn random() -> Self {
        Self { anchor: Key::random(), tokens: Key::random(), current: Key::random(), previous: None }
    }

    pub fn wrap(&self, root: &Key, place: Place<'_>) -> Sealed {
        let keys = [&self.anchor, &self.tokens, &self.current].into_iter().chain(&self.previous);
        root.seal(place, &Zeroizing::new(keys.map(Key::bytes).collect::<Vec<_>>().concat()))
    }

    pub fn unwrap_from(root: &Key, place: Place<'_>, wrapped: &Sealed) -> Result<Self> {
        let bytes = Zeroizing::new(root.open(place, wrapped)?);
        let mut keys = bytes.chunks(32).map(Key::from_slice);
        let mut next = || keys.next().unwrap_or_else(|| Err(Error::internal("a tenant's keys are incomplete")));
        Ok(Self { anchor: next()?, tokens: next()?, current: next()?, previous: keys.next().transpose()? })
    }

    /// Tries `open` with the current key, then with the previous one.
    pub fn either<T>(&self, open: impl Fn(&Key) -> Result<T>) -> Result<T> {
        open(&self.current).or_else(|error| self.previous.as_ref().map_or(Err(error), &open))
    }
}

anamnesis_core::opaque_debug!(Keyring);
