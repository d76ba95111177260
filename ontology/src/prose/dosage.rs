//! Reads the dose, route and frequency around a drug's name.

use anamnesis_core::{Concept, Dosage, Quantity, Range, Value};
use serde::Deserialize;

use super::context::{Context, Span};
use super::named::Names;
use super::numbers;
use super::phrases::{Table, table};
use super::units::{self, Unit};
use crate::Ontology;
use crate::drugs;

static WORDS: Table<Part> = table!("dosage.tsv");

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    AsNeeded,
    Filler,
    ProductForm,
}

pub fn is_product_form(context: &Context, index: usize) -> bool {
    WORDS.at(&context.words, index).is_some_and(|cue| cue.meaning == Part::ProductForm)
}

/// The doses and frequencies of one sentence.
pub struct Directions<'a> {
    ontology: &'a Ontology,
    context: &'a Context<'a>,
    names: &'a Names,
    doses: Vec<(Span, Quantity)>,
    frequencies: Vec<(Span, f64)>,
}

impl<'a> Directions<'a> {
    pub fn new(ontology: &'a Ontology, context: &'a Context<'a>, names: &'a Names) -> Self {
        // Dictation gives "25-mg".
        let doses = drugs::doses(&context.body().replace('-', " "))
            .into_iter()
            .map(|(at, dose)| (context.span_in_body(&at), dose));
        let times =
            drugs::frequencies(context.body()).into_iter().map(|(at, times)| (context.span_in_body(&at), times));
        Self { ontology, context, names, doses: doses.collect(), frequencies: times.collect() }
    }

    /// Whether the sentence lists products as a pharmacy system names them, with no word on how they are taken.
    /// Such lists are generated, and often hold every drug that the patient ever had.
    pub fn is_catalogue(&self) -> bool {
        self.frequencies.is_empty() && (0..self.context.words.len()).any(|index| is_product_form(self.context, index))
    }

    /// Reads "10 mg of", "IV" or "daily" before the name, no further back than `limit`.
    pub fn read_before(&self, name: &Span, limit: usize, dosage: &mut Dosage) {
        let end = name.start - usize::from(self.context.word_before(name.start) == "of");
        let is_dose = |start| self.doses.iter().any(|(span, _)| span.start == start);
        for start in end.saturating_sub(4).max(limit)..end {
            let mut found = Dosage::default();
            let (reached, _) = self.walk(start..end, &mut found);
            let is_unbroken = !(start..end).any(|index| self.context.word(index) == ",");
            if reached == end && is_unbroken && (is_dose(start) || start + 1 == end) {
                *dosage = found;
                return;
            }
        }
    }

    /// Reads on from word `start` while the words are directions, and gives the word after the last of them.
    /// It stops at any unknown word, which may be another drug that the dose belongs to.
    pub fn read_after(&self, start: usize, dosage: &mut Dosage) -> usize {
        self.walk(start..self.context.words.len(), dosage).1
    }

    /// Gives the word at which it stopped, and the word after the last that told something.
    fn walk(&self, within: Span, dosage: &mut Dosage) -> (usize, usize) {
        let context = self.context;
        let (mut next, mut end) = (within.start, within.start);
        while next < within.end {
            if let Some(after) =
                self.dose(next, dosage).or_else(|| self.frequency(next, dosage)).or_else(|| self.route(next, dosage))
            {
                (next, end) = (after, after);
            } else if let Some(cue) = WORDS.at(&context.words, next) {
                dosage.as_needed |= cue.meaning == Part::AsNeeded;
                next = cue.end;
                let is_word = context.words[cue.start].is_alphabetic() && context.class(cue.start).is_none();
                end = if cue.meaning != Part::Filler || is_word || context.word(cue.start) == ")" { next } else { end };
            } else if let Some(number) = numbers::at(&context.words, next).filter(|_| context.date_at(next).is_none()) {
                let unit = units::at(&context.words, number.end);
                // Two tablets of 500 mg are no dose of 500 mg; the text still tells.
                if unit.is_some_and(|unit| unit.meaning == Unit::Piece) && number.meaning != 1.0 {
                    dosage.dose = None;
                }
                let is_strength = next == within.start || matches!(context.word(number.end), "/" | "-" | "to");
                if unit.is_none() && !is_strength && context.word_before(next) != "/" {
                    break;
                }
                next = unit.map_or(number.end, |unit| unit.end);
                end = next;
            } else if let Some(reason) = self.names.problem_at(next + 1).filter(|_| context.word(next) == "for") {
                next = reason.span.end;
            } else {
                break;
            }
        }
        (next, end)
    }

    fn dose(&self, at: usize, dosage: &mut Dosage) -> Option<usize> {
        let context = self.context;
        let (span, dose) = self.doses.iter().find(|(span, _)| span.start == at)?;
        let is_ratio = context.word_before(at) == "/"
            || matches!(context.word(span.end), "/" | "-")
                && context.touches_previous(span.end)
                && numbers::at(&context.words, span.end + 1).is_some()
            || context.word(span.end) == "/" && units::at(&context.words, span.end + 1).is_some();
        let other = at.checked_sub(2).and_then(|index| context.words[index].number());
        let is_change = matches!(context.word_before(at), ">" | "→")
            || context.word_before(at) == "to"
                && (other.is_none() || context.word_before(at.saturating_sub(2)) == "from");
        let value = match (other, context.word_before(at)) {
            _ if is_change => Some(Value::Quantity(dose.clone())),
            (_, "from" | "by") => None,
            _ if is_ratio => None,
            // In "5-325 mg" the two numbers are the strengths of two ingredients.
            (Some(low), "-" | "to") if low < dose.number && dose.number <= 4.0 * low => {
                Some(Value::Range(Range { low: Some(Quantity::new(low, &dose.unit)), high: Some(dose.clone()) }))
            }
            (Some(_), "-") => None,
            _ => Some(Value::Quantity(dose.clone())),
        };
        if is_change || dosage.dose.is_none() {
            dosage.dose = value;
        }
        Some(span.end.max(at + 1))
    }

    fn frequency(&self, at: usize, dosage: &mut Dosage) -> Option<usize> {
        let (span, times) = self.frequencies.iter().find(|(span, _)| span.start == at && !span.is_empty())?;
        let is_date = self.context.date_at(at).is_some_and(|date| date.end > span.end);
        if is_date {
            return None;
        }
        let is_change = (at.saturating_sub(4)..at).any(|index| matches!(self.context.word(index), "to" | ">" | "→"));
        if dosage.frequency.is_none() || is_change {
            (dosage.frequency, dosage.times_per_day) = (Some(self.context.phrase(span)), Some(*times));
        }
        Some(span.end)
    }

    fn route(&self, at: usize, dosage: &mut Dosage) -> Option<usize> {
        let words = &self.context.words;
        // "p.r.n." starts as "p.r." does.
        if WORDS.at(words, at).is_some_and(|cue| cue.meaning == Part::AsNeeded) {
            return None;
        }
        let ends = (at + 1..=words.len().min(at + 3))
            .rev()
            .filter(|&end| words[at].is_alphabetic() && words[end - 1].is_alphabetic());
        let (route, end) = ends
            .into_iter()
            .find_map(|end| Some((self.ontology.drugs.route(&self.context.phrase(&(at..end)))?, end)))?;
        dosage.route.get_or_insert_with(|| Concept::named(route.name()));
        Some(end)
    }
}
