//! Drugs that are taken, started, changed, held or stopped, and why. A drug that is merely named gives no fact.

use anamnesis_core::{Concept, Detail, DetailKind, Dosage, Fact, FactKind, Role, Status};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::dosage::Directions;
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::sections::Section;
use super::{people, reasons, timing};
use crate::Ontology;

static ACTS: Table<Act> = table!("drug_acts.tsv");

/// What a cue says of a drug. `drug_acts.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Act {
    Takes,
    On,
    Start,
    Change,
    Switch,
    Stop,
    Hold,
    Took,
    Given,
    NotTaking,
    Avoid,
    Discussed,
    Inert,
}

/// One drug of the sentence.
struct Entry {
    name: Span,
    /// The word after its directions, and after its verb if that follows it.
    end: usize,
    dosage: Dosage,
    act: Option<Cue<Act>>,
}

pub fn read(ontology: &Ontology, context: &Context, names: &Names, facts: &mut Vec<Fact>) {
    let directions = Directions::new(ontology, context, names);
    let mut verbs = verbs(context);
    let mut entries: Vec<Entry> = Vec::new();
    for drug in &names.drugs {
        let mut dosage = Dosage::default();
        directions.read_before(&drug.span, entries.last().map_or(context.first, |last| last.end), &mut dosage);
        let end = directions.read_after(drug.span.end, &mut dosage);
        let mut entry = Entry { name: drug.span.clone(), end, dosage, act: None };
        if let Some(index) = verb_after(context, names, &verbs, end) {
            let verb = verbs[index];
            entry.act = Some(verb);
            entry.end = directions.read_after(verb.end, &mut entry.dosage);
            if verb.meaning != Act::Switch {
                verbs.remove(index);
            }
            share_with_list(context, &mut entries, &entry);
        }
        entries.push(entry);
    }
    let is_catalogue = directions.is_catalogue();
    for index in 0..entries.len() {
        let entry = &entries[index];
        let act = entry.act.or_else(|| verb_before(context, &verbs, &entry.name));
        let act = act.map(|verb| Cue { meaning: settle(context, verb, &entries, index), ..verb });
        let Some(mut fact) = describe(ontology, context, names, entry, act) else { continue };
        if is_catalogue && fact.status == Status::Active && context.section != Section::CurrentMedications {
            let is_listed = act.is_none_or(|verb| verb.end <= context.first);
            fact.status = if is_listed { Status::Unknown } else { fact.status };
        }
        let limit = entries.get(index + 1).map_or(context.words.len(), |next| next.name.start);
        if let Some(verb) = later_stop(context, &verbs, entry.end..limit) {
            stop(context, verb, &mut fact);
        }
        facts.push(fact);
    }
}

/// "It was stopped because of a cough" speaks of the one drug in the sentence before.
pub fn follow_up(context: &Context, drug: &mut Fact) {
    let verb = later_stop(context, &verbs(context), 0..context.words.len());
    let is_about_it = |verb: &Cue<Act>| matches!(context.word(0), "it" | "this") || context.word(verb.end) == "it";
    if let Some(verb) = verb.filter(is_about_it) {
        stop(context, verb, drug);
        if let anamnesis_core::Origin::Note { quote, .. } = &mut drug.origin {
            *quote = format!("{quote} {}", context.phrase(&(0..context.words.len())));
        }
    }
}

