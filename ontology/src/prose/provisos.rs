//! Tells a hold or a stop that is in force from one that waits on a condition or a later day.

use serde::Deserialize;

use super::context::{Context, Span};
use super::drug_acts::{self, Act};
use super::grammar::{Class, WordSet};
use super::named::Names;
use super::phrases::{Cue, Table, table};
use super::{assertion, course, dates};

static CUES: Table<Sign> = table!("provisos.tsv");

/// How many words may lie between the verb and its condition.
const REACH: usize = 30;

/// What a cue does. `provisos.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    Whenever,
    Bound,
    Ahead,
    #[serde(rename = "sign")]
    Parameter,
    End,
    Inert,
}

/// "Hold", "to be held", but not "was held".
fn is_order(context: &Context, verb: Cue<Act>) -> bool {
    let word = context.word(verb.start);
    let is_base = matches!(word, "hold" | "withhold" | "pause" | "suspend" | "stop" | "discontinue" | "cease")
        || word == "d" && verb.end == verb.start + 3;
    matches!(verb.meaning, Act::Stop | Act::Hold) && (is_base || context.word_before(verb.start) == "be")
}

/// Whether the verb is followed by no drug of its own, and so speaks of the one before it.
pub fn trails(context: &Context, names: &Names, verb: Cue<Act>) -> bool {
    let object = context.skip(verb.end, &[Class::Article, Class::Possessive, Class::Modifier]);
    let has_none = context.is_border(object) && context.word(object) != ":"
        || context.class(object).is_some()
        || CUES.at(&context.words, object).is_some()
        || context.words.get(object).is_some_and(|word| word.number().is_some());
    has_none && verb.start >= context.first && names.drugs.iter().any(|drug| drug.span.end <= verb.start)
}

/// "Hold for SBP < 100", "stop when vomiting", "hold 48 hours before the biopsy".
pub fn is_deferred(context: &Context, names: &Names, verbs: &[Cue<Act>], verb: Cue<Act>) -> bool {
    if !is_order(context, verb) {
        return false;
    }
    let drug_at = |index| names.drugs.iter().any(|drug| drug.span.start == index);
    let mut next = verb.end;
    while next < context.words.len().min(verb.end + REACH) {
        let cue = CUES.at(&context.words, next);
        let item = context.skip(next + 1, &[Class::Conjunction, Class::Possessive, Class::Modifier]);
        let has_count = context.words.get(next + 1).is_some_and(|word| word.number().is_some());
        let is_other_verb =
            verbs.iter().any(|other| other.start == next && !matches!(other.meaning, Act::On | Act::Takes));
        match (cue.map(|cue| cue.meaning), context.word(next)) {
            (Some(Sign::Whenever | Sign::Ahead), _) => return true,
            (Some(Sign::Parameter), _) if context.word(verb.end) == "for" && trails(context, names, verb) => {
                return true;
            }
            (Some(Sign::Bound), _) if verb.meaning == Act::Hold || trails(context, names, verb) => return true,
            (_, "after") if has_count => return true,
            (Some(Sign::End), _) | (None, ";" | ":" | ")" | "(" | "but") => break,
            (None, "-") if !context.touches_previous(next) => break,
            (None, "," | "and") if !drug_at(item) => break,
            _ if is_other_verb => break,
            _ => {}
        }
        next = cue.map_or(next + 1, |cue| cue.end);
    }
    follows_condition(context, verb) || assertion::is_conditional(context, &(verb.start..verb.end))
}

/// "When vomiting, stop ...", "Two days before surgery, hold ...".
fn follows_condition(context: &Context, verb: Cue<Act>) -> bool {
    let mut opening = (0..verb.start).take(4).filter_map(|index| CUES.at(&context.words, index));
    let is_condition = |cue: Cue<Sign>| match cue.meaning {
        Sign::Whenever => cue.start == 0,
        Sign::Ahead => cue.start > 0 && dates::unit_at(&context.words, cue.start - 1).is_some(),
        _ => false,
    };
    matches!(context.word_before(verb.start), "," | ":") && opening.any(is_condition)
}

/// The days for which a hold lasts, where it says so or is of single doses. `told` reaches from the verb to the drug.
pub fn days_held(context: &Context, verb: Cue<Act>, told: Span) -> Option<f64> {
    let rest = (told.end..context.words.len()).take_while(|&index| !matches!(context.word(index), "," | ";" | "and"));
    let clause = told.start..rest.last().map_or(told.end, |last| last + 1);
    if clause.clone().any(|index| matches!(context.word(index), "until" | "pending" | "since" | "least")) {
        return None;
    }
    let stated = clause.clone().find_map(|index| course::length_at(&context.words, index));
    let stated = stated.filter(|_| is_order(context, verb)).map(|length| length.meaning);
    let doses = clause.clone().find(|&index| context.is(index, WordSet::OneDose));
    stated
        .or(doses
            .map(|index| super::numbers::at(&context.words, index.wrapping_sub(1)).map_or(1.0, |count| count.meaning)))
}

/// Whether a finding is only what a drug would be held for: "hold for loose stools", "stop when vomiting".
pub fn is_trigger(context: &Context, names: &Names, finding: &Span) -> bool {
    let mut item =
        (0..finding.start).rev().take(8).take_while(|&index| !matches!(context.word(index), "," | ";" | ")"));
    let Some(link) = item.find(|&index| matches!(context.word(index), "for" | "when" | "whenever" | "while")) else {
        return false;
    };
    let is_its_verb = |verb: &Cue<Act>| {
        verb.meaning == Act::Proviso && (verb.end == link || verb.end < link && context.word(link) != "for")
    };
    !names.drugs.is_empty() && drug_acts::verbs_in_force(context, names).iter().any(is_its_verb)
}
