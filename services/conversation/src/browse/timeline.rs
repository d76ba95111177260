//! A chart's facts and notes, the latest first.

use std::cmp::Reverse;

use anamnesis_core::{ClinicalTime, FactKind, Memory, Passage, PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_memory::query::Row;
use anamnesis_store::Caller;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{read_page, records_of};
use crate::reply::Entry;

const PAGE: usize = 100;
const LONGEST_OPENING: usize = 160;

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = TimelineLane)]
pub enum Lane {
    Visits,
    Problems,
    Drugs,
    Results,
    Procedures,
    Notes,
}

impl Lane {
    fn of(kind: FactKind) -> Self {
        use FactKind::*;
        match kind {
            Encounter => Self::Visits,
            Problem | Allergy => Self::Problems,
            DrugOrder | DrugGiven | DrugDispensed | DrugReported => Self::Drugs,
            Result | Report | Specimen => Self::Results,
            Procedure | Vaccine | CarePlan | Request | Device => Self::Procedures,
            Personal => Self::Notes,
        }
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// All of them, unless given.
    #[param(inline)]
    pub lane: Option<Lane>,
    /// How many of the latest entries to pass over.
    pub skip: usize,
}

#[derive(Serialize, ToSchema)]
pub struct Timeline {
    /// At most 100. Those without a time come last.
    pub entries: Vec<Entry>,
    pub total: usize,
}

enum Event<'a> {
    Fact(Row<'a>),
    Note(&'a [Memory<Passage>]),
}

impl Event<'_> {
    fn time(&self) -> Option<ClinicalTime> {
        match self {
            Self::Fact(row) => row.time(),
            Self::Note(passages) => passages[0].time,
        }
    }
}

pub fn timeline(platform: &Platform, caller: &Caller, patient: PatientId, page: &Page) -> Result<Timeline> {
    read_page(platform, caller, patient, "timeline", |_, executor| {
        let (chart, is_wanted) = (executor.chart, |lane| page.lane.is_none_or(|wanted| wanted == lane));
        // Among everything else, a note stands for the facts that were read from it.
        let facts = chart
            .facts
            .iter()
            .positions(|fact| is_wanted(Lane::of(fact.kind)) && (page.lane.is_some() || fact.origin.quote().is_none()));
        let notes =
            chart.passages.chunk_by(|one, next| one.id.record == next.id.record).filter(|_| is_wanted(Lane::Notes));
        let mut events =
            facts.filter_map(|at| executor.row_of(at)).map(Event::Fact).chain(notes.map(Event::Note)).collect_vec();
        // By the source's own day first, so that sources with different offsets do not split a day.
        events.sort_by_cached_key(|event| Reverse(event.time().map(|time| (time.start.date(), time.instant()))));
        let entries = events.iter().skip(page.skip).take(PAGE).map(|event| match event {
            Event::Fact(row) => Entry::of(executor, *row),
            Event::Note(passages) => note(passages),
        });
        let entries = entries.collect_vec();
        let records = records_of(entries.iter().flat_map(|entry| &entry.citations));
        Ok((Timeline { entries, total: events.len() }, records))
    })
}

fn note(passages: &[Memory<Passage>]) -> Entry {
    let passage = &passages[0];
    let text = passages.iter().map(|passage| passage.text.restore()).join(" ").split_whitespace().join(" ");
    let cut = text.char_indices().nth(LONGEST_OPENING).map(|(at, _)| format!("{}…", &text[..at]));
    Entry {
        kind: None,
        label: passage.title.clone().unwrap_or_else(|| if passage.is_message { "Message" } else { "Note" }.into()),
        detail: passage.author.clone().unwrap_or_default(),
        qualifiers: Vec::new(),
        remark: cut.unwrap_or(text),
        time: passage.time.map(|time| time.to_string()),
        when: passage.time.map_or("no date".into(), |time| time.spelled()),
        flag: None,
        citations: passage.citations().collect(),
    }
}
