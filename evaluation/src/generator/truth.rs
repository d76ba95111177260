//! What is true of a generated patient.

use std::ops::Range;

use anamnesis_core::{Assertion, SourceId};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::tables::{Allergen, Disease, Measure, Medicine, Text};

#[derive(Clone, Serialize)]
pub struct Person {
    pub given: Text,
    pub family: Text,
    pub record_number: String,
    pub birth: Date,
    pub is_female: bool,
    pub phone: String,
    pub address: String,
    pub town: Text,
    pub doctor: Text,
}

/// Lists of dated things are oldest first.
#[derive(Clone, Default, Serialize)]
pub struct Truth {
    pub visits: Vec<Visit>,
    pub problems: Vec<Problem>,
    /// Those that only a relative has.
    pub family_problems: Vec<&'static Disease>,
    pub drugs: Vec<Drug>,
    /// Those that stand, after any correction.
    pub results: Vec<Measurement>,
    pub corrections: Vec<Correction>,
    pub allergies: Vec<Allergy>,
    pub admissions: Vec<Admission>,
    pub notes: Vec<Note>,
    pub contradictions: Vec<Contradiction>,
    pub narratives: Vec<Narrative>,
}

impl Truth {
    pub fn current_drugs(&self) -> impl Iterator<Item = &Drug> {
        self.drugs.iter().filter(|drug| drug.stopped.is_none())
    }

    pub fn results_of(&self, measure: &Measure) -> Vec<&Measurement> {
        self.results.iter().filter(|result| result.measure.label == measure.label).collect()
    }

    /// Whether a note disagrees with the record about this drug, problem or allergen.
    pub fn is_disputed(&self, name: &str) -> bool {
        self.contradictions.iter().any(|contradiction| contradiction.about == name)
    }
}

#[derive(Clone, Serialize)]
pub struct Visit {
    pub source: SourceId,
    pub date: Date,
}

#[derive(Clone, Serialize)]
pub struct Problem {
    pub source: SourceId,
    pub disease: &'static Disease,
    pub onset: Date,
}

#[derive(Clone, Serialize)]
pub struct Drug {
    pub medicine: &'static Medicine,
    pub indication: Text,
    /// Each replaces the one before. There is at least one.
    pub orders: Vec<Order>,
    pub stopped: Option<Date>,
}

impl Drug {
    pub fn last_order(&self) -> &Order {
        &self.orders[self.orders.len() - 1]
    }

    /// The order in force at the end of that day.
    pub fn order_on(&self, date: Date) -> Option<&Order> {
        self.orders.iter().rfind(|order| order.start <= date).filter(|_| self.stopped.is_none_or(|end| date < end))
    }
}

#[derive(Clone, Serialize)]
pub struct Order {
    pub source: SourceId,
    pub milligrams: f64,
    pub start: Date,
}

#[derive(Clone, Serialize)]
pub struct Measurement {
    pub source: SourceId,
    pub measure: &'static Measure,
    pub value: f64,
    /// Of a blood pressure.
    pub diastolic: Option<f64>,
    pub date: Date,
    pub visit: SourceId,
}

/// A result as it was first sent. A later version corrects or withdraws it.
#[derive(Clone, Serialize)]
pub struct Correction {
    pub wrong: Measurement,
    pub is_withdrawn: bool,
}

#[derive(Clone, Serialize)]
pub struct Allergy {
    /// An AllergyIntolerance, or the note that alone tells of it.
    pub source: SourceId,
    pub allergen: &'static Allergen,
    pub reaction: Text,
    pub date: Date,
}

impl Allergy {
    pub fn is_listed(&self) -> bool {
        self.source.kind() == "AllergyIntolerance"
    }
}

#[derive(Clone, Serialize)]
pub struct Admission {
    pub source: SourceId,
    pub diagnosis: String,
    pub start: Date,
    pub end: Date,
}

#[derive(Clone, Serialize)]
pub struct Note {
    pub source: SourceId,
    pub title: Text,
    pub date: Date,
    pub encounter: SourceId,
    /// ASCII, so that bytes are code points.
    pub text: String,
    pub identifiers: Vec<Range<usize>>,
    pub mentions: Vec<Mention>,
}

/// A problem that a note names.
#[derive(Clone, Serialize)]
pub struct Mention {
    pub range: Range<usize>,
    /// The category.
    pub icd10: Text,
    pub assertion: Assertion,
    pub is_of_relative: bool,
}

/// The last note against the structured record.
#[derive(Clone, Serialize)]
pub struct Contradiction {
    /// `not_taking`, `still_taking`, `other_dose`, `no_allergies` or `problem_denied`.
    pub kind: Text,
    /// The drug's name, the allergen's, or the problem's label.
    pub about: Text,
    pub evidence: Evidence,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub source: SourceId,
    /// Word for word.
    pub sentence: String,
}

/// A question that only prose answers, or that nothing does.
#[derive(Clone, Serialize)]
pub struct Narrative {
    pub kind: String,
    pub question: String,
    pub evidence: Vec<Evidence>,
    /// `None` if the chart does not tell.
    pub answer: Option<String>,
    /// A right answer has one spelling of each.
    pub key_phrases: Vec<Vec<String>>,
}

impl Narrative {
    pub fn is_met_by(&self, text: &str) -> bool {
        self.answer.is_some()
            && self.key_phrases.iter().all(|spellings| spellings.iter().any(|phrase| holds(text, phrase)))
    }
}

/// Whether `text` has the words of `phrase` in a row, whatever their case and the marks between them.
pub fn holds(text: &str, phrase: &str) -> bool {
    let words = |text: &str| {
        let parts = text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'));
        parts.filter(|word| !word.is_empty()).map(str::to_lowercase).collect::<Vec<_>>()
    };
    let phrase = words(phrase);
    !phrase.is_empty() && words(text).windows(phrase.len()).any(|window| window == phrase)
}
