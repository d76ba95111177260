//! Finds the verb that says what is done with each drug of a sentence.

use anamnesis_core::Dosage;
use serde::Deserialize;

use super::context::{Context, Span};
use super::dosage::Directions;
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::{assertion, provisos, reasons};

static ACTS: Table<Act> = table!("drug_acts.tsv");

/// How many words may lie between a verb and its drug.
const REACH: usize = 7;

/// What a cue says of a drug. `drug_acts.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Takes,
    On,
    Treated,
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
    Exposed,
    Proviso,
    Inert,
}

/// One drug of the sentence.
pub struct Entry {
    pub name: Span,
    /// The word after its directions, and after its verb if that follows it.
    pub end: usize,
    pub dosage: Dosage,
    pub verb: Option<Cue<Act>>,
    /// A later verb that takes it back: "was on it but stopped".
    pub stop: Option<Cue<Act>>,
    /// The end of the last drug that a switch joins it to, whose date it shares.
    pub switch_end: Option<usize>,
    /// An order to hold or stop it on some condition follows it.
    pub has_proviso: bool,
    /// The "if" before it belongs to such an order for an earlier drug.
    pub follows_proviso: bool,
}

pub fn entries(context: &Context, names: &Names, directions: &Directions) -> Vec<Entry> {
    let mut verbs = verbs_in_force(context, names);
    let is_rider = |verb: &mut Cue<Act>| verb.meaning == Act::Proviso && provisos::trails(context, names, *verb);
    let riders: Vec<_> = verbs.extract_if(.., is_rider).map(|verb| verb.start).collect();
    let mut entries: Vec<Entry> = Vec::new();
    for drug in &names.drugs {
        let mut dosage = Dosage::default();
        directions.read_before(&drug.span, entries.last().map_or(context.first, |last| last.end), &mut dosage);
        let end = directions.read_after(drug.span.end, &mut dosage);
        let verb = verb_before(context, &verbs, &drug.span, entries.last());
        let mut entry = Entry {
            name: drug.span.clone(),
            end,
            dosage,
            verb,
            stop: None,
            switch_end: None,
            has_proviso: false,
            follows_proviso: false,
        };
        entry.follows_proviso =
            riders.iter().any(|&rider| rider < drug.span.start && assertion::is_cued_from(context, rider, &drug.span));
        // In "would like to have the morphine changed", nothing has changed.
        let is_wish = verb.is_some_and(|verb| verb.meaning == Act::Discussed && verb.end + 2 >= drug.span.start);
        if let Some(index) = verb_after(context, names, &verbs, end) {
            let own = if verbs[index].meaning == Act::Switch && !is_wish { verbs[index] } else { verbs.remove(index) };
            entry.end = directions.read_after(own.end, &mut entry.dosage);
            entry.verb = if is_wish { verb } else { Some(own) };
            share_with_list(context, &mut entries, &entry);
        }
        entries.push(entry);
    }
    share_switch(context, names, &mut entries);
    settle_switches(context, &mut entries);
    let mut limit = context.words.len();
    for entry in entries.iter_mut().rev() {
        entry.stop = bare_stop(context, &verbs, entry.end..limit);
        entry.has_proviso = riders.iter().any(|rider| (entry.name.end..limit).contains(rider));
        limit = entry.name.start;
    }
    entries
}

/// As [`verbs`], with [`Act::Proviso`] for a hold or a stop that is not yet in force.
pub fn verbs_in_force(context: &Context, names: &Names) -> Vec<Cue<Act>> {
    let mut verbs = verbs(context);
    verbs.retain(|verb| context.word(verb.start) != "given" || !gives_reason(context, names, verb));
    let judged = |&verb: &Cue<Act>| {
        if provisos::is_deferred(context, names, &verbs, verb) { Cue { meaning: Act::Proviso, ..verb } } else { verb }
    };
    verbs.iter().map(judged).collect()
}

/// "Given her fall risk" gives no drug.
fn gives_reason(context: &Context, names: &Names, given: &Cue<Act>) -> bool {
    let mut object = (given.end..context.words.len()).take_while(|&index| !context.is_border(index)).take(REACH);
    let next = given.end;
    let has_object = !context.is_border(next)
        && context.words[next].is_alphabetic()
        && !matches!(context.class(next), Some(Class::Preposition | Class::Adverb))
        && context.date_at(next).is_none()
        && !context.word(next).starts_with('x');
    has_object
        && context.class(given.start.wrapping_sub(1)) != Some(Class::Auxiliary)
        && !object.any(|index| names.drugs.iter().any(|drug| drug.span.start == index))
}

