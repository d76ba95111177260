//! A terminology as plain data: what an importer reads, and what a pack is compiled from.

use std::collections::{BTreeMap, BTreeSet};

use anamnesis_core::system;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub system: String,
    pub code: String,
}

impl Key {
    pub fn new(system: &str, code: &str) -> Self {
        Self { system: system.into(), code: code.into() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    /// Searched and translated, but never linked to: a drug, a test, a body structure.
    #[default]
    Other,
    Disorder,
    Finding,
    Procedure,
    /// A history, a suspicion, an event or a social circumstance.
    Situation,
}

impl Class {
    /// Splits a SNOMED CT fully specified name into its title and the class that its tag gives.
    pub fn split_tag(name: &str) -> (&str, Option<Self>) {
        let Some((title, tag)) = name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")) else {
            return (name, None);
        };
        let class = match tag {
            "disorder" => Self::Disorder,
            "finding" => Self::Finding,
            "procedure" | "regime/therapy" => Self::Procedure,
            "situation" | "event" | "person" | "social concept" => Self::Situation,
            _ => return (name, None),
        };
        (title, Some(class))
    }
}

/// How far a name is trusted, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rank {
    /// From the project's own tables.
    Listed,
    Title,
    Synonym,
    /// A fragment or a cross-reference, which may lean on a context that it does not state.
    Related,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// Empty where a release only maps or names a code that another defines.
    pub title: String,
    pub class: Class,
    pub retired: bool,
    pub names: Vec<(Rank, String)>,
    pub parents: Vec<Key>,
    /// What it is coded as in other systems; for a retired code, also what replaces it.
    pub maps: Vec<Key>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub terms: BTreeMap<Key, Term>,
    /// The systems of which it lists every current code.
    pub whole: BTreeSet<String>,
    /// Everyday English, which is not taken for a diagnosis on a publisher's word alone.
    pub english: BTreeSet<String>,
}

impl Release {
    pub fn term(&mut self, system: &str, code: &str) -> &mut Term {
        self.terms.entry(Key::new(system, code)).or_default()
    }

    /// Records a map. Its target gets an entry too, but for ICD-10-CM, whose seventh characters have none.
    pub fn map(&mut self, from: Key, to: Key) {
        if to.system != system::ICD10CM {
            self.terms.entry(to.clone()).or_default();
        }
        self.terms.entry(from).or_default().maps.push(to);
    }

    /// Lays a later release over this one. Names add up; its title, parents and maps replace the earlier ones.
    pub fn overlay(&mut self, later: Self) {
        for (key, old) in self.terms.iter_mut().filter(|(key, _)| later.whole.contains(&key.system)) {
            old.retired |= later.terms.get(key).is_none_or(|new| new.title.is_empty());
        }
        self.whole.extend(later.whole);
        self.english.extend(later.english);
        for (key, new) in later.terms {
            let old = self.terms.entry(key).or_default();
            old.retired |= new.retired;
            if !new.title.is_empty() {
                let title = std::mem::replace(&mut old.title, new.title);
                if !title.is_empty() && title != old.title {
                    old.names.push((Rank::Synonym, title));
                }
                old.retired = new.retired;
            }
            if new.class != Class::Other {
                old.class = new.class;
            }
            if !new.parents.is_empty() {
                old.parents = new.parents;
            }
            old.names.extend(new.names);
            old.names.sort();
            old.names.dedup();
            old.maps.retain(|kept| new.maps.iter().all(|map| map.system != kept.system));
            old.maps.extend(new.maps);
        }
    }
}
