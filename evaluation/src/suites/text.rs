//! Coding and de-identification of the generated notes.

use anamnesis_core::{Result, system};
use anamnesis_ontology::{Ontology, prose};
use itertools::Itertools;

use super::Suite;
use crate::generator::GeneratedChart;
use crate::sets::identifiers::{self, Labelled, Span};
use crate::{Case, Figure, Report, Sandbox};

/// Each problem that a note names must be found unaided, with its category, its assertion and whose it is.
pub(super) fn coding(ontology: &Ontology, charts: &[GeneratedChart]) -> Result<Report> {
    let (mut cases, mut marks) = (Vec::new(), Vec::new());
    for chart in charts {
        let mut seen = std::collections::HashSet::new();
        for note in &chart.truth.notes {
            let found = prose::code(ontology, &note.text, None)?;
            for mention in &note.mentions {
                let (range, text) = (&mention.range, &note.text);
                let start = text[..range.start].rfind(['.', '\n']).map_or(0, |at| at + 1);
                let sentence =
                    text[start..text[range.end..].find(['.', '\n']).map_or(text.len(), |at| range.end + at)].trim();
                // What is copied forward counts once.
                if !seen.insert(sentence) {
                    continue;
                }
                let read = found.iter().find(|read| read.start < range.end && range.start < read.end);
                let code = read.and_then(|read| read.codes.iter().find(|code| code.system == system::ICD10CM));
                let mark = [
                    code.is_some_and(|code| code.code.starts_with(mention.icd10)),
                    read.is_some_and(|read| read.assertion == mention.assertion),
                    read.is_some_and(|read| (read.subject != "patient") == mention.is_of_relative),
                ];
                let whose = if mention.is_of_relative { "a relative" } else { "patient" };
                let case = Case {
                    id: format!("{}/coding-{}", chart.id, seen.len()),
                    kind: format!("{:?}", mention.assertion).to_lowercase(),
                    question: sentence.into(),
                    expected: format!("{}, {:?}, {whose}", mention.icd10, mention.assertion),
                    got: read.map_or("no mention".into(), |read| {
                        format!("{}, {:?}, {}", code.map_or("no code", |code| &code.code), read.assertion, read.subject)
                    }),
                    ..Case::default()
                };
                let wrong = PARTS.iter().zip(mark).filter(|(_, is_right)| !is_right);
                cases.push(case.with_faults(wrong.map(|(part, _)| format!("its {part}"))));
                marks.push(mark);
            }
        }
    }
    let whole = Figure::share("accuracy", cases.iter().map(|case| case.passed));
    let parts = PARTS.iter().enumerate().map(|(at, part)| Figure::share(part, marks.iter().map(|mark| mark[at])));
    Ok(Report::new(&Suite::Coding.name(), cases, [whole].into_iter().chain(parts)))
}

const PARTS: [&str; 3] = ["category", "assertion", "subject"];

/// With no knowledge of the patient, which is harder than at ingest.
pub(super) fn deidentification(sandbox: &Sandbox, charts: &[GeneratedChart]) -> Result<Report> {
    let texts = charts.iter().flat_map(|chart| &chart.truth.notes).map(|note| Labelled {
        id: note.source.to_string(),
        text: note.text.clone(),
        spans: note
            .identifiers
            .iter()
            .map(|range| Span { start: range.start, end: range.end, kind: String::new() })
            .collect(),
        ignore: Vec::new(),
    });
    identifiers::score(&Suite::Deidentification.name(), sandbox, &texts.collect_vec())
}
