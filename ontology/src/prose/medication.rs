//! Drugs that are taken, started, changed, held or stopped, and why. A drug that is merely named gives no fact.

use anamnesis_core::{Concept, Detail, DetailKind, Dosage, Fact, FactKind, Origin, Role, Status};

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::dosage::Directions;
use super::drug_acts::{self, Act, Entry};
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::Cue;
use super::sections::Section;
use super::{people, reasons, timing};
use crate::Ontology;

pub fn read(ontology: &Ontology, context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    let directions = Directions::new(ontology, context, names);
    let is_catalogue = directions.is_catalogue() && context.section != Section::CurrentMedications;
    for entry in drug_acts::entries(context, names, &directions) {
        // "My statin is Lipitor" tells of one drug.
        if context.word(entry.name.end) == "is" && names.drugs.iter().any(|drug| drug.span.start == entry.name.end + 1)
        {
            continue;
        }
        let Some(mut fact) = describe(context, names, &entry) else { continue };
        ontology.drugs.code(&mut fact.concept);
        let is_listed = entry.verb.is_none_or(|verb| verb.end <= context.first);
        if is_catalogue && is_listed && fact.status == Status::Active {
            fact.status = Status::Unknown;
        }
        if let Some(verb) = entry.stop {
            stop(context, verb, &mut fact);
        }
        if matches!(fact.status, Status::Stopped | Status::OnHold) && is_resumed(context, names, entry.name.end) {
            (fact.status, fact.end) = (Status::Active, None);
            fact.details.retain(|detail| detail.kind != DetailKind::StatusReason);
        }
        facts.push(fact);
    }
}

/// "Was stopped, then restarted": the last verb before any other drug, with no object of its own, has started it again.
fn is_resumed(context: &Context, names: &Names, from: usize) -> bool {
    let next_drug = names.drugs.iter().map(|drug| drug.span.start).find(|&start| start >= from);
    let within = from..next_drug.unwrap_or(context.words.len());
    let verbs = drug_acts::verbs(context);
    verbs.iter().rfind(|verb| within.contains(&verb.start) && verb.meaning != Act::On).is_some_and(|verb| {
        let has_no_object = context.is(verb.end, WordSet::It)
            || context.is_border(verb.end)
            || timing::trailing(context, verb.end).is_some();
        let is_ahead = (from..verb.start).any(|index| context.is(index, WordSet::Modal) || context.word(index) == "be");
        // In "and the bleeding resumed", it is not the drug that did.
        let start = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb]);
        let is_of_drug = context.is_border(start - 1) || context.class(start - 1) == Some(Class::Pronoun);
        verb.meaning == Act::Start
            && matches!(context.word(verb.start), "restarted" | "resumed")
            && has_no_object
            && is_of_drug
            && !is_ahead
    })
}

/// "It was stopped because of a cough" speaks of `drug`, the only one in the sentence before.
pub fn follow_up(context: &Context, drug: &mut Fact) {
    let sentence = 0..context.words.len();
    let verb = drug_acts::bare_stop(context, &drug_acts::verbs(context), sentence.clone());
    let is_about_it = |verb: &Cue<Act>| {
        // "It stopped" is more often said of a symptom.
        context.is(0, WordSet::It) && context.class(1) == Some(Class::Auxiliary) || context.is(verb.end, WordSet::It)
    };
    if let (Some(verb), Origin::Note { quote, .. }) = (verb.filter(is_about_it), &mut drug.origin) {
        *quote = format!("{quote} {}", context.phrase(&sentence));
        stop(context, verb, drug);
    }
}

fn describe(context: &Context, names: &Names, entry: &Entry) -> Option<Fact> {
    let agent = people::agent(context, entry.end);
    let when = timing::occasion(context, names, &(entry.name.start..agent.as_ref().map_or(entry.end, |name| name.end)))
        .or_else(|| Some(timing::trailing(context, entry.switch_end?)?.meaning));
    let start = when.filter(|when| has_lasted(context, entry, when));
    let act = match entry
        .verb
        .map(|verb| verb.meaning)
        .or_else(|| implied(context, entry))
        .or(entry.stop.map(|_| Act::Took))?
    {
        Act::Treated if start.is_some() || entry.dosage.frequency.is_some() && when.is_none() => Act::Takes,
        Act::Treated => Act::Took,
        Act::On => Act::Takes,
        act => act,
    };
    let stance = stance(context, entry, act);
    let status = status(act, stance, when)?;
    let concept = Concept::named(context.phrase(&entry.name));
    let mut fact = Fact { status, ..context.fact(FactKind::DrugReported, concept, &entry.name, stance) };

    let mut dosage = entry.dosage.clone();
    let time = when.filter(|when| when.tense != Tense::Duration).and_then(|when| when.time);
    match act {
        Act::Stop | Act::Hold => fact.end = time,
        Act::Change => dosage.start = time,
        Act::Start | Act::Given | Act::Took => fact.time = time,
        Act::Takes => fact.time = start.and_then(|when| when.time),
        _ => {}
    }
    let directions = entry.name.end..entry.end;
    if dosage != Dosage::default() {
        let is_plain = entry.verb.is_none_or(|verb| !verb.overlaps(&directions)) && !directions.is_empty();
        dosage.text = is_plain.then(|| context.phrase(&directions));
        fact.dosage = Some(Box::new(dosage));
    }
    if matches!(act, Act::Stop | Act::Hold | Act::Change | Act::Avoid | Act::NotTaking) {
        fact.details.extend(entry.verb.and_then(|verb| status_reason(context, verb, entry.end)));
    } else {
        fact.details.extend(reasons::indication(context, names, &directions));
    }
    let agent = agent.or_else(|| people::clinician_before(context, entry.verb?.start));
    fact.links.extend(agent.map(|name| people::link(context, Role::Requester, &name)));
    Some(fact)
}

