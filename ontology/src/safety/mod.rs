//! Safety rules: what to avoid with an allergy, another drug, a condition or a result, and the limits of doses and values.

mod pregnancy;
mod rulebook;
mod rules;
mod tables;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::OnceLock;

use anamnesis_core::{Error, Result};

pub use pregnancy::tells_pregnancy;
pub use rulebook::Rulebook;
pub use rules::{Advice, ConditionRule, CriticalRange, DoseLimit, Level, ResultRule};
pub(crate) use tables::{as_rule_table, check_table};

use crate::Ontology;
use crate::drugs::table::read_import;

/// Where a site's tables lie within its imports.
pub(crate) const SITE_FOLDER: &str = "rules";

pub struct Rules {
    site_tables: Vec<String>,
    rulebook: OnceLock<Rulebook>,
}

impl Rules {
    pub fn open(imports: Option<&Path>) -> Result<Self> {
        let mut site_tables = Vec::new();
        if let Some(folder) = imports.map(|imports| imports.join(SITE_FOLDER)).filter(|folder| folder.exists()) {
            for entry in walkdir::WalkDir::new(&folder).max_depth(1).sort_by_file_name() {
                let name = entry.map_err(Error::configuration)?.file_name().to_string_lossy().into_owned();
                if name.ends_with(".tsv") {
                    site_tables.push(read_import(Some(&folder), &name)?);
                }
            }
        }
        Ok(Self { site_tables, rulebook: OnceLock::new() })
    }
}

impl Ontology {
    /// The starter rules and the site's, read on first use.
    pub fn rulebook(&self) -> &Rulebook {
        self.rules.rulebook.get_or_init(|| tables::load(self, &self.rules.site_tables))
    }
}