/// The verbs of the sentence, each turned by any "not" before it.
fn verbs(context: &Context) -> Vec<Cue<Act>> {
    let mut verbs = ACTS.find(&context.words);
    verbs.retain(|verb| verb.meaning != Act::Inert);
    for verb in &mut verbs {
        let start = context.skip_back(verb.start, &[Class::Adverb, Class::Auxiliary]);
        let start = start - usize::from(context.word_before(start) == "to" && start > 0);
        if matches!(context.word_before(start), "not" | "never" | "denies" | "denied") {
            let is_order =
                matches!(context.word_before(start - 1), "should" | "must" | "advised" | "told" | "instructed")
                    || context.word_before(start - 1) == "do" && context.word_before(start.saturating_sub(2)) != "i";
            verb.start = start - 1;
            verb.meaning = match verb.meaning {
                Act::Stop | Act::Hold | Act::Change | Act::Switch => Act::Takes,
                Act::Avoid | Act::Discussed => Act::Discussed,
                _ if is_order => Act::Avoid,
                _ => Act::NotTaking,
            };
        }
    }
    // "Consider starting", "refused to take": the first verb governs the second.
    verbs.dedup_by(|second, first| {
        let governs = matches!(
            first.meaning,
            Act::Discussed | Act::NotTaking | Act::Avoid | Act::Stop | Act::Hold | Act::Start | Act::Took
        ) && (first.end == second.start
            || first.end + 1 == second.start && context.word(first.end) == "to");
        first.end = if governs { second.end } else { first.end };
        governs
    });
    verbs
}

/// The verb that follows a drug and is said of it: "was stopped", "(held)".
fn verb_after(context: &Context, names: &Names, verbs: &[Cue<Act>], end: usize) -> Option<usize> {
    let mut next = end;
    if let Some(reason) = names.problem_at(end + 1).filter(|_| context.word(end) == "for") {
        next = reason.span.end;
    }
    next += usize::from(matches!(context.word(next), "dose" | "dosage" | "therapy" | "treatment"));
    let has_mark = matches!(context.word(next), "(" | "-" | ":");
    next += usize::from(has_mark);
    let last = context.skip(next, &[Class::Auxiliary, Class::Adverb]);
    let index = verbs.iter().position(|verb| (next..=last).contains(&verb.start))?;
    let verb = verbs[index];
    let object = context.skip(verb.end, &[Class::Article, Class::Possessive, Class::Modifier]);
    let has_object = names.drugs.iter().any(|drug| drug.span.start == object);
    let is_passive = verb.start > next || !has_object;
    (is_passive && verb.meaning != Act::On).then_some(index)
}

/// "Aspirin and clopidogrel were stopped."
fn share_with_list(context: &Context, earlier: &mut [Entry], last: &Entry) {
    let is_singular = (last.name.end..last.end).any(|index| matches!(context.word(index), "is" | "was" | "has"));
    let is_plural =
        (last.name.end..last.end).any(|index| matches!(context.word(index), "are" | "were" | "have" | "both"));
    let mut start = last.name.start;
    if is_singular || context.word_before(start) != "and" {
        return;
    }
    for entry in earlier.iter_mut().rev() {
        let is_joined = entry.end < start && (entry.end..start).all(|index| matches!(context.word(index), "," | "and"));
        let opens = entry.name.start == context.first || context.word_before(entry.name.start) == ",";
        if entry.act.is_some() || !is_joined || !is_plural && !opens {
            return;
        }
        (entry.act, start) = (last.act, entry.name.start);
    }
}

fn verb_before(context: &Context, verbs: &[Cue<Act>], name: &Span) -> Option<Cue<Act>> {
    let is_near = |verb: &Cue<Act>| {
        verb.meaning != Act::On || context.is_one_clause(&(verb.end..name.start)) && on_reaches(context, verb, name)
    };
    let verb = verbs.iter().filter(|verb| verb.end <= name.start).rfind(|verb| is_near(verb))?;
    let is_ahead = verb.end <= context.first || context.is_one_clause(&(verb.end..name.start));
    // "Stop naproxen while on warfarin" has a verb of its own; "stop naproxen because of the warfarin" has none.
    let is_aside =
        matches!(verb.meaning, Act::Stop | Act::Hold | Act::Avoid | Act::NotTaking | Act::Start | Act::Change)
            && verb.end > context.first
            && reasons::is_within_reason(context, verb.end..name.start);
    (is_ahead && !is_aside).then_some(*verb)
}

/// "On" is a verb only where a drug directly follows it.
fn on_reaches(context: &Context, on: &Cue<Act>, name: &Span) -> bool {
    let object = context.skip(on.end, &[Class::Article, Class::Possessive, Class::Modifier]);
    let is_dose =
        context.words.get(object).is_some_and(|word| word.number().is_some()) && context.date_at(object).is_none();
    object >= name.start
        || is_dose
        || context.date_at(object).is_none()
            && (object..name.start).any(|index| matches!(context.word(index), "," | "and"))
}

