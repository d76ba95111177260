//! Left, right or both.

use anamnesis_core::Side;

use super::context::{Context, Span};
use super::grammar::Class;
use super::named::Names;
use super::phrases::{Table, table};

static SIDES: Table<&str> = table!("sides.tsv");

fn at(context: &Context, index: usize) -> Option<(Side, usize)> {
    let cue = SIDES.at(&context.words, index)?;
    // "L" and "R" count in capitals, and not as in "2 L" or "R/O".
    let is_letter = cue.end == index + 1 && context.word(index).len() <= 2;
    let follows_number = index > 0 && context.words[index - 1].number().is_some();
    if is_letter && (!context.is_capitalised(index) || follows_number || context.is_border(index + 1)) {
        return None;
    }
    let side = [("left", Side::Left), ("right", Side::Right), ("both", Side::Both)].into_iter();
    side.into_iter().find(|(name, _)| *name == cue.meaning).map(|(_, side)| (side, cue.end))
}

/// The side that is given in the name, just before it ("left knee pain") or just after it ("pain in the left knee").
pub fn of(context: &Context, names: &Names, span: &Span) -> Option<Side> {
    let is_outside = |index: usize| {
        let is_hyphen = context.word(index) == "-" && context.touches_previous(index);
        let is_joint = matches!(context.word(index), "and" | "or" | "/") && at(context, index + 1).is_some();
        let is_grammar = context.is_border(index) || super::grammar::is_function_word(&context.words, index);
        is_grammar && !is_hyphen && !is_joint || names.spans().any(|other| other.contains(&index))
    };
    let earliest = span.start.saturating_sub(5);
    let start = (earliest..span.start).rfind(|&index| is_outside(index)).map_or(earliest, |index| index + 1);
    // "She left hospital with", "has left": the verb.
    let is_verb = context.word(start) == "left" && matches!(context.word_before(start), "she" | "he" | "i" | "they");
    let before = (start + usize::from(is_verb)..span.end).find_map(|index| at(context, index));
    let after = || {
        let mut next = span.end
            + usize::from(matches!(
                context.word(span.end),
                "in" | "of" | "on" | "to" | "at" | "over" | "," | "(" | "-"
            ));
        let is_bare = matches!(context.word(span.end), "," | "-");
        if context.word(next) != "both" {
            next = context.skip(next, &[Class::Article, Class::Possessive]);
        }
        let (side, end) = at(context, next)?;
        let is_next_item =
            names.spans().any(|other| other.start >= span.end && other.start <= end + 1 && !context.is_border(end));
        let is_adverb = next > span.end || context.is_border(end) || context.word(next).ends_with("ly");
        (is_adverb && !is_next_item && (!is_bare || context.is_border(end + 1) || context.is_border(end)))
            .then_some((side, end))
    };
    before.or_else(after).map(|(side, _)| side)
}
