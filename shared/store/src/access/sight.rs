//! How much of a chart a reader may see.

use anamnesis_core::{Filed, Label, RecordId};

use super::{Nature, Permit, Safeguards, Scopes};

/// Labels that hide a record: HL7's confidentiality codes, and those of 42 CFR Part 2.
const RESTRICTED: [&str; 7] = ["R", "V", "42CFRPart2", "ETH", "ETHUD", "OPIOIDUD", "SUD"];

/// Readers with equal sight share a cached chart.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Sight {
    pub(super) restricted: bool,
    scopes: Option<Scopes>,
}

impl Sight {
    /// Research never sees restricted records, whatever the researcher may see as a clinician.
    pub(super) fn of(Permit { caller, action, .. }: &Permit, safeguards: &Safeguards) -> Self {
        let restricted = action.nature() != Nature::Research && safeguards.clears(&caller.subject);
        Self { restricted, scopes: caller.scopes.clone() }
    }

    pub fn sees_restricted(&self) -> bool {
        self.restricted
    }

    pub fn clears(&self, labels: &[Label]) -> bool {
        self.restricted || !labels.iter().any(|label| RESTRICTED.contains(&label.0.as_str()))
    }

    /// For a person record this says whether the chart is open at all; see [`Self::sees_person`].
    pub fn sees(&self, record: &Filed) -> bool {
        self.sees_version(record, true)
    }

    /// Of a version that is not itself shown, only the labels count.
    pub(crate) fn sees_version(&self, record: &Filed, is_shown: bool) -> bool {
        let is_in_scope = || record.person.is_some() || self.scopes.as_ref().is_none_or(|scopes| scopes.cover(record));
        self.clears(&record.labels) && (!is_shown || is_in_scope())
    }

    /// Whether the reader may know the patient's name, birth date and the like, given the chart's records.
    pub fn sees_person(&self, records: &[(RecordId, Filed)]) -> bool {
        let mut people = records.iter().map(|(_, filed)| filed).filter(|filed| filed.person.is_some());
        people.all(|person| self.sees(person) && self.scopes.as_ref().is_none_or(|scopes| scopes.cover(person)))
    }
}
