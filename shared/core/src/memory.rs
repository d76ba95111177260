//! What is kept of a record: its facts and passages.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    ClinicalTime, Concept, Effect, Fact, Feed, Label, Masked, MemoryId, Person, Reference, SourceId, Version,
    is_default,
};

/// One version of a source record, coded and de-identified. It is stored sealed under its patient's key.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Filed {
    #[serde(skip_serializing_if = "is_default")]
    pub feed: Feed,
    pub source: SourceId,
    /// The media type that it came in.
    pub format: String,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub aliases: Vec<Reference>,
    #[serde(skip_serializing_if = "is_default")]
    pub replaces: Vec<Reference>,
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Effect,
    #[serde(skip_serializing_if = "is_default")]
    pub version: Version,
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Vec<Label>,
    /// When the product learned of it: the second time axis, beside each fact's clinical time.
    pub recorded: Timestamp,
    #[serde(skip_serializing_if = "is_default")]
    pub person: Option<Box<Person>>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub facts: Vec<Fact>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub passages: Vec<Passage>,
    /// What a sentence that was told names, by which a later label finds it.
    #[serde(skip_serializing_if = "is_default")]
    pub topics: Vec<Concept>,
}

impl Filed {
    /// Whether it came as an HL7 message, which tells of a change and not of the whole record.
    pub fn is_message(&self) -> bool {
        self.format.contains("hl7-v2")
    }
}

/// A paragraph or so of a note, or one message.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Passage {
    pub text: Masked,
    /// Where it starts in its note, in code points.
    #[serde(skip_serializing_if = "is_default")]
    pub start: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub thread: Option<Reference>,
    #[serde(skip_serializing_if = "is_default")]
    pub is_message: bool,
}

/// A fact or a passage in a chart.
#[derive(Clone)]
pub struct Memory<T> {
    pub id: MemoryId,
    /// Every record that says it, the first to do so first.
    pub sources: Vec<SourceId>,
    pub recorded: Timestamp,
    pub labels: Vec<Label>,
    pub body: T,
}

impl<T> std::ops::Deref for Memory<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

crate::opaque_debug!(Filed, Passage);
