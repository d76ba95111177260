//! A personal fact with the words of the sentence that told it.

use anamnesis_core::{Fact, Subject};

use super::notions::{self, Term, Trait};
use super::question::Asked;
use super::{is_multi_valued, owner, personal_value};
use crate::prose::words;

pub(super) struct Statement<'a> {
    pub fact: &'a Fact,
    pub quote: &'a str,
    /// If not, its label is only its verb, or it is a remark.
    pub has_attribute: bool,
    pub value: &'a str,
    pub key: Vec<Term>,
    /// Those of the key, the subject and the quote.
    pub terms: Vec<Term>,
    /// The notions that its attribute points to.
    pub hints: Vec<&'static str>,
}

impl<'a> Statement<'a> {
    pub fn of(fact: &'a Fact) -> Option<Self> {
        let (quote, value) = (fact.origin.quote()?, personal_value(fact)?);
        let key = notions::of_label(&fact.concept.label);
        let has_attribute = !is_multi_valued(fact) || key.last().is_some_and(|head| head.has(Trait::Many));
        let others = [owner::relation(&fact.subject), &quote.to_ascii_lowercase()].map(notions::of_label);
        let terms = key.iter().cloned().chain(others.into_iter().flatten()).collect();
        let label = words::split(&fact.concept.label, 0..fact.concept.label.len());
        let hints = notions::of_words(&label, 0..label.len(), true).into_iter().flat_map(|term| term.hints).collect();
        Some(Self { fact, quote, has_attribute, value, key, terms, hints })
    }

    /// Whether it is about the attribute `name`.
    pub fn mentions(&self, name: &str) -> bool {
        notions::of_label(name).first().is_some_and(|term| self.has(term))
    }

    /// Whether the tables know its attribute.
    pub fn is_known(&self) -> bool {
        !self.is_someones_name() && self.key.iter().all(|part| part.is_known)
    }

    pub fn shares_attribute(&self, other: &Fact) -> bool {
        let is_same_key = other.subject == self.fact.subject && other.concept.label == self.fact.concept.label;
        std::ptr::eq(self.fact, other) || is_same_key && self.has_attribute
    }

    pub fn has(&self, term: &Term) -> bool {
        self.terms.iter().any(|own| own.is_same(term))
    }

    pub fn key_has(&self, name: &str) -> bool {
        self.key.iter().any(|part| part.name == name)
    }

    /// Its key without "name", "date" and the like.
    pub fn things(&self) -> impl Iterator<Item = &Term> {
        self.key.iter().filter(|part| !part.has(Trait::Facet))
    }

    pub fn is_past(&self) -> bool {
        self.quote.split(' ').any(|word| matches!(word, "was" | "were" | "had" | "went") || word.ends_with("ed"))
    }

    pub fn is_someones_name(&self) -> bool {
        self.fact.concept.label == "name" && self.fact.subject != Subject::Patient
    }

    pub fn explains(&self, asked: &Asked) -> bool {
        let lower = self.value.to_ascii_lowercase();
        let class = notions::class_of_value(&words::split(&lower, 0..lower.len()));
        asked.term.is_idle()
            || self.terms.iter().any(|own| asked.names(own))
            || class == Some(&asked.term.name)
            || asked.term.name == "name" && self.value.contains(char::is_uppercase)
    }
}
