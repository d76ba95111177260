//! Why something was started, changed or stopped, in the note's own words.

use anamnesis_core::{Concept, Detail, DetailKind};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Table, table};

static REASONS: Table<Link> = table!("reasons.tsv");

/// In words.
const LONGEST_REASON: usize = 16;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Link {
    Because,
    Purpose,
    Therefore,
    Aside,
    End,
}

/// The cause of what `act` says was done: after "because of", or before "so".
pub fn cause(context: &Context, act: Span) -> Option<Span> {
    let cues = REASONS.find(&context.words);
    let words_from = |start: usize| {
        let limit = context.words.len().min(start + LONGEST_REASON);
        let is_end = |&index: &usize| {
            matches!(context.word(index), "," | ";" | "(" | ")" | "but")
                || context.word(index) == "." && index + 1 == context.words.len()
                || cues.iter().any(|cue| cue.start == index && matches!(cue.meaning, Link::End | Link::Therefore))
        };
        Some(start..(start..limit).find(is_end).unwrap_or(limit)).filter(|span| !span.is_empty())
    };
    let is_cause = |link| matches!(link, Link::Because | Link::Purpose);
    let mut later = cues.iter().filter(|cue| cue.start >= act.end && context.date_at(cue.start).is_none());
    let after = later.find(|cue| cue.meaning != Link::Aside).filter(|cue| {
        is_cause(cue.meaning)
            && context.date_at(cue.end).is_none()
            && !(act.end..cue.start).any(|index| context.word(index) == ";")
    });
    let before = || {
        let cue =
            cues.iter().rfind(|cue| cue.end <= act.start && matches!(cue.meaning, Link::Because | Link::Therefore))?;
        match cue.meaning {
            Link::Because if cue.start == context.first => words_from(cue.end).filter(|span| span.end <= act.start),
            Link::Therefore => {
                let end = cue.start - usize::from(matches!(context.word_before(cue.start), "," | "and"));
                let start = (context.first..end)
                    .rfind(|&index| matches!(context.word(index), ";" | "but"))
                    .map_or(context.first, |index| index + 1);
                Some(start..end).filter(|span| (1..=LONGEST_REASON).contains(&span.len()))
            }
            _ => None,
        }
    };
    let bracketed =
        || words_from(act.end + 1).filter(|_| context.word(act.end) == "(" && context.date_at(act.end + 1).is_none());
    after.and_then(|cue| words_from(cue.end)).or_else(bracketed).or_else(before)
}

/// Whether the words open a reason or an aside that has not been closed by their end.
pub fn is_within_reason(context: &Context, gap: Span) -> bool {
    let start = gap.clone().rfind(|&index| matches!(context.word(index), "," | "and" | "or")).unwrap_or(gap.start);
    let cues = REASONS.find(&context.words[start..gap.end]);
    cues.iter().any(|cue| matches!(cue.meaning, Link::Because | Link::Aside))
}

/// Whether a reason or an aside opens at the word.
pub fn opens_at(context: &Context, index: usize) -> bool {
    REASONS.at(&context.words, index).is_some_and(|cue| matches!(cue.meaning, Link::Because | Link::Aside))
}

/// The problem that a drug is "for", named within its directions or just after them.
pub fn indication(context: &Context, names: &Names, directions: &Span) -> Option<Detail> {
    let cues = (directions.start..=directions.end).filter_map(|index| REASONS.at(&context.words, index));
    let problem = cues.filter(|cue| cue.meaning == Link::Purpose).find_map(|cue| {
        let last = context.skip(cue.end, &[Class::Article, Class::Possessive, Class::Modifier]);
        (cue.end..=last).find_map(|start| names.problem_at(start))
    })?;
    // "For DVT prophylaxis" is for no DVT.
    if assertion::of_finding(context, &problem.span) == Stance::Topic {
        return None;
    }
    let value = Concept { label: context.phrase(&problem.span), codings: problem.what.clone() };
    Some(Detail { kind: DetailKind::Reason, value })
}
