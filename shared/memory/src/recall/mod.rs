//! Recall: the memories of a chart that bear on a query, best first.
//!
//! The [`Index`] is built once for a chart. A query is then given a score against every entry, the best passages
//! go to the cross-encoder on request, and the result is cut to the limit and the budget.

pub(crate) mod codes;
mod index;
mod keywords;
mod line;
mod matching;
mod parts;
mod period;
mod score;
mod speakers;
#[cfg(test)]
mod tests;
pub(crate) mod words;

use std::collections::HashMap;
use std::sync::OnceLock;

use anamnesis_core::{ClinicalTime, Deidentified, Embedder, Error, MemoryId, Reranker, Result, SourceId};
use anamnesis_deid::without_placeholders;
use anamnesis_index::{Search, best};
use anamnesis_ontology::Ontology;
use anamnesis_store::ChartPermit;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use crate::indexing::Points;
use crate::{Chart, Platform};
pub use index::Index;
pub use line::line;
pub use parts::Parts;
use score::{Candidate, Place, Scorer};

/// In characters.
pub const LONGEST_QUERY: usize = 4000;
/// How many passages the cross-encoder reads.
const SHORTLIST: usize = 20;
/// For each unit of its logit. Its order alone is worse than ours, since it sees no speaker, date or neighbour.
const RERANK: f32 = 0.25;
/// Of a budget. What one pool does not use goes to the other.
const STANDING_SHARE: f32 = 0.4;

