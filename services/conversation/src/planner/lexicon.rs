//! The planner's own vocabulary, from `data/phrases.tsv` and `data/signs.tsv`.

use std::sync::LazyLock;

use anamnesis_core::{Comparator, Side};
use anamnesis_memory::query::{
    Contrast, Criterion, Demographic, End, Field, Period, Reach, Reduce, Score, Topic, words,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde_json::json;

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// The first column of the table. Its second word, if any, is the variant's value.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Meaning {
    About,
    Act(Act),
    AdmitSource,
    After,
    Ago,
    All,
    Amount,
    And,
    Any,
    Ask(Ask),
    /// "On admission", "at discharge".
    At(Edge),
    Aux(Tense),
    Balance,
    Before,
    Between,
    /// "But not", which asks for what is new.
    ButNot,
    Calculate,
    Change,
    Comparator(Comparator),
    Contrast(Contrast),
    Current,
    Demographic(Demographic),
    Distinct,
    Doses,
    During,
    Elapsed,
    End(End),
    Ever,
    /// Filler, but before a count.
    Exactly,
    /// "Other than".
    Except,
    Fell,
    Field(Field),
    Filler,
    Flag(Criterion),
    For,
    From,
    /// "Give me the last one", or "when did they give it?"
    Give,
    Habit(Habit),
    LengthOfStay,
    /// A common name, understood also where the chart has no record of it.
    Listed(Topic),
    Minus,
    New,
    Next,
    /// "Not taking". Unlike "off", it leaves unclear what a yes would mean.
    NotOn,
    Nth(u32),
    /// "The last time".
    Occasion(End),
    Off,
    On,
    Or,
    OrMore,
    Other,
    PastHistory,
    Penultimate,
    Per(Period),
    Previous,
    /// What no plan can take. "Primary" or "severe" alone is no name, whatever label has it.
    Qualifier,
    Recent,
    Reduce(Reduce),
    /// Closing a question, it asks to whom.
    ReferredTo,
    Relative,
    /// "Twice".
    Repeated(u32),
    Rose,
    Same(Reach),
    Score(Score),
    Side(Side),
    Since,
    Specimen,
    Stay,
    Summary,
    Test,
    Than,
    This,
    Through,
    TimeUnit(String),
    Times,
    /// Filler, but for "from ... to".
    To,
    Topic(Topic),
    Versus,
    Via,
    Whether,
    /// "While on".
    While,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Act {
    Admitted,
    Diagnosed,
    Discharged,
    Dispensed,
    Found,
    Given,
    Measured,
    Ordered,
    Performed,
    Received,
    Referred,
    Reported,
    Seen,
    Started,
    Stayed,
    Stopped,
    Taking,
    Treated,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ask {
    How,
    HowLong,
    HowMany,
    HowMuch,
    HowOften,
    Tell,
    What,
    When,
    Where,
    Who,
    Why,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Edge {
    Start,
    End,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Habit {
    Drinking,
    PastSmoking,
    Smoking,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Tense {
    Present,
    Have,
    Past,
}

impl Meaning {
    /// Whether the phrase itself is the content, as with "sputum".
    pub fn is_name(&self) -> bool {
        matches!(self, Self::Listed(_) | Self::Habit(_) | Self::Specimen | Self::AdmitSource)
    }

    /// Whether it only holds a sentence together, and so may be left over once a plan is made.
    pub fn is_glue(&self) -> bool {
        use Meaning::*;
        matches!(
            self,
            Filler
                | To
                | Aux(_)
                | Any
                | All
                | During
                | On
                | For
                | From
                | Through
                | Calculate
                | Whether
                | Ask(self::Ask::Tell | self::Ask::What)
        )
    }
}

/// A finding that a measurement shows.
pub(super) struct Sign {
    pub problem: &'static str,
    pub measure: &'static str,
    pub criterion: Criterion,
}

pub(super) struct Lexicon {
    phrases: FxHashMap<String, Vec<Meaning>>,
    signs: FxHashMap<&'static str, Sign>,
    pub words: FxHashSet<String>,
    /// In words.
    pub longest: usize,
}

impl Lexicon {
    fn load() -> Self {
        let mut phrases = FxHashMap::<String, Vec<Meaning>>::default();
        for row in words::rows(include_str!("../../data/phrases.tsv")) {
            let meaning = match row[0].split_once(' ') {
                Some((variant, value)) => {
                    json!({ variant: value.parse::<u32>().map_or_else(|_| json!(value), |number| json!(number)) })
                }
                None => json!(row[0]),
            };
            let meaning = Meaning::deserialize(meaning).expect("each row of phrases.tsv names a meaning");
            for phrase in row[1].split(" | ").flat_map(expand) {
                phrases.entry(words::key(&phrase)).or_default().push(meaning.clone());
            }
        }
        let mut signs = FxHashMap::default();
        for row in words::rows(include_str!("../../data/signs.tsv")) {
            let (is, number) = Comparator::from_sign(row[3]).zip(row[4].parse().ok()).expect("each sign has a bound");
            for word in row[0].split(", ") {
                let criterion = Criterion::Bound { is, number, diastolic: None, unit: Some(row[5].into()) };
                signs.insert(word, Sign { problem: row[1], measure: row[2], criterion });
                phrases.entry(word.into()).or_default().push(Meaning::Listed(Topic::Problem));
            }
        }
        let words = phrases
            .keys()
            .flat_map(|phrase| phrase.split(' '))
            .chain(super::dates::vocabulary())
            .map(Into::into)
            .collect();
        let longest = phrases.keys().map(|phrase| phrase.split(' ').count()).max().unwrap_or(1);
        Self { phrases, signs, words, longest }
    }

    pub fn meanings(&self, key: &str) -> &[Meaning] {
        self.phrases.get(key).map_or(&[], Vec::as_slice)
    }

    pub fn sign(&self, key: &str) -> Option<&Sign> {
        self.signs.get(key)
    }
}

fn expand(pattern: &str) -> Vec<String> {
    let choice = pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let Some((before, (choices, after))) = choice else { return vec![pattern.into()] };
    let endings = expand(after);
    choices
        .split(',')
        .flat_map(|choice| endings.iter().map(move |ending| format!("{before}{choice}{ending}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_phrase_has_two_meanings_unless_they_are_names() {
        let is_torn = |meanings: &Vec<Meaning>| {
            let mut own = meanings.iter().filter(|meaning| !meaning.is_name());
            own.next().is_some_and(|first| own.any(|other| other != first))
        };
        let torn: Vec<_> =
            LEXICON.phrases.iter().filter(|(_, meanings)| is_torn(meanings)).map(|(phrase, _)| phrase).collect();
        assert!(torn.is_empty(), "{torn:?}");
    }

    #[test]
    fn words_that_reverse_a_question_are_never_passed_over() {
        for word in ["no", "not", "never", "without", "except", "excluding", "besides", "other", "only", "should", "t"]
        {
            assert!(!LEXICON.meanings(word).iter().any(Meaning::is_glue), "{word}");
        }
    }
}
