//! What a patient can be allergic to.

use super::context::{Context, Span};
use super::grammar;
use super::named::{Names, overlap};
use super::phrases::{Table, table};

/// Each meaning is a FHIR allergy category.
static ALLERGENS: Table<&str> = table!("allergens.tsv");

/// In words.
const LONGEST_ALLERGEN: usize = 3;

pub struct Allergen {
    pub span: Span,
    pub category: Option<&'static str>,
}

/// The drug, food or substance that a table knows at word `start`.
pub fn known_at(context: &Context, names: &Names, start: usize) -> Option<Allergen> {
    let drug = names.drugs.iter().chain(&names.vaccines).find(|drug| drug.span.start == start);
    let drug = drug.map(|drug| Allergen { span: drug.span.clone(), category: Some("medication") });
    let other = ALLERGENS.at(&context.words, start);
    let other = other.map(|cue| Allergen { span: cue.start..cue.end, category: Some(cue.meaning) });
    drug.into_iter().chain(other).max_by_key(|allergen| allergen.span.end)
}

/// The known allergen whose name ends before word `end`.
pub fn known_before(context: &Context, names: &Names, end: usize) -> Option<Allergen> {
    let mut starts = end.saturating_sub(LONGEST_ALLERGEN + 1)..end;
    starts.find_map(|start| known_at(context, names, start).filter(|allergen| allergen.span.end == end))
}

/// A short item of a list that no table knows, ended by a mark or where `is_cue` holds.
/// Leaving out an allergy does more harm than keeping an odd name.
pub fn unknown_at(context: &Context, names: &Names, start: usize, is_cue: impl Fn(usize) -> bool) -> Option<Allergen> {
    let is_end =
        |&index: &usize| context.is_border(index) || grammar::is_function_word(&context.words, index) || is_cue(index);
    let span = start..(start..=start + LONGEST_ALLERGEN).find(is_end)?;
    let is_other = names.spans().any(|other| overlap(other, &span))
        || context.signs().iter().any(|cue| cue.overlaps(&span))
        || span.clone().any(|index| !context.words[index].is_alphabetic() || known_at(context, names, index).is_some());
    let is_whole = context.is_border(span.end) || matches!(context.word(span.end), "which" | "with" | "causes");
    (!span.is_empty() && is_whole && !is_other).then_some(Allergen { span, category: None })
}
