//! Cohort search by meaning: the sentences of a chart's notes and messages that tell of a phrase.
//!
//! A cosine ranks, but cannot say that nothing matches, and "no falls" is as near to "falls" as anything. So the index
//! only chooses the passages that are read closely. A sentence counts if it has each word of the phrase, and agrees with it.

mod reading;
#[cfg(test)]
mod tests;
mod words;

use anamnesis_core::{Assertion, ClinicalTime, Deidentified, Error, MemoryId, Result, SourceId, Vector};
use anamnesis_deid::{Known, without_placeholders};
use anamnesis_index::{Search, best};
use anamnesis_store::{ChartPermit, Permit};
use itertools::Itertools;
use serde::Serialize;

use crate::indexing::Points;
use crate::query::Context;
use crate::recall::codes;
use crate::{Chart, Masker, Platform};
use words::Word;

/// In characters.
const LONGEST: usize = 200;
const MOST_PARTS: usize = 8;
/// How many of a chart's passages the models read for other wordings, and how near the phrase they must be.
const SHORTLIST: usize = 12;
const NEAR_PASSAGE: f32 = 0.2;

pub struct Phrase {
    text: Deidentified,
    vector: Vector,
    /// The first is its head.
    parts: Vec<Part>,
    /// The problems, procedures and drugs that it names.
    names: Vec<String>,
    /// Whom it is about: the patient, or a relative.
    subject: String,
}

/// A word of the phrase.
struct Part {
    word: Word,
    vector: Vector,
    /// The clinical name that it belongs to.
    name: Option<usize>,
    /// A phrase may itself deny or fear, as "cannot afford" does.
    assertion: Assertion,
}

#[derive(Clone, Serialize)]
pub struct Mention {
    pub memory: MemoryId,
    pub source: SourceId,
    pub time: Option<ClinicalTime>,
    /// The sentence, without its identifiers.
    pub text: String,
    /// Whether it has the phrase's own words or clinical names. If not, models took it for another wording.
    pub is_literal: bool,
}

anamnesis_core::opaque_debug!(Phrase, Mention);

impl Phrase {
    pub fn new(platform: &Platform, permit: &Permit, phrase: &str) -> Result<Self> {
        if phrase.chars().nth(LONGEST).is_some() {
            return Err(Error::invalid(format!("a phrase has at most {LONGEST} characters")));
        }
        let deidentifier = platform.store.read(permit, Masker::deidentifier)?;
        let masked = deidentifier.mask(phrase.trim(), &Known::default(), &[0; 32]);
        if !masked.vault.is_empty() {
            return Err(Error::invalid("notes are searched without their identifiers, so a phrase can hold none"));
        }
        let (ontology, text) = (&platform.ontology, without_placeholders(&masked));
        let (phrase, words) = (text.as_str(), Word::all_in(text.as_str()));
        if !(1..=MOST_PARTS).contains(&words.len()) {
            return Err(Error::invalid(format!("a phrase needs 1 to {MOST_PARTS} words that say something")));
        }
        let mut names = words::names_in(ontology, phrase)?;
        names.retain(|(_, name)| !codes::meanings(ontology, &name.label).is_empty());
        let stances = words::stances(ontology, phrase, &words.iter().map(|word| word.range.clone()).collect_vec())?;
        let lower =
            words.iter().map(|word| Deidentified::vouch(phrase[word.range.clone()].to_lowercase())).collect_vec();
        let mut vectors = platform.embed(permit, &lower.iter().chain([&text]).collect_vec())?;
        let (vector, subject) = (vectors.remove(words.len()), stances[0].subject.clone());
        let parts = itertools::izip!(words, vectors, stances).map(|(word, vector, stance)| {
            let name = names.iter().position(|(name, _)| name.contains(&word.range.start));
            Part { word, vector, name, assertion: stance.assertion }
        });
        let (parts, names) = (parts.collect(), names.into_iter().map(|(_, name)| name.label).collect());
        Ok(Self { text, vector, parts, names, subject })
    }

    /// In the chart's order. With `as_of`, a passage that is later or has no time is left out.
    pub fn mentions(
        &self,
        platform: &Platform,
        permit: &ChartPermit,
        chart: &Chart,
        as_of: Option<ClinicalTime>,
    ) -> Result<Vec<Mention>> {
        let context = as_of.map(|cut| Context { as_of, ..Context::at(cut) });
        let is_known = |time: Option<ClinicalTime>| {
            context.as_ref().is_none_or(|context| time.is_some_and(|time| !context.hides(time)))
        };
        let points = Points::of_passages(chart, permit.patient(), platform.embedder.name());
        let (passages, ids): (Vec<_>, Vec<_>) =
            chart.passages.iter().zip(points.of_passages.iter().copied()).filter(|(one, _)| is_known(one.time)).unzip();
        if passages.is_empty() {
            return Ok(Vec::new());
        }
        permit.used_model(platform.embedder.name());
        let similarities = |search: &dyn Search| search.similarities(&ids, &self.vector);
        let cosines = match platform.in_qdrant(permit, similarities)? {
            Some(cosines) => cosines,
            None => similarities(&platform.scan(permit, &ids, || Ok(&points))?)?,
        };
        let (shortlist, mut mentions) = (best(&cosines, SHORTLIST), Vec::new());
        for (at, (passage, id)) in passages.into_iter().zip(&ids).enumerate() {
            let is_near = cosines[at] >= NEAR_PASSAGE && shortlist.contains(&at);
            let told = self.told_in(platform, permit, &points.texts[id], is_near)?;
            mentions.extend(told.into_iter().zip(passage.sources.first().into_iter().cycle()).map(
                |((text, is_literal), source)| Mention {
                    memory: passage.id,
                    source: source.clone(),
                    time: passage.time,
                    text,
                    is_literal,
                },
            ));
        }
        Ok(mentions)
    }
}
