//! Finds the names of problems and procedures in prose: the longest known name at each place, left to right.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_core::Coding;
use fst::raw::{Fst, Node, Output};
use rustc_hash::FxHashSet;

use super::pack::{InProse, Section};
use super::release::Class;
use super::{Terms, tables, words};

static AMBIGUOUS: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("ambiguous"));
static AMBIGUOUS_FORMS: LazyLock<Vec<&str>> = LazyLock::new(|| tables::role("ambiguous form").collect());
static CUES: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("cue"));
static LATER_CUES: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("cue after"));
static HARMLESS: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("not a problem"));
static HARMLESS_ENDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("not a problem before"));
static STEPPED_OVER: LazyLock<FxHashSet<String>> = LazyLock::new(|| spellings("stepped over"));
/// The most words in a cue.
const LONGEST_CUE: usize = 3;

fn spellings(role: &'static str) -> FxHashSet<String> {
    tables::role(role).map(words::spelling).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MentionKind {
    Problem,
    Procedure,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Mention {
    /// In bytes.
    pub range: Range<usize>,
    pub kind: MentionKind,
    pub codings: Vec<Coding>,
}

/// A text's tokens with their spellings.
struct Sentence<'a> {
    text: &'a str,
    spelt: String,
    /// Where each is in `text`, and in `spelt`.
    tokens: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Sentence<'a> {
    fn new(text: &'a str) -> Self {
        let (mut spelt, mut word) = (String::with_capacity(text.len()), String::new());
        let tokens = words::tokens(text).map(|token| {
            words::spell(&text[token.clone()], &mut word);
            let start = spelt.len();
            spelt.extend([&word, " "]);
            (token, start..start + word.len())
        });
        let tokens = tokens.collect();
        Self { text, spelt, tokens }
    }

    fn words(&self, tokens: Range<usize>) -> &str {
        &self.spelt[self.tokens[tokens.start].1.start..self.tokens[tokens.end - 1].1.end]
    }

    fn word(&self, token: usize) -> &str {
        self.words(token..token + 1)
    }

    fn range(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].0.start..self.tokens[tokens.end - 1].0.end
    }

    fn gap_before(&self, token: usize) -> &str {
        &self.text[self.tokens[token - 1].0.end..self.tokens[token].0.start]
    }

    /// Whether a name may run on from the token before. A comma or a line break parts the items of a list.
    fn runs_on(&self, token: usize) -> bool {
        let gap = self.gap_before(token);
        let gap = ["'s", "’s", "'S", "’S"].iter().find_map(|possessive| gap.strip_prefix(possessive)).unwrap_or(gap);
        matches!(gap, " " | "  " | "\u{a0}" | "-" | "‑" | "–" | "/" | "' " | "’ ")
            || (gap == ". " && self.word(token - 1).len() == 1)
    }

    fn follows_cue(&self, token: usize) -> bool {
        (token.saturating_sub(LONGEST_CUE)..token).any(|start| CUES.contains(self.words(start..token)))
            && !self.gap_before(token).contains(['.', '\n'])
    }

    fn precedes_cue(&self, end: usize) -> bool {
        let ends = end + 1..=(end + LONGEST_CUE).min(self.tokens.len());
        ends.into_iter().any(|cue_end| LATER_CUES.contains(self.words(end..cue_end))) && self.runs_on(end)
    }

    /// "Non-diabetic", "fall risk" and "cancer center" name no problem.
    fn is_harmless(&self, tokens: &Range<usize>) -> bool {
        let Range { start, end } = *tokens;
        let by_last =
            || matches!(self.word(start - 1), "non" | "pre" | "anti") || HARMLESS.contains(self.words(start - 1..end));
        let by_next = || HARMLESS_ENDS.contains(self.word(end)) || HARMLESS.contains(self.words(start..end + 1));
        (start > 0 && self.runs_on(start) && by_last()) || (end < self.tokens.len() && self.runs_on(end) && by_next())
    }
}

