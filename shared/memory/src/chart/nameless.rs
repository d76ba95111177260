//! A chart that does not know whose it is, for research.
//!
//! Masking only the answers is not enough: a question that holds a name is understood, or finds a note, in one chart alone.

use anamnesis_core::{
    Coding, Component, Concept, Fact, Found, Masked, Name, Origin, Passage, Person, Result, Subject, Value, Vaulted,
    system,
};
use anamnesis_deid::{Deidentifier, Policy, is_english_word};
use anamnesis_store::ChartPermit;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Chart;
use crate::{Deidentification, Masker, Platform};

/// A shorter run of digits is as likely a dose or a result.
const SHORTEST_NUMBER: usize = 3;

impl Platform {
    /// With no names, numbers or addresses, and placeholders for them in its texts. It is never cached.
    pub fn nameless_chart(&self, permit: &ChartPermit) -> Result<Chart> {
        let mut chart = self.load(permit)?;
        let (Deidentification(policy), unseen) = self.store.read(permit, |transaction| {
            let unseen = if chart.incomplete { transaction.person_records(permit.patient())? } else { Vec::new() };
            Ok((transaction.setting()?, unseen))
        })?;
        // Whatever the tenant keeps for care goes too.
        let deidentifier = Deidentifier::new(&Policy { actions: Default::default(), ..policy }.for_care())?;
        let people =
            unseen.iter().filter_map(|(_, filed)| filed.person.as_deref()).chain([&*chart.person]).collect_vec();
        let mut scrubber = Scrubber {
            masker: Masker::new(deidentifier.into(), permit.patient(), &people, &[]),
            telling: people.iter().flat_map(|person| identifiers(person)).flat_map(|text| words(&text)).collect(),
            done: FxHashMap::default(),
        };
        chart.passages.iter_mut().for_each(|passage| scrubber.passage(&mut passage.body));
        chart.facts.iter_mut().for_each(|fact| scrubber.fact(&mut fact.body));
        let Person { names, identifiers, telecoms, addresses, contacts, .. } = &mut chart.person.body;
        (*names, *identifiers, *telecoms, *addresses, *contacts) = Default::default();
        chart.is_nameless = true;
        Ok(chart)
    }
}

fn identifiers(person: &Person) -> impl Iterator<Item = String> {
    let names = person.names.iter().chain(&person.contacts).map(ToString::to_string);
    let numbers = person.identifiers.iter().map(|identifier| &identifier.value).chain(&person.telecoms);
    let born = person.birth.map(|birth| birth.start.year().to_string());
    names.chain(numbers.chain(person.addresses.iter().flatten()).cloned()).chain(born)
}

/// Without case and accents.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        Name { family: text.into(), given: Vec::new() }.words().join(" ")
    }
}

/// Of letters, and of digits.
fn runs(folded: &str) -> impl Iterator<Item = &str> {
    let letters = folded.split(|c: char| !c.is_ascii_alphabetic()).filter(|run| run.len() > 1);
    let digits = folded.split(|c: char| !c.is_ascii_digit()).filter(|run| run.len() >= SHORTEST_NUMBER);
    letters.chain(digits.map(|run| run.trim_start_matches('0')))
}

fn words(text: &str) -> Vec<String> {
    runs(&folded(text)).map(Into::into).collect()
}

struct Scrubber {
    masker: Masker,
    /// The words of the identifiers. Masking takes long, so only a text with one of them is masked.
    telling: FxHashSet<String>,
    done: FxHashMap<String, String>,
}

impl Scrubber {
    fn may_tell(&self, text: &str) -> bool {
        runs(&folded(text)).any(|run| self.telling.contains(run))
    }

    fn text(&mut self, text: &mut String) {
        if self.may_tell(text) {
            let masked = |text: &String| self.masker.mask(text).text.as_str().into();
            text.clone_from(self.done.entry(text.clone()).or_insert_with_key(masked));
        }
    }

    /// The facts that were read from it repeat what it names, so that is looked for from here on.
    fn passage(&mut self, passage: &mut Passage) {
        // A name may have reached the record after the note did.
        if self.may_tell(passage.text.text.as_str()) {
            passage.text = self.masker.mask(&passage.text.restore());
        }
        let Masked { text, vault } = &mut passage.text;
        for Vaulted { start, end, original } in vault {
            let placeholder = &text.as_str()[*start..*end];
            let is_telling = |word: &String| placeholder.starts_with("[NAME") || !is_english_word(word);
            self.telling.extend(words(original).into_iter().filter(is_telling));
            *original = placeholder.into();
        }
        passage.title.iter_mut().chain(&mut passage.author).for_each(|text| self.text(text));
    }

    fn fact(&mut self, fact: &mut Fact) {
        let Fact { concept, subject, value, components, dosage, details, links, origin, .. } = fact;
        let parts = components.iter_mut().map(|Component { concept, value, .. }| (concept, value));
        for (concept, value) in parts.chain([(concept, value)]) {
            self.concept(concept);
            match value {
                Some(Value::Concept(concept)) => self.concept(concept),
                Some(Value::Text(text)) => self.text(text),
                _ => {}
            }
        }
        details.iter_mut().for_each(|detail| self.concept(&mut detail.value));
        links.iter_mut().filter_map(|link| link.name.as_mut()).for_each(|name| self.text(name));
        if let Some(dosage) = dosage {
            dosage.text.iter_mut().chain(&mut dosage.frequency).for_each(|text| self.text(text));
        }
        if let Subject::Relative(who) | Subject::Other(who) = subject {
            self.text(who);
        }
        if let Origin::Note { quote, .. } | Origin::Chat { quote } = origin {
            self.text(quote);
        }
    }

    /// A terminology's own name stays: masking "Iron" for Mr. Iron alone would tell who he is.
    fn concept(&mut self, concept: &mut Concept) {
        let is_own_name =
            |coding: &Coding| coding.found == Found::Matched || coding.display.as_ref() == Some(&concept.label);
        if !concept.codings.iter().any(|coding| is_own_name(coding) && system::PUBLIC.contains(&coding.system.as_str()))
        {
            // In the words that its vector was made from.
            if self.may_tell(&concept.label) {
                concept.label = self.masker.gist(&concept.label).as_str().into();
            }
            concept.codings.iter_mut().filter_map(|coding| coding.display.as_mut()).for_each(|name| self.text(name));
        }
    }
}
