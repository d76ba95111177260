//! The units that a reader prefers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Executor, Row, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Units {
    Si,
    Conventional,
}

impl Executor<'_> {
    pub fn preferred_unit(&self, row: Row) -> Option<&'static str> {
        let units = self.context.units?;
        Some(self.usual_units(row)?[usize::from(units == Units::Conventional)])
    }

    /// The SI unit and the conventional one, for a test that has two.
    pub fn usual_units(&self, row: Row) -> Option<[&'static str; 2]> {
        let measure = row.group.measure?;
        let is_it = |name: &str| self.ontology.measures.lookup(name) == Some(measure);
        words::rows(include_str!("units.tsv")).find(|row| row[2].split(", ").any(is_it)).map(|row| [row[0], row[1]])
    }
}
