//! Reading one patient's points.

use anamnesis_core::{PatientId, Result, Vector};
use itertools::Itertools;
use qdrant_client::qdrant::vector_output::Vector::Dense;
use qdrant_client::qdrant::{Condition, Filter, QueryPointsBuilder, RetrievedPoint, ScrollPoints, SearchParamsBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Collection, PATIENCE, PATIENT, Qdrant, SEARCH_PATIENCE, call, from_qdrant, to_qdrant};
use crate::{PointId, Search, lacking};

/// Points in one request or reply.
const PAGE: usize = 4096;

/// One patient's part of Qdrant, in either layout.
pub struct Shelf<'a> {
    pub(super) client: &'a qdrant_client::Qdrant,
    pub(super) collection: Collection,
    pub(super) patient: PatientId,
}

impl Shelf<'_> {
    /// The patient's points, or those of them that are listed.
    pub(super) fn filter(&self, points: Option<&[PointId]>) -> Filter {
        let own = self.collection.patient.is_none().then(|| Condition::matches(PATIENT, self.patient.to_string()));
        Filter::must(own.into_iter().chain(points.map(|points| Condition::has_id(points.iter().map(to_qdrant)))))
    }

    /// Fails with `NotFound` if there is no collection.
    pub fn held(&self) -> Result<FxHashSet<PointId>> {
        let mut held = FxHashSet::default();
        let request = ScrollPoints { filter: Some(self.filter(None)), ..ids_in(self.collection) };
        scroll(self.client, request, |point| held.extend([from_qdrant(point.id)]))?;
        Ok(held)
    }
}

fn in_order<T: Clone>(
    points: &[PointId],
    mut fetch: impl FnMut(&[PointId]) -> Result<Vec<(PointId, T)>>,
) -> Result<Vec<T>> {
    let mut found = FxHashMap::default();
    for page in points.iter().copied().unique().collect_vec().chunks(PAGE) {
        found.extend(fetch(page)?);
    }
    points.iter().map(|point| found.get(point).cloned().ok_or_else(lacking)).collect()
}

impl Search for Shelf<'_> {
    fn similarities(&self, points: &[PointId], query: &[f32]) -> Result<Vec<f32>> {
        in_order(points, |page| {
            let request = QueryPointsBuilder::new(self.collection.to_string())
                .query(query.to_vec())
                .filter(self.filter(Some(page)))
                .params(SearchParamsBuilder::default().exact(true))
                .limit(page.len() as u64);
            let hits = call(SEARCH_PATIENCE, self.client.query(request))?.result;
            Ok(hits.into_iter().map(|hit| (from_qdrant(hit.id), hit.score)).collect())
        })
    }

    fn vectors(&self, points: &[PointId]) -> Result<Vec<Vector>> {
        let opened = |point: RetrievedPoint| match point.vectors?.get_vector()? {
            Dense(vector) => Some((from_qdrant(point.id), vector.data.into())),
            _ => None,
        };
        in_order(points, |page| {
            let (filter, with_vectors) = (Some(self.filter(Some(page))), Some(true.into()));
            let request = ScrollPoints { filter, with_vectors, ..ids_in(self.collection) };
            Ok(call(SEARCH_PATIENCE, self.client.scroll(request))?.result.into_iter().filter_map(opened).collect())
        })
    }
}

impl Qdrant {
    /// Those who have points in it.
    pub fn patients_in(&self, collection: Collection) -> Result<FxHashSet<PatientId>> {
        let mut patients = FxHashSet::from_iter(collection.patient);
        if patients.is_empty() {
            scroll(&self.client, ScrollPoints { with_payload: Some(true.into()), ..ids_in(collection) }, |point| {
                patients.extend(point.get(PATIENT).as_str().and_then(|patient| patient.parse::<PatientId>().ok()));
            })?;
        }
        Ok(patients)
    }
}

fn ids_in(collection: Collection) -> ScrollPoints {
    ScrollPoints {
        collection_name: collection.to_string(),
        limit: Some(PAGE as u32),
        with_payload: Some(false.into()),
        ..Default::default()
    }
}

fn scroll(
    client: &qdrant_client::Qdrant,
    mut request: ScrollPoints,
    mut visit: impl FnMut(RetrievedPoint),
) -> Result<()> {
    loop {
        let page = call(PATIENCE, client.scroll(request.clone()))?;
        page.result.into_iter().for_each(&mut visit);
        request.offset = page.next_page_offset;
        if request.offset.is_none() {
            return Ok(());
        }
    }
}
