//! Whether recall finds the sentence that answers a narrative question.

use anamnesis_conversation::ask::Recall;
use anamnesis_core::Result;
use itertools::Itertools;

use super::{Suite, Ward};
use crate::generator::{NOW, holds};
use crate::{Case, Figure, Report, Setup};

const LIMIT: usize = 10;

pub(super) fn run(ward: &Ward, setup: &Setup) -> Result<Report> {
    let (cases, ranks): (Vec<_>, Vec<_>) = ranked(ward, setup, LIMIT)?.into_iter().unzip();
    let figures = [
        within(&ranks, LIMIT),
        within(&ranks, 5),
        within(&ranks, 1),
        Figure::mean("mrr", ranks.iter().map(|rank| rank.map_or(0.0, |rank| 1.0 / rank as f64))),
    ];
    Ok(Report::new(&Suite::Recall.name(), cases, figures))
}

pub(super) fn within(ranks: &[Option<usize>], limit: usize) -> Option<Figure> {
    Figure::share(&format!("recall@{limit}"), ranks.iter().map(|rank| rank.is_some_and(|rank| rank <= limit)))
}

/// Each case with the place, from 1, of the first memory that holds a sentence of its evidence.
pub(super) fn ranked(ward: &Ward, setup: &Setup, limit: usize) -> Result<Vec<(Case, Option<usize>)>> {
    let (examiner, now, mut cases) = (ward.examiner(setup), Some(NOW.parse()?), Vec::new());
    for (patient, chart) in &ward.patients {
        for (number, narrative) in (1..).zip(&chart.truth.narratives).filter(|(_, one)| one.answer.is_some()) {
            let request = Recall { query: narrative.question.clone(), limit: Some(limit), ..Recall::default() };
            let memories = examiner.recall(*patient, now, &request)?;
            let sentences = || narrative.evidence.iter().map(|evidence| &evidence.sentence);
            let place = memories.iter().position(|memory| sentences().any(|sentence| holds(&memory.text, sentence)));
            let rank = place.map(|place| place + 1);
            let first = memories.first().map_or("", |memory| &memory.text);
            let case = Case {
                id: format!("{}/recall-{number}", chart.id),
                kind: narrative.kind.clone(),
                question: narrative.question.clone(),
                expected: sentences().join(" "),
                got: rank.map_or_else(|| format!("First: {first}"), |rank| format!("At place {rank}")),
                ..Case::default()
            };
            cases.push((case.with_faults(rank.is_none().then(|| format!("not among the first {limit}"))), rank));
        }
    }
    Ok(cases)
}
