//! Who is in a cohort.

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Error, Result};
use anamnesis_memory::query::Plan;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ask::Consultation;

/// A question or plan holds where its answer is yes. Where the chart does not tell, it does not hold.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(no_recursion)]
pub enum Criteria {
    All(Vec<Criteria>),
    Any(Vec<Criteria>),
    Not(Box<Criteria>),
    Question(String),
    Plan(Plan),
}

impl Criteria {
    pub(super) fn hold(&self, consultation: &Consultation<'_>) -> Result<bool> {
        // The first part that decides, or cannot be decided, ends the search.
        let first = |parts: &[Self], decides: bool| {
            parts
                .iter()
                .map(|part| part.hold(consultation))
                .find(|holds| *holds != Ok(!decides))
                .unwrap_or(Ok(!decides))
        };
        match self {
            Self::All(parts) => first(parts, false),
            Self::Any(parts) => first(parts, true),
            Self::Not(part) => part.hold(consultation).map(|holds| !holds),
            Self::Question(question) => is_yes(&consultation.respond(question)?),
            Self::Plan(plan) => is_yes(&consultation.run(plan)?),
        }
    }
}

fn is_yes(answer: &Answer) -> Result<bool> {
    match (answer.status, &answer.values[..]) {
        (AnswerStatus::Answered, [AnswerValue::Boolean(yes)]) => Ok(*yes),
        (AnswerStatus::NotRecorded, _) => Ok(false),
        (AnswerStatus::Answered, _) => Err(Error::invalid("a criterion has no yes or no for this patient")),
        (AnswerStatus::Unsupported, _) => Err(Error::invalid("a criterion was not understood")),
    }
}
