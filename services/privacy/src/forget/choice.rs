//! From what was asked for to all that must go with it: copies of a sentence, and the same fact from another feed.

use std::collections::BTreeSet;

use anamnesis_core::{Error, Fact, FactKind, Filed, MemoryId, Passage, Result};
use anamnesis_ingest::TOLD;
use anamnesis_memory::Chart;
use anamnesis_store::{StoredVersion, is_read_from, wording_of};
use itertools::Itertools;

use super::topic::Topic;

/// A version of a clinical record that the caller may see.
pub struct Candidate {
    pub version: StoredVersion,
    pub filed: Filed,
    /// Whether its source text has the topic, perhaps in a part that gave no memory.
    pub source_has_topic: bool,
}

impl Candidate {
    pub fn is_told(&self) -> bool {
        self.filed.format == TOLD
    }

    fn id(&self, index: usize) -> MemoryId {
        MemoryId { record: self.version.id, index: index as u32 }
    }

    pub fn facts(&self) -> impl Iterator<Item = (MemoryId, &Fact)> {
        self.filed.facts.iter().enumerate().map(|(at, fact)| (self.id(at), fact))
    }

    pub fn passages(&self) -> impl Iterator<Item = (MemoryId, &Passage)> {
        self.filed.passages.iter().enumerate().map(|(at, passage)| (self.id(self.filed.facts.len() + at), passage))
    }
}

#[derive(Default)]
pub struct Choice {
    memories: BTreeSet<MemoryId>,
    /// Sentences and passages, which go wherever they were copied to.
    pub texts: BTreeSet<String>,
}

impl Choice {
    pub fn new(chart: &Chart, candidates: &[Candidate], named: &[MemoryId], topic: Option<&Topic<'_>>) -> Result<Self> {
        let (mut choice, mut missing) = (Self::default(), BTreeSet::from_iter(named));
        // The chart knows the names of drugs, which a record may only point to.
        for fact in
            chart.facts.iter().filter(|fact| named.contains(&fact.id) || topic.is_some_and(|topic| topic.covers(fact)))
        {
            choice.memories.insert(fact.id);
            for other in candidates.iter().filter(|other| fact.sources[1..].contains(&other.filed.source)) {
                let day = |fact: &Fact| fact.time.map(|time| time.day());
                let alike = other.facts().filter(|(_, its)| {
                    its.kind == fact.kind && (day(its) == day(fact) || its.kind == FactKind::Allergy)
                });
                choice.memories.extend(alike.map(|(id, _)| id));
            }
        }
        for candidate in candidates {
            for (id, fact) in candidate.facts() {
                if missing.remove(&id) || choice.memories.contains(&id) || topic.is_some_and(|topic| topic.covers(fact))
                {
                    choice.memories.insert(id);
                    choice.texts.extend(fact.origin.quote().map(Into::into));
                }
            }
            for (id, passage) in candidate.passages() {
                let (is_named, text) = (missing.remove(&id), passage.text.restore());
                if is_named {
                    let within = candidate.filed.facts.iter().filter(|fact| is_read_from(fact, passage, &text));
                    choice.texts.extend(within.filter_map(|fact| fact.origin.quote().map(Into::into)));
                }
                if is_named
                    || topic.is_some_and(|topic| passage.title.iter().chain([&text]).any(|text| topic.is_in_text(text)))
                {
                    choice.texts.insert(text);
                }
            }
        }
        missing.first().map_or(Ok(choice), |id| Err(Error::not_found(format!("this chart shows no memory {id}"))))
    }

    /// The record's memories that go, each with its wording.
    pub fn of(&self, candidate: &Candidate) -> Vec<(MemoryId, String)> {
        let facts = candidate.facts().map(|(id, fact)| (id, wording_of(fact)));
        let all = facts.chain(candidate.passages().map(|(id, passage)| (id, passage.text.restore()))).collect_vec();
        let chosen = all.iter().filter(|(id, wording)| self.memories.contains(id) || self.texts.contains(wording));
        let mut gone: BTreeSet<&String> = chosen.map(|(_, wording)| wording).collect();
        // What was told is one sentence to a record.
        if candidate.is_told() && !gone.is_empty() {
            return all.clone();
        }
        let (facts, passages) = all.split_at(candidate.filed.facts.len());
        let gone_facts = candidate.filed.facts.iter().zip(facts).filter(|(_, (_, wording))| gone.contains(wording));
        let gone_facts = gone_facts.map(|(fact, _)| fact).collect_vec();
        for (passage, (_, text)) in candidate.filed.passages.iter().zip(passages) {
            if gone_facts.iter().any(|fact| is_read_from(fact, passage, text)) {
                gone.insert(text);
            }
        }
        all.iter().filter(|(_, wording)| gone.contains(wording)).cloned().collect()
    }
}
