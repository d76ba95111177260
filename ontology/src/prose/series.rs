//! Several values of one test in a row: "6.1 on admission, 4.4 today", "6.8 -> 7.9 -> 9.1".

use anamnesis_core::{ClinicalTime, Concept, Detail, DetailKind, Fact, Value};
use serde::Deserialize;

use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::grammar::Class;
use super::phrases::{Cue, Table, table};
use super::{results, timing};
use crate::Ontology;
use crate::measures::Measure;

static CUES: Table<Sign> = table!("series.tsv");

const EARLIER: &str = "an earlier value";
/// How many words may lie between two values.
const REACH: usize = 12;

/// What a cue does. `series.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    Step,
    Trend,
    Again,
    Earlier,
    Later,
    Filler,
}

/// Whether the note puts this undated result before others that share the note's time.
pub fn is_earlier_value(fact: &Fact) -> bool {
    fact.time.is_none() && fact.details(DetailKind::Comment).any(|comment| comment.label == EARLIER)
}

pub fn mark_earlier(fact: &mut Fact) {
    if fact.time.is_none() && !is_earlier_value(fact) {
        fact.details.push(Detail { kind: DetailKind::Comment, value: Concept::named(EARLIER) });
    }
}

fn sign_at(context: &Context, index: usize) -> Option<Sign> {
    CUES.at(&context.words, index).map(|cue| cue.meaning)
}

/// "Peaked at", "on admission was": what shows that a short name before it is that of a test.
pub fn follows_name(context: &Context, index: usize) -> bool {
    let index = context.skip(index, &[Class::Auxiliary, Class::Adverb]);
    matches!(sign_at(context, index), Some(Sign::Trend | Sign::Earlier | Sign::Later | Sign::Again))
}

/// The word after a trend or an occasion that starts at word `index`.
pub fn link_end(context: &Context, index: usize) -> Option<usize> {
    let cue = CUES.at(&context.words, index).filter(|cue| !matches!(cue.meaning, Sign::Step | Sign::Filler))?;
    Some(cue.end)
}

/// "Initial lactate 4", "K 6.1 on admission". `span` reaches from the name over the value.
pub fn is_earlier(context: &Context, span: &Span) -> bool {
    // "Admission labs: ...".
    let label = (0..span.start.min(5)).find(|&index| context.word(index) == ":").unwrap_or(0);
    (span.start.saturating_sub(1)..=span.end)
        .chain(0..label)
        .any(|index| sign_at(context, index) == Some(Sign::Earlier))
}

/// "Repeat BP".
pub fn is_repeat(context: &Context, name: usize) -> bool {
    matches!(sign_at(context, name.wrapping_sub(1)), Some(Sign::Again | Sign::Later))
}

/// A value that follows the one that ends at word `end`.
struct Next {
    at: usize,
    /// Without a step before it, it counts only if its occasion follows.
    has_step: bool,
    is_now: bool,
}

/// `is_named` holds for a word of another test, or of a drug, which a later number may belong to.
fn next_value(context: &Context, end: usize, is_named: &impl Fn(usize) -> bool) -> Option<Next> {
    // "3.1, repleted with 40 mEq, recheck 3.8".
    let mut rest = (end..context.words.len().min(end + REACH)).take_while(|&index| !is_named(index));
    let mut repeat = || rest.find(|&index| sign_at(context, index) == Some(Sign::Again));
    linked_value(context, end, is_named).or_else(|| linked_value(context, repeat()?, is_named))
}

