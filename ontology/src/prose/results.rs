//! Measured values: "creatinine 1.4 mg/dL", "BP was 142/88". A goal or a threshold is no result.

use anamnesis_core::{Comparator, Component, Concept, Fact, FactKind, Quantity, Status, Value};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{self, Tense};
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::units::{self, Unit};
use super::{dosage, timing};
use crate::Ontology;
use crate::measures::{Kind, Measure};

static LINKS: Table<Link> = table!("results.tsv");

/// What a word between a test and its value does. `results.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Link {
    Filler,
    Goal,
    Above,
    AtLeast,
    AtMost,
    Below,
}

/// Adds the sentence's results, and gives the words that they used.
pub fn read(ontology: &Ontology, context: &Context, names: &Names, facts: &mut Vec<Fact>) -> Vec<Span> {
    let mut used: Vec<Span> = Vec::new();
    let is_drug_list =
        matches!(context.section, Section::Medications | Section::CurrentMedications | Section::PastMedications);
    if is_drug_list || !context.body().bytes().any(|byte| byte.is_ascii_digit()) {
        return used;
    }
    for mention in ontology.measures.mentions(context.body()) {
        let name = context.span_in_body(&mention.range);
        let is_part =
            names.spans().any(|other| other.start <= name.start && name.end <= other.end && other.len() > name.len());
        if name.is_empty() || is_part || used.last().is_some_and(|last| last.end > name.start) {
            continue;
        }
        let Some((at, comparator)) = value_after(context, name.end) else { continue };
        let mut concept = mention.measure.concept();
        concept.label = mention.measure.name().into();
        let mut fact = context.fact(FactKind::Result, concept, &name, Stance::Present);
        let is_drug = names.drugs.iter().any(|drug| drug.span.contains(&name.start));
        let Some(end) = fill(ontology, context, mention.measure, at, comparator, &mut fact) else { continue };
        // "Digoxin 0.125" may be a dose or a level.
        let may_be_dose = at == name.end && end == at + 1 && context.section != Section::Results;
        if is_drug && may_be_dose || dosage::is_product_form(context, end) {
            continue;
        }
        let span = name.start..end;
        let when = timing::occasion(context, names, &span).filter(|when| when.tense != Tense::Duration);
        if !is_goal(context, &name, end) && when.is_none_or(|when| when.tense != Tense::Future) {
            let fact = Fact { status: Status::Completed, time: when.and_then(|when| when.time), ..fact };
            let mut later = Fact { time: context.written, components: Vec::new(), ..fact.clone() };
            facts.push(fact);
            let at = present_value(context, end);
            if at.and_then(|at| fill(ontology, context, mention.measure, at, None, &mut later)).is_some() {
                facts.push(later);
            }
        }
        used.push(span);
    }
    used
}

/// The word that holds the value, and its comparator.
fn value_after(context: &Context, mut next: usize) -> Option<(usize, Option<Comparator>)> {
    let (start, mut comparator) = (next, None);
    loop {
        let word = context.words.get(next)?;
        let date = context
            .date_at(next)
            .filter(|date| date.end > next + 1 || context.word_before(next) == "in" || word.number().is_none());
        if let Some(date) = date {
            next = date.end;
        } else if word.number().is_some() {
            if context.word_before(next) != "from" {
                // "Strep -1" is rare, but "base excess -4" must not read as 4.
                let is_signed = context.word_before(next) == "-"
                    && context.touches_previous(next)
                    && !context.touches_previous(next - 1);
                let is_place = next > start && matches!(context.word_before(next), "in" | "on");
                return (!is_signed && !is_place).then_some((next, comparator));
            }
            // "Rose from 1.1 to 1.9."
            next = (next..next + 6).find(|&index| context.word(index) == "to")?;
        } else if let Some(cue) = LINKS.at(&context.words, next) {
            comparator = match cue.meaning {
                Link::Goal => return None,
                Link::Filler => comparator,
                Link::Above => Some(Comparator::Above),
                Link::AtLeast => Some(Comparator::AtLeast),
                Link::AtMost => Some(Comparator::AtMost),
                Link::Below => Some(Comparator::Below),
            };
            next = cue.end;
        } else if word.text == "|" || matches!(context.class(next), Some(Class::Auxiliary | Class::Adverb)) {
            next += 1;
        } else {
            return None;
        }
    }
}

/// The word that holds the second value of "was 9.1 in 2022, now 7.2", whose first ends at word `end`.
fn present_value(context: &Context, end: usize) -> Option<usize> {
    let start = timing::trailing(context, end).map_or(end, |date| date.end);
    let is_link =
        |index| matches!(context.word(index), "," | ";" | "and" | "but" | "it" | "is" | "down" | "up" | "to" | "at");
    let is_now = |index| matches!(context.word(index), "now" | "today" | "currently");
    let at = (start..).find(|&index| !is_link(index) && !is_now(index))?;
    let is_last = context.is_border(at + 1) || units::at(&context.words, at + 1).is_some() || is_now(at + 1);
    (is_last && ((start..at).any(is_now) || is_now(at + 1))).then_some(at)
}

