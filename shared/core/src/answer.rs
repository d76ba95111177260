//! What a question gets back.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Memory, MemoryId, SourceId};

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    pub status: AnswerStatus,
    pub text: String,
    /// The answer for programs, with nothing else in it.
    pub values: Vec<AnswerValue>,
    pub citations: Vec<Citation>,
    pub alerts: Vec<Alert>,
    /// How the question was understood, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub understood: Option<String>,
    /// The same, as a plan that the query route accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub plan: Option<serde_json::Value>,
    /// The model that wrote some of the text, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// The prompt, scores and token counts, for a reader who asked for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub explanation: Option<serde_json::Value>,
}

impl Answer {
    pub fn new(status: AnswerStatus, text: impl Into<String>) -> Self {
        Self {
            status,
            text: text.into(),
            values: vec![],
            citations: vec![],
            alerts: vec![],
            understood: None,
            plan: None,
            generator: None,
            explanation: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AnswerStatus {
    Answered,
    /// Understood, and the chart does not tell.
    NotRecorded,
    /// Not understood: it shows the nearest evidence and claims nothing.
    Unsupported,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
pub enum AnswerValue {
    Boolean(bool),
    Count(u64),
    Number(f64),
    Text(String),
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct Citation {
    #[schema(value_type = String)]
    pub memory: MemoryId,
    pub source: SourceId,
}

impl<T> Memory<T> {
    pub fn citations(&self) -> impl Iterator<Item = Citation> {
        self.sources.iter().map(|source| Citation { memory: self.id, source: source.clone() })
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub kind: AlertKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    Allergy,
    Interaction,
    Contraindication,
    Duplicate,
    Dose,
    Conflict,
    Outdated,
    Critical,
}

crate::opaque_debug!(Answer, AnswerValue, Citation, Alert);
