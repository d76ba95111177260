//! What the decoder is taught from.

use anamnesis_core::{Deidentified, Error, Result};

use super::tree::Encoded;
use crate::Chat;

/// In tokens. Backward keeps about a megabyte for each.
const LONGEST: usize = 2048;

/// One turn of a conversation. Only the answer is learned.
#[derive(Clone)]
pub struct Example {
    pub system: Deidentified,
    pub user: Deidentified,
    /// In order. The end of the turn weighs 1, unless the last span is empty and gives it another weight.
    pub answer: Vec<Span>,
}

#[derive(Clone)]
pub struct Span {
    pub text: Deidentified,
    /// What each of its tokens counts for in the loss.
    pub weight: f32,
}

impl Example {
    pub fn new(system: Deidentified, user: Deidentified, answer: Deidentified) -> Self {
        Self { system, user, answer: vec![Span { text: answer, weight: 1.0 }] }
    }

    /// The answer is cut into tokens whole, as the model would write it. A token weighs as the span that it ends in.
    pub(super) fn encode(&self, chat: &Chat, longest: usize) -> Result<Encoded> {
        if !self.answer.iter().all(|span| span.weight.is_finite() && span.weight >= 0.0) {
            return Err(Error::invalid("a span's weight must be a number of 0 or more"));
        }
        let mut tokens = [chat.system(self.system.as_str())?, chat.user(self.user.as_str())?].concat();
        let mut weights = vec![0.0; tokens.len()];
        let answer: String = self.answer.iter().map(|span| span.text.as_str()).collect();
        let (mut pieces, mut spans, mut weight, mut ahead) = (chat.pieces(), self.answer.iter(), 1.0, 0isize);
        for token in chat.text(&answer)? {
            ahead -= pieces(token)?.map_or(0, |piece| piece.len() as isize);
            while ahead < 0
                && let Some(span) = spans.next()
            {
                (weight, ahead) = (span.weight, ahead + span.text.as_str().len() as isize);
            }
            tokens.push(token);
            weights.push(weight);
        }
        tokens.push(chat.end);
        weights.push(self.answer.last().filter(|span| span.text.as_str().is_empty()).map_or(1.0, |span| span.weight));

        let last = weights.iter().rposition(|&weight| weight > 0.0);
        let length = last.ok_or_else(|| Error::invalid("an example's answer has no weight"))? + 1;
        if length > longest.min(LONGEST) {
            return Err(Error::invalid(format!("an example has {length} tokens, of at most {}", longest.min(LONGEST))));
        }
        tokens.truncate(length);
        weights.truncate(length);
        Ok(Encoded { tokens, weights })
    }
}

anamnesis_core::opaque_debug!(Example, Span);
