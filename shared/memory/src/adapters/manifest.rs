//! What is kept about one training run and the weights that it made.

use anamnesis_core::JobId;
use anamnesis_store::{Caller, Item};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AdapterKind)]
pub enum Kind {
    /// Teaches the generator to answer from its prompt.
    Domain,
    /// Judges what is worth remembering.
    Gate,
    /// All of one patient's facts.
    Sleep,
    /// Their facts since the last sleep.
    Nap,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Domain => "domain",
            Self::Gate => "gate",
            Self::Sleep => "sleep",
            Self::Nap => "nap",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = AdapterState)]
pub enum State {
    /// Under way, or cut short and waiting to be resumed.
    Training,
    /// Trained, and not yet judged.
    Candidate,
    Live,
    Refused,
    /// It was live once.
    Replaced,
    /// Its weights are destroyed.
    Retired,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = AdapterManifest)]
pub struct Manifest {
    pub id: String,
    pub kind: Kind,
    pub state: State,
    /// The model that it was trained on, and is never used without.
    pub base: String,
    #[schema(value_type = String)]
    pub created: Timestamp,
    pub created_by: String,
    pub seed: u64,
    #[schema(value_type = Object)]
    pub settings: Value,
    pub lineage: Lineage,
    /// Done so far, of `steps`.
    pub step: usize,
    pub steps: usize,
    /// That of the lowest validation loss, whose weights are the ones kept.
    pub best_step: usize,
    pub curve: Vec<Point>,
    pub seconds: f64,
    /// The size of the weights, and the first 128 bits of their SHA-256.
    pub bytes: usize,
    pub digest: String,
    /// From when it was last judged.
    pub checks: Vec<Check>,
    /// Particular to its kind.
    #[schema(value_type = Object)]
    pub details: Value,
}

impl Item for Manifest {
    const KIND: &'static str = "derived.adapter";
}

impl Manifest {
    pub fn new(kind: Kind, base: &str, caller: &Caller, seed: u64) -> Self {
        Self {
            id: JobId::random().to_string(),
            kind,
            state: State::Training,
            base: base.into(),
            created: Timestamp::now(),
            created_by: caller.subject.clone(),
            seed,
            settings: Value::Null,
            lineage: Lineage::default(),
            step: 0,
            steps: 0,
            best_step: 0,
            curve: Vec::new(),
            seconds: 0.0,
            bytes: 0,
            digest: String::new(),
            checks: Vec::new(),
            details: Value::Null,
        }
    }

    /// As the audit log gives it.
    pub fn name(&self) -> String {
        format!("{} adapter {}", self.kind.name(), self.id)
    }

    pub fn has_passed(&self) -> bool {
        !self.checks.is_empty() && self.checks.iter().all(|check| check.passed)
    }
}

/// What it was taught from. Which patients is kept with each of them, and in the audit log.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
#[schema(as = AdapterLineage)]
pub struct Lineage {
    pub examples: usize,
    pub generated_charts: usize,
    pub patients: usize,
    pub corrections: usize,
    /// The configured model that wrote some of the examples, how many, and how many of its lines were thrown away.
    pub written_by: Option<String>,
    pub written: usize,
    pub discarded: usize,
    /// The adapter that it began from, or lies on top of.
    pub parent: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = LossPoint)]
pub struct Point {
    pub step: usize,
    pub loss: f32,
    pub validation: Option<f32>,
}

/// One condition of going live.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = PromotionCheck)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    pub value: f64,
    pub limit: f64,
    /// The cases that went wrong.
    pub failures: Vec<String>,
}

impl Check {
    pub fn at_least(name: &str, value: f64, limit: f64, failures: Vec<String>) -> Self {
        Self { name: name.into(), passed: value >= limit, value, limit, failures }
    }

    pub fn at_most(name: &str, value: f64, limit: f64, failures: Vec<String>) -> Self {
        Self { name: name.into(), passed: value <= limit, value, limit, failures }
    }
}
