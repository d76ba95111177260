//! Which lines answer a question, by the rules and by the relevance model together. The model may doubt a line that
//! the rules take, and may take one that has all the question's things in other words.

use anamnesis_core::{Deidentified, Result};
use itertools::Itertools;

use super::rewording::{self, Rewording};
use super::{Evidence, Gatherer, relevance};
use crate::narrative::reading::{Reading, spelt_out};
use crate::narrative::request::{Kind, Request};

/// The least logits, chosen on the development split: for a line that the rules take,
const UNDOUBTED: f32 = -3.5;
/// for one in other words,
const LIKELY: f32 = -1.0;
/// and for one among all those of a visit.
const SURE: f32 = 0.5;
/// A line in other words gives way to one that is better by so much.
const MARGIN: f32 = 2.0;
const MOST_SCORED: usize = 48;

/// A line, and the title and author of its note.
pub type Candidate<'a> = (Evidence, &'a Reading);

impl Gatherer<'_> {
    /// The best first.
    pub(super) fn sift(&self, request: &Request, lines: Vec<Candidate>) -> Result<Vec<Evidence>> {
        let ontology = self.executor.ontology;
        let is_pointed = !request.is_broad();
        // Whether the rules take it, and the least score with which it stays.
        let standing = |(line, source): Candidate| {
            let reading = Reading::of(&spelt_out(&line.text, &request.gist, ontology), ontology);
            let is_borne = relevance::bears(request, &reading, source, ontology);
            let least = match line.is_quote {
                // The rules cannot tell what an open question wants, only what it is about.
                true if is_borne && request.kind == Kind::Open => LIKELY,
                true if is_borne && is_pointed => UNDOUBTED,
                _ if is_borne => f32::NEG_INFINITY,
                // The model has learnt from prose alone.
                false => return None,
                true => match rewording::of(request, &reading, source, ontology)? {
                    Rewording::OfSubject => LIKELY,
                    Rewording::OfScope => SURE,
                },
            };
            Some((line, is_borne, least))
        };
        let mut lines = lines.into_iter().filter_map(standing).unique_by(|(line, ..)| line.text.clone()).collect_vec();
        lines.sort_by_key(|(_, is_borne, _)| !is_borne);
        let scores = self.scores(&request.gist, lines.iter().map(|(line, ..)| line))?;
        let of_quotes = lines.iter().zip(&scores).filter(|((line, ..), _)| line.is_quote).map(|(_, score)| *score);
        let best = of_quotes.fold(f32::NEG_INFINITY, f32::max);
        let kept = lines.into_iter().enumerate().filter_map(|(at, (line, is_borne, least))| {
            let Some(&score) = scores.get(at) else {
                let goes_by_rule = !line.is_quote || !is_pointed || scores.is_empty() && request.kind != Kind::Open;
                return (is_borne && goes_by_rule).then_some((f32::NEG_INFINITY, line));
            };
            // "The last" goes by time, and not by score.
            (score >= least && (is_borne || request.end.is_some() || score >= best - MARGIN)).then_some((score, line))
        });
        Ok(kept.sorted_by(|one, other| other.0.total_cmp(&one.0)).map(|(_, line)| line).collect())
    }

    /// For the first lines, the logit that each answers. None without the model, which leaves the rules to decide.
    fn scores<'l>(&self, question: &str, lines: impl Iterator<Item = &'l Evidence>) -> Result<Vec<f32>> {
        let (consultation, lines) = (self.consultation, lines.take(MOST_SCORED).collect_vec());
        let Some(judges) = consultation.platform.judges.as_ref().filter(|_| !lines.is_empty()) else {
            return Ok(Vec::new());
        };
        let masker = consultation.platform.masker(consultation.permit, &consultation.chart)?;
        let (question, ontology) = (masker.gist(question), self.executor.ontology);
        let spelt = |line: &&Evidence| spelt_out(masker.gist(&line.text).as_str(), question.as_str(), ontology);
        let texts = lines.iter().map(spelt).map(Deidentified::vouch).collect_vec();
        consultation.permit.used_model("judge of relevance");
        let scores = judges.relevance.score(&question, &texts.iter().collect_vec());
        Ok(scores.inspect_err(|error| tracing::warn!("the judge could not be used: {error}")).unwrap_or_default())
    }
}
