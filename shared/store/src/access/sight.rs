//! How much of a chart a reader may see.

use anamnesis_core::Filed;

use super::Caller;

/// Labels that hide a record: HL7's confidentiality codes, and those of 42 CFR Part 2.
const RESTRICTED: [&str; 5] = ["R", "V", "42CFRPart2", "ETH", "SUD"];

/// Readers with equal sight share a cached chart.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Sight {
    restricted: bool,
}

impl Sight {
    pub(super) fn of(_caller: &Caller) -> Self {
        Self::default()
    }

    pub fn sees(&self, record: &Filed) -> bool {
        self.restricted || !record.labels.iter().any(|label| RESTRICTED.contains(&label.0.as_str()))
    }
}
