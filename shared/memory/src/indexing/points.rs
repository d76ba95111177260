//! Which vectors a chart needs: one for each distinct label and passage.

use anamnesis_core::{Deidentified, Error, PatientId, Result, Vector};
use anamnesis_deid::without_placeholders;
use anamnesis_index::PointId;
use anamnesis_store::{Patient, Permit};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::chart::history;
use crate::{Chart, Directory, Masker, Platform};

#[derive(Default)]
pub(crate) struct Points {
    /// In the chart's order.
    pub of_facts: Vec<PointId>,
    pub of_passages: Vec<PointId>,
    pub texts: FxHashMap<PointId, Deidentified>,
}

impl Points {
    pub fn of_passages(chart: &Chart, patient: &Patient, model: &str) -> Self {
        let mut points = Self::default();
        points.of_passages = chart
            .passages
            .iter()
            .map(|passage| points.add(patient, model, without_placeholders(&passage.text)))
            .collect();
        points
    }

    pub fn of_chart(chart: &Chart, patient: &Patient, model: &str, masker: &Masker) -> Self {
        let (mut points, mut of_labels) = (Self::of_passages(chart, patient, model), FxHashMap::default());
        let labels = chart.facts.iter().map(|fact| fact.concept.label.as_str());
        points.of_facts = labels
            .map(|label| *of_labels.entry(label).or_insert_with(|| points.add(patient, model, masker.gist(label))))
            .collect();
        points
    }

    fn add(&mut self, patient: &Patient, model: &str, text: Deidentified) -> PointId {
        let point = patient.point(model, text.digest());
        self.texts.insert(point, text);
        point
    }

    pub fn ids(&self) -> Vec<PointId> {
        self.texts.keys().copied().sorted_unstable().collect()
    }
}

impl Platform {
    /// What any reader of the chart could need. `None` for a patient who is erased, or merged into another.
    pub(super) fn all_points(&self, permit: &Permit, id: PatientId, model: &str) -> Result<Option<(Patient, Points)>> {
        let loaded = self.store.read(permit, |transaction| {
            let Some(patient) = transaction.patient(id)?.filter(|patient| patient.merged_into.is_none()) else {
                return Ok(None);
            };
            let records = transaction.chart_records(&patient)?;
            let directory = Directory::load(transaction, records.iter().map(|(_, filed)| filed))?;
            let displaced = history::displaced(transaction, &patient, &records)?;
            Ok(Some((patient, records, displaced, directory, Masker::deidentifier(transaction)?)))
        })?;
        let Some((patient, records, displaced, directory, deidentifier)) = loaded else { return Ok(None) };
        // A fact that two records tell has one label in the whole chart, and may have the other for a reader who sees less.
        let facts = records.iter().chain(&displaced).flat_map(|(_, filed)| &filed.facts);
        let labels = facts.map(|fact| &fact.concept.label).unique().cloned().collect_vec();
        let chart = Chart::with_past(id, records, displaced, &directory, |_| true);
        let masker = Masker::new(deidentifier, &patient, &[&*chart.person], &[]);
        let mut points = Points::of_chart(&chart, &patient, model, &masker);
        let shown: rustc_hash::FxHashSet<_> = chart.facts.iter().map(|fact| &fact.concept.label).collect();
        for label in labels.iter().filter(|label| !shown.contains(label)) {
            points.add(&patient, model, masker.gist(label));
        }
        Ok(Some((patient, points)))
    }

    /// Any that ingest could not make, such as that of a drug whose name came later, is made now from `points`.
    pub(super) fn vectors_at<P: std::borrow::Borrow<Points>>(
        &self,
        (permit, patient): (&Permit, &Patient),
        ids: &[PointId],
        points: impl FnOnce() -> Result<P>,
    ) -> Result<Vec<Vector>> {
        let stored = self.store.read(permit, |transaction| transaction.vectors_at(patient, ids))?;
        if stored.iter().all(Option::is_some) {
            return Ok(stored.into_iter().flatten().collect());
        }
        let (points, missing) = (points()?, ids.iter().zip(&stored).filter(|(_, stored)| stored.is_none()));
        let texts: Option<Vec<_>> = missing.map(|(id, _)| points.borrow().texts.get(id)).collect();
        let texts = texts.ok_or_else(|| Error::unavailable("the tenant's masking changed meanwhile: try again"))?;
        let mut made = self.embed(permit, &texts)?.into_iter();
        Ok(stored.into_iter().filter_map(|stored| stored.or_else(|| made.next())).collect())
    }
}
