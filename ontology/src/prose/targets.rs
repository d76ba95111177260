//! Numbers that were not measured: goals, thresholds, and weights to aim at.

use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::Class;
use super::phrases::{Table, table};
use super::results::{LINKS, Link};

static CUES: Table<Sign> = table!("targets.tsv");

/// What a cue does. `targets.tsv` explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    Alarm,
    Aim,
    Dosed,
    Goals,
    Kind,
    Wanted,
}

/// "Dry weight", "baseline creatinine": not today's value, though today's may follow it.
pub fn is_other_kind(context: &Context, name: &Span) -> bool {
    let mut cues = (name.start.saturating_sub(3)..name.start).filter_map(|index| CUES.at(&context.words, index));
    cues.any(|cue| cue.meaning == Sign::Kind && cue.end >= name.start)
}

/// "Calcium 600 BID", "albumin 25% given". `end` is the word after the value.
pub fn is_dose(context: &Context, end: usize) -> bool {
    CUES.at(&context.words, end)
        .is_some_and(|cue| cue.meaning == Sign::Dosed && (context.word(end) != "given" || context.is_border(cue.end)))
        || context.word_before(end) == "day"
}

/// `end` is the word after the value.
pub fn is_goal(context: &Context, name: &Span, end: usize) -> bool {
    let border = |marks: &[&str]| (0..name.start).rfind(|&index| marks.contains(&context.word(index))).unwrap_or(0);
    let link = |index| LINKS.at(&context.words, index).map(|cue| cue.meaning);
    let has_goal = |mut span: Span| span.any(|index| link(index) == Some(Link::Goal));
    let is_bound =
        (name.end..end).any(|index| link(index).is_some_and(|link| !matches!(link, Link::Filler | Link::Goal)));
    let opening = context.word_before(context.skip_back(name.start, &[Class::Article]));
    let clause = border(&[";", ")"])..name.start;
    let opens_list = |index| match CUES.at(&context.words, index).map(|cue| cue.meaning) {
        Some(Sign::Alarm) => {
            let mut rest = (index + 1..name.start).take(6).take_while(|&at| context.word(at) != ",");
            let is_for = |at| matches!(context.word(at), "for" | "with" | "when");
            // "Call from the nurse for", "hold it for now".
            context.word(index + 1) != "from"
                && rest.any(|at| is_for(at) && context.word(at + 1) != "now" && leads_to_test(context, at + 1))
        }
        Some(Sign::Aim) => leads_to_test(context, index + 1),
        Some(Sign::Goals) => {
            context.word(index + 1) != "of" && (index + 1..index + 3).any(|at| context.word(at) == ":")
        }
        _ => false,
    };
    let is_wanted = CUES
        .at(&context.words, end)
        .is_some_and(|cue| cue.meaning == Sign::Wanted && matches!(context.word(cue.end), "" | "." | ","));
    has_goal(border(&[",", ";", "(", ")"])..name.start)
        || is_bound && (matches!(opening, "for" | "when" | "until" | "once") || has_goal(clause.clone()))
        || clause.into_iter().any(opens_list)
        || is_wanted
        || assertion::of_act(context, name) != Stance::Present
}

/// Whether a number comes before the next comma, or a list follows.
fn leads_to_test(context: &Context, start: usize) -> bool {
    let mut item = (start..context.words.len()).take(6).take_while(|&index| context.word(index) != ",");
    item.any(|index| {
        context.word(index) == ":" || context.words[index].number().is_some() && context.date_at(index - 1).is_none()
    })
}
