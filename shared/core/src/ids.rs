//! A distinct type for each id.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Error, Result};

macro_rules! random_id {
    ($(#[$doc:meta])* $name:ident, $what:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
        #[schema(value_type = String)]
        pub struct $name(Uuid);

        impl $name {
            pub fn random() -> Self {
                Self(Uuid::new_v4())
            }

            pub fn as_bytes(&self) -> &[u8] {
                self.0.as_bytes()
            }

            pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
                Uuid::from_slice(bytes).map(Self).map_err(|_| Error::internal(concat!("a stored ", $what, " id is damaged")))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                text.parse().map(Self).map_err(|_| Error::not_found(concat!("no such ", $what)))
            }
        }
    };
}

random_id!(TenantId, "tenant");
random_id!(JobId, "job");
random_id!(
    /// Random, so that it says nothing about the patient.
    PatientId,
    "patient"
);
random_id!(
    /// One stored version of a source record.
    RecordId,
    "record"
);

/// A memory's place in its record, whose facts are numbered first and then its passages. Written `record.index`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct MemoryId {
    pub record: RecordId,
    pub index: u32,
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.record, self.index)
    }
}

impl FromStr for MemoryId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split_once('.')
            .and_then(|(record, index)| Some(Self { record: record.parse().ok()?, index: index.parse().ok()? }))
            .ok_or_else(|| Error::not_found("no such memory"))
    }
}

impl From<MemoryId> for String {
    fn from(id: MemoryId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for MemoryId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// The name of a sending system. Record ids are unique only within their feed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Feed(pub String);

impl Default for Feed {
    fn default() -> Self {
        Self("default".into())
    }
}

/// What a citation names: `Type/id`, as in FHIR, whatever the format that was read.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct SourceId(pub String);

impl SourceId {
    pub fn new(kind: &str, id: &str) -> Self {
        Self(format!("{kind}/{id}"))
    }

    /// The `Type` of `Type/id`.
    pub fn kind(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// How one record names another.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reference {
    /// `Type/id` or a `urn:uuid:`, within the feed.
    Id(String),
    /// A business identifier. Without a system, a patient's is a bare record number, which must match one patient.
    Identifier { kind: String, system: Option<String>, value: String },
}

impl Reference {
    /// One text for each thing that can be named, across all the feeds of a tenant.
    pub fn key(&self, feed: &Feed) -> String {
        let feed = &feed.0;
        match self {
            Self::Id(id) => format!("id\0{feed}\0{id}"),
            Self::Identifier { kind, system: Some(system), value } => format!("system\0{kind}\0{system}\0{value}"),
            Self::Identifier { kind, system: None, value } => format!("feed\0{kind}\0{feed}\0{value}"),
        }
    }
}

impl From<&SourceId> for Reference {
    fn from(source: &SourceId) -> Self {
        Self::Id(source.0.clone())
    }
}

/// SHA-256, cut to 128 bits. It is unkeyed, so it is only ever stored sealed or under a keyed hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 16]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        let hash = Sha256::digest(bytes);
        Self(std::array::from_fn(|at| hash[at]))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

crate::opaque_debug!(SourceId, Reference, Digest);
