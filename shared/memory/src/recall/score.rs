//! How well each memory answers a query. Weights are in units of log-odds; `docs/recall.md` says how they were set.

use anamnesis_core::{ClinicalTime, Fact, Memory, MemoryId, Result};
use anamnesis_index::{Search, best};
use anamnesis_ontology::Ontology;
use itertools::Itertools;

use super::index::{Entry, Holds, Said};
use super::period::{self, Periods};
use super::speakers::Named;
use super::{Index, Parts, Pool, Query, codes, matching, words};
use crate::Chart;

/// About two rare keywords: a code stands for a whole name.
const CODES: f32 = 5.0;
const FEEDBACK: f32 = 2.5;
const FEEDBACK_ENTRIES: usize = 5;
const ONLY_SPEAKER: f32 = 2.5;
const FIRST_SPEAKER: f32 = 0.9;
const PERIOD: f32 = 4.5;
const TELLS_WHEN: f32 = 2.2;
const LATEST: f32 = 2.0;
const NAMES_A_TIME: f32 = 0.6;
const NAMES_A_THING: f32 = 0.5;
/// People open a thread with their reason for writing.
const OPENING: f32 = 0.7;
const ASKS: f32 = -0.55;
const NEWS: f32 = 0.65;
const MOST_NEW_TERMS: u32 = 8;
const REPETITION: f32 = 0.2;
const RECENCY: f32 = 0.3;
const USE: f32 = 0.1;
/// What is left of a match after each better fact that differs only in date and measurement.
const REPEAT: f32 = 0.8;

/// A position in one of the chart's lists.
#[derive(Clone, Copy)]
pub enum Place {
    Fact(usize),
    Passage(usize),
}

pub struct Candidate {
    pub place: Place,
    pub entry: usize,
    pub pool: Pool,
    pub parts: Parts,
}

pub struct Scorer<'a> {
    chart: &'a Chart,
    index: &'a Index,
    query: &'a Query<'a>,
    terms: Vec<String>,
    named: Named,
    periods: Periods,
    asks_when: bool,
    asks_latest: bool,
}

impl<'a> Scorer<'a> {
    pub fn new(chart: &'a Chart, index: &'a Index, query: &'a Query) -> Self {
        let words = words::split(query.text).collect_vec();
        let named = index.speakers.named_in(&words);
        let topical = words.iter().enumerate().filter(|(at, _)| !named.greetings.contains(at));
        Self {
            chart,
            index,
            query,
            terms: topical.filter_map(|(_, word)| words::term(word)).unique().collect(),
            named,
            periods: Periods::named_in(query.text, query.now, index.latest),
            asks_when: period::asks_for("when", &words),
            asks_latest: period::asks_for("latest", &words),
        }
    }

    /// Every memory that could be among those asked for, in no order.
    pub fn candidates(&self, ontology: &Ontology, vector: &[f32], search: &dyn Search) -> Result<Vec<Candidate>> {
        let cosines = search.similarities(&self.index.points, vector)?;
        let shares = codes::shares(self.chart, self.index, ontology, self.query.text);
        let mut matches = shares.iter().map(|share| Parts { codes: CODES * share, ..Parts::default() }).collect_vec();
        matching::keywords(self.index, &self.terms, &mut matches);
        matching::meaning(self.index, &cosines, &mut matches);

        let mut candidates = Vec::new();
        for (position, (entry, parts)) in self.index.entries.iter().zip(matches).enumerate() {
            let candidate = |(place, parts)| Candidate { place, entry: position, pool: entry.pool, parts };
            match &entry.holds {
                Holds::Passage(said) => candidates.push(candidate(self.passage(position, said, parts))),
                Holds::Facts(facts) => candidates.extend(self.facts(entry, facts, parts).map(candidate)),
            }
        }
        self.feed_back(&mut candidates, search)?;
        Ok(candidates)
    }

