//! One patient's part in a job: whether they meet its criteria, their answer, and whether that still stands later.

use std::sync::Arc;

use anamnesis_core::{Answer, AnswerStatus, AnswerValue, Code, MemoryId, PatientId, Result, SourceId};
use anamnesis_memory::query::Window;
use anamnesis_memory::{Chart, Masker, Platform};
use anamnesis_store::{ChartPermit, Item, Permit};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::criteria::{Finding, Phrases, Screening};
use super::{Cohort, Row};
use crate::ask::Consultation;

pub(super) struct Outcome {
    pub patient: PatientId,
    /// `None` for a patient who does not meet the criteria.
    pub result: Option<Stored>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    row: Row,
    /// Of the chart that gave it, and of the directory, where a drug may have a label.
    revision: i64,
    #[serde(default)]
    directory_revision: i64,
    /// What the criteria and the answer cite. `None` for an error, which may rest on anything, and from version 0.2.
    #[serde(default)]
    grounds: Option<Vec<MemoryId>>,
    #[serde(default)]
    concealed: usize,
}

impl Item for Stored {
    const KIND: &'static str = "derived.cohort_result";
}

/// What every patient of a job shares.
pub(super) struct Study<'a> {
    platform: &'a Platform,
    cohort: &'a Cohort,
    phrases: Phrases,
}

impl<'a> Study<'a> {
    pub fn new(platform: &'a Platform, permit: &Permit, cohort: &'a Cohort) -> Result<Self> {
        Ok(Self { platform, cohort, phrases: cohort.phrases(platform, permit)? })
    }

    /// `None` for a patient whose whole chart is restricted, or who was born after the index date.
    pub fn outcome(&self, permit: &ChartPermit) -> Result<Option<Outcome>> {
        self.chart(permit).transpose().map(|chart| self.outcome_in(permit, chart)).transpose()
    }

    /// A result whose evidence has since been corrected, withdrawn or restricted is worked out again. Any mark in its
    /// place would tell that there was something to hide.
    pub fn standing(&self, permit: &ChartPermit, stored: Stored) -> Result<Option<Row>> {
        if (stored.revision, stored.directory_revision) == revisions(permit) {
            return Ok(Some(stored.row));
        }
        let Some(chart) = self.chart(permit).transpose() else { return Ok(None) };
        if chart.as_ref().is_ok_and(|chart| stored.stands_in(chart)) {
            return Ok(Some(stored.row));
        }
        Ok(self.outcome_in(permit, chart)?.result.map(|fresh| fresh.row))
    }

    fn chart(&self, permit: &ChartPermit) -> Result<Option<Chart>> {
        let chart = self.platform.nameless_chart(permit)?;
        let is_open =
            !chart.incomplete || self.platform.store.read(permit, |transaction| transaction.shows(permit, &[]))?;
        let is_unborn = self
            .cohort
            .as_of
            .zip(chart.person.birth)
            .is_some_and(|(cut, birth)| Window { from: None, to: Some(cut) }.holds(birth) == Some(false));
        Ok((is_open && !is_unborn).then_some(chart))
    }

    /// One patient's error is their result, unless it is one that another try may not meet.
    fn outcome_in(&self, permit: &ChartPermit, chart: Result<Chart>) -> Result<Outcome> {
        let (patient, concealed, mut findings) =
            (permit.patient().id, chart.as_ref().map_or(0, Chart::concealed), Vec::new());
        let row = match chart.and_then(|chart| self.answer(permit, chart, &mut findings)) {
            Ok(answer) => answer.map(|answer| Row { patient, answer: Some(answer), error: None }),
            Err(error) if matches!(error.code, Code::Unavailable | Code::Conflict) => return Err(error),
            Err(error) => Some(Row { patient, answer: None, error: Some(error.message) }),
        };
        let stored = |row: Row| {
            let grounds = row.answer.as_ref().map(|answer| {
                let answers = findings.iter().map(|finding| &finding.answer).chain([answer]);
                answers.flat_map(|answer| &answer.citations).map(|citation| citation.memory).unique().collect()
            });
            let (revision, directory_revision) = revisions(permit);
            Stored { row, revision, directory_revision, grounds, concealed }
        };
        Ok(Outcome { patient, result: row.map(stored), findings })
    }

    fn answer(&self, permit: &ChartPermit, chart: Chart, findings: &mut Vec<Finding>) -> Result<Option<Answer>> {
        let Self { platform, cohort, phrases } = self;
        let mut consultation = Consultation::with_chart(platform, permit, Arc::new(chart), cohort.now, cohort.as_of)?;
        consultation.manner.is_background = true;
        let mut screening = Screening { consultation: &consultation, phrases, findings };
        if !cohort.criteria.as_ref().map_or(Ok(true), |criteria| screening.holds(criteria))? {
            return Ok(None);
        }
        let answer = match (&cohort.plan, &cohort.question) {
            (Some(plan), _) => consultation.run(plan)?,
            (None, Some(question)) => consultation.respond(question)?,
            (None, None) => Answer {
                values: vec![AnswerValue::Boolean(true)],
                citations: findings.iter().flat_map(|finding| finding.answer.citations.clone()).unique().collect(),
                ..Answer::new(AnswerStatus::Answered, findings.iter().map(|finding| &finding.answer.text).join("\n"))
            },
        };
        Ok(Some(masked(answer, &platform.masker(permit, &consultation.chart)?)))
    }
}

impl Stored {
    fn stands_in(&self, chart: &Chart) -> bool {
        let (facts, passages) =
            (chart.facts.iter().map(|fact| fact.id), chart.passages.iter().map(|passage| passage.id));
        let seen: FxHashSet<_> = facts.chain(passages).chain([chart.person.id]).collect();
        let cited = |answer: &Answer| answer.citations.iter().map(|citation| citation.memory).collect();
        let grounds = self.grounds.clone().or_else(|| self.row.answer.as_ref().map(cited));
        chart.concealed() <= self.concealed
            && grounds.is_some_and(|grounds| grounds.iter().all(|memory| seen.contains(memory)))
    }
}

fn revisions(permit: &ChartPermit) -> (i64, i64) {
    (permit.patient().revision, permit.tenant().directory_revision)
}

/// For the names that the chart's own record does not give. A source's id may hold a record number, so it is replaced too.
fn masked(mut answer: Answer, masker: &Masker) -> Answer {
    let values = answer
        .values
        .iter_mut()
        .filter_map(|value| if let AnswerValue::Text(text) = value { Some(text) } else { None });
    for text in values.chain(answer.alerts.iter_mut().map(|alert| &mut alert.text)).chain([&mut answer.text]) {
        *text = masker.mask(text).text.as_str().into();
    }
    for citation in &mut answer.citations {
        citation.source = SourceId::new(citation.source.kind(), &citation.memory.record.to_string());
    }
    answer
}
