//! What a record does to those before it. It is no part of the record's id or fingerprint, so a reader can learn to tell
//! more of it and still know a replay.

use serde::{Deserialize, Serialize};

use crate::{ClinicalTime, DetailKind, Digest, Label, Reference, Role, is_default};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    /// Where an id is made from a record number, what the record is known by under any of its patient's numbers.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<Digest>,
    /// The names by which another record's `targets` can reach it, beside its id and aliases.
    #[serde(skip_serializing_if = "is_default")]
    pub names: Vec<Reference>,
    #[serde(skip_serializing_if = "is_default")]
    pub targets: Vec<(Reach, Reference)>,
    #[serde(skip_serializing_if = "is_default")]
    pub event: Option<Event>,
    /// When the event happened, which may be before its message was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub occurred: Option<ClinicalTime>,
    /// What it deletes in so many words. What a message only leaves out stays as it was.
    #[serde(skip_serializing_if = "is_default")]
    pub cleared: Vec<Part>,
    /// The grounds of a message's labels.
    #[serde(skip_serializing_if = "is_default")]
    pub restrictions: Vec<Restriction>,
    /// The grounds that it says no longer hold.
    #[serde(skip_serializing_if = "is_default")]
    pub lifted: Vec<String>,
    /// The start that its message gives the visit, which tells apart visits under one number.
    #[serde(skip_serializing_if = "is_default")]
    pub visit_start: Option<ClinicalTime>,
    /// When an earlier message last took back the patient's death.
    #[serde(skip_serializing_if = "is_default")]
    pub alive: Option<ClinicalTime>,
}

/// A label and its ground, such as the code `PSY`. A label stays for as long as any of its grounds does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Restriction {
    pub ground: String,
    pub label: Label,
}

impl Effect {
    pub fn clears(&self, part: Part) -> bool {
        self.cleared.contains(&part)
    }
}

/// What becomes of the records that have a target's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Replaces,
    /// It replaces those that were written before it, as a list does that is sent again.
    ReplacesOlder,
    /// It corrects the one older record of that name, unless it has found another to correct.
    CorrectsSole,
    /// They go with it, unless another report has them too.
    WithdrawsMembers,
    /// They stay, and their labels cover it.
    AddsTo,
    /// That visit is this one under another number.
    Absorbs,
}

/// What a message does to its visit, order or note.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// An admission, a registration or a new order.
    Begin,
    /// It states a status.
    Status,
    /// It changes details, and neither revives nor ends anything.
    Update,
    HoldOrRelease,
    /// It carries on an order that has run its course, but not one that was stopped.
    Refill,
    /// Between outpatient and inpatient.
    Convert,
    UndoTransfer,
    UndoDischarge,
    UndoPlan,
    Addendum,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Labels,
    Names,
    Birth,
    Sex,
    Death,
    Telecoms,
    Addresses,
    Contacts,
    MaritalStatus,
    Race,
    Ethnicity,
    Language,
    End,
    Dose,
    Frequency,
    Route,
    Directions,
    Detail(DetailKind),
    Link(Role),
}

crate::opaque_debug!(Effect);
