//! Inherited labels, for those who read stored versions and not the chart: the log of changes, sources, kept answers.

use anamnesis_core::{Filed, Label, RecordId, Reference, Result};
use anamnesis_store::{ChartPermit, Transaction};
use rustc_hash::FxHashMap;

use super::secrets::Hindsight;
use super::{amendments, labels};
use crate::Directory;

pub struct Coverage<'a> {
    permit: &'a ChartPermit,
    /// By record, for all of its versions.
    labels: FxHashMap<String, Vec<Label>>,
    hindsight: Hindsight,
}

fn key(filed: &Filed) -> String {
    Reference::from(&filed.source).key(&filed.feed)
}

impl<'a> Coverage<'a> {
    pub fn load(transaction: &mut Transaction<'_>, permit: &'a ChartPermit) -> Result<Self> {
        let mut records = transaction.chart_records(permit.patient())?;
        let directory = Directory::load(transaction, records.iter().map(|(_, filed)| filed))?;
        amendments::join(&mut records);
        let hindsight = labels::inherit(&mut records, &directory);
        let labelled = records.into_iter().filter(|(_, filed)| !filed.labels.is_empty());
        Ok(Self { permit, labels: labelled.map(|(_, filed)| (key(&filed), filed.labels)).collect(), hindsight })
    }

    /// Whether the reader may see this version.
    pub fn sees(&self, filed: &Filed) -> bool {
        let (sight, inherited) = (self.permit.sight(), self.labels.get(&key(filed)).cloned().unwrap_or_default());
        sight.sees(filed) && sight.clears(&inherited) && sight.clears(&self.hindsight.labels_of(filed))
    }

    /// [`Transaction::shows`], which knows only of a record's own labels.
    pub fn shows(&self, transaction: &mut Transaction<'_>, records: &[RecordId]) -> Result<bool> {
        let patient = self.permit.patient();
        for id in records {
            let Some(version) = transaction.version(patient, *id)? else { return Ok(false) };
            if !self.sees(&transaction.filed(patient, &version)?) {
                return Ok(false);
            }
        }
        transaction.shows(self.permit, records)
    }
}
