//! What a reader makes of a source record, whatever its format. Nothing here is coded or de-identified yet.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::{ClinicalTime, Concept, Digest, Effect, Fact, Link, Person, Reference, SourceId, is_default};

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// With the feed, its identity: a later version has the same one.
    pub source: SourceId,
    /// Other ways in which records refer to it.
    pub aliases: Vec<Reference>,
    pub version: Version,
    pub labels: Vec<Label>,
    /// The same whenever this version is sent, however it is laid out.
    pub fingerprint: Digest,
    pub content: Content,
    #[serde(default)]
    pub effect: Effect,
    pub original: Original,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Patient(Box<Person>),
    Clinical {
        /// Ways to name the patient, the best first.
        patient: Vec<Reference>,
        facts: Vec<Fact>,
        notes: Vec<Note>,
        /// Records that this one succeeds, such as the note that it amends.
        replaces: Vec<Reference>,
    },
    /// A drug, place or member of staff, which belongs to no patient.
    Directory(DirectoryEntry),
    /// Deleted at its source.
    Deletion,
    /// The source says that two of its patients are one person. The record's own id is that of the request.
    Merge {
        retired: Vec<Reference>,
        survivor: Vec<Reference>,
    },
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DirectoryEntry {
    pub concept: Concept,
    /// The ingredients of a mixture, as [`crate::Role::Drug`] links.
    #[serde(skip_serializing_if = "is_default")]
    pub parts: Vec<Link>,
}

/// Prose as plain text: a note, a report's conclusion, a message.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<ClinicalTime>,
    /// The author or speaker.
    #[serde(skip_serializing_if = "is_default")]
    pub author: Option<String>,
    /// The encounter or thread.
    #[serde(skip_serializing_if = "is_default")]
    pub thread: Option<Reference>,
    /// One turn of a conversation, not a document.
    #[serde(skip_serializing_if = "is_default")]
    pub is_message: bool,
    /// It only displays coded entries, without their negation or status, so no facts are read from it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_rendering: bool,
}

/// The source record itself, complete enough to be read again on its own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Original {
    pub media_type: String,
    pub text: String,
}

/// A security label, such as the confidentiality code `R`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Label(pub String);

/// How far along its life a version is. A later standing outranks an earlier one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Preliminary, registered or draft.
    Preliminary,
    #[default]
    Final,
    /// Corrected or amended.
    Corrected,
    /// Entered in error or deleted: it gives no memories.
    Withdrawn,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    #[serde(skip_serializing_if = "is_default")]
    pub updated: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub number: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub standing: Standing,
}

impl Version {
    /// Which of two versions is the later by the source's own account. `Equal` where it does not tell.
    pub fn compare(&self, other: &Self) -> Ordering {
        let by_time = self.updated.zip(other.updated).map(|(one, two)| one.instant().cmp(&two.instant()));
        let by_number = self.number.zip(other.number).map(|(one, two)| one.cmp(&two));
        [by_time, by_number]
            .into_iter()
            .flatten()
            .find(|order| order.is_ne())
            .unwrap_or(self.standing.cmp(&other.standing))
    }
}

crate::opaque_debug!(Record, Content, DirectoryEntry, Note, Original);
