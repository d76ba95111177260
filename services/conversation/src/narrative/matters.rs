//! Code status, living situation and the like. The best-worded sentence may be the outdated one, so nothing is judged or
//! generated: every sentence on the matter is quoted, the latest first.

use anamnesis_core::{Answer, AnswerStatus, Assertion, ClinicalTime, Fact, FactKind, Memory, Origin, Passage, Result};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_memory::query::words;
use anamnesis_ontology::drugs::table;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::quotes;
use super::names::Names;
use super::prompt::dated;
use super::reading::{Reading, Sense};
use super::{Evidence, release, request};
use crate::ask::Consultation;
use crate::instructions::shape::shape;

const MOST_QUOTED: usize = 6;

fn rows() -> impl Iterator<Item = [&'static str; 3]> {
    table::rows(include_str!("../../data/narrative/matters.tsv"))
}

fn phrases(matter: &str, role: &str) -> Vec<&'static str> {
    rows().filter(|row| row[..2] == [matter, role]).flat_map(|[.., phrases]| table::list(phrases)).collect()
}

fn asked(question: &str) -> Option<&'static str> {
    let mut rest = words::key(question);
    for plain in phrases("", "plain").into_iter().sorted_by_key(|plain| std::cmp::Reverse(plain.len())) {
        while request::remove(&mut rest, plain) {}
    }
    let rest = words::key(&rest);
    let is_asked = |[_, role, phrases]: &[&str; 3]| *role == "asked" && table::list(phrases).contains(rest.as_str());
    rows().find(is_asked).map(|[matter, ..]| matter)
}

/// `None` if the question is about no such matter, or the chart has no sentence on it.
pub(crate) fn answer(consultation: &Consultation, question: &str) -> Result<Option<Answer>> {
    let Some(matter) = asked(question) else { return Ok(None) };
    let mut lines = sentences(consultation, matter);
    // An undated note may be the latest.
    lines.sort_by_key(|(line, repeated)| repeated.or(line.time).map_or(i64::MAX, |time| time.instant()));
    let lines = lines.into_iter().rev().unique_by(|(line, _)| line.text.clone()).collect_vec();
    if lines.is_empty() {
        return Ok(None);
    }
    let shown = &lines[..lines.len().min(MOST_QUOTED)];
    let quote = |(line, repeated): &(Evidence, Option<ClinicalTime>)| {
        let again = repeated.map(|time| format!(", and in the same words on {}", dated(Some(time))));
        format!("- {}{}: \"{}\"", dated(line.time), again.unwrap_or_default(), line.text)
    };
    let understood = format!("what is recorded of the {matter}, the latest first");
    let text = std::iter::once(format!("On the {matter}, the latest first:"))
        .chain(shown.iter().map(quote))
        .chain((lines.len() > shown.len()).then(|| format!("Left out: {} earlier.", lines.len() - shown.len())))
        .chain(release::limits(consultation))
        .join("\n");
    let citations = shown.iter().flat_map(|(line, _)| &line.citations).unique().cloned().collect();
    let answer = Answer { citations, understood: Some(understood), ..Answer::new(AnswerStatus::Answered, text) };
    shape(consultation, None, answer).map(Some)
}

/// Each with the time of the last note that repeats it: a return to an earlier state may look like a copy.
fn sentences(consultation: &Consultation, matter: &str) -> Vec<(Evidence, Option<ClinicalTime>)> {
    let Consultation { chart, context, platform, .. } = consultation;
    let (told, own) = (phrases(matter, "told"), phrases(matter, "own"));
    let is_known = |time: &ClinicalTime| !context.hides(*time);
    // What was told in chat and has since been replaced or denied.
    let current = PersonalFacts::of(chart, context).current;
    let stands =
        |fact: &Memory<Fact>| fact.assertion == Assertion::Present && current.iter().any(|own| own.id == fact.id);
    let personal = chart.of_kinds(&[FactKind::Personal]).filter(|fact| matches!(fact.origin, Origin::Chat { .. }));
    let unsaid: FxHashSet<_> = personal.filter(|fact| !stands(fact)).map(|fact| fact.id.record).collect();
    let may_tell = |passage: &&Memory<Passage>| {
        let key = words::key(passage.text.text.as_str());
        (context.as_of.is_none() || passage.time.as_ref().is_some_and(is_known))
            && !unsaid.contains(&passage.id.record)
            && told.iter().chain(&own).any(|phrase| words::holds(&key, phrase))
    };
    let tells = |line: &Evidence| {
        let words = words::split(&line.text);
        let is_of_patient = |start: usize| {
            let before = Reading::of(&line.text[..start], &platform.ontology).terms;
            !before.iter().any(|term| matches!(term.sense, Sense::Person(_)))
        };
        told.iter().any(|phrase| request::place(&words, phrase).is_some())
            || own.iter().filter_map(|phrase| request::place(&words, phrase)).any(|found| is_of_patient(found.start))
    };
    let lines = |passage: &Memory<Passage>| {
        let repeated = chart.repeats.get(&passage.id).into_iter().flatten().copied().rfind(is_known);
        let quotes = quotes::of(passage, 0.0, &mut Names::default(), &platform.ontology);
        quotes.into_iter().filter(tells).map(move |line| (line, repeated))
    };
    chart.passages.iter().filter(may_tell).flat_map(lines).collect()
}
