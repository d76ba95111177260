//! The small words that give a name, a place or a number its context.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

/// A section of `data/cues.txt`, which says what each means.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cue {
    Calendar,
    CareVerb,
    Clinical,
    CodeSystem,
    Country,
    Credential,
    DateLead,
    Dedication,
    Determiner,
    Drug,
    Eponym,
    EponymHead,
    Facility,
    FacilityPart,
    Filler,
    Function,
    Generic,
    Greeting,
    Locative,
    Measure,
    NameLabel,
    Named,
    NotPerson,
    Particle,
    PasswordState,
    PersonVerb,
    PublicBody,
    Relation,
    Saint,
    Service,
    Street,
    StreetWord,
    Title,
    Unit,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cues(u64);

static TABLE: LazyLock<FxHashMap<&str, Cues>> = LazyLock::new(|| {
    let mut table = FxHashMap::<&str, Cues>::default();
    let mut section = Cues::NONE;
    for line in include_str!("../data/cues.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            let cue: Cue =
                serde_json::from_value(name.trim_end_matches(']').into()).expect("cues.txt names known cues");
            section = Cues(1 << cue as u32);
        } else {
            line.split_ascii_whitespace().for_each(|word| table.entry(word).or_default().0 |= section.0);
        }
    }
    table
});

impl Cues {
    pub const NONE: Self = Self(0);

    pub fn of(key: &str) -> Self {
        TABLE.get(key).copied().unwrap_or_default()
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }
}