/// The verbs of the sentence, each turned by any "not" before it.
pub fn verbs(context: &Context) -> Vec<Cue<Act>> {
    let mut verbs = ACTS.find(&context.words);
    verbs.retain(|verb| verb.meaning != Act::Inert);
    for verb in &mut verbs {
        let start = context.skip_back(verb.start, &[Class::Adverb, Class::Auxiliary]);
        let start = start - usize::from(context.word_before(start) == "to");
        if !matches!(context.word_before(start), "not" | "never" | "denies" | "denied") {
            continue;
        }
        verb.start = start - 1;
        let is_imperative = context.word_before(verb.start) == "do" && context.word_before(verb.start - 1) != "i";
        verb.meaning = match verb.meaning {
            Act::Stop | Act::Hold | Act::Change | Act::Switch => Act::Takes,
            Act::Avoid | Act::Discussed | Act::Exposed => Act::Discussed,
            Act::Takes if (verb.start..verb.end).any(|index| context.is(index, WordSet::Response)) => Act::Takes,
            _ if is_imperative || context.is(verb.start.wrapping_sub(1), WordSet::Order) => Act::Avoid,
            _ => Act::NotTaking,
        };
    }
    // "Consider starting", "refused to take": the first verb governs the second.
    verbs.dedup_by(|second, first| {
        let is_next = first.end == second.start || first.end + 1 == second.start && context.word(first.end) == "to";
        let governs =
            is_next && !matches!(first.meaning, Act::Takes | Act::On | Act::Change | Act::Switch | Act::Given);
        if governs {
            first.end = second.end;
        }
        governs
    });
    verbs
}

/// The verb that follows a drug and is said of it: "was stopped", "(held)".
fn verb_after(context: &Context, names: &Names, verbs: &[Cue<Act>], end: usize) -> Option<usize> {
    let reason = names.problem_at(end + 1).filter(|_| context.word(end) == "for");
    let mut next = reason.map_or(end, |reason| reason.span.end);
    next += usize::from(matches!(context.word(next), "dose" | "dosage" | "therapy" | "treatment"));
    next += usize::from(matches!(context.word(next), "(" | "-" | ":"));
    let last = context.skip(next, &[Class::Auxiliary, Class::Adverb]);
    let index = verbs.iter().position(|verb| (next..=last).contains(&verb.start))?;
    let verb = verbs[index];
    let object = context.skip(verb.end, &[Class::Article, Class::Possessive, Class::Modifier]);
    let is_passive = verb.start > next || !names.drugs.iter().any(|drug| drug.span.start == object);
    (is_passive && verb.meaning != Act::On && context.word(verb.start) != "use").then_some(index)
}

/// "Aspirin and clopidogrel were stopped."
fn share_with_list(context: &Context, earlier: &mut [Entry], last: &Entry) {
    let has = |words: [&str; 3]| (last.name.end..last.end).any(|index| words.contains(&context.word(index)));
    let mut start = last.name.start;
    if has(["is", "was", "has"]) || context.word_before(start) != "and" {
        return;
    }
    for entry in earlier.iter_mut().rev() {
        let is_joined = entry.end < start && (entry.end..start).all(|index| matches!(context.word(index), "," | "and"));
        let has_own_verb = entry.verb.is_some_and(|verb| verb.start >= entry.name.end || !has(["are", "were", "have"]));
        if has_own_verb || !is_joined {
            return;
        }
        (entry.verb, start) = (last.verb, entry.name.start);
    }
}

fn verb_before(context: &Context, verbs: &[Cue<Act>], name: &Span, previous: Option<&Entry>) -> Option<Cue<Act>> {
    let mut earlier = verbs.iter().filter(|verb| verb.end <= name.start);
    let verb = *earlier.rfind(|verb| verb.meaning != Act::On || on_reaches(context, verb, name))?;
    if verb.end <= context.first {
        return Some(verb);
    }
    let gap = verb.end..name.start;
    // A verb reaches along its list, whose items need not all be known drugs.
    let is_listed = previous.is_some_and(|previous| previous.name.start >= verb.end && previous.verb.is_some());
    let item = gap.clone().rfind(|&index| is_listed && context.is_border(index)).unwrap_or(gap.start);
    let item = item.max(previous.filter(|_| is_listed).map_or(0, |previous| previous.end));
    // "Stop naproxen because of the warfarin" stops no warfarin.
    let is_aside = !matches!(verb.meaning, Act::Takes | Act::On | Act::Discussed | Act::Switch | Act::Treated)
        && reasons::is_within_reason(context, gap.clone());
    let is_same_clause = context.is_one_clause(&gap) || is_listed && context.word_before(name.start) == ";";
    (name.start <= item + REACH && is_same_clause && !is_aside).then_some(verb)
}

