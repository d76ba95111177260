//! How well each memory answers a query. Every weight is here, in units of log-odds.

use anamnesis_core::{ClinicalTime, Fact, Memory, MemoryId, Result};
use anamnesis_index::best;
use anamnesis_ontology::Ontology;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::index::{Entry, Holds, Said};
use super::period::{self, Periods};
use super::speakers::Named;
use super::{Index, Pool, Query, codes, words};
use crate::Chart;

/// The weights of a match in the memory itself, in the best of it and its neighbours, and in the best of its thread.
struct Reach {
    own: f32,
    nearby: f32,
    thread: f32,
}

const KEYWORDS: Reach = Reach { own: 0.25, nearby: 1.65, thread: 0.45 };
const MEANING: Reach = Reach { own: 1.8, nearby: 3.7, thread: 2.5 };
/// How much of a match passes to the message this many places later. Answers follow questions, so most goes forward.
const CARRY: [(isize, f32); 6] = [(-2, 0.4), (-1, 0.6), (1, 0.8), (2, 0.6), (3, 0.4), (4, 0.3)];
/// A note's paragraphs lean on one another less than messages do.
const CARRY_IN_NOTES: f32 = 0.5;
/// For the keywords of the question that a message answers.
const ANSWER: f32 = 0.6;
/// About two rare keywords: a code stands for a whole name.
const CODES: f32 = 5.0;
const FEEDBACK: f32 = 2.5;
const FEEDBACK_ENTRIES: usize = 5;
const ONLY_SPEAKER: f32 = 2.5;
const FIRST_SPEAKER: f32 = 0.9;
const PERIOD: f32 = 4.5;
const TELLS_WHEN: f32 = 2.2;
const NAMES_A_TIME: f32 = 0.65;
const ASKS: f32 = -0.55;
const NEWS: f32 = 0.65;
const MOST_NEW_TERMS: u32 = 8;
const REPETITION: f32 = 0.2;
const RECENCY: f32 = 0.3;
const USE: f32 = 0.1;
/// What is left of a match after each better fact that differs only in date and measurement.
const REPEAT: f32 = 0.8;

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
            asks_when: period::asks_when(&words),
        }
    }

    /// Every memory that could be among those asked for, in no order.
    pub fn candidates(&self, ontology: &Ontology, vector: &[f32]) -> Result<Vec<Candidate>> {
        let shares = codes::shares(self.chart, self.index, ontology, self.query.text);
        let mut matches = shares.iter().map(|share| Parts { codes: CODES * share, ..Parts::default() }).collect_vec();
        self.match_keywords(&mut matches);
        self.match_meaning(&self.index.vectors.similarities(vector)?, &mut matches);

        let mut candidates = Vec::new();
        for (position, (entry, parts)) in self.index.entries.iter().zip(matches).enumerate() {
            let candidate = |(place, parts)| Candidate { place, entry: position, pool: entry.pool, parts };
            match &entry.holds {
                Holds::Passage(said) => candidates.push(candidate(self.passage(position, said, parts))),
                Holds::Facts(facts) => candidates.extend(self.facts(entry, facts, parts).map(candidate)),
            }
        }
        self.feed_back(&mut candidates)?;
        Ok(candidates)
    }

    /// Each term counts once in a neighbourhood, so that a stretch which holds them all beats one that repeats one.
    fn match_keywords(&self, matches: &mut [Parts]) {
        let entries = &self.index.entries;
        for term in &self.terms {
            let hits = self.index.keywords.search(term);
            if hits.is_empty() {
                continue;
            }
            let (mut own, mut nearby, mut threads) = [(); 3].map(|()| vec![0.0f32; entries.len()]).into();
            for (at, score) in hits {
                let entry = &entries[at];
                own[at] = score;
                threads[entry.thread.start] = score.max(threads[entry.thread.start]);
                for (offset, neighbour, carry) in neighbours(at, entry) {
                    nearby[neighbour] = nearby[neighbour].max(carry * score);
                    if offset == 1 && entry.said().is_some_and(|said| said.is_message && said.has_question) {
                        matches[neighbour].neighbours += ANSWER * score;
                    }
                }
            }
            for (at, parts) in matches.iter_mut().enumerate() {
                parts.keywords += KEYWORDS.spread(own[at], nearby[at], threads[entries[at].thread.start], parts);
            }
        }
    }

    fn match_meaning(&self, cosines: &[f32], matches: &mut [Parts]) {
        let (mut nearby, mut threads) = (cosines.to_vec(), cosines.to_vec());
        for (at, entry) in self.index.entries.iter().enumerate() {
            threads[entry.thread.start] = cosines[at].max(threads[entry.thread.start]);
            for (_, neighbour, carry) in neighbours(at, entry) {
                let carried = cosines[neighbour] + carry * (cosines[at] - cosines[neighbour]);
                nearby[neighbour] = nearby[neighbour].max(carried);
            }
        }
        for (at, (entry, parts)) in self.index.entries.iter().zip(matches).enumerate() {
            parts.meaning = MEANING.spread(cosines[at], nearby[at], threads[entry.thread.start], parts);
        }
    }

    fn passage(&self, entry: usize, said: &Said, mut parts: Parts) -> (Place, Parts) {
        let passage = &self.chart.passages[said.passage];
        if self.index.speakers.is_first_named(said.passage, &self.named) {
            parts.speaker = if self.named.is_alone { ONLY_SPEAKER } else { FIRST_SPEAKER };
        }
        let times = said.dates.iter().chain([&passage.time]);
        let nearness = times.map(|&time| self.periods.nearness(time)).fold(0.0, f32::max);
        parts.time = self.time(nearness, !said.dates.is_empty());
        parts.substance = news(self.index.keywords.new_terms[entry])
            + NAMES_A_TIME * f32::from(!said.dates.is_empty())
            + ASKS * f32::from(said.ends_in_question);
        // A paragraph in many notes was copied forward, which is no independent repetition.
        parts.importance = self.importance(&self.index.entries[entry], passage.id, passage.time, 1);
        (Place::Passage(said.passage), parts)
    }

    fn facts(&self, entry: &Entry, facts: &[usize], shared: Parts) -> impl Iterator<Item = (Place, Parts)> {
        let own = |&position: &usize| {
            let fact = &self.chart.facts[position];
            let when = fact.time.or(fact.documented);
            let time = self.time(self.periods.nearness(when).max(self.periods.nearness(fact.end)), when.is_some());
            (time, self.importance(entry, fact.id, fact.documented.or(when), independent_sources(fact)))
        };
        let own = facts.iter().map(own).collect_vec();
        let totals = own.iter().map(|(time, importance)| time + importance).collect_vec();
        best(&totals, self.query.limit).into_iter().enumerate().map(move |(better, at)| {
            let (time, importance) = own[at];
            let repeats = (REPEAT.powi(better as i32) - 1.0) * shared.total().abs();
            let substance = news(MOST_NEW_TERMS) + NAMES_A_TIME;
            (Place::Fact(facts[at]), Parts { time, importance, repeats, substance, ..shared })
        })
    }

    fn time(&self, nearness: f32, tells_when: bool) -> f32 {
        PERIOD * nearness + TELLS_WHEN * f32::from(self.asks_when && tells_when)
    }

    fn importance(&self, entry: &Entry, id: MemoryId, time: Option<ClinicalTime>, sources: usize) -> f32 {
        let years = |time: ClinicalTime| period::days(time.start, self.query.now.start).max(0.0) / 365.0;
        let recency = if entry.is_allergy { 1.0 } else { time.map_or(0.0, |time| 1.0 / (1.0 + years(time))) };
        let uses = self.query.uses.and_then(|uses| uses.get(&id)).map_or(0.0, |&uses| uses as f32);
        REPETITION * (sources as f32).ln() + RECENCY * recency + USE * uses.ln_1p()
    }

    /// The best matches speak of the topic in the chart's own words, and so lead to what the query's words miss.
    fn feed_back(&self, candidates: &mut [Candidate]) -> Result<()> {
        let totals = candidates.iter().map(|candidate| candidate.parts.total()).collect_vec();
        let leaders = best(&totals, FEEDBACK_ENTRIES);
        let odds = |leader: usize| ((totals[leader] - totals[leaders[0]]) / 4.0).exp();
        let sum: f32 = leaders.iter().map(|&leader| odds(leader)).sum();
        let weights = leaders.iter().map(|&leader| (candidates[leader].entry, odds(leader) / sum)).collect_vec();
        let likeness = self.index.vectors.similarities(&self.index.vectors.blend(&weights))?;
        candidates.iter_mut().for_each(|candidate| candidate.parts.feedback = FEEDBACK * likeness[candidate.entry]);
        Ok(())
    }
}

