//! Drugs that are taken, started, changed, held or stopped, and why. A drug that is merely named gives no fact.

use anamnesis_core::{Assertion, Concept, Detail, DetailKind, Dosage, Fact, FactKind, Origin, Role, Status};

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::dosage::Directions;
use super::drug_acts::{self, Act, Entry};
use super::drug_lists::Basis;
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::Cue;
use super::sections::Section;
use super::{course, drug_ends, drug_sense, people, reasons, timing};
use crate::Ontology;

/// Gives the place of each fact that it adds, and how the drug was told of.
pub fn read(ontology: &Ontology, context: &Context, names: &Names, facts: &mut Vec<Fact>) -> Vec<(usize, Basis)> {
    let mut told = Vec::new();
    let directions = Directions::new(ontology, context, names);
    let is_catalogue = directions.is_catalogue() && context.section != Section::CurrentMedications;
    let entries = drug_acts::entries(context, names, &directions);
    for entry in &entries {
        // "My statin is Lipitor" tells of one drug.
        if context.word(entry.name.end) == "is" && names.drugs.iter().any(|drug| drug.span.start == entry.name.end + 1)
        {
            continue;
        }
        let Some((act, basis)) = drug_sense::act(context, names, entry) else { continue };
        let Some(mut fact) = describe(context, names, entry, act) else { continue };
        ontology.drugs.code(&mut fact.concept);
        if act == Act::Start
            && fact.status == Status::Active
            && fact.end.is_none()
            && drug_sense::has_run_out(ontology, context, &fact)
        {
            fact.status = Status::Unknown;
        }
        let is_listed = entry.verb.is_none_or(|verb| verb.end <= context.first);
        if is_catalogue && is_listed && fact.status == Status::Active {
            fact.status = Status::Unknown;
        }
        if let Some(verb) = entry.stop {
            stop(context, verb, &mut fact);
        }
        // "Lisinopril and furosemide were held, then restarted."
        let verb = |entry: &Entry| entry.verb.map(|verb| verb.start);
        let last = entries.iter().rfind(|other| verb(entry).is_some() && verb(other) == verb(entry)).unwrap_or(entry);
        if matches!(fact.status, Status::Stopped | Status::OnHold)
            && drug_ends::is_resumed(context, names, last.name.end)
        {
            (fact.status, fact.end) = (Status::Active, None);
            fact.details.retain(|detail| detail.kind != DetailKind::StatusReason);
        }
        let resumption = drug_ends::resumption(context, entry, &fact);
        for fact in [fact].into_iter().chain(resumption) {
            told.push((facts.len(), basis));
            facts.push(fact);
        }
    }
    told
}

/// "It was stopped because of a cough" speaks of `drug`, the only one in the sentence before.
pub fn follow_up(context: &Context, drug: &mut Fact) {
    let sentence = 0..context.words.len();
    if drug.status == Status::Active && course::goes_on(&context.words, context.first) {
        drug.end = None;
    }
    let verb = drug_acts::bare_stop(context, &drug_acts::verbs_in_force(context, &Names::default()), sentence.clone());
    let is_about_it = |verb: &Cue<Act>| {
        // "It stopped" is more often said of a symptom.
        context.is(0, WordSet::It) && context.class(1) == Some(Class::Auxiliary) || context.is(verb.end, WordSet::It)
    };
    if let (Some(verb), Origin::Note { quote, .. }) = (verb.filter(is_about_it), &mut drug.origin) {
        *quote = format!("{quote} {}", context.phrase(&sentence));
        stop(context, verb, drug);
    }
}

fn describe(context: &Context, names: &Names, entry: &Entry, act: Act) -> Option<Fact> {
    let agent = people::agent(context, entry.end);
    let when = timing::occasion(context, names, &(entry.name.start..agent.as_ref().map_or(entry.end, |name| name.end)))
        .or_else(|| Some(timing::trailing(context, entry.switch_end?)?.meaning));
    let start = when.filter(|when| has_lasted(context, entry, when));
    let act = match act {
        Act::Treated if start.is_some() || entry.dosage.frequency.is_some() && when.is_none() => Act::Takes,
        Act::Treated => Act::Took,
        Act::On => Act::Takes,
        act => act,
    };
    let stance = stance(context, entry, act);
    let resumes = entry
        .verb
        .is_some_and(|verb| (verb.start..verb.end).any(|at| matches!(context.word(at), "resume" | "restart")));
    // A drug that is to be resumed on a given day is current from then on.
    let status = status(act, stance, when.filter(|when| !resumes || when.time.is_none()))?;
    let concept = Concept::named(context.phrase(&entry.name));
    let mut fact = Fact { status, ..context.fact(FactKind::DrugReported, concept, &entry.name, stance) };

    let mut dosage = entry.dosage.clone();
    let time = when.filter(|when| when.tense != Tense::Duration).and_then(|when| when.time);
    match act {
        Act::Hold if status == Status::Active => {}
        Act::Stop | Act::Hold => fact.end = time,
        Act::Change => dosage.start = time,
        Act::Took if context.word(entry.end) == "until" => fact.end = time,
        Act::Start | Act::Given | Act::Took | Act::Exposed => fact.time = time,
        Act::Takes => fact.time = start.and_then(|when| when.time),
        _ => {}
    }
    if status == Status::Active && matches!(act, Act::Start | Act::Takes) && fact.end.is_none() && start.is_none() {
        fact.end = drug_ends::course_end(context, names, entry, fact.time);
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
    let is_conditional = assertion::is_conditional(context, name) && !entry.follows_proviso
        || assertion::is_conditional_on(context, entry.end) && !entry.has_proviso;
    match act {
        Act::Proviso if context.section != Section::Precautions => return Stance::Present,
        _ if is_conditional => return Stance::Hypothetical,
        _ => {}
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
        Act::Exposed => Status::Unknown,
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

fn stop(context: &Context, verb: Cue<Act>, fact: &mut Fact) {
    if verb.meaning == Act::NotTaking {
        if matches!(fact.status, Status::Active | Status::Planned | Status::Unknown) {
            (fact.status, fact.assertion, fact.time, fact.end) = (Status::NotDone, Assertion::Absent, None, None);
        }
        return;
    }
    let end = verb.end + usize::from(context.is(verb.end, WordSet::It));
    let when = timing::trailing(context, end).map(|date| date.meaning).filter(|when| when.tense != Tense::Duration);
    // "Take it for a week, then stop."
    let is_ahead = when.is_some_and(|when| when.tense == Tense::Future)
        || context.word(verb.start) == "stop" && context.word_before(verb.start) == "then";
    fact.end = when.and_then(|when| when.time).or(fact.end.filter(|_| is_ahead));
    if !is_ahead {
        fact.status = if verb.meaning == Act::Hold { Status::OnHold } else { Status::Stopped };
    }
    fact.details.extend(status_reason(context, verb, end));
}

fn status_reason(context: &Context, verb: Cue<Act>, end: usize) -> Option<Detail> {
    let reason = reasons::cause(context, verb.start..end.max(verb.end))?;
    Some(Detail { kind: DetailKind::StatusReason, value: Concept::named(context.phrase(&reason)) })
}
