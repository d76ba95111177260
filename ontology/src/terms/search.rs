//! The ontology as people browse it: search by words or code, and translation between systems.

use anamnesis_core::{Found, system};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::link::LONGEST_PHRASE;
use super::pack::Id;
use super::release::Class;
use super::{Terms, words};

/// Short names that people type for the code systems.
const SYSTEMS: &[(&str, &str)] = &[
    ("loinc", system::LOINC),
    ("rxnorm", system::RXNORM),
    ("sct", system::SNOMED),
    ("snomed", system::SNOMED),
    ("snomed-ct", system::SNOMED),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TermCode {
    pub system: String,
    pub code: String,
    /// Empty for a code that is known only from a map.
    pub display: String,
    pub retired: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Translation {
    #[serde(flatten)]
    pub target: TermCode,
    pub relation: Relation,
}

/// How a translation stands to the code that was translated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = CodeRelation)]
pub enum Relation {
    /// The code is written so in the other system, which may be broader.
    MapsTo,
    /// The code is retired, and this takes its place.
    ReplacedBy,
    /// This maps to the code, and may be narrower.
    MappedFrom,
}

impl Terms {
    /// The entries that have this code or this name, then those whose names hold its words, shortest first.
    pub fn search(&self, text: &str, limit: usize) -> Vec<TermCode> {
        let (pack, text) = (self.pack(), text.trim());
        if text.len() > LONGEST_PHRASE {
            return Vec::new();
        }
        let by_code = pack.systems().filter_map(|system| pack.find(system, &self.standard(system, text)?.1));
        let linked = self.link(text);
        let linked = linked.iter().filter_map(|coding| pack.find(&coding.system, &coding.code));
        let named = self.named(text).into_iter().map(|hit| hit.id);
        let holding = self.similar().holding(&words::meaning(text));
        let holding = holding.into_iter().flat_map(|hits| pack.hits_at(hits)).map(|hit| hit.id);
        let unindexed = std::iter::once_with(|| self.titled(text)).flatten();
        let found = by_code.chain(named).chain(linked).chain(holding).unique().take(limit);
        // Drugs and tests take turns with problems, or a common word would never reach them.
        found.interleave(unindexed).unique().take(limit).map(|id| self.term_code(id)).collect()
    }

    /// The entries that are never linked to, whose titles hold every word.
    fn titled(&self, text: &str) -> Vec<Id> {
        let text = text.to_lowercase();
        let wanted = words::tokens(&text).map(|token| &text[token]).collect_vec();
        let others =
            self.pack().ids().map(|id| (id, self.pack().entry(id))).filter(|(_, entry)| entry.class == Class::Other);
        let holding = others.filter(|(_, entry)| {
            let title = entry.title.to_lowercase();
            !wanted.is_empty() && wanted.iter().all(|word| title.contains(word))
        });
        holding.sorted_by_key(|(_, entry)| entry.title.len()).map(|(id, _)| id).collect()
    }

    /// A code's counterparts, best first; empty for one that is unknown. `system` is a URI or a name such as "snomed".
    pub fn translate(&self, system: &str, code: &str) -> Vec<Translation> {
        let pack = self.pack();
        let system = SYSTEMS.iter().find(|(name, _)| name.eq_ignore_ascii_case(system)).map_or(system, |named| named.1);
        let Some(id) = self.standard(system, code).and_then(|(system, code)| self.resolve(system, &code)) else {
            return Vec::new();
        };
        let entry = pack.entry(id);
        let sent =
            anamnesis_core::Coding { system: system.into(), code: code.into(), display: None, found: Found::Sent };
        let others = [system::ICD10CM, system::SNOMED].into_iter().filter(|&other| other != pack.system(&entry));
        let main = others.filter_map(|other| pack.find(other, &self.map_coding(&sent, other)?.code));
        let forward = main.chain(entry.maps.iter().copied()).map(|target| {
            (target, if pack.entry(target).system == entry.system { Relation::ReplacedBy } else { Relation::MapsTo })
        });
        let backward = entry.sources.iter().map(|&source| (source, Relation::MappedFrom));
        let all = forward.chain(backward).unique_by(|&(id, _)| id);
        all.map(|(id, relation)| Translation { target: self.term_code(id), relation }).collect()
    }

    fn term_code(&self, id: Id) -> TermCode {
        let entry = self.pack().entry(id);
        let system = self.pack().system(&entry).into();
        TermCode { system, code: entry.code.into(), display: entry.title.into(), retired: entry.retired }
    }
}
