//! Diagnoses, symptoms and findings.

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Status, Subject};

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::WordSet;
use super::named::Names;
use super::sections::Section;
use super::{dates, side, subject, timing, units};

pub fn read(context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    for problem in &names.problems {
        let span = &problem.span;
        let stance = assertion::of_finding(context, span);
        if stance == Stance::Topic {
            continue;
        }
        let concept = Concept { label: context.phrase(span), codings: problem.what.clone() };
        let mut fact = context.fact(FactKind::Problem, concept, span, stance);
        fact.side = side::of(context, names, span);
        fact.status = match (stance, context.section) {
            (Stance::Resolved, _) => Status::Resolved,
            (Stance::Present, Section::Problems) => Status::Active,
            _ => Status::Unknown,
        };
        if matches!(stance, Stance::Present | Stance::Possible | Stance::Resolved) {
            fact.time = timing::onset(context, names, span).and_then(|when| when.time);
        }
        // "Died of a stroke at 80" gives the age at death.
        if fact.subject != Subject::Patient && !subject::has_died(context, 0..span.start) {
            fact.details.extend(onset_age(context, span));
        }
        facts.push(fact);
    }
}

/// "At 52", "diagnosed at the age of 52".
fn onset_age(context: &Context, span: &Span) -> Option<Detail> {
    let at = (span.end..).find(|&index| !context.is(index, WordSet::AgeLink))?;
    let is_age = (span.end..at).any(|index| matches!(context.word(index), "at" | "age" | "aged"));
    let has_other_unit = units::at(&context.words, at + 1).is_some()
        || dates::unit_at(&context.words, at + 1).is_some_and(|unit| unit != dates::Unit::Year);
    let age = context.words.get(at)?.number().filter(|age| is_age && !has_other_unit && *age < 120.0)?;
    Some(Detail { kind: DetailKind::OnsetAge, value: Concept::named(age.to_string()) })
}