/// A switch stops one drug and starts another; "to" and "from" tell which.
fn settle(context: &Context, verb: Cue<Act>, entries: &[Entry], index: usize) -> Act {
    let entry = &entries[index];
    let is_between =
        |other: &Entry| other.name.start >= verb.end && context.is_one_clause(&(verb.end..other.name.start));
    let marker = |other: &Entry| {
        (verb.end..other.name.start)
            .rev()
            .map(|at| context.word(at))
            .find(|word| matches!(*word, "to" | "with" | "by" | "from" | "for"))
    };
    let is_new = |other: &Entry| is_between(other) && marker(other).is_some_and(|word| word != "from");
    match verb.meaning {
        Act::Switch if is_new(entry) => Act::Start,
        Act::Switch if entries.iter().any(is_new) || marker(entry) == Some("from") => Act::Stop,
        Act::Switch if entry.dosage != Dosage::default() => Act::Change,
        Act::Switch => Act::Stop,
        act => act,
    }
}

fn describe(
    ontology: &Ontology,
    context: &Context,
    names: &Names,
    entry: &Entry,
    verb: Option<Cue<Act>>,
) -> Option<Fact> {
    let when = timing::occasion(context, names, &(entry.name.start..entry.end)).or_else(|| {
        // "Stopped lisinopril and started losartan last week", "switched from one to the other last week".
        let date = context.dates().iter().find(|date| date.start >= entry.end)?;
        let is_shared = verb.is_some_and(|verb| {
            verb.end <= entry.name.start
                || ACTS.at(&context.words, verb.start).is_some_and(|cue| cue.meaning == Act::Switch)
        }) && ACTS.find(&context.words[entry.end..date.start]).iter().all(|cue| cue.meaning == Act::On)
            && names.drugs.iter().any(|drug| drug.span.start >= entry.end && drug.span.end <= date.start)
            && verb.is_some_and(|verb| matches!(verb.meaning, Act::Start | Act::Stop));
        is_shared.then_some(date.meaning)
    });
    let act = verb.map(|verb| verb.meaning).or_else(|| implied(context, entry))?;
    let is_ahead = when.is_some_and(|when| when.tense == Tense::Future);
    let stance = match assertion::of_act(context, &entry.name) {
        _ if assertion::is_conditional(context, &entry.name) || assertion::is_conditional_on(context, entry.end) => {
            Stance::Hypothetical
        }
        _ if act == Act::NotTaking => Stance::Absent,
        Stance::Absent if verb.is_none_or(|verb| assertion::is_denied_after(context, verb.start, &entry.name)) => {
            Stance::Absent
        }
        Stance::Possible if matches!(act, Act::Takes | Act::On | Act::Took) => Stance::Possible,
        _ => Stance::Present,
    };
    let status = match act {
        Act::Discussed | Act::Inert => return None,
        _ if stance == Stance::Hypothetical => Status::Planned,
        Act::Avoid => Status::Prohibited,
        _ if stance == Stance::Absent => Status::NotDone,
        Act::Start | Act::Given if is_ahead => Status::Planned,
        Act::Stop | Act::Hold if is_ahead => Status::Active,
        Act::Stop => Status::Stopped,
        Act::Hold => Status::OnHold,
        Act::Took | Act::Given => Status::Completed,
        _ => Status::Active,
    };
    let mut concept = Concept::named(context.phrase(&entry.name));
    ontology.drugs.code(&mut concept);
    let stance = if status == Status::Prohibited { Stance::Present } else { stance };
    let mut fact = Fact { status, ..context.fact(FactKind::DrugReported, concept, &entry.name, stance) };
    let mut dosage = entry.dosage.clone();
    let time = when.filter(|when| when.tense != Tense::Duration).and_then(|when| when.time);
    match act {
        Act::Stop | Act::Hold => fact.end = time,
        Act::Change => dosage.start = time,
        Act::Start | Act::Given | Act::Took => fact.time = time,
        Act::Takes | Act::On => {
            fact.time = when.filter(|when| has_lasted(context, entry, when)).and_then(|when| when.time)
        }
        _ => {}
    }
    if dosage != Dosage::default() {
        let is_next_to_name = entry.act.is_none() && entry.end > entry.name.end;
        dosage.text = is_next_to_name.then(|| context.phrase(&(entry.name.end..entry.end)));
        fact.dosage = Some(Box::new(dosage));
    }
    if matches!(act, Act::Stop | Act::Hold | Act::Change | Act::Avoid | Act::NotTaking) {
        fact.details.extend(verb.and_then(|verb| status_reason(context, verb, entry.end)));
    } else {
        fact.details.extend(reasons::indication(context, names, &(entry.name.end..entry.end)));
    }
    fact.links.extend(people::agent(context, entry.end, Role::Requester));
    Some(fact)
}

