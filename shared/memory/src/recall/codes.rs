//! Matching by code, so that "statin" finds atorvastatin, "A1c" its LOINC result and "heart attack" an infarction.

use anamnesis_core::{Fact, FactKind};
use anamnesis_ontology::Ontology;

use super::Index;
use crate::Chart;

type Test<'a> = Box<dyn Fn(&Fact) -> bool + 'a>;

/// For each entry, the share of the query's clinical concepts that it speaks of.
pub fn shares(chart: &Chart, index: &Index, ontology: &Ontology, query: &str) -> Vec<f32> {
    let mut shares = vec![0.0; index.entries.len()];
    if index.concepts.is_empty() {
        return shares;
    }
    let phrases = phrases(ontology, query);
    for phrase in &phrases {
        let (tests, mut is_covered) = (meanings(ontology, phrase), vec![false; shares.len()]);
        for (fact, entries) in &index.concepts {
            if tests.iter().any(|covers| covers(&chart.facts[*fact])) {
                entries.iter().for_each(|&entry| is_covered[entry] = true);
            }
        }
        for (share, _) in shares.iter_mut().zip(is_covered).filter(|(_, is_covered)| *is_covered) {
            *share += 1.0 / phrases.len() as f32;
        }
    }
    shares
}

/// The whole query if it is a name, since a short one ("K", "iron") is not trusted within a sentence.
fn phrases<'a>(ontology: &Ontology, query: &'a str) -> Vec<&'a str> {
    if !meanings(ontology, query).is_empty() {
        return vec![query];
    }
    let drugs = ontology.drugs.mentions(query).into_iter().map(|mention| mention.range);
    let tests = ontology.measures.mentions(query).into_iter().map(|mention| mention.range);
    let terms = ontology.terms.mentions(query).into_iter().map(|mention| mention.range);
    let mut phrases: Vec<&str> = drugs.chain(tests).chain(terms).map(|range| &query[range]).collect();
    phrases.sort_unstable();
    phrases.dedup();
    phrases
}

pub fn meanings<'a>(ontology: &'a Ontology, phrase: &str) -> Vec<Test<'a>> {
    let Ontology { terms, drugs, measures, .. } = ontology;
    let mut tests: Vec<Test> = Vec::new();
    if let Some(set) = terms.lookup(phrase) {
        let kind = if set.is_procedure() { FactKind::Procedure } else { FactKind::Problem };
        tests.push(Box::new(move |fact| fact.kind == kind && terms.covers(&set, &fact.concept)));
    }
    if let Some(set) = drugs.lookup(phrase) {
        tests.push(Box::new(move |fact| match fact.kind {
            FactKind::Vaccine => drugs.covers_vaccine(&set, &fact.concept),
            kind => (kind.is_drug() || kind == FactKind::Allergy) && drugs.covers(&set, &fact.concept),
        }));
    }
    if let Some(measure) = measures.lookup(phrase) {
        tests.push(Box::new(move |fact| fact.kind == FactKind::Result && measures.covers(measure, &fact.concept)));
    }
    tests
}
