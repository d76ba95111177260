//! Which of a chart's speakers and authors a query names.

use anamnesis_core::{Memory, Passage};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words;

#[derive(Default)]
pub struct Speakers {
    /// Each name's words, in lower case and without titles.
    names: Vec<Vec<String>>,
    name_words: FxHashSet<String>,
    sends_messages: Vec<bool>,
    of_passages: Vec<Option<usize>>,
}

/// What a query says of the speakers.
pub struct Named {
    /// The speakers that its first name may mean.
    first: Vec<usize>,
    /// Whether it names nobody else.
    pub is_alone: bool,
    /// The query's words that name a sender of messages. In a message, such a name is mostly the other's greeting.
    pub greetings: Vec<usize>,
}

impl Speakers {
    pub fn new(passages: &[Memory<Passage>]) -> Self {
        let mut speakers = Self::default();
        let mut known = FxHashMap::default();
        for passage in passages {
            let speaker = passage.author.as_deref().map(|author| {
                *known.entry(author).or_insert_with(|| {
                    let name = words::split(author).filter(|word| word.len() > 1 && !is_title(word));
                    speakers.names.push(name.map(str::to_lowercase).collect());
                    speakers.sends_messages.push(false);
                    speakers.names.len() - 1
                })
            });
            speaker.inspect(|&speaker| speakers.sends_messages[speaker] |= passage.is_message);
            speakers.of_passages.push(speaker);
        }
        speakers.name_words = speakers.names.iter().flatten().cloned().collect();
        speakers
    }

    /// A part of a name counts only with a capital or a title, so that "back pain" does not name Dr. Ann Back.
    pub fn named_in(&self, query: &[&str]) -> Named {
        let lower = query.iter().map(|word| word.to_lowercase()).collect_vec();
        let mut mentions = Vec::new();
        for (at, word) in lower.iter().enumerate() {
            let is_name = at > 0 && (query[at].starts_with(char::is_uppercase) || is_title(query[at - 1]));
            let is_meant =
                |name: &Vec<String>| name.contains(word) && (is_name || name.iter().all(|part| lower.contains(part)));
            mentions.extend(self.names.iter().positions(is_meant).map(|speaker| (at, speaker)));
        }
        let first = mentions.iter().take_while(|mention| mention.0 == mentions[0].0).map(|m| m.1).collect_vec();
        Named {
            is_alone: mentions.iter().all(|(_, speaker)| first.contains(speaker)),
            greetings: mentions.iter().filter(|mention| self.sends_messages[mention.1]).map(|m| m.0).collect(),
            first,
        }
    }

    /// Whether a text names someone or something other than a speaker: a capital within a sentence.
    pub fn names_another(&self, text: &str) -> bool {
        let is_speaker = |word: &str| self.name_words.contains(&word.to_lowercase());
        text.split_whitespace().tuple_windows().any(|(before, word)| {
            let is_name = |word: &str| word.len() > 1 && word.starts_with(char::is_uppercase) && !is_speaker(word);
            before.ends_with(|c: char| c.is_lowercase() || c == ',') && words::split(word).next().is_some_and(is_name)
        })
    }

    pub fn is_first_named(&self, passage: usize, named: &Named) -> bool {
        self.of_passages[passage].is_some_and(|speaker| named.first.contains(&speaker))
    }
}

fn is_title(word: &str) -> bool {
    words::rows(include_str!("titles.tsv")).any(|title| word.eq_ignore_ascii_case(title))
}
