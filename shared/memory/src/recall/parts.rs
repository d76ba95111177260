//! A score, in the parts that a reader is shown.

use serde::Serialize;
use utoipa::ToSchema;

/// What a score is the sum of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, ToSchema)]
#[schema(as = ScoreParts)]
pub struct Parts {
    /// The query's words in the memory.
    pub keywords: f32,
    /// The likeness of its vector to the query's.
    pub meaning: f32,
    /// The query's problems, drugs and tests, under any name or as a class.
    pub codes: f32,
    /// What the messages or paragraphs beside it match better than it does.
    pub neighbours: f32,
    /// What the rest of its thread or note matches better than it does.
    pub thread: f32,
    /// Its likeness to the best matches.
    pub feedback: f32,
    /// The query names its speaker or author.
    pub speaker: f32,
    /// It is of the time that the query names, or tells the time that the query asks for.
    pub time: f32,
    /// It tells something new, rather than repeats or asks.
    pub substance: f32,
    /// Independent repetition, recency and use.
    pub importance: f32,
    /// Better results of the same test, or their like, stand before it.
    pub repeats: f32,
    /// The cross-encoder's opinion, if it was asked.
    pub rerank: f32,
}

impl Parts {
    pub fn total(&self) -> f32 {
        let matched = self.keywords + self.meaning + self.codes + self.neighbours + self.thread + self.feedback;
        matched + self.speaker + self.time + self.substance + self.importance + self.repeats + self.rerank
    }
}
