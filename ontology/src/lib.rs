//! Clinical knowledge: terminologies, drugs, tests and units, the reading of prose, safety rules and guidelines.

pub mod drugs;
pub mod import;
pub mod knowledge;
pub mod measures;
pub mod prose;
pub mod safety;
pub mod terms;

use std::path::Path;

use anamnesis_core::Result;

/// The starter pack, with whatever a site has imported over it.
pub struct Ontology {
    pub terms: terms::Terms,
    pub drugs: drugs::Drugs,
    pub measures: measures::Measures,
    pub rules: safety::Rules,
    pub knowledge: Option<knowledge::Knowledge>,
}

impl Ontology {
    /// `imports` is the folder of the site's imports, which need not exist.
    pub fn open(imports: Option<&Path>) -> Result<Self> {
        Ok(Self {
            terms: terms::Terms::open(imports)?,
            drugs: drugs::Drugs::open(imports)?,
            measures: measures::Measures::open(imports)?,
            rules: safety::Rules::open(imports)?,
            knowledge: imports.map(knowledge::Knowledge::open),
        })
    }
}
