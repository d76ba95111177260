//! Finds the phrases of `data/chat/cues.tsv` in a sentence.

use std::ops::Range;
use std::sync::LazyLock;

use anamnesis_memory::query::words::{self, Word};
use anamnesis_ontology::drugs::table;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cue {
    Amending,
    AnyPatient,
    Article,
    Assent,
    BeforeIt,
    Brief,
    Cancel,
    Care,
    Change,
    Clause,
    Command,
    Confirm,
    Continuing,
    ConventionalUnits,
    Correction,
    Credential,
    DayFirst,
    Deadline,
    Directive,
    Everyone,
    Forget,
    Full,
    General,
    Instead,
    Keep,
    LastSaid,
    LifeEvent,
    MonthFirst,
    Musing,
    Negation,
    Order,
    OrderReason,
    OrderTail,
    Ordering,
    OtherPatient,
    Overriding,
    Passing,
    Patient,
    Polite,
    Reason,
    Refer,
    Reminder,
    Reporting,
    ShowAllergies,
    ShowSources,
    SiUnits,
    SmallTalk,
    Staff,
    Standing,
    Tag,
    TestWord,
    ThirdPerson,
    Title,
    Urgent,
    WeakOrder,
    WrongChart,
}

/// Each phrase as its words.
static PHRASES: LazyLock<FxHashMap<Cue, Vec<Vec<String>>>> = LazyLock::new(|| {
    let rows = table::rows(include_str!("../../data/chat/cues.tsv")).flat_map(|[cue, phrases]| {
        let cue: Cue = serde_json::from_value(cue.into()).expect("the table names only known cues");
        table::list(phrases).map(move |phrase| (cue, words::split(phrase).into_iter().map(|word| word.text).collect()))
    });
    rows.into_group_map().into_iter().collect()
});

pub(crate) struct Wording<'a> {
    pub text: &'a str,
    words: Vec<Word>,
}

impl<'a> Wording<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, words: words::split(text) }
    }

    /// How many words the longest phrase at word `start` has.
    fn length_at(&self, start: usize, cue: Cue) -> Option<usize> {
        let rest = || self.words[start..].iter().map(|word| &word.text);
        PHRASES[&cue].iter().filter(|phrase| rest().take(phrase.len()).eq(*phrase)).map(Vec::len).max()
    }

    /// The bytes of each occurrence.
    pub fn all(&self, cue: Cue) -> impl Iterator<Item = Range<usize>> {
        (0..self.words.len()).filter_map(move |start| {
            let last = start + self.length_at(start, cue)? - 1;
            Some(self.words[start].range.start..self.words[last].range.end)
        })
    }

    pub fn find(&self, cue: Cue) -> Option<Range<usize>> {
        self.all(cue).next()
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.find(cue).is_some()
    }

    pub fn opens_with(&self, cue: Cue) -> bool {
        self.length_at(0, cue).is_some()
    }

    /// What follows the cue, if the text opens with it.
    pub fn after(&self, cue: Cue) -> Option<Self> {
        let end = self.words[self.length_at(0, cue)? - 1].range.end;
        Some(Self::new(self.text[end..].trim_start_matches([' ', ',', ':'])))
    }

    /// What is left once every opening phrase of this kind is gone.
    pub fn skipping(mut self, cue: Cue) -> Self {
        while let Some(rest) = self.after(cue) {
            self = rest;
        }
        self
    }

    /// Whether it has no word outside these cues.
    pub fn is_only(&self, cues: &[Cue]) -> bool {
        let next = |&start: &usize| Some(start + cues.iter().filter_map(|cue| self.length_at(start, *cue)).max()?);
        std::iter::successors(Some(0), next).last() == Some(self.words.len())
    }
}
