//! One typed statement about a patient. Every kind has the same shape, so one executor can filter, order and sum all.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ClinicalTime, Concept, Range, Reference, Value, is_default};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fact {
    pub kind: FactKind,
    /// Empty for a drug that is named by a [`Role::Drug`] link, until the chart is built.
    pub concept: Concept,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Status,
    #[serde(skip_serializing_if = "is_default")]
    pub assertion: Assertion,
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Subject,
    #[serde(skip_serializing_if = "is_default")]
    pub side: Option<Side>,
    /// When it began, or was measured, ordered, given or done.
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "is_default")]
    pub end: Option<ClinicalTime>,
    /// When the source wrote it down: a recorded date, an issue time, the date of the note.
    #[serde(skip_serializing_if = "is_default")]
    pub documented: Option<ClinicalTime>,
    /// `None` where nothing was measured, which is never zero.
    #[serde(skip_serializing_if = "is_default")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub normal: Option<Range>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub components: Vec<Component>,
    #[serde(skip_serializing_if = "is_default")]
    pub dosage: Option<Box<Dosage>>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub details: Vec<Detail>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "crate::snug")]
    pub links: Vec<Link>,
    #[serde(skip_serializing_if = "is_default")]
    pub origin: Origin,
}

impl Fact {
    pub fn new(kind: FactKind, concept: Concept) -> Self {
        Self { kind, concept, ..Self::default() }
    }

    pub fn details(&self, kind: DetailKind) -> impl Iterator<Item = &Concept> {
        self.details.iter().filter(move |detail| detail.kind == kind).map(|detail| &detail.value)
    }

    pub fn links(&self, role: Role) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.role == role)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FactKind {
    /// A diagnosis, symptom or finding; with another [`Subject`], family history.
    #[default]
    Problem,
    /// With [`Assertion::Absent`] and a concept such as "No known allergy": none known.
    Allergy,
    /// A lab result, vital sign, output, score or any other observation.
    Result,
    Report,
    DrugOrder,
    DrugGiven,
    DrugDispensed,
    /// Said to be taken: a medication statement, a note or a chat message.
    DrugReported,
    Procedure,
    Vaccine,
    Encounter,
    CarePlan,
    /// An order for a test, a procedure or a referral.
    Request,
    Device,
    Specimen,
    /// A fact with no code: the concept is the attribute ("name"), the subject its owner ("dog").
    Personal,
}

impl FactKind {
    pub fn is_drug(self) -> bool {
        matches!(self, Self::DrugOrder | Self::DrugGiven | Self::DrugDispensed | Self::DrugReported)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The source does not say.
    #[default]
    Unknown,
    /// Active, recurring or in progress.
    Active,
    /// Done, finished or final.
    Completed,
    Preliminary,
    /// Drafted, proposed or scheduled: it has not happened.
    Planned,
    OnHold,
    Stopped,
    /// Resolved, inactive or in remission.
    Resolved,
    Cancelled,
    NotDone,
    /// An order not to give or do it.
    Prohibited,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Assertion {
    #[default]
    Present,
    /// Denied or refuted.
    Absent,
    /// Suspected, provisional or not ruled out.
    Possible,
    /// Named in a precaution or a condition ("return if ...").
    Hypothetical,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[default]
    Patient,
    /// A blood relative, by relation: "mother", or "family" where the source does not say.
    Relative(String),
    /// Anyone or anything else: "husband", "dog".
    Other(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
    Both,
}

/// One part of a result, such as the systolic pressure.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Component {
    pub concept: Concept,
    #[serde(skip_serializing_if = "is_default")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub normal: Option<Range>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dosage {
    /// A quantity or a range.
    #[serde(skip_serializing_if = "is_default")]
    pub dose: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub rate: Option<Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub route: Option<Concept>,
    /// In the source's words: "BID", "every 8 hours".
    #[serde(skip_serializing_if = "is_default")]
    pub frequency: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub times_per_day: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub as_needed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
    /// When the order takes effect, where the source gives that beside the time of ordering.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<ClinicalTime>,
}

/// A coded or written attribute that only some kinds of fact have.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    pub kind: DetailKind,
    pub value: Concept,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DetailKind {
    /// "laboratory", "vital-signs", "encounter-diagnosis", "food", or the site's own.
    Category,
    /// An encounter's class. The code is HL7's ActCode (AMB, EMER, IMP, ...) where the source has one.
    Class,
    Priority,
    Service,
    AdmitSource,
    Disposition,
    /// Why it was ordered or done.
    Reason,
    /// Why it was stopped, held or not done.
    StatusReason,
    /// Why a result has no value.
    AbsentReason,
    /// High, low, critical, susceptible. The code is HL7's (H, L, HH, S, ...) where the source has one.
    Interpretation,
    Reaction,
    Severity,
    Site,
    Method,
    /// An activity of a care plan.
    Activity,
    /// A relative's age at onset.
    OnsetAge,
    Comment,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub role: Role,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Reference>,
    /// The target's name: as the source gave it, or from the directory once the chart is built.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// With `end`, the time spent at a [`Role::Place`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub start: Option<ClinicalTime>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub end: Option<ClinicalTime>,
}

impl Link {
    pub fn new(role: Role, target: Option<Reference>, name: Option<String>) -> Self {
        Self { role, target, name, start: None, end: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Encounter,
    /// The encounter or procedure that this one lies within.
    PartOf,
    Drug,
    Place,
    /// Who did it, or saw the patient.
    Performer,
    /// Who ordered it, or referred the patient.
    Requester,
    Specimen,
    Reason,
    /// A result in a report or panel.
    Member,
    DerivedFrom,
    /// The order that it fulfils.
    Order,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Structured,
    /// Read from a note. `start` and `end` count code points of its text; `quote` is the sentence.
    Note { start: u32, end: u32, quote: String },
    /// Told to the product by a user.
    Chat { quote: String },
}

impl Origin {
    pub fn quote(&self) -> Option<&str> {
        match self {
            Self::Structured => None,
            Self::Note { quote, .. } | Self::Chat { quote } => Some(quote),
        }
    }
}

crate::opaque_debug!(Fact, Subject, Component, Dosage, Detail, Link, Origin);
