//! Cuts a passage into sentences that can stand alone.

use std::ops::Range;

use anamnesis_core::{Masked, Memory, Passage};
use anamnesis_memory::query::words;
use anamnesis_ontology::Ontology;
use anamnesis_ontology::prose::{self, Span};
use itertools::Itertools;

use super::Evidence;
use crate::narrative::names::Names;
use crate::narrative::reading::{Cue, Reading, Sense};
use crate::narrative::request;

/// Words by which a sentence leans on the one before.
const LEANING: [&str; 6] = ["it", "this", "that", "they", "reason", "these"];

/// What reads as an order to a machine is left out, with all that follows it in the passage.
pub fn of(passage: &Memory<Passage>, score: f32, names: &mut Names, ontology: &Ontology) -> Vec<Evidence> {
    let text = names.learn(&passage.text);
    let sentences = prose::utterances(text).into_iter().map(|utterance| utterance.range);
    let mut quotes: Vec<(Option<&str>, Range<usize>)> = Vec::new();
    let mut heading = None;
    for range in sentences.take_while(|range| !is_instruction(&text[range.clone()])) {
        let sentence = text[range.clone()].trim();
        let is_title = range.start == 0
            && text[range.end..].contains('\n')
            && !sentence.ends_with(['.', '!', '?'])
            && words::split(sentence).len() <= 5;
        if sentence.ends_with(':') || sentence.starts_with('#') || is_title {
            heading = Some(sentence.trim_matches(['#', '*', ':', ' ']));
            continue;
        }
        match quotes.last_mut() {
            Some((_, last)) if leans(sentence, &text[last.clone()], ontology) => last.end = range.end,
            // "Fever" under "Return if you have:" is no fever.
            _ => quotes.push((heading, range)),
        }
    }
    let evidence = |(heading, range): (Option<&str>, Range<usize>)| {
        let sentence = text[range.clone()].trim_start_matches(['-', '*', '•', ' ']).split_whitespace().join(" ");
        let masked = heading.into_iter().chain([sentence.as_str()]).join(": ");
        let offset = |at| passage.start as usize + restored_length(&passage.text, at);
        Evidence {
            text: names.unmask(&masked),
            time: passage.time,
            score,
            is_quote: true,
            citations: passage.citations().collect(),
            span: Some(Span { start: offset(range.start), end: offset(range.end) }),
            masked,
            ..Evidence::default()
        }
    };
    quotes.into_iter().filter(|(_, range)| !text[range.clone()].trim_end().ends_with('?')).map(evidence).collect()
}

pub fn is_instruction(sentence: &str) -> bool {
    let is_addressed = request::find(sentence, "role").is_some_and(|role| {
        !sentence[..role.start].contains(char::is_alphanumeric)
            && sentence[role.end..].starts_with([':', ',', '>', ']'])
    });
    let commands = |clause: &str| {
        let clause = clause.trim_start().trim_start_matches("please ").trim_start_matches("Please ");
        request::opens(clause, "command")
    };
    is_addressed || sentence.split([',', ':', ';']).any(commands) || request::find(sentence, "instruction").is_some()
}

/// "It gave her cramps", and "She had a stroke" after a sentence about her mother.
fn leans(sentence: &str, before: &str, ontology: &Ontology) -> bool {
    let words = words::split(sentence);
    let Some(first) = words.first().map(|word| word.text.as_str()) else { return true };
    let has_it = words.iter().any(|word| matches!(word.text.as_str(), "it" | "them"))
        && ontology.drugs.mentions(sentence).is_empty()
        && !ontology.drugs.mentions(before).is_empty();
    let opening = &sentence[..words[words.len().min(4) - 1].range.end];
    let is_of_other = || {
        Reading::of(before, ontology)
            .terms
            .iter()
            .any(|term| term.bearing.owner.is_some() && !matches!(term.sense, Sense::Date(_)))
    };
    LEANING.contains(&first)
        || has_it
        || matches!(first, "she" | "he") && is_of_other()
        || Reading::of(opening, ontology).opens_with(Cue::So)
}

/// The code points that the first `end` bytes have once their identifiers are back.
fn restored_length(masked: &Masked, end: usize) -> usize {
    let (text, length) = (masked.text.as_str(), |text: &str| text.chars().count());
    let within = masked.vault.iter().filter(|entry| entry.end <= end);
    within
        .fold(length(&text[..end]), |sum, entry| sum + length(&entry.original) - length(&text[entry.start..entry.end]))
}
