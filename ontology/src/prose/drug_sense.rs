//! What a sentence means of a drug where it has no verb, or where the verb alone would mislead.

use anamnesis_core::{ClinicalTime, Fact};

use super::context::{Context, Span};
use super::dates::Tense;
use super::drug_acts::{self, Act, Entry};
use super::drug_lists::{Basis, List};
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::Cue;
use super::sections::Section;
use super::{course, timing};
use crate::Ontology;

/// What was true of a drug longer ago than this says nothing of today.
const RECENT_DAYS: f64 = 14.0;

pub fn act(context: &Context, names: &Names, entry: &Entry) -> Option<(Act, Basis)> {
    let told = entry.verb.map_or(entry.name.start, |verb| verb.start.min(entry.name.start))..entry.end;
    let has_word = |words: &[&str]| (told.start..entry.name.start).any(|index| words.contains(&context.word(index)));
    let is_own = has_word(&["her", "his", "my", "home", "usual"]);
    let said = entry.verb.map(|verb| verb.meaning).or_else(|| implied(context, entry));
    let said = said.or(entry.stop.filter(|verb| verb.meaning != Act::NotTaking).map(|_| Act::Took));
    let is_dose = said == Some(Act::Given) || has_word(&["took"]);
    Some(match said.or(entry.has_proviso.then_some(Act::Proviso))? {
        // A leaflet may warn of a class that she does not take.
        Act::Proviso if names.drugs.iter().any(|drug| drug.span == entry.name && drug.what.is_class()) && !is_own => {
            return None;
        }
        Act::Proviso => (Act::Proviso, Basis::Presupposed),
        // "Did not take her insulin this morning", "was given her home dose".
        Act::NotTaking
            if !has_word(&["never", "any"])
                && (is_own || has_word(&["not"]))
                && drug_acts::is_lapse(context, told.clone()) =>
        {
            (
                if is_own || context.is(entry.end, WordSet::Irregular) { Act::Takes } else { Act::NotTaking },
                Basis::Presupposed,
            )
        }
        Act::Took | Act::Given if is_dose && is_own && !has_word(&["'s", "last", "first", "final"]) => {
            (Act::Takes, Basis::Presupposed)
        }
        // "Was on it at home", "had been taking it": nothing says that it has ended.
        Act::Took
            if entry.stop.is_none()
                && has_word(&["was", "were", "been", "used"])
                && !has_word(&["previously", "formerly", "to"])
                && (has_word(&["been"])
                    || (entry.end..entry.end + 2).any(|index| context.is(index, WordSet::Lately))) =>
        {
            (Act::Exposed, Basis::Stated)
        }
        Act::Exposed
            if has_word(&["tolerates"]) && entry.dosage.frequency.is_some()
                || has_word(&["tolerates"]) && context.word(entry.end) == "well" =>
        {
            (Act::Takes, Basis::Stated)
        }
        Act::On if entry.verb.is_some_and(|on| is_bygone(context, names, on, entry)) => (Act::Exposed, Basis::Stated),
        act => (act, if is_dose { Basis::Dose } else { Basis::Stated }),
    })
}

/// "Had a bleed on warfarin in 2019" does not say that it is taken now; "admitted with a bleed on warfarin" does.
fn is_bygone(context: &Context, names: &Names, on: Cue<Act>, entry: &Entry) -> bool {
    let end = on.start - usize::from(matches!(context.word_before(on.start), "while" | "when"));
    let start =
        (0..end).rfind(|&index| matches!(context.word(index), "," | ";" | ":" | "but" | "(")).map_or(0, |at| at + 1);
    let has_word = |words: &[&str], mut span: Span| span.any(|index| words.contains(&context.word(index)));
    let date =
        timing::trailing(context, entry.end).filter(|date| !has_word(&["since", "from", "of"], entry.end..date.start));
    let own_date = date.filter(|date| date.meaning.tense == Tense::Past);
    let date = own_date.or_else(|| context.dates().iter().find(|date| date.end == end).copied());
    let is_recent = date.is_some_and(|date| {
        date.meaning.tense != Tense::Past || date.meaning.time.is_some_and(|time| is_recent(context, time))
    });
    if is_recent || has_word(&["now", "currently", "still", "is", "has", "no", "not", "without"], start..end) {
        return false;
    }
    let event =
        date.filter(|date| date.end == end).map_or(end, |date| context.skip_back(date.start, &[Class::Preposition]));
    let is_harm = (event.saturating_sub(2).max(start)..event).any(|index| context.is(index, WordSet::Harm));
    let is_event = is_harm || names.problems.iter().any(|problem| problem.span.end == event);
    let has_moved_on = (entry.end..entry.end + 3).any(|index| context.is(index, WordSet::MovedOn));
    own_date.is_some()
        || is_event
            && (has_word(&["had", "developed", "experienced", "suffered", "got"], start..end)
                || has_moved_on && is_harm)
        || is_harm && (date.is_some() || has_word(&["history", "hx", "h", "prior", "previous"], start..end))
}

/// What a drug with no verb must mean.
fn implied(context: &Context, entry: &Entry) -> Option<Act> {
    let has_course = entry.dosage.dose.is_some() && course::length_at(&context.words, entry.end).is_some();
    let has_schedule = entry.dosage.frequency.is_some() || entry.dosage.as_needed || has_course;
    let is_hers = context.class(entry.name.start.wrapping_sub(1)) == Some(Class::Possessive);
    match context.section {
        Section::PastMedications => Some(Act::Stop),
        _ if context.list == Some(List::Held) => Some(Act::Hold),
        _ if context.list == Some(List::Given) => Some(Act::Given),
        Section::Medications | Section::CurrentMedications => Some(Act::Takes),
        Section::Plan if entry.dosage.dose.is_some() => Some(Act::Takes),
        _ if has_schedule && is_recounted(context, entry) => Some(Act::Exposed),
        _ => (has_schedule || is_hers).then_some(Act::Takes),
    }
}

/// "400 mg TID in 2020", "previously 100 mg daily", "s/p 5 days of".
fn is_recounted(context: &Context, entry: &Entry) -> bool {
    let date = timing::trailing(context, entry.end).filter(|date| date.meaning.tense == Tense::Past);
    let is_then = date.is_some_and(|date| {
        (entry.end..date.start).all(|index| matches!(context.word(index), "in" | "(")) && date.start > entry.end
    });
    let start = (0..entry.name.start)
        .rfind(|&index| matches!(context.word(index), ";" | "now" | "currently" | "but"))
        .map_or(0, |at| at + 1);
    let follows_course =
        context.word_before(entry.name.start) == "of" && context.word(start) == "s" && context.word(start + 2) == "p";
    is_then || follows_course || matches!(context.word(start), "previously" | "formerly")
}

fn is_recent(context: &Context, time: ClinicalTime) -> bool {
    course::after(time, RECENT_DAYS).zip(context.written).is_some_and(|(limit, now)| limit.instant() > now.instant())
}

/// "Was started on amoxicillin in 2019": an antibiotic is seldom taken for long.
pub fn has_run_out(ontology: &Ontology, context: &Context, started: &Fact) -> bool {
    started.time.is_some_and(|time| context.written.is_some() && !is_recent(context, time))
        && ontology.drugs.lookup("antibiotic").is_some_and(|class| ontology.drugs.covers(&class, &started.concept))
}