impl Terms {
    /// In the order of the text, and never overlapping. A side within a name ("pain in the left knee") is stepped over.
    pub fn mentions(&self, text: &str) -> Vec<Mention> {
        let names = self.pack().map(Section::Spellings);
        let sentence = Sentence::new(text);
        let (mut mentions, mut ends, mut start) = (Vec::new(), Vec::new(), 0);
        while start < sentence.tokens.len() {
            ends.clear();
            walk(names.as_fst(), &sentence, start, start, (names.as_fst().root(), Output::zero()), &mut ends);
            ends.sort_by_key(|&(end, _)| std::cmp::Reverse(end));
            let found = ends.iter().find_map(|&(end, hits)| Some((end, self.mention(&sentence, start..end, hits)?)));
            start = match found {
                Some((end, mention)) => {
                    mentions.extend((!sentence.is_harmless(&(start..end))).then_some(mention));
                    end
                }
                None => start + 1,
            };
        }
        mentions
    }

    fn mention(&self, sentence: &Sentence, tokens: Range<usize>, hits: u64) -> Option<Mention> {
        let hits = self.pack().hits_at(hits);
        let range = sentence.range(tokens.clone());
        let written = &sentence.text[range.clone()];
        let in_capitals = || super::names::is_abbreviation(written);
        let best = hits
            .iter()
            .find(|hit| hit.in_prose == InProse::Always || (hit.in_prose == InProse::InCapitals && in_capitals()))?;
        let is_ambiguous = AMBIGUOUS.contains(sentence.words(tokens.clone()))
            || AMBIGUOUS_FORMS.iter().any(|form| form.eq_ignore_ascii_case(written))
            || (is_given_name(written) && !self.is_everyday(written));
        if is_ambiguous && !sentence.follows_cue(tokens.start) && !sentence.precedes_cue(tokens.end) {
            return None;
        }
        let is_procedure = |id| self.pack().entry(id).class == Class::Procedure;
        let kind = if is_procedure(best.id) { MentionKind::Procedure } else { MentionKind::Problem };
        let alike: Vec<_> = hits.iter().copied().filter(|hit| is_procedure(hit.id) == is_procedure(best.id)).collect();
        Some(Mention { range, kind, codings: self.codings_of(&alike) })
    }
}

/// "Tia" is somebody, where "TIA" and "tia" are a diagnosis.
fn is_given_name(written: &str) -> bool {
    matches!(written.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z'])
}

/// Follows the tokens from `next` through the names, noting where each name ends and where its hits are.
fn walk(
    names: &Fst<&[u8]>,
    sentence: &Sentence,
    start: usize,
    next: usize,
    at: (Node, Output),
    ends: &mut Vec<(usize, u64)>,
) {
    /// Bounds the walk through a run of words that are stepped over.
    const MOST_TOKENS: usize = 12;
    if next == sentence.tokens.len() || next - start == MOST_TOKENS || (next > start && !sentence.runs_on(next)) {
        return;
    }
    let word = sentence.word(next);
    let space = if next == start || words::is_prefix(sentence.word(next - 1)) { "" } else { " " };
    let stepped = space.bytes().chain(word.bytes()).try_fold(at, |(node, output), byte| {
        let step = node.transition(node.find_input(byte)?);
        Some((names.node(step.addr), output.cat(step.out)))
    });
    if let Some((node, output)) = stepped.filter(|_| !word.is_empty()) {
        if node.is_final() {
            ends.push((next + 1, output.cat(node.final_output()).value()));
        }
        walk(names, sentence, start, next + 1, (node, output), ends);
    }
    // An article parts a verb from its object ("localizes the pain"), but not a preposition from its noun.
    if next > start && (STEPPED_OVER.contains(word) || (word == "the" && sentence.word(next - 1).len() == 2)) {
        walk(names, sentence, start, next + 1, at, ends);
    }
}
