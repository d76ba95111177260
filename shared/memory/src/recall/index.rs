//! What recall works out once for a chart.

use std::ops::Range;
use std::sync::OnceLock;

use anamnesis_core::{
    Assertion, ClinicalTime, Concept, Fact, FactKind, Memory, Origin, Passage, Reference, SourceId, Status,
};
use anamnesis_index::{PointId, Scan};
use anamnesis_ontology::prose::dates_in;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::keywords::Keywords;
use super::speakers::Speakers;
use super::{Pool, line, words};
use crate::Chart;
use crate::indexing::Points;

pub struct Index {
    /// The passages, thread by thread, and then the facts.
    pub(super) entries: Vec<Entry>,
    pub(super) keywords: Keywords,
    /// The name of each entry's vector.
    pub(super) points: Vec<PointId>,
    /// The vectors themselves, opened only if Qdrant does not serve.
    pub(super) scan: OnceLock<Scan>,
    pub(super) speakers: Speakers,
    /// A fact for each distinct concept, with the entries that speak of it.
    pub(super) concepts: Vec<(usize, Vec<usize>)>,
    /// The time of the last passage or fact.
    pub(super) latest: Option<ClinicalTime>,
}

/// What is matched against a query.
pub struct Entry {
    pub holds: Holds,
    /// The entries of its thread or note. A fact stands alone.
    pub thread: Range<usize>,
    pub pool: Pool,
    pub is_allergy: bool,
}

pub enum Holds {
    Passage(Said),
    /// Facts that differ only in date and measurement, so that a thousand results of a test are matched once.
    Facts(Vec<usize>),
}

pub struct Said {
    pub passage: usize,
    pub is_message: bool,
    pub has_question: bool,
    pub ends_in_question: bool,
    pub names_a_thing: bool,
    /// The times that its words name; `None` for a vague one.
    pub dates: Vec<Option<ClinicalTime>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Thread<'a> {
    Note(Option<&'a SourceId>),
    Messages(&'a Reference),
    MessagesOfDay(Option<ClinicalTime>),
}

impl Index {
    pub(super) fn build(chart: &Chart, points: &Points) -> Self {
        let (mut entries, mut texts, mut meanings) = (Vec::new(), Vec::new(), Vec::new());
        let speakers = Speakers::new(&chart.passages);
        // Where each passage of a note starts, and its entry.
        let mut by_source: FxHashMap<&SourceId, Vec<(u32, usize)>> = FxHashMap::default();
        let telling = chart.passages.iter().zip(0..).filter(|(passage, _)| tells_something(passage));
        for passages in grouped(telling.map(|(passage, position)| (thread(passage), position))) {
            let thread = entries.len()..entries.len() + passages.len();
            for position in passages {
                let passage = &chart.passages[position];
                let text = passage.text.restore();
                for source in &passage.sources {
                    by_source.entry(source).or_default().push((passage.start, entries.len()));
                }
                let holds = Holds::Passage(Said::new(position, passage, &text, &speakers));
                entries.push(Entry { holds, thread: thread.clone(), pool: Pool::Events, is_allergy: false });
                texts.push(format!("{text}\n{}", passage.title.as_deref().unwrap_or_default()));
                meanings.push(points.of_passages[position]);
            }
        }

        // A fact that was read from a passage is recalled as that passage, and lends it its codes and standing.
        let (mut homes, mut gists): (Vec<(usize, usize)>, _) = (Vec::new(), Vec::new());
        for (position, fact) in chart.facts.iter().enumerate() {
            let holder = |source| {
                let (Origin::Note { start, quote, .. }, passages) = (&fact.origin, by_source.get(source)?) else {
                    return None;
                };
                let (_, entry) = *passages[..passages.partition_point(|passage| passage.0 <= *start)].last()?;
                // One record may hold several notes. Only a quote's end is checked: it may open with a list's heading.
                texts[entry].contains(words::split(quote).last()?).then_some(entry)
            };
            match fact.sources.iter().find_map(holder) {
                Some(entry) => homes.push((position, entry)),
                None => gists.push((line::gist(fact), position)),
            }
        }
        for facts in grouped(gists.into_iter()) {
            let (fact, entry) = (&chart.facts[facts[0]], entries.len());
            let other_names = fact.concept.names().skip(1).filter(|name| *name != fact.concept.label);
            texts.push(format!("{}\n{}", line::gist(fact), other_names.format("\n")));
            meanings.push(points.of_facts[facts[0]]);
            homes.push((facts[0], entry));
            let holds = Holds::Facts(facts);
            entries.push(Entry { holds, thread: entry..entry + 1, pool: Pool::Events, is_allergy: false });
        }

        let mut concepts: FxHashMap<(FactKind, &Concept), (usize, Vec<usize>)> = FxHashMap::default();
        for (position, entry) in homes {
            let fact = &chart.facts[position];
            concepts.entry((fact.kind, &fact.concept)).or_insert((position, Vec::new())).1.push(entry);
            entries[entry].is_allergy |= fact.kind == FactKind::Allergy;
            if is_standing(fact) {
                entries[entry].pool = Pool::Standing;
            }
        }
        let times = chart.passages.iter().map(|passage| passage.time).chain(chart.facts.iter().map(|fact| fact.time));
        Self {
            entries,
            keywords: Keywords::new(&texts),
            points: meanings,
            scan: OnceLock::new(),
            speakers,
            concepts: concepts.into_values().collect(),
            latest: times.flatten().max_by_key(ClinicalTime::instant),
        }
    }
}

impl Entry {
    pub fn is_question(&self) -> bool {
        self.said().is_some_and(|said| said.is_message && said.has_question)
    }

    pub fn said(&self) -> Option<&Said> {
        match &self.holds {
            Holds::Passage(said) => Some(said),
            Holds::Facts(_) => None,
        }
    }
}

impl Said {
    fn new(position: usize, passage: &Passage, text: &str, speakers: &Speakers) -> Self {
        Self {
            passage: position,
            is_message: passage.is_message,
            has_question: text.contains('?'),
            ends_in_question: text.lines().any(|line| line.trim_end().ends_with('?')),
            names_a_thing: speakers.names_another(text),
            dates: dates_in(text, passage.time),
        }
    }
}

/// A note's bare date line does not; a message such as "120/80" does.
fn tells_something(passage: &Passage) -> bool {
    passage.is_message || passage.text.text.as_str().contains(char::is_alphabetic)
}

fn thread(passage: &Memory<Passage>) -> Thread<'_> {
    match (passage.is_message, &passage.thread) {
        (false, _) => Thread::Note(passage.sources.first()),
        (true, Some(thread)) => Thread::Messages(thread),
        (true, None) => Thread::MessagesOfDay(passage.time.map(|time| time.day())),
    }
}

/// The positions that share each key, in the order in which the keys first come.
fn grouped<K: Eq + std::hash::Hash>(keyed: impl Iterator<Item = (K, usize)>) -> Vec<Vec<usize>> {
    keyed.into_group_map().into_values().sorted_unstable_by_key(|positions| positions[0]).collect()
}

/// What stays true until something changes it, as against what happened on a day.
fn is_standing(fact: &Fact) -> bool {
    let is_current = matches!(fact.status, Status::Active | Status::Unknown) && fact.assertion == Assertion::Present;
    match fact.kind {
        FactKind::Allergy | FactKind::Personal => true,
        FactKind::Problem | FactKind::DrugOrder | FactKind::DrugReported | FactKind::CarePlan | FactKind::Device => {
            is_current
        }
        _ => false,
    }
}