/// "Has taken it since 2019" gives a start; "take it for ten days" does not.
fn has_lasted(context: &Context, entry: &Entry, when: &When) -> bool {
    let has_word = |words: &[&str], span: Span| span.into_iter().any(|index| words.contains(&context.word(index)));
    when.tense == Tense::Duration && has_word(&["been", "taken"], 0..entry.name.start)
        || when.tense == Tense::Past && has_word(&["since"], entry.name.end..entry.end + 2)
}

/// What a drug with no verb must mean.
fn implied(context: &Context, entry: &Entry) -> Option<Act> {
    let has_schedule = entry.dosage.frequency.is_some() || entry.dosage.as_needed;
    match context.section {
        Section::PastMedications => Some(Act::Stop),
        Section::Medications | Section::CurrentMedications => Some(Act::Takes),
        Section::Plan if entry.dosage.dose.is_some() => Some(Act::Takes),
        _ if has_schedule || context.class(entry.name.start.wrapping_sub(1)) == Some(Class::Possessive) => {
            Some(Act::Takes)
        }
        _ => None,
    }
}

/// A verb of stopping with no drug of its own: "but stopped it", ", discontinued because of".
fn later_stop(context: &Context, verbs: &[Cue<Act>], within: Span) -> Option<Cue<Act>> {
    verbs.iter().copied().find(|verb| {
        let has_no_object = matches!(context.word(verb.end), "it" | "this" | "them" | "due" | "secondary" | "owing")
            || context.is_border(verb.end)
            || context.class(verb.end) == Some(Class::Preposition)
            || context.date_at(verb.end).is_some();
        let start = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb]);
        // In "and the bleeding stopped", it is not the drug that stopped.
        let has_other_subject = start > 0
            && !context.is_border(start - 1)
            && context.class(start - 1).is_none()
            && context.word(verb.end) != "it";
        matches!(verb.meaning, Act::Stop | Act::Hold)
            && within.contains(&verb.start)
            && has_no_object
            && !has_other_subject
            && !assertion::is_conditional(context, &(verb.start..verb.end))
            && !assertion::is_conditional_on(context, verb.end)
    })
}

fn stop(context: &Context, verb: Cue<Act>, fact: &mut Fact) {
    let end = verb.end + usize::from(matches!(context.word(verb.end), "it" | "this" | "them"));
    let when = timing::trailing(context, end).map(|date| date.meaning);
    fact.end = when.filter(|when| when.tense != Tense::Duration).and_then(|when| when.time);
    let is_ahead = when.is_some_and(|when| when.tense == Tense::Future) || context.word_before(verb.start) == "then";
    if !is_ahead {
        fact.status = if verb.meaning == Act::Hold { Status::OnHold } else { Status::Stopped };
    }
    fact.details.extend(status_reason(context, verb, end));
}

fn status_reason(context: &Context, verb: Cue<Act>, end: usize) -> Option<Detail> {
    let reason = reasons::cause(context, verb.start..end.max(verb.end))?;
    Some(Detail { kind: DetailKind::StatusReason, value: Concept::named(context.phrase(&reason)) })
}