fn stance(context: &Context, entry: &Entry, act: Act) -> Stance {
    let name = &entry.name;
    if assertion::is_conditional(context, name) || assertion::is_conditional_on(context, entry.end) {
        return Stance::Hypothetical;
    }
    match (act, assertion::of_act(context, name), entry.verb) {
        (Act::Avoid | Act::Stop | Act::Hold, ..) => Stance::Present,
        (Act::NotTaking, ..) | (_, Stance::Absent, None) => Stance::Absent,
        // "Takes no aspirin", but not "no bleeding on aspirin".
        (_, Stance::Absent, Some(verb)) if assertion::is_cued_from(context, verb.start, name) => Stance::Absent,
        (Act::Takes | Act::Took, Stance::Possible, Some(verb))
            if assertion::is_cued_from(context, verb.start.saturating_sub(3), name) =>
        {
            Stance::Possible
        }
        _ => Stance::Present,
    }
}

fn status(act: Act, stance: Stance, when: Option<When>) -> Option<Status> {
    let is_ahead = when.is_some_and(|when| when.tense == Tense::Future);
    Some(match act {
        Act::Discussed => return None,
        _ if stance == Stance::Hypothetical => Status::Planned,
        _ if stance == Stance::Absent => Status::NotDone,
        Act::Avoid => Status::Prohibited,
        Act::Start | Act::Given if is_ahead => Status::Planned,
        Act::Stop if !is_ahead => Status::Stopped,
        Act::Hold if !is_ahead => Status::OnHold,
        Act::Took | Act::Given => Status::Completed,
        _ => Status::Active,
    })
}

/// "Has taken it since 2019" gives a start; "take it for ten days" does not.
fn has_lasted(context: &Context, entry: &Entry, when: &When) -> bool {
    let has_word = |words: &[&str], mut span: Span| span.any(|index| words.contains(&context.word(index)));
    when.tense == Tense::Duration && has_word(&["has", "have"], 0..entry.name.start)
        || when.tense == Tense::Past && has_word(&["since"], entry.name.end..entry.end + 2)
}

/// What a drug with no verb must mean.
fn implied(context: &Context, entry: &Entry) -> Option<Act> {
    let has_schedule = entry.dosage.frequency.is_some() || entry.dosage.as_needed;
    let is_hers = context.class(entry.name.start.wrapping_sub(1)) == Some(Class::Possessive);
    match context.section {
        Section::PastMedications => Some(Act::Stop),
        Section::Medications | Section::CurrentMedications => Some(Act::Takes),
        Section::Plan if entry.dosage.dose.is_some() => Some(Act::Takes),
        _ => (has_schedule || is_hers).then_some(Act::Takes),
    }
}

fn stop(context: &Context, verb: Cue<Act>, fact: &mut Fact) {
    let end = verb.end + usize::from(context.is(verb.end, WordSet::It));
    let when = timing::trailing(context, end).map(|date| date.meaning).filter(|when| when.tense != Tense::Duration);
    fact.end = when.and_then(|when| when.time);
    // "Take it for a week, then stop."
    let is_ahead = when.is_some_and(|when| when.tense == Tense::Future)
        || context.word(verb.start) == "stop" && context.word_before(verb.start) == "then";
    if !is_ahead {
        fact.status = if verb.meaning == Act::Hold { Status::OnHold } else { Status::Stopped };
    }
    fact.details.extend(status_reason(context, verb, end));
}

fn status_reason(context: &Context, verb: Cue<Act>, end: usize) -> Option<Detail> {
    let reason = reasons::cause(context, verb.start..end.max(verb.end))?;
    Some(Detail { kind: DetailKind::StatusReason, value: Concept::named(context.phrase(&reason)) })
}
