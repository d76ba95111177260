//! What labelled records are about. What is told in conversation has no link to them, so it is matched by words and codes.

use anamnesis_core::{Concept, Fact, FactKind, Filed, Label, system};
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::query::words;

/// The media type of what was told in conversation. Its facts come with it, so its text is not read for more.
pub const TOLD: &str = "text/x-anamnesis-told";
/// In bytes. A shorter word, such as "oral" or "use", is in too many names.
const SHORTEST_TELLING: usize = 5;
const ACRONYM: usize = 3;

#[derive(Default)]
pub struct Secrets(FxHashMap<Mark, Vec<Label>>);

#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Word(String),
    Name(String),
    Code(String, String),
}

fn is_generic(word: &str) -> bool {
    words::rows(include_str!("generic.tsv")).any(|row| words::holds(row[0], word))
}

fn telling_words(label: &str) -> impl Iterator<Item = Mark> {
    let is_acronym = |typed: &str| {
        typed.len() >= ACRONYM && typed.chars().all(char::is_uppercase) && label.contains(char::is_lowercase)
    };
    let is_telling = move |word: &words::Word| {
        let is_whole = word.range.len() == label.len() && label.len() >= ACRONYM;
        (word.text.len() >= SHORTEST_TELLING || is_whole || is_acronym(&label[word.range.clone()]))
            && !is_generic(&word.text)
    };
    words::split(label).into_iter().filter(is_telling).map(|word| Mark::Word(word.text))
}

fn identity(concept: &Concept) -> impl Iterator<Item = Mark> {
    let codes = concept.codings.iter().map(|coding| {
        // The rest of an ICD-10 code is the form and the stage of one illness.
        let code = coding.code.get(..3).filter(|_| coding.system == system::ICD10CM).unwrap_or(&coding.code);
        Mark::Code(coding.system.clone(), code.into())
    });
    codes.chain([Mark::Name(words::key(&concept.label))])
}

fn marks(concept: &Concept) -> impl Iterator<Item = Mark> {
    // A brand's codes name its ingredients.
    let drugs = concept.codings.iter().filter(|coding| coding.system == system::RXNORM);
    let names = drugs.filter_map(|coding| coding.display.as_ref()).chain([&concept.label]);
    names.flat_map(|name| telling_words(name)).chain(identity(concept))
}

impl Secrets {
    pub fn add(&mut self, fact: &Fact, labels: &[Label]) {
        self.put(marks(&fact.concept), labels);
    }

    fn put(&mut self, marks: impl Iterator<Item = Mark>, labels: &[Label]) {
        for mark in marks {
            let known = self.0.entry(mark).or_default();
            known.extend(labels.iter().filter(|label| !known.contains(label)).cloned().collect_vec());
        }
    }

    /// The labels of whatever a sentence speaks of.
    pub fn labels_of(&self, text: &str, facts: &[Fact]) -> Vec<Label> {
        let said = words::split(text).into_iter().map(|word| Mark::Word(word.text));
        let marks = said.chain(facts.iter().flat_map(|fact| marks(&fact.concept)));
        marks.filter_map(|mark| self.0.get(&mark)).flatten().unique().cloned().collect()
    }
}

/// The secrets of a chart, for what was told before they were labelled. What is told later takes the labels that its
/// teller can see: were a sentence to vanish as it is told, anyone could find out by trial what is hidden.
#[derive(Default)]
pub(super) struct Hindsight {
    secrets: Secrets,
    until: Timestamp,
}

impl Hindsight {
    pub fn of<'a>(records: impl Iterator<Item = &'a Filed>, until: Timestamp) -> Self {
        let (open, labelled): (Vec<_>, Vec<_>) =
            records.filter(|filed| filed.format != TOLD).partition(|filed| filed.labels.is_empty());
        let facts = || labelled.iter().flat_map(|filed| filed.facts.iter().map(|fact| (fact, &filed.labels)));
        let mut secrets = Secrets::default();
        facts().for_each(|(fact, labels)| secrets.add(fact, labels));
        // A restricted visit has its pulse, and a restricted note its asides. What the open chart has too is no secret.
        let concepts = open.iter().flat_map(|filed| &filed.facts).map(|fact| &fact.concept).unique();
        for mark in concepts.flat_map(marks) {
            secrets.0.remove(&mark);
        }
        for (fact, labels) in facts().filter(|(fact, _)| fact.kind != FactKind::Result && fact.origin.quote().is_none())
        {
            secrets.put(identity(&fact.concept), labels);
        }
        Self { secrets, until }
    }

    pub fn labels_of(&self, filed: &Filed) -> Vec<Label> {
        if filed.format != TOLD || filed.recorded > self.until {
            return Vec::new();
        }
        let quotes = filed.facts.iter().filter_map(|fact| fact.origin.quote()).map(String::from);
        let said = quotes.chain(filed.passages.iter().map(|passage| passage.text.restore())).join("\n");
        self.secrets.labels_of(&said, &filed.facts)
    }
}
