//! Keeps what is said of another patient out of this chart.

use anamnesis_core::{FactKind, Name, Result, Subject};
use anamnesis_memory::profiles::PersonalFacts;
use anamnesis_ontology::prose;
use itertools::Itertools;

use super::cues::{Cue, Wording};
use super::sentence::Sentence;
use crate::ask::Consultation;

pub(super) const REFUSAL: &str = "That seems to be about someone else, so it was not kept. \
    If it is about this patient, say it with \"she\", \"he\" or \"the patient\".";

/// How many sentences come before the first that turns to someone else. A "he" after that may be that person.
pub(super) fn sentences_before(consultation: &Consultation, sentences: &[Sentence]) -> Result<usize> {
    for (at, sentence) in sentences.iter().enumerate() {
        if !sentence.is_asking
            && (sentence.wording().has(Cue::OtherPatient) || opens_with_stranger(consultation, sentence)?)
        {
            return Ok(at);
        }
    }
    Ok(sentences.len())
}

/// "Otto Brandt is allergic to latex", where the reader of prose takes any unowned fact for the patient's.
fn opens_with_stranger(consultation: &Consultation, sentence: &Sentence) -> Result<bool> {
    let body = Wording::new(&sentence.body);
    let is_clinical =
        sentence.facts.iter().any(|fact| fact.kind != FactKind::Personal && fact.subject == Subject::Patient);
    if !is_clinical || [Cue::Patient, Cue::Clause, Cue::Staff].into_iter().any(|cue| body.opens_with(cue)) {
        return Ok(false);
    }
    let chart = &*consultation.chart;
    let masked = consultation.platform.masker(consultation.permit, chart)?.mask(body.text);
    let Some(first) = masked.vault.first() else { return Ok(false) };
    let (lead, rest) = masked.text.as_str().split_at(first.start);
    if !rest.starts_with("[NAME") || !Wording::new(lead).is_only(&[Cue::Title]) {
        return Ok(false);
    }
    let words = |name: &str| Name { family: name.into(), given: Vec::new() }.words();
    // "Ana says that she stopped metformin" is of the patient, if Ana is someone in her life.
    let is_reporting = body.has(Cue::ThirdPerson);
    let told = PersonalFacts::of(chart, &consultation.context).current;
    let told = told
        .iter()
        .filter(|fact| fact.concept.label.ends_with("name") && (is_reporting || fact.subject == Subject::Patient));
    let recorded = chart.person.names.iter().chain(chart.person.contacts.iter().filter(|_| is_reporting));
    let known = recorded
        .flat_map(Name::words)
        .chain(told.filter_map(|fact| prose::personal_value(fact)).flat_map(words))
        .collect_vec();
    Ok(!words(&first.original)
        .iter()
        .all(|word| known.contains(word) || word == "s" || Wording::new(word).has(Cue::Title)))
}
