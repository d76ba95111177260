//! What is kept of a record: its facts and passages.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    ClinicalTime, Concept, Effect, Fact, Feed, Label, Masked, MemoryId, Part, Person, Reference, Restriction, SourceId,
    Version, is_default,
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

    /// In order. A label that was given no ground is its own.
    pub fn restrictions(&self) -> Vec<Restriction> {
        let mut all = self.effect.restrictions.clone();
        let bare = self.labels.iter().filter(|label| self.effect.restrictions.iter().all(|own| own.label != **label));
        all.extend(bare.map(|label| Restriction { ground: label.0.clone(), label: label.clone() }));
        all.sort();
        all
    }

    pub fn restrict(&mut self, more: impl IntoIterator<Item = Restriction>) {
        for restriction in more {
            self.effect.restrictions = self.restrictions();
            if !self.labels.contains(&restriction.label) {
                self.labels.push(restriction.label.clone());
            }
            if !self.effect.restrictions.contains(&restriction) {
                self.effect.restrictions.push(restriction);
            }
        }
    }

    /// Takes over the restrictions of what came before, but for those that it lifts. Only a message adds its own to them.
    pub fn keep_restrictions(&mut self, earlier: &Self) {
        if self.effect.clears(Part::Labels) {
            return;
        }
        if self.is_message() {
            let mut kept = earlier.restrictions();
            kept.retain(|restriction| !self.effect.lifted.contains(&restriction.ground));
            self.restrict(kept);
        } else if self.labels.is_empty() {
            self.labels.clone_from(&earlier.labels);
        }
    }

    /// When registration last said that the patient has not died.
    pub fn last_alive(&self) -> Option<ClinicalTime> {
        self.version.updated.filter(|_| self.effect.clears(Part::Death)).or(self.effect.alive)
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
