//! Text with its identifiers taken out. Models take only these types.

use serde::{Deserialize, Serialize};

use crate::{Digest, is_default};

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Deidentified(String);

impl Deidentified {
    /// The caller vouches that `text` holds no identifier: it is the de-identifier's output, or is about nobody.
    pub fn vouch(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What its vector is kept under.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }
}

/// Placeholder text, with what each placeholder stands for.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Masked {
    pub text: Deidentified,
    /// In the order of the text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub vault: Vec<Vaulted>,
}

/// The identifier behind the placeholder at bytes `start..end`.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vaulted {
    pub start: usize,
    pub end: usize,
    pub original: String,
}

impl Masked {
    /// Goes by position, so text that only looks like a placeholder stays as it is.
    pub fn restore(&self) -> String {
        let text = self.text.as_str();
        let (mut restored, mut done) = (String::with_capacity(text.len()), 0);
        for entry in &self.vault {
            restored.extend([&text[done..entry.start], &entry.original]);
            done = entry.end;
        }
        restored + &text[done..]
    }
}

crate::opaque_debug!(Deidentified, Masked, Vaulted);