pub struct Query<'a> {
    /// As it was written.
    pub text: &'a str,
    /// What the models read of it, as `without_placeholders` gives it.
    pub masked: Deidentified,
    pub limit: usize,
    pub rerank: bool,
    /// The most tokens of text to return, at four characters each. With one, each [`Pool`] is sure of its share.
    pub budget: Option<usize>,
    pub now: ClinicalTime,
    /// How often each memory has been used in an answer.
    pub uses: Option<&'a HashMap<MemoryId, u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pool {
    /// What holds until it is changed: allergies, active problems, current drugs, personal facts.
    Standing,
    /// What happened or was said on a day.
    Events,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Recalled {
    #[schema(value_type = String)]
    pub id: MemoryId,
    /// A passage with its identifiers restored, or a fact as a dated line.
    pub text: String,
    /// The sum of `parts`. It orders the memories of one query, and does not say that any of them answers it.
    pub score: f32,
    pub sources: Vec<SourceId>,
    pub parts: Parts,
    pub pool: Pool,
    /// Whether the text is the source's own words, rather than a fact's line.
    pub is_passage: bool,
    #[schema(value_type = Option<String>)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<ClinicalTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

anamnesis_core::opaque_debug!(Recalled);

type Scoring<'a> = &'a dyn Fn(&dyn Search) -> Result<Vec<Candidate>>;

impl Platform {
    pub fn recall(&self, permit: &ChartPermit, chart: &Chart, query: &Query) -> Result<Vec<Recalled>> {
        let points =
            || Ok(Points::of_chart(chart, permit.patient(), self.embedder.name(), &self.masker(permit, chart)?));
        let search = |index: &Index, scoring: Scoring| match self.in_qdrant(permit, scoring)? {
            Some(candidates) => Ok(candidates),
            None => scoring(once(&index.scan, || self.scan(permit, &index.points, points))?),
        };
        recall(chart, &self.ontology, query, &points, &search, &*self.embedder, &*self.reranker)
    }
}

fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

/// `points` is called only by the first recall from a chart.
fn recall(
    chart: &Chart,
    ontology: &Ontology,
    query: &Query,
    points: &dyn Fn() -> Result<Points>,
    search: &dyn Fn(&Index, Scoring) -> Result<Vec<Candidate>>,
    embedder: &dyn Embedder,
    reranker: &dyn Reranker,
) -> Result<Vec<Recalled>> {
    if query.text.trim().is_empty() || query.text.chars().nth(LONGEST_QUERY).is_some() {
        return Err(Error::invalid(format!("a query must have 1 to {LONGEST_QUERY} characters")));
    }
    if chart.facts.is_empty() && chart.passages.is_empty() {
        return Ok(Vec::new());
    }
    let index = once(&chart.index, || Ok(Index::build(chart, &points()?)))?;
    let vector = embedder.embed(&[&query.masked])?.pop().ok_or_else(|| Error::internal("the query got no vector"))?;
    let scorer = Scorer::new(chart, index, query);
    let mut candidates = search(index, &|search| scorer.candidates(ontology, &vector, search))?;
    if query.rerank {
        rerank(chart, &query.masked, reranker, &mut candidates)?;
    }
    let leaders = |pool: Option<Pool>| {
        let is_eligible = |candidate: &Candidate| pool.is_none_or(|pool| candidate.pool == pool);
        ranked(&candidates, query.limit, is_eligible).into_iter().map(|at| recalled(chart, &candidates[at]))
    };
    Ok(match query.budget {
        None => leaders(None).collect(),
        Some(budget) => {
            let both = leaders(Some(Pool::Standing)).merge_by(leaders(Some(Pool::Events)), |a, b| a.score >= b.score);
            within_budget(both.collect(), query.limit, budget)
        }
    })
}

/// The positions of the best `count` candidates that are eligible.
fn ranked(candidates: &[Candidate], count: usize, is_eligible: impl Fn(&Candidate) -> bool) -> Vec<usize> {
    let eligible = candidates.iter().positions(is_eligible).collect_vec();
    let totals = eligible.iter().map(|&at| candidates[at].parts.total()).collect_vec();
    best(&totals, count).into_iter().map(|at| eligible[at]).collect()
}

/// The cross-encoder was trained on prose, so it moves passages about their mean and leaves facts where they are.
fn rerank(chart: &Chart, query: &Deidentified, reranker: &dyn Reranker, candidates: &mut [Candidate]) -> Result<()> {
    let passage = |candidate: &Candidate| match candidate.place {
        Place::Passage(position) => Some(&chart.passages[position]),
        Place::Fact(_) => None,
    };
    let shortlist = ranked(candidates, SHORTLIST, |candidate| passage(candidate).is_some());
    let passages = shortlist.iter().filter_map(|&at| passage(&candidates[at]));
    let texts = passages.map(|passage| without_placeholders(&passage.text)).collect_vec();
    let logits = reranker.score(query, &texts.iter().collect_vec())?;

    let mean = logits.iter().sum::<f32>() / logits.len() as f32;
    // The passages that it did not read must not overtake those that it marked down.
    let least = logits.iter().copied().fold(mean, f32::min);
    let unread = candidates.iter_mut().filter(|candidate| passage(candidate).is_some());
    unread.for_each(|candidate| candidate.parts.rerank = RERANK * (least - mean));
    for (at, logit) in shortlist.into_iter().zip(logits) {
        candidates[at].parts.rerank = RERANK * (logit - mean);
    }
    Ok(())
}

/// Fills each pool's share of the places and tokens from `ranked`, and then what is left from both.
fn within_budget(ranked: Vec<Recalled>, limit: usize, budget: usize) -> Vec<Recalled> {
    let mut is_taken = vec![false; ranked.len()];
    let mut fill = |pool: Option<Pool>, mut places: usize, mut tokens: usize| {
        for (memory, is_taken) in ranked.iter().zip(&mut is_taken) {
            let cost = memory.text.chars().count().div_ceil(4);
            if !*is_taken && pool.is_none_or(|pool| memory.pool == pool) && places > 0 && cost <= tokens {
                (*is_taken, places, tokens) = (true, places - 1, tokens - cost);
            }
        }
        (places, tokens)
    };
    let [places, tokens] = [limit, budget].map(|whole| (whole as f32 * STANDING_SHARE).round() as usize);
    let standing_left = fill(Some(Pool::Standing), places, tokens);
    let events_left = fill(Some(Pool::Events), limit - places, budget - tokens);
    fill(None, standing_left.0 + events_left.0, standing_left.1 + events_left.1);
    ranked.into_iter().zip(is_taken).filter_map(|(memory, is_taken)| is_taken.then_some(memory)).collect()
}

fn recalled(chart: &Chart, candidate: &Candidate) -> Recalled {
    let &Candidate { place, pool, parts, .. } = candidate;
    let (id, sources, text, time, author) = match place {
        Place::Fact(position) => {
            let fact = &chart.facts[position];
            (fact.id, &fact.sources, line(fact), fact.time, None)
        }
        Place::Passage(position) => {
            let passage = &chart.passages[position];
            (passage.id, &passage.sources, passage.text.restore(), passage.time, passage.author.clone())
        }
    };
    let is_passage = matches!(place, Place::Passage(_));
    Recalled { id, text, score: parts.total(), sources: sources.clone(), parts, pool, is_passage, time, author }
}
