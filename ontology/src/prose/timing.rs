//! Ties a date to the thing that it dates. A date that could belong to something else is left alone.

use serde::Deserialize;

use super::context::{Context, Span};
use super::dates::{Tense, When};
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Cue, Table, table};

static LINKS: Table<Link> = table!("timing.tsv");

/// How many words may lie between a thing and its date.
const REACH: usize = 12;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Link {
    Began,
    Befell,
    Filler,
}

/// When a problem began. "Her asthma is better today" does not tell.
pub fn onset(context: &Context, names: &Names, span: &Span) -> Option<When> {
    let has_befallen = has_befallen(context, names, span);
    let trailing = trailing(context, span.end).filter(|date| {
        let has_begun = (span.end..date.start).any(|index| link_at(context, index) == Some(Link::Began));
        let lasts = date.meaning.tense == Tense::Duration || context.word_before(date.start) == "since";
        let is_year = context.words[date.end - 1].number().is_some();
        has_befallen
            || has_begun
            || lasts
            || is_year
            || date.meaning.tense == Tense::Past && !is_visit_reason(context, span)
    });
    let shared = || {
        let last = last_of_list(context, names, span);
        let is_lasting =
            |date: &Cue<When>| date.meaning.tense == Tense::Duration || context.word_before(date.start) == "since";
        // "Fever and cough for three days", but not "gout and a cough for three days".
        self::trailing(context, last).filter(|date| is_lasting(date) && is_short(context, date))
    };
    let leading = || {
        let date = leading(context, names, span)?;
        let first = first_of_list(context, names, span);
        (has_befallen || is_linked(context, date.end..first)).then_some(date)
    };
    trailing.or_else(shared).or_else(leading).map(|date| date.meaning).filter(|when| when.tense != Tense::Future)
}

/// When something was done or measured. `span` reaches over its dose or value, and its verb.
pub fn occasion(context: &Context, names: &Names, span: &Span) -> Option<When> {
    let within = context.dates().iter().find(|date| date.overlaps(span)).copied();
    let after_reason = || {
        let start = context.skip(span.end + 1, &[Class::Article, Class::Modifier, Class::Possessive]);
        let reason = names.problem_at(start).filter(|_| context.word(span.end) == "for")?;
        trailing(context, reason.span.end)
    };
    let date = within.or_else(|| trailing(context, span.end)).or_else(after_reason);
    date.or_else(|| leading(context, names, span)).map(|date| date.meaning)
}

fn is_short(context: &Context, date: &Cue<When>) -> bool {
    let days =
        date.meaning.time.zip(context.written).map(|(time, written)| (written.instant() - time.instant()) / 86_400_000);
    days.is_some() && !(0..date.start).any(|index| matches!(context.word(index), "history" | "known"))
}

/// "Seen for gout last week" dates the visit.
fn is_visit_reason(context: &Context, span: &Span) -> bool {
    let start = context.skip_back(span.start, &[Class::Modifier]);
    matches!(context.word_before(start), "for" | "about")
        || start > 0 && context.class(start - 1) == Some(Class::Possessive)
}

fn link_at(context: &Context, index: usize) -> Option<Link> {
    LINKS.at(&context.words, index).map(|cue| cue.meaning)
}

/// Whether a verb such as "had" or "was diagnosed with" stands before the problem, or before the list that it is in.
pub fn has_befallen(context: &Context, names: &Names, span: &Span) -> bool {
    let start = context.skip_back(first_of_list(context, names, span), &[Class::Article, Class::Modifier]);
    (start.saturating_sub(4)..start)
        .filter_map(|index| LINKS.at(&context.words, index))
        .any(|cue| cue.meaning == Link::Befell && cue.end >= start)
}

/// The date that follows word `end` with only linking words between.
pub fn trailing(context: &Context, end: usize) -> Option<Cue<When>> {
    let date = context.dates().iter().find(|date| date.start >= end)?;
    // In "gout, in 2019 she had a stroke" the date opens the next clause.
    let opens_next = context.word(end) == "," && !context.is_border(date.end);
    // "Scheduled for Friday".
    let is_booked = date.meaning.tense == Tense::Future && context.word(end) == "for";
    (!opens_next && is_linked(context, end + usize::from(is_booked)..date.start)).then_some(*date)
}

fn is_linked(context: &Context, gap: Span) -> bool {
    let mut next = gap.start;
    while next < gap.end && gap.len() <= REACH {
        next = match LINKS.at(&context.words, next) {
            Some(cue) => cue.end,
            None if matches!(context.class(next), Some(Class::Auxiliary | Class::Adverb | Class::Modifier)) => next + 1,
            None => return false,
        };
    }
    next >= gap.end
}

/// The date that stands before the words in their clause, unless it belongs to something named earlier.
fn leading(context: &Context, names: &Names, span: &Span) -> Option<Cue<When>> {
    let first = first_of_list(context, names, span);
    let date = context.dates().iter().rfind(|date| date.end <= first)?;
    let gap = date.end..first;
    let is_taken = names.spans().any(|other| {
        gap.contains(&other.start)
            || other.end <= date.start && trailing(context, other.end).is_some_and(|own| own.start == date.start)
    });
    let after_comma = gap.start + usize::from(context.word(gap.start) == ",");
    let is_parted =
        (after_comma..gap.end).any(|index| matches!(context.word(index), "," | ";" | ")" | "and" | "but" | "now"));
    // In "gout for three years, asthma", the date ends an item.
    let opening = context.skip_back(date.start, &[Class::Preposition, Class::Article, Class::Adverb]);
    let ends_item = context.word(date.end) == "," && opening > context.first && !context.is_border(opening - 1);
    (gap.len() <= REACH && !is_taken && !is_parted && !ends_item).then_some(*date)
}

fn is_list_gap(context: &Context, gap: Span) -> bool {
    let is_joint = |index| matches!(context.word(index), "," | "and") || context.class(index) == Some(Class::Modifier);
    !gap.is_empty() && gap.len() <= 3 && gap.into_iter().all(is_joint)
}

/// Where the list starts that the words are an item of.
fn first_of_list(context: &Context, names: &Names, span: &Span) -> usize {
    let mut first = span.start;
    for _ in 0..REACH {
        let Some(other) = names.spans().find(|other| other.end <= first && is_list_gap(context, other.end..first))
        else {
            break;
        };
        first = other.start;
    }
    first
}

fn last_of_list(context: &Context, names: &Names, span: &Span) -> usize {
    let (mut last, mut has_and) = (span.end, false);
    for other in names.problems.iter().map(|problem| &problem.span).filter(|other| other.start > span.start).take(REACH)
    {
        if !is_list_gap(context, last..other.start) {
            break;
        }
        has_and = context.word_before(other.start) == "and";
        last = other.end;
    }
    if has_and { last } else { span.end }
}
