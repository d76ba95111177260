//! The small words that give a name, a place or a number its context.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::entry::Entry;
use crate::lexicon;

/// A section of `data/cues.txt`, which says what each means.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cue {
    AgentLead,
    Calendar,
    CareVerb,
    Clinical,
    Closing,
    CodeSystem,
    Counted,
    Country,
    Credential,
    DateLead,
    Dedication,
    Determiner,
    Drug,
    EmployerLead,
    Eponym,
    EponymHead,
    Event,
    Facility,
    FacilityPart,
    Filler,
    Function,
    Generic,
    Given,
    Greeting,
    Home,
    Landmark,
    Lettered,
    Locative,
    Measure,
    NameLabel,
    Named,
    NicknameLead,
    Nobody,
    NotPerson,
    Particle,
    PasswordState,
    PersonLead,
    PersonVerb,
    PublicBody,
    Relation,
    Role,
    Saint,
    Scenery,
    Service,
    Sided,
    Street,
    StreetWord,
    Title,
    Unit,
    VerbLead,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cues(u64);

static TABLE: LazyLock<FxHashMap<String, (Cues, Entry)>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    let mut section = Cues::NONE;
    for line in include_str!("../data/cues.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[') {
            let cue: Cue =
                serde_json::from_value(name.trim_end_matches(']').into()).expect("cues.txt names known cues");
            section = Cues(1 << cue as u32);
        } else {
            for word in line.split_ascii_whitespace() {
                let (cues, _) =
                    table.entry(word.replace('_', "")).or_insert_with_key(|key| (Cues::NONE, lexicon::entry(key)));
                cues.0 |= section.0;
            }
        }
    }
    table
});

/// Half of the words in a text are cues, so the table keeps their entries too and spares the slower search.
pub(crate) fn look_up(key: &str) -> (Cues, Entry) {
    TABLE.get(key).copied().unwrap_or_else(|| (Cues::NONE, lexicon::entry(key)))
}

impl Cues {
    pub const NONE: Self = Self(0);

    pub fn of(key: &str) -> Self {
        TABLE.get(key).map_or(Self::NONE, |(cues, _)| *cues)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, cue: Cue) -> bool {
        self.0 & 1 << cue as u32 != 0
    }
}
