//! Linking phrases to codes, and negation.

use anamnesis_core::{Assertion, Error, Result, system};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::prose::{self, CodedMention, Span};
use serde::Deserialize;

use crate::{Case, Figure, Report};

#[derive(Deserialize)]
pub(super) struct Phrase {
    id: String,
    text: String,
    system: System,
    /// Any of them is right.
    codes: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum System {
    Icd10cm,
    Snomed,
}

#[derive(Deserialize)]
pub(super) struct Sentence {
    id: String,
    text: String,
    start: usize,
    end: usize,
    negated: bool,
}

fn read(ontology: &Ontology, id: &str, text: &str, span: Span) -> Result<CodedMention> {
    let mentions = prose::code(ontology, text, Some(&[span])).map_err(|error| error.at(id))?;
    mentions.into_iter().next().ok_or_else(|| Error::internal("a span gave no mention"))
}

/// An ICD-10 code is right if its category is. `precision` is of the phrases that were given a code.
pub(super) fn linking(name: &str, ontology: &Ontology, phrases: &[Phrase]) -> Result<Report> {
    let (mut cases, mut coded) = (Vec::new(), Vec::new());
    for Phrase { id, text, system, codes } in phrases {
        let (system, length) = match system {
            System::Icd10cm => (system::ICD10CM, 3),
            System::Snomed => (system::SNOMED, usize::MAX),
        };
        let mention = read(ontology, id, text, Span { start: 0, end: text.chars().count() })?;
        let given = mention.codes.into_iter().find(|coding| coding.system == system).map(|coding| coding.code);
        let is_right =
            given.iter().any(|given| codes.iter().any(|code| code.chars().take(length).eq(given.chars().take(length))));
        coded.extend(given.as_ref().map(|_| is_right));
        let (question, expected) = (text.clone(), codes.join(" or "));
        let case =
            Case { id: id.clone(), question, expected, got: given.unwrap_or("no code".into()), ..Case::default() };
        cases.push(case.with_faults((!is_right).then(|| "not that code".into())));
    }
    let figures = [Figure::share("accuracy", cases.iter().map(|case| case.passed)), Figure::share("precision", coded)];
    Ok(Report::new(name, cases, figures))
}

pub(super) fn negation(name: &str, ontology: &Ontology, sentences: &[Sentence]) -> Result<Report> {
    let (mut cases, mut pairs) = (Vec::new(), Vec::new());
    for &Sentence { ref id, ref text, start, end, negated } in sentences {
        let is_absent = read(ontology, id, text, Span { start, end })?.assertion == Assertion::Absent;
        let [expected, got] = [negated, is_absent].map(|is_so| if is_so { "negated" } else { "not negated" }.into());
        let words: String = text.chars().take(end).skip(start).collect();
        let case = Case { id: id.clone(), question: format!("{words}: {text}"), expected, got, ..Case::default() };
        cases.push(case.with_faults((is_absent != negated).then(|| "its assertion".into())));
        pairs.push((negated, is_absent));
    }
    Ok(Report::new(name, cases, [Figure::f1("f1", pairs)]))
}
