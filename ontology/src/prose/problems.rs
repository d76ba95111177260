//! Diagnoses, symptoms and findings.

use anamnesis_core::{Concept, Detail, DetailKind, Fact, FactKind, Status, Subject};

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::{Class, WordSet};
use super::named::{Names, noun_for};
use super::sections::Section;
use super::{dates, provisos, side, subject, timing, units};

pub fn read(context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    for problem in &names.problems {
        let span = &problem.span;
        let stance =
            if provisos::is_trigger(context, names, span) { Stance::Hypothetical } else { stance(context, span) };
        if stance == Stance::Topic {
            continue;
        }
        let label = noun_for(context, span).map_or_else(|| context.phrase(span), Into::into);
        let concept = Concept { label, codings: problem.what.clone() };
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

fn stance(context: &Context, span: &Span) -> Stance {
    let start = context.skip_back(span.start, &[Class::Modifier]);
    let has = |set, mut within: Span| within.any(|index| context.is(index, set));
    let item = (0..start).rfind(|&index| matches!(context.word(index), "," | ";" | "and" | "with" | "but"));
    let item = item.map_or(0, |border| border + 1).max(start.saturating_sub(5))..span.start;
    let is_warning = || {
        let harms = (0..span.start).rfind(|&index| context.is(index, WordSet::Harms));
        let explained = (span.end..context.words.len()).find(|&index| context.is(index, WordSet::Explained));
        harms.zip(explained).is_some_and(|(harms, explained)| {
            let is_passive = context.class(explained - 1) == Some(Class::Auxiliary) || context.is_border(explained + 1);
            is_passive
                && context.is_one_clause(&(harms..explained))
                && context.class(start.wrapping_sub(1)) != Some(Class::Possessive)
        })
    };
    match assertion::of_finding(context, span) {
        // "No new seizures" denies no seizures.
        Stance::Absent if has(WordSet::Degree, start.saturating_sub(1)..span.start + 1) => Stance::Topic,
        // "No seizures until last week" tells of one; "none until discharge" does not tell.
        Stance::Absent
            if context.word(span.end) == "until" && context.word(span.end + 1) != "now"
                || context.word(span.end) == "before" && context.date_at(span.end + 1).is_some() =>
        {
            let date = context.date_at(span.end + 1).filter(|date| date.meaning.tense != dates::Tense::Future);
            if date.is_some() { Stance::Present } else { Stance::Topic }
        }
        Stance::Present if has(WordSet::Remote, item) => Stance::Resolved,
        Stance::Present if is_warning() => Stance::Hypothetical,
        stance => stance,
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
