//! Measured values: "creatinine 1.4 mg/dL", "BP was 142/88". A goal or a threshold is no result.

use anamnesis_core::{Comparator, Component, Concept, Fact, FactKind, Quantity, Status, Subject, Value};
use serde::Deserialize;

use super::assertion::Stance;
use super::context::{Context, Span};
use super::dates::{self, Tense, When};
use super::grammar::Class;
use super::named::{Named, Names};
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::units::{self, Unit};
use super::{dosage, pronouns, series, specimens, targets, timing};
use crate::Ontology;
use crate::measures::{Kind, Measure};

pub static LINKS: Table<Link> = table!("results.tsv");

/// How many facts may lie between a value and its repeat.
const LONGEST_PANEL: usize = 30;

/// What a word between a test and its value does. `results.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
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
    if context.section.lists_drugs() || !context.body().bytes().any(|byte| byte.is_ascii_digit()) {
        return used;
    }
    let tests = tests(ontology, context);
    let starts: Vec<_> = tests.iter().map(|test| test.span.start).collect();
    for Named { span: name, what: measure } in &tests {
        let is_part =
            names.spans().any(|other| other.start <= name.start && name.end <= other.end && other.len() > name.len());
        if is_part || used.last().is_some_and(|last| last.end > name.start) {
            continue;
        }
        let Some((at, comparator)) = value_after(context, name.end) else { continue };
        let mut fact = context.fact(FactKind::Result, Concept::default(), name, Stance::Present);
        let is_drug = names.drugs.iter().any(|drug| drug.span.contains(&name.start));
        let Some(end) = fill(ontology, context, measure, at, comparator, &mut fact) else { continue };
        // "Digoxin 0.125" may be a dose or a level.
        let may_be_dose = at == name.end && end == at + 1 && context.section != Section::Results;
        if is_drug && may_be_dose
            || measure.kind() == Kind::Lab && !measure.name().starts_with("urine") && targets::is_dose(context, end)
            || dosage::is_product_form(context, end)
        {
            continue;
        }
        let span = name.start..end;
        used.push(span.clone());
        let when = timing::occasion(context, names, &span)
            .filter(|when| when.tense != Tense::Duration && !is_value(context, &tests, when));
        if targets::is_goal(context, name, end) || when.is_some_and(|when| when.tense == Tense::Future) {
            continue;
        }
        let Some(concept) = specimens::test(ontology, context, measure, name, end, &starts) else { continue };
        (fact.concept, fact.status, fact.time) = (concept, Status::Completed, series::time_of(context, when));
        if pronouns::is_of_newborn(context, name.start) {
            fact.subject = Subject::Other("newborn".into());
        }
        if series::is_repeat(context, name.start) {
            let mut recent = facts.iter_mut().rev().take(LONGEST_PANEL);
            recent.find(|last| last.concept == fact.concept).into_iter().for_each(series::mark_earlier);
        }
        let is_named = |index| starts.contains(&index) || names.drugs.iter().any(|drug| drug.span.start == index);
        let mut values = series::later_values(ontology, context, measure, fact, end, is_named);
        if series::is_earlier(context, &span) {
            series::mark_earlier(&mut values[0]);
        }
        facts.extend(values.into_iter().skip(usize::from(targets::is_other_kind(context, name))));
    }
    used
}

/// The tests that the sentence names, in order.
fn tests(ontology: &Ontology, context: &Context) -> Vec<Named<&'static Measure>> {
    let mentions = ontology.measures.mentions(context.body()).into_iter();
    let mut tests: Vec<_> =
        mentions.map(|mention| Named { span: context.span_in_body(&mention.range), what: mention.measure }).collect();
    // The dictionary takes "Cr" for a test only before a number.
    for at in context.first..context.words.len() {
        let is_short =
            context.word(at).len() <= 4 && context.is_capitalised(at) && context.word_before(at) != "vitamin";
        if is_short && series::follows_name(context, at + 1) && !tests.iter().any(|test| test.span.contains(&at)) {
            tests.extend(ontology.measures.lookup(context.word(at)).map(|what| Named { span: at..at + 1, what }));
        }
    }
    tests.retain(|test| !test.span.is_empty());
    tests.sort_by_key(|test| test.span.start);
    tests
}

/// "BNP 2010" is no year.
fn is_value(context: &Context, tests: &[Named<&Measure>], when: &When) -> bool {
    let mut years = context.dates().iter().filter(|date| date.meaning.time == when.time && date.end == date.start + 1);
    years.any(|year| {
        tests.iter().any(|test| value_after(context, test.span.end).is_some_and(|(at, _)| at == year.start))
    })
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
        } else if let Some(end) = series::link_end(context, next) {
            next = end;
        } else if word.text == "|" || matches!(context.class(next), Some(Class::Auxiliary | Class::Adverb)) {
            next += 1;
        } else {
            return None;
        }
    }
}

/// Gives the fact its value, and the word after it.
pub fn fill(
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
