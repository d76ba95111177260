//! A gestational age tells of a pregnancy that the note need not name: "G2P1 at 12w3d".

use anamnesis_core::{Concept, Fact, FactKind};
use serde::Deserialize;

use super::assertion::{self, Stance};
use super::context::{Context, Span};
use super::dates::{self, Unit};
use super::phrases::{Table, table};
use super::sections::Section;
use crate::Ontology;

static CUES: Table<Sign> = table!("pregnancy.tsv");

const NAME: &str = "pregnancy";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sign {
    Current,
    Over,
}

pub fn read(ontology: &Ontology, context: &Context, facts: &mut Vec<Fact>) {
    let Some(age) = (context.first..context.words.len()).find_map(|at| age_at(context, at)) else { return };
    let cues = CUES.find(&context.words);
    // "G2P1 at 20 weeks with h/o asthma": what follows "with" is another matter.
    let end = (age.end..context.words.len())
        .find(|&at| matches!(context.word(at), "with" | "who" | "presenting" | "presents"));
    let has = |sign| cues.iter().any(|cue| cue.meaning == sign && end.is_none_or(|end| cue.start < end));
    let is_marked =
        |at| cues.iter().any(|cue| cue.meaning == Sign::Current && (cue.start == at || cue.end == age.start));
    let is_dated = context.word_before(age.start) == "at" || context.word(age.start + 1).ends_with('d');
    let is_obstetric = has(Sign::Current) || (0..age.start).any(|at| is_gravida(context.word(at)));
    let is_history =
        matches!(context.section, Section::PastHistory | Section::SurgicalHistory | Section::FamilyHistory);
    let is_current = (is_dated && is_obstetric || is_marked(age.end)) && !has(Sign::Over) && !is_history;
    let is_named = context.words.iter().any(|word| word.text.starts_with("pregnan"));
    if !is_current || is_named || assertion::of_finding(context, &age) != Stance::Present {
        return;
    }
    let codings = ontology.terms.mentions(NAME).pop().map(|mention| mention.codings).unwrap_or_default();
    let fact = context.fact(FactKind::Problem, Concept { label: NAME.into(), codings }, &age, Stance::Present);
    facts.push(fact);
}

/// "G2P1", "G3".
fn is_gravida(word: &str) -> bool {
    word.strip_prefix('g').is_some_and(|rest| {
        rest.starts_with(|c: char| c.is_ascii_digit()) && rest.bytes().all(|b| b.is_ascii_digit() || b"pa".contains(&b))
    })
}

/// "12w3d", "32 weeks", "28+3 weeks", "32 3/7".
fn age_at(context: &Context, at: usize) -> Option<Span> {
    context.words[at].number().filter(|weeks| (4.0..=43.0).contains(weeks))?;
    let is_weeks =
        |index| dates::unit_at(&context.words, index) == Some(Unit::Week) || matches!(context.word(index), "w" | "wga");
    let end = match (context.word(at + 1).as_bytes(), context.word(at + 2), context.word(at + 3)) {
        ([b'w', b'0'..=b'6', ..], ..) => at + 2,
        (b"+", "0" | "1" | "2" | "3" | "4" | "5" | "6", _) => at + 3,
        (_, "/", "7") => at + 4,
        _ => return is_weeks(at + 1).then_some(at..at + 2),
    };
    Some(at..end + usize::from(is_weeks(end)))
}
