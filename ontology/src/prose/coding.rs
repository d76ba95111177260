//! Codes the problems, procedures and drugs of a text, or the spans that a caller names.

use std::ops::Range;

use anamnesis_core::{Assertion, Code, Coding, Concept, Error, Result, Side, Subject};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::assertion::{self, Stance};
use super::context::{self, Context};
use super::named::Names;
use super::sections::Section;
use super::{side, subject};
use crate::Ontology;

const MOST_SPANS: usize = 10_000;
/// In code points.
const LONGEST_SPAN: usize = 1000;

/// Code points `start..end` of a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct CodedMention {
    pub start: usize,
    pub end: usize,
    /// What has resolved is `absent`.
    pub assertion: Assertion,
    /// `patient`, or the relation: `mother`, `husband`, `family`.
    pub subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    pub section: Section,
    /// The best first; none where the linker is unsure.
    pub codes: Vec<Coding>,
}

/// With `spans`, one mention for each, in their order. Without, every mention that is found, in the order of the text.
pub fn code(ontology: &Ontology, text: &str, spans: Option<&[Span]>) -> Result<Vec<CodedMention>> {
    let lower = text.to_ascii_lowercase();
    let contexts = context::contexts(text, &lower, None);
    let Some(spans) = spans else {
        return Ok(contexts.flat_map(|context| found_in(ontology, &context)).collect());
    };
    let ranges = byte_ranges(text, spans)?;
    let mut order: Vec<usize> = (0..spans.len()).collect();
    order.sort_by_key(|&index| ranges[index].start);
    let mut mentions: Vec<_> =
        spans.iter().zip(&ranges).map(|(span, range)| linked(ontology, *span, &text[range.clone()])).collect();
    let mut pending = order.into_iter().peekable();
    for context in contexts {
        while let Some(index) = pending.next_if(|&index| ranges[index].start < context.range.end) {
            let words = context.span(&ranges[index]);
            if !words.is_empty() {
                judge(
                    &context,
                    &Names::default(),
                    &words,
                    assertion::of_finding(&context, &words),
                    &mut mentions[index],
                );
            }
        }
    }
    Ok(mentions)
}

fn linked(ontology: &Ontology, span: Span, phrase: &str) -> CodedMention {
    let codes = ontology.terms.link(phrase);
    let is_drug = codes.is_empty() && ontology.drugs.lookup(phrase).is_some();
    mention(span, if is_drug { drug_codes(ontology, phrase) } else { codes })
}

fn drug_codes(ontology: &Ontology, name: &str) -> Vec<Coding> {
    let mut drug = Concept::named(name);
    ontology.drugs.code(&mut drug);
    drug.codings
}

fn mention(Span { start, end }: Span, codes: Vec<Coding>) -> CodedMention {
    let (assertion, subject, section) = (Assertion::Present, "patient".into(), Section::Other);
    CodedMention { start, end, assertion, subject, side: None, section, codes }
}

fn judge(context: &Context, names: &Names, words: &context::Span, stance: Stance, mention: &mut CodedMention) {
    mention.assertion = if stance == Stance::Resolved { Assertion::Absent } else { stance.assertion() };
    if let Subject::Relative(relation) | Subject::Other(relation) = subject::of(context, words) {
        mention.subject = relation;
    }
    (mention.side, mention.section) = (side::of(context, names, words), context.section);
}

fn found_in(ontology: &Ontology, context: &Context) -> Vec<CodedMention> {
    let names = Names::find(ontology, context);
    let problems =
        names.problems.iter().map(|one| (&one.span, one.what.clone(), assertion::of_finding(context, &one.span)));
    let procedures = names.procedures.iter().map(|one| (&one.span, one.what.clone()));
    let drugs = names.drugs.iter().map(|one| (&one.span, drug_codes(ontology, &context.phrase(&one.span))));
    let acts = procedures.chain(drugs).map(|(words, codes)| (words, codes, assertion::of_act(context, words)));
    let mut mentions = Vec::new();
    for (words, codes, stance) in problems.chain(acts) {
        let Range { start, end } = context.code_points(words);
        let mut mention = mention(Span { start, end }, codes);
        judge(context, &names, words, stance, &mut mention);
        mentions.push(mention);
    }
    mentions.sort_by_key(|mention| mention.start);
    mentions
}

fn byte_ranges(text: &str, spans: &[Span]) -> Result<Vec<Range<usize>>> {
    if spans.len() > MOST_SPANS {
        return Err(Error::new(
            Code::TooLarge,
            format!("spans: more than {MOST_SPANS}; send them in several requests"),
        ));
    }
    let offsets: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let length = offsets.len() - 1;
    let range = |(index, &Span { start, end }): (usize, &Span)| {
        let fault = match end.checked_sub(start) {
            None | Some(0) => format!("start {start} is not before end {end}"),
            _ if end > length => format!("end {end} is past the text, which has {length} code points"),
            Some(points) if points > LONGEST_SPAN => format!("longer than {LONGEST_SPAN} code points"),
            _ => return Ok(offsets[start]..offsets[end]),
        };
        Err(Error::invalid(fault).at(format_args!("spans[{index}]")))
    };
    spans.iter().enumerate().map(range).collect()
}