    fn passage(&self, entry: usize, said: &Said, mut parts: Parts) -> (Place, Parts) {
        let passage = &self.chart.passages[said.passage];
        if self.index.speakers.is_first_named(said.passage, &self.named) {
            parts.speaker = if self.named.is_alone { ONLY_SPEAKER } else { FIRST_SPEAKER };
        }
        let times = said.dates.iter().chain([&passage.time]);
        let nearness = times.map(|&time| self.periods.nearness(time)).fold(0.0, f32::max);
        parts.time = self.time(passage.time, nearness, !said.dates.is_empty());
        let turn = entry - self.index.entries[entry].thread.start;
        parts.substance = news(self.index.keywords.new_terms[entry])
            + NAMES_A_TIME * f32::from(!said.dates.is_empty())
            + NAMES_A_THING * f32::from(said.names_a_thing)
            + OPENING * f32::from(said.is_message) / (1.0 + turn as f32 / 3.0)
            + ASKS * f32::from(said.ends_in_question);
        // A paragraph in many notes was copied forward, which is no independent repetition.
        parts.importance = self.importance(&self.index.entries[entry], passage.id, passage.time, 1);
        (Place::Passage(said.passage), parts)
    }

    fn facts(&self, entry: &Entry, facts: &[usize], shared: Parts) -> impl Iterator<Item = (Place, Parts)> {
        let own = |&position: &usize| {
            let fact = &self.chart.facts[position];
            let when = fact.time.or(fact.documented);
            let nearness = self.periods.nearness(when).max(self.periods.nearness(fact.end));
            let time = self.time(when, nearness, when.is_some());
            (time, self.importance(entry, fact.id, fact.documented.or(when), independent_sources(fact)))
        };
        let own = facts.iter().map(own).collect_vec();
        let totals = own.iter().map(|(time, importance)| time + importance).collect_vec();
        best(&totals, self.query.limit).into_iter().enumerate().map(move |(better, at)| {
            let (time, importance) = own[at];
            let repeats = (REPEAT.powi(better as i32) - 1.0) * shared.total().abs();
            let substance = news(MOST_NEW_TERMS) + NAMES_A_TIME + NAMES_A_THING;
            (Place::Fact(facts[at]), Parts { time, importance, repeats, substance, ..shared })
        })
    }

    fn time(&self, time: Option<ClinicalTime>, nearness: f32, tells_when: bool) -> f32 {
        let lateness = self.index.latest.filter(|_| self.asks_latest).map_or(0.0, |end| period::freshness(time, end));
        PERIOD * nearness + TELLS_WHEN * f32::from(self.asks_when && tells_when) + LATEST * lateness
    }

    fn importance(&self, entry: &Entry, id: MemoryId, time: Option<ClinicalTime>, sources: usize) -> f32 {
        let recency = if entry.is_allergy { 1.0 } else { period::freshness(time, self.query.now) };
        let uses = self.query.uses.and_then(|uses| uses.get(&id)).map_or(0.0, |&uses| uses as f32);
        REPETITION * (sources as f32).ln() + RECENCY * recency + USE * uses.ln_1p()
    }

    /// The best matches speak of the topic in the chart's own words, and so lead to what the query's words miss.
    fn feed_back(&self, candidates: &mut [Candidate], search: &dyn Search) -> Result<()> {
        let totals = candidates.iter().map(|candidate| candidate.parts.total()).collect_vec();
        let leaders = best(&totals, FEEDBACK_ENTRIES);
        let odds = |leader: usize| ((totals[leader] - totals[leaders[0]]) / 4.0).exp();
        let sum: f32 = leaders.iter().map(|&leader| odds(leader)).sum();
        let weight = |&leader: &usize| (self.index.points[candidates[leader].entry], odds(leader) / sum);
        let blend = search.blend(&leaders.iter().map(weight).collect_vec())?;
        let likeness = search.similarities(&self.index.points, &blend)?;
        candidates.iter_mut().for_each(|candidate| candidate.parts.feedback = FEEDBACK * likeness[candidate.entry]);
        Ok(())
    }
}

fn news(new_terms: u32) -> f32 {
    NEWS * (new_terms.min(MOST_NEW_TERMS) as f32).ln_1p()
}

/// Notes copy one another, so together they count as one.
fn independent_sources(fact: &Memory<Fact>) -> usize {
    let notes = fact.sources.iter().filter(|source| matches!(source.kind(), "DocumentReference" | "DiagnosticReport"));
    (fact.sources.len() - notes.count().saturating_sub(1)).max(1)
}
