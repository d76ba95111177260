//! Ed25519 signatures, which anyone can check without a secret.

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use crate::Key;

impl Key {
    fn signing_key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.derive("signatures"))
    }

    /// In hexadecimal.
    pub fn public_key(&self) -> String {
        hex::encode(self.signing_key().verifying_key().as_bytes())
    }

    /// In hexadecimal.
    pub fn sign(&self, message: &[u8]) -> String {
        hex::encode(self.signing_key().sign(message).to_bytes())
    }
}

pub fn is_signed(message: &[u8], public_key: &str, signature: &str) -> bool {
    let check = || {
        let key = VerifyingKey::from_bytes(&hex::decode(public_key).ok()?.try_into().ok()?).ok()?;
        key.verify_strict(message, &Signature::from_slice(&hex::decode(signature).ok()?).ok()?).ok()
    };
    check().is_some()
}
