//! What a paper must say of a cohort: its denominator, its date, and the codes behind each criterion.

use std::collections::{BTreeMap, BTreeSet};

use anamnesis_core::{Answer, ClinicalTime, Coding, Found};
use anamnesis_memory::Chart;
use anamnesis_store::Item;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Cohort;
use super::criteria::Finding;

const MOST_CODES: usize = 2000;

#[derive(Serialize, ToSchema)]
#[schema(as = CohortDefinition)]
pub struct Definition {
    pub question: Option<String>,
    /// The criteria in words.
    pub cohort: Option<String>,
    /// The charts that were read. `null` where it would reveal a small cell, and with private counts.
    pub considered: Option<usize>,
    #[schema(value_type = Option<String>)]
    pub now: Option<ClinicalTime>,
    #[schema(value_type = Option<String>)]
    pub as_of: Option<ClinicalTime>,
    pub criteria: Vec<Criterion>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[schema(as = CohortCriterion)]
pub struct Criterion {
    pub text: String,
    pub understood: Option<String>,
    /// Those of the records that made it hold for anyone.
    pub codes: BTreeSet<Matched>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(as = MatchedCode)]
pub struct Matched {
    pub system: String,
    pub code: String,
}

/// The codes that the source sent. A fact with none has those that its words were given.
pub(super) fn codes_of(answer: &Answer, chart: &Chart) -> Vec<Matched> {
    let facts = chart.with_ids(&answer.citations.iter().map(|citation| citation.memory).collect());
    let is_derived = |coding: &&Coding| coding.found != Found::Sent;
    let codings = facts.into_iter().flat_map(|fact| fact.concept.codings.iter().min_set_by_key(is_derived));
    let codings = codings.filter(|coding| coding.found != Found::Inferred).unique();
    codings.map(|coding| Matched { system: coding.system.clone(), code: coding.code.clone() }).collect()
}

/// It grows with each step of the job, and says nothing of any one patient.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tally {
    considered: Option<usize>,
    criteria: BTreeMap<String, Criterion>,
}

impl Item for Tally {
    const KIND: &'static str = "cohort_tally";
}

impl Tally {
    pub fn add(&mut self, findings: &[Finding]) {
        *self.considered.get_or_insert(0) += 1;
        for Finding { criterion, answer, codes } in findings {
            let known = self.criteria.entry(criterion.clone()).or_default();
            // A bound has its unit only in a chart that has the test.
            if known.understood.as_ref().map(String::len) < answer.understood.as_ref().map(String::len) {
                known.understood.clone_from(&answer.understood);
            }
            known.codes.extend(codes.iter().take(MOST_CODES.saturating_sub(known.codes.len())).cloned());
        }
    }

    pub fn definition(mut self, cohort: &Cohort) -> Definition {
        let leaves = cohort.criteria.iter().flat_map(super::Criteria::leaves).map(ToString::to_string).unique();
        Definition {
            question: cohort.asked(),
            cohort: cohort.criteria.as_ref().map(ToString::to_string),
            considered: self.considered,
            now: cohort.now,
            as_of: cohort.as_of,
            criteria: leaves
                .map(|text| Criterion { text: text.clone(), ..self.criteria.remove(&text).unwrap_or_default() })
                .collect(),
        }
    }
}
