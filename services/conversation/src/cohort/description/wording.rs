//! A description's words, and the parts that `data/cohorts.tsv` gives them.

use std::borrow::Cow;
use std::sync::LazyLock;

use anamnesis_core::{Error, Result};
use anamnesis_memory::query::words::{self, Word};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// The signs that mean nothing, or that the planner reads. Any other would be dropped unread.
const SIGNS: &str = ",;.-–'’/:°^<>=≤≥%&\"?";

#[derive(Clone, Copy)]
pub(super) struct Phrase {
    pub words: &'static str,
    pub meaning: &'static str,
    pub in_the_past: &'static str,
}

pub(super) fn phrases(role: &str) -> &'static [Phrase] {
    static TABLE: LazyLock<FxHashMap<&str, Vec<Phrase>>> = LazyLock::new(|| {
        let rows = words::rows(include_str!("../../../data/cohorts.tsv")).flat_map(|row| {
            let (role, meaning) = (row[0], row.get(2).copied().unwrap_or_default());
            let in_the_past = row.get(3).copied().unwrap_or(meaning);
            row[1].split(" | ").map(move |words| (role, Phrase { words, meaning, in_the_past }))
        });
        rows.into_group_map().into_iter().collect()
    });
    &TABLE[role]
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Joint {
    /// "With", "who": what stands on either side is read apart.
    Also,
    And,
    Or,
    /// Whichever of "and" and "or" ends its list.
    Comma,
}

pub(super) struct Wording {
    text: String,
    pub words: Vec<Word>,
}

impl Wording {
    pub fn new(typed: &str) -> Result<Self> {
        let spelled_out = |(at, sign): (usize, char)| match sign {
            '+' if typed[..at].ends_with(|last: char| last.is_ascii_digit()) => Ok(Cow::from(" or more ")),
            _ if sign.is_alphanumeric() || sign.is_whitespace() || SIGNS.contains(sign) => Ok(sign.to_string().into()),
            _ => Err(Error::invalid(format!("\"{sign}\" was not understood: put it in words"))),
        };
        let text: String = typed.char_indices().map(spelled_out).try_collect()?;
        let text = text.split_whitespace().join(" ").replace("and/or", "or");
        Ok(Self { words: words::split(&text), text })
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &word.text)
    }

    pub fn typed(&self, start: usize, end: usize) -> &str {
        if start < end { &self.text[self.words[start].range.start..self.words[end - 1].range.end] } else { "" }
    }

    /// What lies between this word and the one before.
    pub fn gap(&self, at: usize) -> &str {
        let pair = at.checked_sub(1).and_then(|before| self.words.get(before..=at));
        pair.map_or("", |pair| &self.text[pair[0].range.end..pair[1].range.start])
    }

    /// The longest phrase of the role that starts at `at`, and where it ends.
    pub fn phrase_at(&self, role: &str, at: usize) -> Option<(Phrase, usize)> {
        let end = |phrase: &Phrase| {
            phrase.words.split(' ').try_fold(at, |at, part| (self.word(at) == part).then_some(at + 1))
        };
        phrases(role).iter().filter_map(|phrase| Some((*phrase, end(phrase)?))).max_by_key(|(_, end)| *end)
    }

    pub fn is(&self, role: &str, at: usize) -> bool {
        self.phrase_at(role, at).is_some()
    }

    pub fn has(&self, role: &str, start: usize, end: usize) -> bool {
        (start..end).any(|at| self.is(role, at))
    }

    pub fn past(&self, role: &str, at: usize) -> usize {
        self.phrase_at(role, at).map_or(at, |(_, end)| end)
    }

    pub fn is_number(&self, at: usize) -> bool {
        self.word(at).starts_with(|first: char| first.is_ascii_digit() || first == '.')
    }

    /// "Above 9".
    pub fn is_bound(&self, at: usize) -> bool {
        self.phrase_at("bound", at).is_some_and(|(_, end)| self.is_number(end))
    }

    /// With how many words it takes.
    pub fn joint_at(&self, at: usize) -> Option<(Joint, usize)> {
        match self.word(at) {
            "and" | "&" => Some((Joint::And, 1)),
            "or" if self.is("or_more", at) && self.word(at + 2) != "than" && !self.is_number(at + 2) => None,
            "or" | "nor" => Some((Joint::Or, 1)),
            _ if self.is("also", at) => Some((Joint::Also, 1)),
            // "Above 1,000".
            _ if self.gap(at) == "," && self.is_number(at) && self.is_number(at - 1) => None,
            _ => self.gap(at).contains([',', ';']).then_some((Joint::Comma, 0)),
        }
    }

    /// "No longer" and "no more than" deny nothing.
    pub fn negation_at(&self, at: usize) -> Option<(Phrase, usize)> {
        let is_name = self.word(at) == "never" && self.is("people", at);
        self.phrase_at("not", at).filter(|_| !self.is("ask", at) && !self.is("no_bound", at) && !is_name)
    }

    /// Whether a criterion that stopped before this word would hang in the air: "whose A1c is", "a stroke at".
    pub fn dangles(&self, at: usize) -> bool {
        // "Hepatitis A" is whole.
        self.typed(at - 1, at) != "A" && ["loose", "verb", "past"].iter().any(|role| self.is(role, at - 1))
    }

    /// Whether words that lead into a criterion of its own start here.
    pub fn has_lead(&self, at: usize) -> bool {
        ["also", "verb", "past", "ever", "not", "ask", "people", "aged", "mention", "died", "born"]
            .iter()
            .any(|role| self.is(role, at))
    }
}
