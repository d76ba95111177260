//! The vocabulary that every other crate shares: ids, facts, memories, clinical time and errors.

mod answer;
mod concept;
mod effect;
mod error;
mod fact;
mod ids;
mod memory;
mod model;
mod person;
mod record;
mod text;
mod time;
mod value;

pub use answer::{Alert, AlertKind, Answer, AnswerStatus, AnswerValue, Citation};
pub use concept::{Coding, Concept, Found, system};
pub use effect::{Effect, Event, Part, Reach, Restriction};
pub use error::{Code, Error, Result};
pub use fact::{
    Assertion, Component, Detail, DetailKind, Dosage, Fact, FactKind, Link, Origin, Role, Side, Status, Subject,
};
pub use ids::{Digest, Feed, JobId, MemoryId, PatientId, RecordId, Reference, SourceId, TenantId};
pub use memory::{Filed, Memory, Passage};
pub use model::{
    Adapter, Classifier, ClassifierLoader, Embedder, Generated, Generator, Listener, Prompt, Reranker, Vector,
};
pub use person::{Identifier, Name, Person, Sex};
pub use record::{Content, DirectoryEntry, Label, Note, Original, Record, Standing, Version};
pub use text::{Deidentified, Masked, Vaulted};
pub use time::{ClinicalTime, Precision};
pub use value::{Comparator, Quantity, Range, Value};

/// Implements `Debug` as the type's name alone, so that patient data cannot reach a log or a panic.
#[macro_export]
macro_rules! opaque_debug {
    ($($name:ty),+ $(,)?) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(concat!(stringify!($name), "(..)"))
            }
        }
    )+};
}

/// For `skip_serializing_if`: stored values leave out what is absent.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// For `deserialize_with`: a list of one would else keep room for four, and a large chart has such lists by the million.
fn snug<'de, D: serde::Deserializer<'de>, T: serde::Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    <Box<[T]> as serde::Deserialize>::deserialize(deserializer).map(Vec::from)
}
