//! Keeps a value in urine or another fluid from being read as one in blood.

use anamnesis_core::Concept;

use super::context::{Context, Span};
use super::phrases::{Cue, Table, table};
use super::sections;
use crate::Ontology;
use crate::measures::{Kind, Measure};

static SPECIMENS: Table<&str> = table!("specimens.tsv");

/// The meaning of a cue that ends the reach of a specimen.
const NONE: &str = "none";

/// Whether the line is only "Urinalysis" or the like, and so announces its results.
pub fn is_title(line: &str) -> bool {
    !line.ends_with('.') && sections::read_label(line, |words| SPECIMENS.whole(words)).is_some_and(|kind| kind != NONE)
}

/// The test that `measure` is in its specimen; `None` where that is in doubt.
/// `name` is where it is named, `end` the word after its value, and `tests` the first word of each test named.
pub fn test(
    ontology: &Ontology,
    context: &Context,
    measure: &Measure,
    name: &Span,
    end: usize,
    tests: &[usize],
) -> Option<Concept> {
    let blood = || Some(measure.concept());
    if measure.kind() != Kind::Lab {
        return blood();
    }
    let cues = SPECIMENS.find(&context.words);
    let after = cues.iter().find(|cue| {
        let is_tagged = context.word(end) == "in"
            && (cue.start == end + 1 || cue.start == end + 2 && context.word(end + 1) == "the");
        cue.start == end && context.word(cue.end - 1) == "hpf" || is_tagged || (name.end..end).contains(&cue.start)
    });
    let before = cues.iter().rfind(|cue| cue.start < name.end && context.word(cue.end - 1) != "hpf");
    if before.is_some_and(|cue| cue.overlaps(name)) {
        return blood();
    }
    let Some(cue) = after.or(before.filter(|cue| heads_results(context, cue, tests))).filter(|cue| cue.meaning != NONE)
    else {
        return blood();
    };
    let specimen = match cue.meaning {
        "fluid" => context.phrase(&(cue.start..cue.end)).to_lowercase(),
        known => known.into(),
    };
    let names = [measure.name().into(), context.phrase(name)];
    let known = names.iter().find_map(|name| ontology.measures.lookup(&format!("{specimen} {name}")));
    // In "urine sodium 12, troponin 0.5", the specimen may no longer hold.
    let is_sure = after.is_some() || cue.end == name.start || cue.meaning != "urine";
    known.map(Measure::concept).or_else(|| {
        is_sure.then(|| Concept::named(format!("{specimen} {}", measure.name().trim_start_matches("blood "))))
    })
}

/// "UA: ...", "CSF glucose", "LP showed WBC", but not "UA negative, WBC 14" or "dark urine, creatinine 3".
fn heads_results(context: &Context, specimen: &Cue<&str>, tests: &[usize]) -> bool {
    let is_link = |index: &usize| {
        matches!(
            context.word(*index),
            ":" | "-"
                | "("
                | "with"
                | "w"
                | "/"
                | "showed"
                | "shows"
                | "showing"
                | "revealed"
                | "notable"
                | "for"
                | "was"
                | "results"
                | "fluid"
        )
    };
    let next = (specimen.end..).find(|index| !is_link(index)).unwrap_or(specimen.end);
    let is_verdict =
        matches!(context.word(next), "negative" | "neg" | "clean" | "bland" | "normal" | "pending" | "unremarkable")
            && context.is_border(next + 1);
    let is_lead = specimen.end <= context.first;
    is_lead
        || tests.contains(&specimen.start)
        || tests.contains(&next)
        || next > specimen.end && !is_verdict && context.word(next - 1) != "was"
}