fn linked_value(context: &Context, end: usize, is_named: &impl Fn(usize) -> bool) -> Option<Next> {
    let (mut next, mut has_step, mut is_now, mut in_aside) = (end, false, false, false);
    while next < context.words.len().min(end + REACH) && !is_named(next) {
        let cue = CUES.at(&context.words, next);
        let date = context.date_at(next).filter(|date| cue.is_none() && (date.end > next + 1 || in_aside));
        let is_number = context.words[next].number().is_some();
        match (cue, date) {
            (_, Some(date)) => next = date.end - 1,
            _ if is_number && context.word_before(next) != "from" => {
                let is_parted = has_step || matches!(context.word_before(next), "," | ";" | "and" | "but");
                return is_parted.then_some(Next { at: next, has_step, is_now });
            }
            (Some(Cue { meaning, end: after, .. }), _) => {
                // "Up from 1.1" looks back, and a bare "to" may give a range.
                if context.word_before(after) == "from" {
                    return None;
                }
                is_now |= meaning == Sign::Later && next > end;
                has_step |=
                    matches!(meaning, Sign::Step | Sign::Trend | Sign::Again) || meaning == Sign::Later && next > end;
                in_aside &= context.word(next) != ",";
                next = after - 1;
            }
            // "After fluids", "on room air".
            _ if context.class(next) == Some(Class::Preposition) && !has_step => in_aside = true,
            _ if in_aside && !has_step || context.class(next) == Some(Class::Adverb) => {}
            _ => return None,
        }
        next += 1;
    }
    None
}

impl Next {
    /// Whether the words from `end` on leave the number a value: not "now 5 kg above her dry weight".
    fn stands(&self, context: &Context, end: usize) -> bool {
        let is_dated = sign_at(context, end) == Some(Sign::Later)
            || context.date_at(end + usize::from(matches!(context.word(end), "on" | "in"))).is_some();
        let goes_on =
            matches!(context.word(end), "over" | "after" | "at" | "by" | "following" | "on" | "with" | "in" | "ra")
                || matches!(sign_at(context, end), Some(Sign::Step | Sign::Again));
        is_dated || self.has_step && (goes_on || context.is_border(end))
    }
}

/// Today's value is as late as the note, and so no earlier than one without a date.
pub fn time_of(context: &Context, when: Option<When>) -> Option<ClinicalTime> {
    when.and_then(|when| if when.tense == Tense::Today { context.written } else { when.time })
}

/// `first`, whose value ends at word `end`, and the values of the same test that follow it.
pub fn later_values(
    ontology: &Ontology,
    context: &Context,
    measure: &Measure,
    first: Fact,
    mut end: usize,
    is_named: impl Fn(usize) -> bool,
) -> Vec<Fact> {
    let mut values = vec![first];
    while let Some((next, last)) = next_value(context, end, &is_named).zip(values.last_mut()) {
        let mut later = Fact { components: Vec::new(), details: Vec::new(), ..last.clone() };
        let Some(after) = results::fill(ontology, context, measure, next.at, None, &mut later) else { break };
        if let (Some(Value::Quantity(own)), Some(Value::Quantity(before))) = (&mut later.value, &mut last.value) {
            // "6.8 -> 9.1 g/dL" gives its unit once. "88% then 2 L" is no series.
            let fits = |unit| ontology.measures.convert(own, unit, Some(measure)).is_some();
            if own.unit.is_empty() {
                own.unit.clone_from(&before.unit);
            } else if own.unit != before.unit && !measure.unit().is_some_and(fits) {
                break;
            }
        }
        if !next.stands(context, after) {
            break;
        }
        let when =
            timing::trailing(context, after).map(|date| date.meaning).filter(|when| when.tense != Tense::Duration);
        later.time = time_of(context, when).or(context.written.filter(|_| next.is_now));
        match (last.time, when.map(|when| when.tense)) {
            (_, Some(Tense::Future)) => break,
            // "7.2, 9.1 in 2022" looks back.
            (None, Some(Tense::Past)) if !is_earlier(context, &(end..end)) => {}
            // An undated value has the note's time, so the one after it can have no earlier.
            (None, _) => {
                later.time = later.time.filter(|time| Some(*time) == context.written);
                mark_earlier(last);
            }
            _ => {}
        }
        values.push(later);
        end = after;
    }
    values
}
