//! Finds identifiers in clinical text, and replaces them with placeholders that can be restored.
//!
//! The layers, in order: patterns (`dates`, `ages`, `numbers`, `messages`, `usernames`), listed phrases (the patient's
//! own and the tenant's), then `places` and `names`, which weigh a word's standing in the `lexicon` against its
//! context.

mod ages;
mod cues;
mod dates;
mod entry;
mod eponyms;
mod export;
mod known;
mod labels;
mod lexicon;
mod messages;
mod names;
mod numbers;
mod pattern;
mod phrases;
mod placeholder;
mod places;
mod policy;
mod secrets;
mod span;
mod usernames;
mod word;
mod words;

use std::collections::BTreeMap;

use anamnesis_core::{Error, Result};

pub use crate::export::{date_offset, shift_dates};
pub use crate::known::Known;
pub use crate::lexicon::is_english_word;
use crate::phrases::Phrases;
pub use crate::placeholder::{Report, ReportedSpan, without_placeholders};
pub use crate::policy::{Action, Kind, Policy};
pub use crate::secrets::{drop_secrets, has_secret};
pub use crate::span::Span;
use crate::words::Words;

#[derive(Clone, Default)]
pub struct Deidentifier {
    actions: BTreeMap<Kind, Action>,
    always_mask: Phrases,
    never_mask: Phrases,
}

impl Deidentifier {
    pub fn new(policy: &Policy) -> Result<Self> {
        for (&kind, &action) in &policy.actions {
            let place = || format!("actions.{}", serde_json::json!(kind).as_str().unwrap_or_default());
            if action == Action::Shift && !kind.is_date() {
                return Err(Error::invalid("only dates can be shifted: use mask or keep").at(place()));
            }
            if action == Action::Keep && kind == Kind::Secret {
                return Err(Error::invalid("secrets are always dropped and cannot be kept").at(place()));
            }
        }
        Ok(Self {
            actions: policy.actions.clone(),
            always_mask: Phrases::listed("always_mask", &policy.always_mask)?,
            never_mask: Phrases::listed("never_mask", &policy.never_mask)?,
        })
    }

    /// The identifiers that the policy does not keep, in order and without overlaps.
    pub fn find(&self, text: &str, known: &Known) -> Vec<Span> {
        let mut spans = self.find_unkept(text, known);
        spans.extend(secrets::find(text));
        span::merge(spans)
    }

    /// As [`Self::find`], for a text whose secrets are gone.
    fn find_unkept(&self, text: &str, known: &Known) -> Vec<Span> {
        let mut spans = self.candidates(text, known);
        spans.retain(|span| self.action(span.kind) != Action::Keep);
        span::merge(spans)
    }

    /// What every layer finds, overlaps included.
    fn candidates(&self, text: &str, known: &Known) -> Vec<Span> {
        let mut words = Words::read(text);
        let allowed = span::merge(self.never_mask.find(&words).map(|found| words.span(found.0, found.1)).collect());

        let mut spans = dates::find(text, known);
        let dates = span::merge(spans.clone());
        ages::find(text, &mut spans);
        numbers::find(text, &dates, &mut spans);
        messages::find(text, &mut spans);
        usernames::find(&words, known, &mut spans);
        spans.retain(|span| span.kind == Kind::BirthDate || !span.is_within(&allowed));
        words.settle(&allowed);

        known.find(&mut words, &mut spans);
        spans.extend(self.always_mask.find(&words).map(|(range, kind)| words.span(range, kind)));
        words.settle(&spans);
        places::find(&mut words, &mut spans);
        names::find(&mut words, &mut spans);
        spans
    }

    fn action(&self, kind: Kind) -> Action {
        self.actions.get(&kind).copied().unwrap_or_default()
    }
}

anamnesis_core::opaque_debug!(Deidentifier);
