//! When a course runs out, and when a hold does.

use anamnesis_core::{ClinicalTime, Fact, Status};

use super::context::Context;
use super::dates::Tense;
use super::drug_acts::{self, Act, Entry};
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::sections::Section;
use super::{course, provisos, timing};

/// A drug that is held for a stated time, or for one dose, is taken again after it.
pub fn resumption(context: &Context, entry: &Entry, held: &Fact) -> Option<Fact> {
    let verb = entry.verb.filter(|verb| verb.meaning == Act::Hold && held.status == Status::OnHold)?;
    let days = provisos::days_held(context, verb, verb.start.min(entry.name.start)..entry.end)?;
    let time = Some(course::after(context.written?, days)?);
    Some(Fact { status: Status::Active, time, end: None, details: Vec::new(), ..held.clone() })
}

/// "Was stopped, then restarted": the last verb before any other drug, with no object of its own, has started it again.
pub fn is_resumed(context: &Context, names: &Names, from: usize) -> bool {
    let next_drug = names.drugs.iter().map(|drug| drug.span.start).find(|&start| start >= from);
    let within = from..next_drug.unwrap_or(context.words.len());
    let verbs = drug_acts::verbs(context);
    verbs.iter().rfind(|verb| within.contains(&verb.start) && verb.meaning != Act::On).is_some_and(|verb| {
        let has_no_object = context.is(verb.end, WordSet::It)
            || context.class(verb.end) == Some(Class::Preposition)
            || matches!(context.word(verb.end), "prior" | "discharge")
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
            && (!is_ahead || (verb.end..verb.end + 3).any(|index| context.word(index) == "discharge"))
    })
}

/// The last day of a course that starts now: "40 mg daily for 5 days", but not "has been on it for 5 days".
pub fn course_end(
    context: &Context,
    names: &Names,
    entry: &Entry,
    start: Option<ClinicalTime>,
) -> Option<ClinicalTime> {
    let next_drug = names.drugs.iter().find(|drug| drug.span.start >= entry.end).map(|drug| drug.span.start);
    let last_day = context
        .dates()
        .iter()
        .find(|date| (entry.end + 1..entry.end + 5).contains(&date.start) && date.meaning.tense == Tense::Future);
    if let Some(date) = last_day.filter(|date| (entry.end..date.start).any(|index| context.is(index, WordSet::LastDay)))
    {
        return date
            .meaning
            .time
            .filter(|_| !(date.end..date.end + 2).any(|index| course::goes_on(&context.words, index)));
    }
    let verb = entry.verb.filter(|verb| verb.start >= context.first && verb.end <= entry.name.start);
    let previous = names.drugs.iter().rfind(|drug| drug.span.end <= entry.name.start);
    // "A 5-day course of prednisone".
    let is_led = previous.is_none() && context.word_before(entry.name.start) == "of";
    let from = if is_led { entry.name.start.saturating_sub(5) } else { entry.name.end };
    let limit = next_drug.unwrap_or(context.words.len());
    // The length must stand with the directions: "for cough for 3 days" may be the cough's.
    let is_near = (from..limit.min(entry.end + 2)).any(|index| course::length_at(&context.words, index).is_some());
    let is_so_far = verb.is_some_and(|verb| {
        let words = ["on", "taking", "using", "takes", "uses", "taken", "receiving"];
        verb.meaning != Act::Start && words.contains(&context.word(verb.start)) || verb.meaning == Act::Change
    });
    let mut words = &context.words[from..limit];
    // In "for 7 days, then aspirin", the next step is another drug.
    while next_drug.is_some()
        && words.last().is_some_and(|word| matches!(word.text, "then" | "start" | "by" | "followed"))
    {
        words = &words[..words.len() - 1];
    }
    let days = course::days(words).filter(|_| is_near && !is_so_far)?;
    // With no verb, "for 6 months" more often tells how long it has been taken.
    let is_ordered =
        entry.verb.is_some() || matches!(context.section, Section::Plan | Section::Assessment) || days <= 28.0;
    course::after(start.or(context.written).filter(|_| is_ordered)?, days)
}
