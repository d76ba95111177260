//! What labelled records are about. What is told in conversation has no link to them, so it is matched by words and codes.

use anamnesis_core::{Concept, Fact, FactKind, Filed, Label, system};
use anamnesis_ontology::Ontology;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Directory;
use crate::query::{markers, words};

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

/// The words that stand for the whole name: an acronym in it, or its only word. With `loosely`, its long words too.
fn telling_words(label: &str, loosely: bool) -> impl Iterator<Item = Mark> {
    let is_telling = move |word: &words::Word| {
        let typed = &label[word.range.clone()];
        let is_acronym = typed.chars().all(char::is_uppercase) && label.contains(char::is_lowercase);
        let stands_alone = typed.len() >= ACRONYM && (typed == label || is_acronym);
        (stands_alone || loosely && typed.len() >= SHORTEST_TELLING) && !is_generic(&word.text)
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

fn marks(concept: &Concept, loosely: bool) -> impl Iterator<Item = Mark> {
    // A brand's codes name its ingredients.
    let drugs = concept.codings.iter().filter(|coding| coding.system == system::RXNORM);
    let names = drugs.filter_map(|coding| coding.display.as_ref()).chain([&concept.label]);
    names.flat_map(move |name| telling_words(name, loosely)).chain(identity(concept))
}

/// The problems, procedures, drugs and tests that a sentence names, whether or not it states them.
pub fn topics(ontology: &Ontology, text: &str) -> Vec<Concept> {
    let problems = ontology.terms.mentions(text).into_iter();
    let problems = problems.map(|found| Concept { label: text[found.range].into(), codings: found.codings });
    let drugs = ontology.drugs.names_in(text).into_iter().map(|found| {
        let mut drug = Concept::named(&text[found.range]);
        ontology.drugs.code(&mut drug);
        drug
    });
    problems.chain(drugs).chain(ontology.measures.mentions(text).iter().map(|found| found.measure.concept())).collect()
}

impl Secrets {
    pub fn add(&mut self, fact: &Fact, labels: &[Label]) {
        self.put(marks(&fact.concept, true), labels);
    }

    fn put(&mut self, marks: impl Iterator<Item = Mark>, labels: &[Label]) {
        for mark in marks {
            let known = self.0.entry(mark).or_default();
            known.extend(labels.iter().filter(|label| !known.contains(label)).cloned().collect_vec());
        }
    }

    /// The labels of whatever a sentence speaks of. A stray word is not enough to hide a drug, an allergy or a result,
    /// since a missing one is a danger of its own.
    pub fn labels_of(&self, text: &str, facts: &[Fact], topics: &[Concept]) -> Vec<Label> {
        let is_clinical = facts.iter().any(|fact| fact.kind != FactKind::Personal);
        let said = words::split(text).into_iter().filter(|_| !is_clinical).map(|word| Mark::Word(word.text));
        let named = facts.iter().map(|fact| &fact.concept).chain(topics);
        let marks = said.chain(named.flat_map(|concept| marks(concept, false)));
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

/// A restricted visit has its pulse, and a restricted note its asides.
fn is_aside(fact: &Fact) -> bool {
    fact.kind == FactKind::Result || fact.origin.quote().is_some()
}

impl Hindsight {
    pub fn of<'a>(records: impl Iterator<Item = &'a Filed>, directory: &Directory, until: Timestamp) -> Self {
        let named = |filed: &'a Filed| {
            filed.facts.iter().cloned().map(move |mut fact| {
                directory.name_links(&mut fact, &filed.feed);
                (fact, &filed.labels)
            })
        };
        let facts = records.filter(|filed| filed.format != TOLD).flat_map(named);
        let facts = facts.map(|(fact, labels)| (is_aside(&fact), fact.concept, labels)).unique();
        let (open, labelled): (Vec<_>, Vec<_>) = facts.partition(|(.., labels)| labels.is_empty());
        let mut secrets = Secrets::default();
        labelled.iter().for_each(|(_, concept, labels)| secrets.put(marks(concept, true), labels));
        // What the open chart has too is no secret, but a screening does not give its outcome away.
        let open =
            open.iter().map(|(_, concept, _)| concept).filter(|open| !markers::in_text("distancing", &open.label));
        let open: FxHashSet<_> = open.flat_map(|concept| marks(concept, true)).collect();
        secrets.0.retain(|mark, _| !open.contains(mark));
        for (_, concept, labels) in labelled.iter().filter(|(is_aside, ..)| !is_aside) {
            secrets.put(identity(concept), labels);
            if !open.contains(&Mark::Name(words::key(&concept.label))) {
                secrets.put(marks(concept, true), labels);
            }
        }
        Self { secrets, until }
    }

    pub fn labels_of(&self, filed: &Filed) -> Vec<Label> {
        if filed.format != TOLD || filed.recorded > self.until {
            return Vec::new();
        }
        let quotes = filed.facts.iter().filter_map(|fact| fact.origin.quote()).map(String::from);
        let said = quotes.chain(filed.passages.iter().map(|passage| passage.text.restore())).join("\n");
        self.secrets.labels_of(&said, &filed.facts, &filed.topics)
    }
}