/// "On" is a verb only where a drug, a dose or a list follows it.
fn on_reaches(context: &Context, on: &Cue<Act>, name: &Span) -> bool {
    let object = context.skip(on.end, &[Class::Article, Class::Possessive, Class::Modifier]);
    let is_dose = context.words.get(object).is_some_and(|word| word.number().is_some());
    let is_list = (object..name.start).any(|index| matches!(context.word(index), "," | "and"));
    context.is_one_clause(&(on.end..name.start))
        && (object >= name.start || context.date_at(object).is_none() && (is_dose || is_list))
}

/// In "started on heparin, then switched to apixaban", the switch is from the only drug before it.
fn share_switch(context: &Context, names: &Names, entries: &mut [Entry]) {
    let [old, new, ..] = entries else { return };
    let Some(switch) = new.verb.filter(|verb| verb.meaning == Act::Switch && context.word(verb.end) == "to") else {
        return;
    };
    let gap = old.end..switch.start;
    let is_near = old.end <= switch.start && gap.len() <= 5 && !names.spans().any(|other| gap.contains(&other.start));
    let goes_on =
        old.verb.is_none_or(|verb| context.word(verb.start).starts_with("cont") || verb.start >= old.name.end);
    if is_near
        && !goes_on
        && old.verb.is_some_and(|verb| matches!(verb.meaning, Act::On | Act::Start | Act::Takes | Act::Treated))
    {
        old.verb = Some(switch);
    }
}

/// A switch stops one drug and starts another; "to" and "from" tell which. With one drug, it may change the dose.
fn settle_switches(context: &Context, entries: &mut [Entry]) {
    let switch = |entry: &Entry| entry.verb.filter(|verb| verb.meaning == Act::Switch);
    let marker = |entry: &Entry| {
        let between = switch(entry)?.end..entry.name.start;
        between.rev().find(|&index| context.is(index, WordSet::SwitchMarker)).map(|index| context.word(index))
    };
    let is_new = |entry: &Entry| marker(entry).is_some_and(|word| word != "from");
    let switch_end = entries.iter().rfind(|entry| is_new(entry)).map(|entry| entry.end);
    for entry in entries {
        let Some(verb) = switch(entry) else { continue };
        let has_new_dose = (entry.name.end..entry.end).any(|index| context.word(index) == "to");
        let meaning = match switch_end {
            _ if is_new(entry) => Act::Start,
            None if has_new_dose => Act::Change,
            // "Her insulin was changed" does not say how.
            None if verb.start >= entry.name.end && !context.is(verb.end, WordSet::SwitchMarker) => Act::Discussed,
            _ => Act::Stop,
        };
        (entry.verb, entry.switch_end) = (Some(Cue { meaning, ..verb }), switch_end);
    }
}

/// A verb with no drug of its own that takes one back: "but stopped it", ", discontinued because of", "never filled".
pub fn bare_stop(context: &Context, verbs: &[Cue<Act>], within: Span) -> Option<Cue<Act>> {
    verbs.iter().copied().find(|verb| {
        let has_no_object = context.is(verb.end, WordSet::It)
            || context.is_border(verb.end)
            || context.word(verb.end) == "yet"
            || context.class(verb.end) == Some(Class::Preposition)
            || context.date_at(verb.end).is_some()
            || reasons::opens_at(context, verb.end);
        // In "and the bleeding stopped", it is not the drug that stopped.
        let start = context.skip_back(verb.start, &[Class::Auxiliary, Class::Adverb]);
        let has_other_subject = start > 0
            && !context.is_border(start - 1)
            && context.class(start - 1).is_none()
            && !matches!(context.word_before(start), "patient" | "pt")
            && start != within.start
            && !context.is(verb.end, WordSet::It);
        matches!(verb.meaning, Act::Stop | Act::Hold | Act::NotTaking)
            && within.contains(&verb.start)
            && has_no_object
            && !has_other_subject
            && !(verb.meaning == Act::NotTaking && is_lapse(context, verb.start..verb.end + 1))
            && !assertion::is_conditional(context, &(verb.start..verb.end))
            && !assertion::is_conditional_on(context, verb.end)
    })
}

/// Whether what was not taken, in the words of `told` or just after them, is some doses and not the drug.
pub fn is_lapse(context: &Context, told: Span) -> bool {
    (told.start..told.end + 1).any(|index| {
        let is_recent = matches!(context.word(index), "today" | "yesterday" | "morning" | "evening");
        is_recent || context.is(index, WordSet::Irregular) || context.is(index, WordSet::OneDose)
    })
}
