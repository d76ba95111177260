//! From a citation to the memory's words, and to the place in its note.

use anamnesis_core::{Error, Fact, Memory, MemoryId, Origin, Passage, PatientId, Result, SourceId};
use anamnesis_ingest::TOLD;
use anamnesis_memory::{Chart, Platform, recall};
use anamnesis_store::{Caller, is_read_from};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::read_page;

const MOST_WANTED: usize = 200;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = MemoriesRequest)]
pub struct Wanted {
    /// At most 200.
    #[schema(value_type = Vec<String>)]
    pub memories: Vec<MemoryId>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = CitedMemories)]
pub struct Memories {
    /// In the order asked, without those that the chart does not show.
    pub memories: Vec<Cited>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = CitedMemory)]
pub struct Cited {
    #[schema(value_type = String)]
    pub id: MemoryId,
    pub text: String,
    /// A fact's name in its source.
    pub label: Option<String>,
    pub sources: Vec<SourceId>,
}

/// A part of the cited note to mark instead of the memory's own, in code points.
#[derive(Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Highlight {
    pub start: Option<u32>,
    pub end: Option<u32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = MemorySource)]
pub struct Source {
    pub memory: Cited,
    /// Whether it was told in conversation, so that a clinician may forget it.
    pub is_told: bool,
    pub title: Option<String>,
    pub author: Option<String>,
    pub time: Option<String>,
    /// The note that it was read from. Empty for a structured fact.
    pub paragraphs: Vec<Paragraph>,
}

/// Its three parts, joined, are the paragraph.
#[derive(Serialize, ToSchema)]
#[schema(as = MarkedParagraph)]
pub struct Paragraph {
    pub before: String,
    pub marked: String,
    pub after: String,
}

pub fn memories(platform: &Platform, caller: &Caller, patient: PatientId, wanted: &Wanted) -> Result<Memories> {
    read_page(platform, caller, patient, "memories", |_, executor| {
        if wanted.memories.len() > MOST_WANTED {
            return Err(Error::invalid(format!("ask for at most {MOST_WANTED} memories at once")));
        }
        let memories = find(executor.chart, &wanted.memories);
        let records = memories.iter().map(|memory| memory.id.record).collect();
        Ok((Memories { memories }, records))
    })
}

fn find(chart: &Chart, wanted: &[MemoryId]) -> Vec<Cited> {
    fn cited<T>(memory: &Memory<T>, text: String, label: Option<String>) -> (MemoryId, Cited) {
        (memory.id, Cited { id: memory.id, text, label, sources: memory.sources.clone() })
    }
    let ids: FxHashSet<MemoryId> = wanted.iter().copied().collect();
    let facts = chart.with_ids(&ids).into_iter();
    let facts = facts.map(|fact| cited(fact, recall::line(fact), Some(fact.concept.label.clone())));
    let passages = chart.passages.iter().filter(|passage| ids.contains(&passage.id));
    let passages = passages.map(|passage| cited(passage, passage.text.restore(), None));
    let person = chart.person.names.first().map(|name| cited(&chart.person, format!("Patient: {name}"), None));
    let mut found: FxHashMap<_, _> = person.into_iter().chain(facts).chain(passages).collect();
    wanted.iter().filter_map(|id| found.remove(id)).collect()
}

pub fn source(
    platform: &Platform,
    caller: &Caller,
    patient: PatientId,
    id: MemoryId,
    highlight: &Highlight,
) -> Result<Source> {
    read_page(platform, caller, patient, "source", |consultation, executor| {
        let (permit, missing) = (consultation.permit, || Error::not_found("this chart shows no such memory"));
        let (memory, filed) = platform.store.read(permit, |transaction| {
            let memory = find(executor.chart, &[id]).pop().ok_or_else(missing)?;
            let version = transaction.version(permit.patient(), id.record)?.ok_or_else(missing)?;
            Ok((memory, transaction.filed(permit.patient(), &version)?))
        })?;
        let fact = filed.facts.get(id.index as usize);
        let passages =
            if fact.is_some_and(|fact| fact.origin == Origin::Structured) { &[][..] } else { &filed.passages };
        let paragraphs = (filed.facts.len()..).zip(passages).map(|(index, passage)| {
            let text = passage.text.restore();
            let is_cited = fact.map_or(index == id.index as usize, |fact| is_read_from(fact, passage, &text));
            paragraph(passage, &text, if is_cited { span(fact, highlight) } else { (0, 0) })
        });
        let first = passages.first();
        let source = Source {
            memory,
            is_told: filed.format == TOLD,
            title: first.and_then(|passage| passage.title.clone()),
            author: first.and_then(|passage| passage.author.clone()),
            time: first.and_then(|passage| passage.time).map(|time| time.to_string()),
            paragraphs: paragraphs.collect_vec(),
        };
        Ok((source, vec![id.record]))
    })
}

fn span(fact: Option<&Fact>, highlight: &Highlight) -> (u32, u32) {
    highlight.start.zip(highlight.end).unwrap_or(match fact.map(|fact| &fact.origin) {
        Some(Origin::Note { start, end, .. }) => (*start, *end),
        _ => (0, u32::MAX),
    })
}

fn paragraph(passage: &Passage, text: &str, (start, end): (u32, u32)) -> Paragraph {
    let byte = |point: u32| {
        let within = point.saturating_sub(passage.start) as usize;
        text.char_indices().nth(within).map_or(text.len(), |(at, _)| at)
    };
    let (start, end) = (byte(start), byte(end.max(start)));
    Paragraph { before: text[..start].into(), marked: text[start..end].into(), after: text[end..].into() }
}
