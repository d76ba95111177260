//! One key: it seals, wraps other keys, and hashes identifiers for look-up.

use aes_gcm::aead::{AeadInOut, KeyInit};
use aes_gcm::{Aes256Gcm, Nonce, Tag};
use anamnesis_core::{Error, Result};
use hmac::{Hmac, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

/// The first byte of every sealed value: `FORMAT | nonce | ciphertext | tag`.
const FORMAT: u8 = 1;
const NONCE: usize = 12;
const TAG: usize = 16;

#[derive(Clone)]
pub struct Key {
    bytes: Zeroizing<[u8; 32]>,
    cipher: Aes256Gcm,
    mac: Hmac<Sha256>,
}

/// Where a sealed value lives. It opens nowhere else, so ciphertext cannot be moved between rows or patients.
#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    pub column: &'a str,
    pub tenant: &'a [u8],
    pub patient: &'a [u8],
    pub row: &'a [u8],
}

impl Place<'_> {
    fn associated_data(&self) -> Vec<u8> {
        let mut data = vec![FORMAT];
        for part in [self.column.as_bytes(), self.tenant, self.patient, self.row] {
            data.extend((part.len() as u32).to_be_bytes());
            data.extend(part);
        }
        data
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Sealed(pub Vec<u8>);

/// A keyed hash: it finds a row by an identifier without showing the identifier.
pub type Lookup = [u8; 16];

impl Key {
    pub fn random() -> Self {
        Self::new(rand::random())
    }

    pub(crate) fn new(bytes: [u8; 32]) -> Self {
        let mac = Hmac::<Sha256>::new_from_slice(&bytes).expect("HMAC takes a key of any length");
        // The cipher gets a key of its own, so that no key serves two algorithms.
        let cipher = Aes256Gcm::new(&mac.clone().chain_update(b"seal\0").finalize().into_bytes());
        Self { bytes: Zeroizing::new(bytes), cipher, mac }
    }

    pub(crate) fn from_slice(bytes: &[u8]) -> Result<Self> {
        bytes.try_into().map(Self::new).map_err(|_| Error::internal("a stored key is not 32 bytes long"))
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_slice()
    }

    pub fn seal(&self, place: Place<'_>, plain: &[u8]) -> Sealed {
        let nonce: [u8; NONCE] = rand::random();
        let mut sealed = Vec::with_capacity(1 + NONCE + plain.len() + TAG);
        sealed.push(FORMAT);
        sealed.extend(nonce);
        sealed.extend(plain);
        let tag = self
            .cipher
            .encrypt_inout_detached(&nonce.into(), &place.associated_data(), (&mut sealed[1 + NONCE..]).into())
            .expect("no value comes near GCM's limit of 64 GiB");
        sealed.extend(tag);
        Sealed(sealed)
    }

    pub fn open(&self, place: Place<'_>, sealed: &Sealed) -> Result<Vec<u8>> {
        let damaged = || Error::internal(format!("a value in {} is damaged, or was sealed elsewhere", place.column));
        let (&format, rest) = sealed.0.split_first().ok_or_else(damaged)?;
        if format > FORMAT {
            return Err(Error::configuration(format!("sealed format {format} is newer than this program: upgrade it")));
        }
        let (nonce, rest) = rest.split_first_chunk::<NONCE>().filter(|_| format == FORMAT).ok_or_else(damaged)?;
        let (body, tag) = rest.split_last_chunk::<TAG>().ok_or_else(damaged)?;
        let mut plain = body.to_vec();
        self.cipher
            .decrypt_inout_detached(
                &Nonce::from(*nonce),
                &place.associated_data(),
                plain.as_mut_slice().into(),
                &Tag::from(*tag),
            )
            .map_err(|_| damaged())?;
        Ok(plain)
    }

    pub fn wrap(&self, place: Place<'_>, key: &Self) -> Sealed {
        self.seal(place, key.bytes())
    }

    pub fn unwrap_key(&self, place: Place<'_>, wrapped: &Sealed) -> Result<Self> {
        Self::from_slice(&Zeroizing::new(self.open(place, wrapped)?))
    }

    /// A secret for one purpose, which says nothing of this key.
    pub fn derive(&self, purpose: &str) -> [u8; 32] {
        self.mac.clone().chain_update(b"derive\0").chain_update(purpose).finalize().into_bytes().into()
    }

    pub fn lookup(&self, identifier: impl AsRef<[u8]>) -> Lookup {
        let hash = self.mac.clone().chain_update(b"lookup\0").chain_update(identifier).finalize().into_bytes();
        std::array::from_fn(|at| hash[at])
    }
}

anamnesis_core::opaque_debug!(Key, Sealed);

#[cfg(test)]
mod tests {
    use super::*;

    const PLACE: Place<'_> = Place { column: "records.filed", tenant: b"t", patient: b"p", row: b"r" };

    #[test]
    fn a_value_opens_only_with_its_key_in_its_place() {
        let key = Key::random();
        let sealed = key.seal(PLACE, b"potassium");
        assert_eq!(key.open(PLACE, &sealed).unwrap(), b"potassium");
        assert!(Key::random().open(PLACE, &sealed).is_err());
        for elsewhere in [
            Place { column: "records.original", ..PLACE },
            Place { tenant: b"u", ..PLACE },
            Place { patient: b"q", ..PLACE },
            Place { row: b"s", ..PLACE },
            Place { patient: b"pr", row: b"", ..PLACE },
        ] {
            assert!(key.open(elsewhere, &sealed).is_err());
        }
    }

    #[test]
    fn any_changed_or_missing_byte_is_noticed() {
        let key = Key::random();
        let sealed = key.seal(PLACE, b"potassium");
        assert!(sealed != key.seal(PLACE, b"potassium"), "nonces must differ");
        for at in 0..sealed.0.len() {
            let mut changed = sealed.clone();
            changed.0[at] ^= 1;
            assert!(key.open(PLACE, &changed).is_err());
            assert!(key.open(PLACE, &Sealed(sealed.0[..at].to_vec())).is_err());
        }
    }
}