/// Gives the fact its value, and the word after it.
fn fill(
    ontology: &Ontology,
    context: &Context,
    measure: &Measure,
    at: usize,
    comparator: Option<Comparator>,
    fact: &mut Fact,
) -> Option<usize> {
    let words = &context.words;
    let number = |index: usize| words.get(index)?.number();
    let first = number(at)?;
    let measures = &ontology.measures;
    if measures.lookup("blood pressure") == Some(measure) {
        let second = number(at + 2)
            .filter(|second| matches!(context.word(at + 1), "/" | "over") && *second < first && first > 40.0)?;
        for (name, pressure) in [("systolic blood pressure", first), ("diastolic blood pressure", second)] {
            let concept = measures.lookup(name).map_or_else(|| Concept::named(name), |part| part.concept());
            let value = Some(Value::Quantity(Quantity::new(pressure, "mmHg")));
            fact.components.push(Component { concept, value, normal: None });
        }
        return Some(units::at(words, at + 3).map_or(at + 3, |unit| unit.end));
    }
    if let Some((inches, end)) = feet_and_inches(context, at).filter(|_| measures.lookup("height") == Some(measure)) {
        fact.value = Some(Value::Quantity(Quantity::new(inches, "in")));
        return Some(end);
    }
    let (first, after) = decimal_comma(context, at).unwrap_or((first, at + 1));
    let unit = unit_after(context, after);
    let end = unit.map_or(after, |unit| unit.end);
    let is_dose = unit.is_some_and(|unit| unit.meaning != Unit::Measure);
    // In a table, a range or "10^9/L" may follow the value. Another number may be another day's value.
    let column = end + usize::from(context.word(end) == "|");
    let has_range = matches!(context.word(column + 1), "-" | "^") && number(column + 2).is_some();
    // A range, a clock time, or a number in a form that is not read.
    let is_compound = matches!(context.word(end), "-" | ":" | "," | "'" | "/" | "to")
        && number(end + 1).is_some()
        && (context.touches_previous(end + 1) || context.word(end) == "to")
        || number(column).is_some()
            && !has_range
            && context.date_at(column).is_none()
            && dates::unit_at(words, column + 1).is_none();
    let is_score = measure.kind() == Kind::Score && context.word(end) == "/";
    let is_count = unit.is_none()
        && (dates::unit_at(words, end).is_some()
            || matches!(context.word(end), "times" | "x" | "+")
            || context.touches_previous(end) && words[end].is_alphabetic());
    if is_dose || is_count || is_compound && !is_score || measure.kind() == Kind::Panel {
        return None;
    }
    let unit = unit.map_or_else(String::new, |unit| context.phrase(&(unit.start..unit.end)));
    fact.value = Some(Value::Quantity(Quantity { comparator, ..Quantity::new(first, unit) }));
    Some(end)
}

/// The unit at word `next`, or past a flag and the bars of a table: "5.9 H | mmol/L".
fn unit_after(context: &Context, next: usize) -> Option<Cue<Unit>> {
    let past = |index: usize, marks: &[&str]| index + usize::from(marks.contains(&context.word(index)));
    let column = past(next, &["|"]);
    let flagged = past(past(column, &["h", "hh", "l", "ll", "high", "low", "*"]), &["|"]);
    let unit = units::at(&context.words, flagged);
    // After "3.1", a lone "L" is a flag and no litre, if a column of ranges follows.
    let is_flag = flagged > column && context.words.get(flagged).is_some_and(|word| word.number().is_some());
    unit.or_else(|| units::at(&context.words, column).filter(|_| !is_flag))
}

/// "4,7 mmol/L". Without its unit it may be two values.
fn decimal_comma(context: &Context, at: usize) -> Option<(f64, usize)> {
    let is_joined = context.word(at + 1) == "," && context.touches_previous(at + 1) && context.touches_previous(at + 2);
    let value = format!("{}.{}", context.word(at), context.word(at + 2));
    let is_decimal = is_joined && context.word(at + 2).len() <= 2 && unit_after(context, at + 3).is_some();
    Some((value.parse().ok().filter(|_| is_decimal)?, at + 3))
}

/// 5'6" or "5 ft 6 in", in inches, and the word after it.
fn feet_and_inches(context: &Context, at: usize) -> Option<(f64, usize)> {
    let number = |index: usize| context.words.get(index)?.number();
    let feet = number(at).filter(|_| matches!(context.word(at + 1), "'" | "′" | "ft" | "foot" | "feet"))?;
    let inches = number(at + 2).filter(|inches| *inches < 12.0 && feet < 9.0)?;
    let has_mark = matches!(context.word(at + 3), "\"" | "”" | "″" | "in" | "inch" | "inches");
    Some((feet * 12.0 + inches, at + 3 + usize::from(has_mark)))
}

fn is_goal(context: &Context, name: &Span, end: usize) -> bool {
    let start = (0..name.start).rfind(|&index| matches!(context.word(index), "," | ";" | "(" | ")")).unwrap_or(0);
    let is_goal = |index| LINKS.at(&context.words, index).is_some_and(|cue| cue.meaning == Link::Goal);
    let is_threshold = (name.end..end).any(|index| {
        LINKS.at(&context.words, index).is_some_and(|cue| !matches!(cue.meaning, Link::Filler | Link::Goal))
    }) && matches!(
        context.word_before(context.skip_back(name.start, &[Class::Article])),
        "for" | "when" | "until" | "once"
    );
    (start..name.start).any(is_goal) || is_threshold || assertion::of_act(context, name) != Stance::Present
}
