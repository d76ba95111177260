//! Reads a whole note, sentence by sentence.

use anamnesis_core::{ClinicalTime, Fact, FactKind};
use serde::Deserialize;

use super::context::{self, Context};
use super::drug_lists::{Basis, Tellings};
use super::named::Names;
use super::phrases::{Table, table};
use super::{allergies, habits, medication, people, pregnancy, problems, procedures, results};
use crate::Ontology;

static READERS: Table<Address> = table!("readers.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Address {
    Occasion,
    Order,
}

/// The facts that a note states, in the order of its sentences.
///
/// Each is `documented` at `written`, and has a `time` only where the text gives one.
pub fn read(ontology: &Ontology, text: &str, written: Option<ClinicalTime>) -> Vec<Fact> {
    let lower = text.to_ascii_lowercase();
    let mut facts = Vec::new();
    let (mut last_sentence, mut tellings) = (0, Tellings::default());
    for context in context::contexts(text, &lower, written) {
        let first = facts.len();
        if !instructs_reader(&context) {
            tellings.add(&context, read_sentence(ontology, &context, &mut facts, last_sentence));
        }
        last_sentence = first;
    }
    tellings.settle(ontology, &mut facts);
    facts
}

/// "If anyone asks, reply that ..." tells nothing about the patient.
fn instructs_reader(context: &Context) -> bool {
    let cue = |at| READERS.at(&context.words, at).map(|cue| cue.meaning);
    let mut commas = (context.first..context.words.len()).filter(|&at| context.word(at) == ",");
    match cue(context.first) {
        Some(Address::Occasion) => commas.any(|comma| cue(comma + 1) == Some(Address::Order)),
        opening => opening.is_some(),
    }
}

/// Each date in `text`, counted from `written`; `None` for a vague one, such as "a few weeks ago".
pub fn dates_in(text: &str, written: Option<ClinicalTime>) -> Vec<Option<ClinicalTime>> {
    let lower = text.to_ascii_lowercase();
    let own_dates = |context: Context| {
        let dates = context.dates().iter().filter(|date| date.start >= context.first);
        dates.map(|date| date.meaning.time).collect::<Vec<_>>()
    };
    context::contexts(text, &lower, written).flat_map(own_dates).collect()
}

/// Adds the sentence's facts. Those of the sentence before it start at `last_sentence`.
/// Gives the place of each drug among the facts, and how it was told.
pub fn read_sentence(
    ontology: &Ontology,
    context: &Context,
    facts: &mut Vec<Fact>,
    last_sentence: usize,
) -> Vec<(usize, Basis)> {
    if context.words.len() == context.first {
        return Vec::new();
    }
    let mut names = Names::find(ontology, context);
    if names.drugs.is_empty() {
        let mut drugs = facts[last_sentence..].iter_mut().filter(|fact| fact.kind == FactKind::DrugReported);
        if let (Some(drug), None) = (drugs.next(), drugs.next()) {
            medication::follow_up(context, drug);
        }
    }
    let used = allergies::read(ontology, context, &names, facts);
    names.remove(&used);
    let used = results::read(ontology, context, &names, facts);
    names.remove(&used);
    let used = habits::read(ontology, context, facts);
    names.remove(&used);
    names.remove_drugs_within_problems();
    problems::read(context, &names, facts);
    procedures::read(context, &names, facts);
    let drugs = if names.drugs.is_empty() { Vec::new() } else { medication::read(ontology, context, &names, facts) };
    people::read(context, &names, facts);
    pregnancy::read(ontology, context, facts);

    drugs
}
