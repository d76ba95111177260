//! Procedures and vaccinations: done, planned or declined. One that is merely named gives no fact.

use anamnesis_core::{Concept, Fact, FactKind, Role, Status};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::{Table, table};
use super::sections::Section;
use super::{people, side, timing};

static ACTS: Table<Act> = table!("procedure_acts.tsv");

/// What a cue says of a procedure. `procedure_acts.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Act {
    Had,
    Done,
    Showed,
    Planned,
    Declined,
    Discussed,
}

pub fn read(context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    let procedures = names.procedures.iter().map(|one| (FactKind::Procedure, &one.span, one.what.clone()));
    let vaccines = names.vaccines.iter().map(|one| (FactKind::Vaccine, &one.span, Vec::new()));
    for (kind, span, codings) in procedures.chain(vaccines) {
        let (after, end) = act_after(context, span).map_or((None, span.end), |(act, end)| (Some(act), end));
        let agent = people::agent(context, end);
        let end = agent.as_ref().map_or(end, |name| name.end);
        let when = timing::occasion(context, names, &(span.start..end)).filter(|when| when.tense != Tense::Duration);
        let act = after.or_else(|| act_before(context, span)).or_else(|| implied(context, when));
        let is_ahead = when.is_some_and(|when| when.tense == Tense::Future);
        let stance = assertion::of_act(context, span);
        let (kind, status, stance) = match (act, stance) {
            (_, Stance::Hypothetical | Stance::Possible | Stance::Resolved) | (None | Some(Act::Discussed), _) => {
                continue;
            }
            (Some(Act::Planned), Stance::Absent) => continue,
            (Some(Act::Declined), _) => (kind, Status::NotDone, Stance::Present),
            (_, Stance::Absent) => (kind, Status::NotDone, Stance::Absent),
            (Some(act), _) if act == Act::Planned || is_ahead => (FactKind::Request, Status::Planned, stance),
            _ => (kind, Status::Completed, stance),
        };
        let mut fact = context.fact(kind, Concept { label: context.phrase(span), codings }, span, stance);
        fact.status = status;
        fact.side = side::of(context, names, span);
        fact.time = when.and_then(|when| when.time).filter(|_| stance == Stance::Present);
        let role = if kind == FactKind::Request { Role::Requester } else { Role::Performer };
        fact.links.extend(agent.map(|name| people::link(context, role, &name)));
        facts.push(fact);
    }
}

/// "Was performed", "showed", "is scheduled", and the word after it.
fn act_after(context: &Context, span: &Span) -> Option<(Act, usize)> {
    let mut next = timing::trailing(context, span.end).map_or(span.end, |date| date.end);
    if ACTS.at(&context.words, span.end).is_some() || context.class(span.end) == Some(Class::Auxiliary) {
        next = span.end;
    }
    // "CT of the chest showed".
    if context.word(next) == "of" {
        let is_verb =
            |&index: &usize| ACTS.at(&context.words, index).is_some() || context.class(index) == Some(Class::Auxiliary);
        next = (next..next + 6).take_while(|&index| !context.is_border(index)).find(is_verb)?;
    }
    loop {
        if let Some(cue) = ACTS.at(&context.words, next) {
            return (cue.meaning != Act::Had)
                .then_some((cue.meaning, cue.end))
                .filter(|_| !has_object(context, cue.meaning, cue.end));
        }
        if !matches!(context.class(next), Some(Class::Auxiliary | Class::Adverb))
            && !matches!(context.word(next), ":" | "-")
        {
            return None;
        }
        next += 1;
    }
}

/// In "after the biopsy ordered a scan", the verb belongs to what follows it.
fn has_object(context: &Context, act: Act, end: usize) -> bool {
    act != Act::Showed && context.class(end) == Some(Class::Article)
}

fn act_before(context: &Context, span: &Span) -> Option<Act> {
    let cues = ACTS.find(&context.words[..span.start]);
    let cue = cues.iter().rfind(|cue| cue.meaning != Act::Showed)?;
    let is_near = context.is_one_clause(&(cue.end..span.start)) || cue.end <= context.first;
    // "Declined to have", "recommended that she has".
    let governor = cues.iter().rfind(|other| other.end <= cue.start && other.end + 4 > cue.start);
    let governor = governor.filter(|other| {
        matches!(other.meaning, Act::Planned | Act::Declined | Act::Discussed)
            && !(other.end..cue.start).any(|index| context.is_border(index))
    });
    // "Will be seen a week post surgery."
    let is_ahead = cue.meaning == Act::Had
        && (0..cue.start).any(|index| context.is(index, WordSet::Modal) && context.is_one_clause(&(index..cue.start)));
    // "Do not order", "no need for", "never schedule".
    let governor = governor.filter(|_| !matches!(cue.meaning, Act::Discussed | Act::Declined));
    let opening = governor.unwrap_or(cue);
    let start = context.skip_back(opening.start, &[Class::Adverb, Class::Auxiliary]);
    if opening.meaning == Act::Planned && context.is(start.wrapping_sub(1), WordSet::Refusal) {
        return is_near.then_some(Act::Discussed);
    }
    is_near.then(|| governor.map_or(if is_ahead { Act::Discussed } else { cue.meaning }, |governor| governor.meaning))
}

fn implied(context: &Context, when: Option<When>) -> Option<Act> {
    match (context.section, when.map(|when| when.tense)) {
        (_, Some(Tense::Future)) => Some(Act::Planned),
        (_, Some(Tense::Past)) => Some(Act::Done),
        (Section::Plan | Section::Instructions, _) => Some(Act::Planned),
        (Section::PastHistory | Section::SurgicalHistory | Section::Procedures | Section::Immunizations, _) => {
            Some(Act::Done)
        }
        (Section::Results, _) => Some(Act::Done),
        _ => None,
    }
}
