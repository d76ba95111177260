//! An immutable snapshot of what one reader may see of one patient.

mod allergies;
mod amendments;
mod build;
mod consolidate;
mod coverage;
pub(crate) mod history;
mod labels;
mod lives;
mod nameless;
mod orders;
mod renumbering;
mod secrets;
mod shelves;
mod specimens;
mod successors;
mod visits;

use std::sync::OnceLock;

use anamnesis_core::{ClinicalTime, Fact, Memory, MemoryId, Passage, PatientId, Person, Role};
use rustc_hash::FxHashMap;

pub use amendments::amendment_of;
pub use coverage::Coverage;
pub use secrets::{Secrets, TOLD, topics};

use crate::{profiles, query, recall};

type Repeats = FxHashMap<MemoryId, Vec<ClinicalTime>>;

pub struct Chart {
    pub patient: PatientId,
    pub person: Memory<Person>,
    /// By clinical time; facts without one come first.
    pub facts: Vec<Memory<Fact>>,
    /// By time, and within a note by position.
    pub passages: Vec<Memory<Passage>>,
    /// For a passage that later notes have too, their times.
    pub repeats: Repeats,
    /// Facts that this reader may not see. Only safety rules read them, and never name them.
    pub hidden: Vec<Memory<Fact>>,
    /// Whether anything is kept from this reader.
    pub incomplete: bool,
    /// Whether its identifiers have been taken out.
    pub(crate) is_nameless: bool,
    /// For each fact, the facts that its links lead to.
    pub(crate) links: Vec<Vec<(Role, u32)>>,
    pub(crate) shelves: OnceLock<shelves::Shelves>,
    /// Built by the first query, and shared by later ones.
    pub(crate) catalog: OnceLock<query::Catalog>,
    /// Built by the first recall.
    pub(crate) index: OnceLock<recall::Index>,
    /// Built by the first profile.
    pub(crate) tags: OnceLock<profiles::Tags>,
}

impl Chart {
    /// It grows when more is kept from this reader. An answer rests on more than it cites, so an earlier one is then in doubt.
    pub fn concealed(&self) -> usize {
        self.hidden.len() + usize::from(self.incomplete)
    }

    /// The positions in `facts` of what the fact at `from` links to in `role`.
    pub fn linked(&self, from: usize, role: Role) -> impl Iterator<Item = usize> {
        self.links[from].iter().filter(move |link| link.0 == role).map(|link| link.1 as usize)
    }
}
