//! Whether something is about a topic: by its words, or by the ontology's account of it.

use anamnesis_core::{Error, Fact, Result};
use anamnesis_ontology::Ontology;
use anamnesis_ontology::drugs::DrugSet;
use anamnesis_ontology::terms::ConceptSet;
use rust_stemmers::{Algorithm, Stemmer};
use serde_json::{Value, json};

pub struct Topic<'a> {
    ontology: &'a Ontology,
    stems: Vec<String>,
    concepts: Option<ConceptSet>,
    drugs: Option<DrugSet>,
}

fn stems(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| stemmer.stem(&word.to_lowercase()).into_owned()).collect()
}

impl<'a> Topic<'a> {
    pub fn new(ontology: &'a Ontology, words: &str) -> Result<Self> {
        crate::stated("topic", words)?;
        let stems = stems(words);
        if stems.is_empty() {
            return Err(Error::invalid("it has no words").at("topic"));
        }
        Ok(Self { ontology, stems, concepts: ontology.terms.lookup(words), drugs: ontology.drugs.lookup(words) })
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        stems(text).windows(self.stems.len()).any(|words| words == self.stems)
    }

    pub fn is_in(&self, value: &Value) -> bool {
        crate::texts_in(value).into_iter().any(|text| self.is_in_text(text))
    }

    pub fn covers(&self, fact: &Fact) -> bool {
        let Ontology { terms, drugs, .. } = self.ontology;
        let mut concepts = fact.details.iter().map(|detail| &detail.value).chain([&fact.concept]);
        concepts.any(|concept| {
            self.concepts.as_ref().is_some_and(|set| terms.covers(set, concept))
                || self.drugs.as_ref().is_some_and(|set| drugs.covers(set, concept))
        }) || self.is_in(&json!(fact))
    }
}
