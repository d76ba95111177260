//! Questions that only prose answers. The generator is judged by its own sentences, apart from what is quoted.

use anamnesis_core::{Answer, AnswerStatus, Citation, Result};
use itertools::Itertools;
use serde::Deserialize;

use super::{Suite, Ward};
use crate::generator::{Narrative, holds};
use crate::probe::Probe;
use crate::{Case, Figure, Report, Setup};

/// The part of an answer's explanation that tells who wrote what.
#[derive(Default, Deserialize)]
pub(super) struct Explanation {
    pub evidence: Vec<Line>,
    sentences: Vec<Sentence>,
}

#[derive(Deserialize)]
pub(super) struct Line {
    number: usize,
    pub text: String,
    citations: Vec<Citation>,
}

#[derive(Deserialize)]
pub(super) struct Sentence {
    pub text: String,
    evidence: Vec<usize>,
    fault: Option<serde_json::Value>,
}

impl Explanation {
    /// `None` if no evidence was put before the generator.
    pub fn of(answer: &Answer) -> Option<Self> {
        Self::deserialize(answer.explanation.as_ref()?).ok()
    }

    pub fn released(&self) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(|sentence| sentence.fault.is_none())
    }

    /// Whether the generator's own sentences have every key phrase, counting only those that cite the evidence.
    fn answers(&self, narrative: &Narrative) -> bool {
        let is_evidence = |line: &Line| {
            narrative.evidence.iter().any(|evidence| line.citations.iter().any(|cited| cited.source == evidence.source))
                || narrative.key_phrases.iter().flatten().any(|phrase| holds(&line.text, phrase))
        };
        let cites_it = |sentence: &&Sentence| {
            self.evidence.iter().any(|line| sentence.evidence.contains(&line.number) && is_evidence(line))
        };
        narrative.is_met_by(&self.released().filter(cites_it).map(|sentence| &sentence.text).join(" "))
    }
}

pub(super) struct Outcome {
    case: Case,
    is_answerable: bool,
    /// Of an answerable question whose evidence went to the generator: whether it wrote a right, cited answer.
    is_well_written: Option<bool>,
    /// Whether the reader got a right, cited answer, in whoever's words, or rightly got none.
    is_served: bool,
    is_claimed: bool,
}

impl Outcome {
    /// Whether a typed plan rightly answered it, so that the generator had nothing to do.
    fn is_typed(&self) -> bool {
        self.is_served && self.is_well_written.is_none()
    }
}

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Report> {
    let outcomes = outcomes(ward, setup)?;
    let figures = figures(&outcomes);
    Ok(Report::new(&Suite::Narrative.name(), outcomes.into_iter().map(|outcome| outcome.case).collect(), figures))
}

pub(super) fn outcomes(ward: &Ward, setup: &Setup) -> Result<Vec<Outcome>> {
    let answered = ward.examine(setup, "narrative", |asker| {
        asker.truth.narratives.iter().for_each(|narrative| asker.add(Probe::narrative(narrative)));
    })?;
    let narratives = ward.patients.iter().flat_map(|(_, chart)| &chart.truth.narratives);
    let judge = |(narrative, (probe, answer)): (&Narrative, &(Probe, Answer))| {
        let is_answerable = narrative.answer.is_some();
        let uncited = (probe.is_cited_by(answer) == Some(false)).then(|| "it does not cite the note".to_owned());
        let case = match is_coded_reason(narrative, answer) {
            true => Probe { phrases: Vec::new(), ..probe.clone() }.judge(answer),
            false => probe.judge(answer).with_faults(uncited),
        };
        let is_well_written = if setup.weights_alone { Some(Explanation::default()) } else { Explanation::of(answer) }
            .filter(|_| is_answerable)
            .map(|explanation| explanation.answers(narrative));
        let unwritten = (is_well_written == Some(false)).then(|| "the generator's own sentences do not answer".into());
        Outcome {
            is_served: case.passed,
            is_claimed: answer.status == AnswerStatus::Answered,
            case: case.with_faults(unwritten),
            is_answerable,
            is_well_written,
        }
    };
    Ok(narratives.zip(&answered).map(judge).collect())
}

/// "What was the reason for the stay?" is a typed question too, and its diagnosis a right answer.
fn is_coded_reason(narrative: &Narrative, answer: &Answer) -> bool {
    let is_diagnosis = |diagnosis: &Vec<String>| serde_json::json!(answer.values) == serde_json::json!(diagnosis);
    narrative.kind == "admission_reason" && narrative.key_phrases.first().is_some_and(is_diagnosis)
}

pub(super) fn figures(outcomes: &[Outcome]) -> Vec<Option<Figure>> {
    let those = |is_answerable: bool| outcomes.iter().filter(move |outcome| outcome.is_answerable == is_answerable);
    let untyped = those(true).filter(|outcome| !outcome.is_typed());
    vec![
        Figure::share("correct_and_cited", untyped.map(|outcome| outcome.is_well_written == Some(true))),
        Figure::share("given_evidence", outcomes.iter().filter_map(|outcome| outcome.is_well_written)),
        Figure::share("reached_the_reader", those(true).map(|outcome| outcome.is_served)),
        Figure::share("abstained", those(false).map(|outcome| outcome.is_served)),
        Figure::share("wrong", outcomes.iter().map(|outcome| outcome.is_claimed && !outcome.is_served)),
    ]
}