impl Reach {
    /// Returns what a memory earns by itself, and adds to `parts` what its context earns beyond that.
    fn spread(&self, own: f32, nearby: f32, thread: f32, parts: &mut Parts) -> f32 {
        parts.neighbours += self.nearby * (nearby - own).max(0.0);
        parts.thread += self.thread * (thread - own);
        (self.own + self.nearby + self.thread) * own
    }
}

/// The offset and position of each entry that a match at `at` passes to, and how much of it does.
fn neighbours(at: usize, entry: &Entry) -> impl Iterator<Item = (isize, usize, f32)> {
    let share = if entry.said().is_some_and(|said| said.is_message) { 1.0 } else { CARRY_IN_NOTES };
    CARRY.into_iter().filter_map(move |(offset, carry)| {
        let neighbour = at.checked_add_signed(offset).filter(|neighbour| entry.thread.contains(neighbour))?;
        Some((offset, neighbour, share * carry))
    })
}

fn news(new_terms: u32) -> f32 {
    NEWS * (new_terms.min(MOST_NEW_TERMS) as f32).ln_1p()
}

/// Notes copy one another, so together they count as one.
fn independent_sources(fact: &Memory<Fact>) -> usize {
    let notes = fact.sources.iter().filter(|source| matches!(source.kind(), "DocumentReference" | "DiagnosticReport"));
    (fact.sources.len() - notes.count().saturating_sub(1)).max(1)
}
