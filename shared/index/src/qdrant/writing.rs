//! Bringing one patient's points into line with a list. Every step can be repeated, so a failure needs no undoing.

use std::time::Instant;

use anamnesis_core::{Code, Error, PatientId, Result, TenantId, Vector};
use itertools::Itertools;
use qdrant_client::qdrant::{
    CreateFieldIndexCollectionBuilder, DeletePointsBuilder, FieldType, KeywordIndexParamsBuilder, PointStruct,
    UpsertPointsBuilder,
};
use qdrant_client::{Payload, QdrantError};
use rustc_hash::FxHashSet;

use super::{Collection, PATIENCE, PATIENT, Place, Qdrant, Shelf, call, to_qdrant};
use crate::PointId;

/// Points in one write, which must fit a small collection's log of 1 MB.
const BATCH: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Put {
    Done,
    /// The patient has no collection, and the server has as many as it may.
    OverCap,
}

/// Starts only a write that can end by the `deadline`.
fn write<T>(deadline: Instant, request: impl Future<Output = Result<T, QdrantError>>) -> Result<()> {
    if Instant::now() + PATIENCE > deadline {
        return Err(Error::unavailable("a chart took too long to write to Qdrant, and will be continued"));
    }
    call(PATIENCE, request).map(drop)
}

fn allowing(code: Code, outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.code == code { Ok(()) } else { Err(error) })
}

impl Qdrant {
    /// Makes `wanted` the patient's only points in any of the tenant's collections. `vectors` gives those that are
    /// asked of it, in order. Nothing is written after the `deadline`.
    pub fn put(
        &self,
        (place, patient): (Place, PatientId),
        wanted: &[PointId],
        vectors: &dyn Fn(&[PointId]) -> Result<Vec<Vector>>,
        deadline: Instant,
    ) -> Result<Put> {
        let (names, shelf) = (self.collection_names()?, self.shelf(place, patient));
        let (own, mut count) = (Collection::among(&names, place.tenant), names.len());
        for &collection in own.iter().filter(|&&collection| collection != shelf.collection || wanted.is_empty()) {
            count -= usize::from(collection.patient == Some(patient));
            self.remove_from(collection, patient, deadline)?;
        }
        if wanted.is_empty() {
            return Ok(Put::Done);
        }
        let mut exists = own.contains(&shelf.collection);
        if !exists && shelf.collection.patient.is_some() && count >= self.most_collections {
            return Ok(Put::OverCap);
        }
        let mut held = if exists { shelf.held()? } else { FxHashSet::default() };
        let stale = held.difference(&wanted.iter().copied().collect()).copied().collect_vec();
        if !stale.is_empty() && shelf.collection.patient.is_some() {
            // A deleted point's bytes stay in the files. A dropped collection's do not.
            self.remove_from(shelf.collection, patient, deadline)?;
            (exists, held) = (false, FxHashSet::default());
        } else {
            stale.chunks(BATCH).try_for_each(|stale| shelf.delete(Some(stale), deadline))?;
        }
        let absent = wanted.iter().filter(|point| !held.contains(*point)).copied().unique().collect_vec();
        for batch in absent.chunks(BATCH) {
            let vectors = vectors(batch)?;
            if !std::mem::replace(&mut exists, true) {
                self.create(shelf.collection, vectors.first().map_or(0, |vector| vector.len()), deadline)?;
            }
            self.partition(shelf.collection, deadline)?;
            shelf.upsert(batch, &vectors, deadline)?;
        }
        Ok(Put::Done)
    }

    /// Drops every collection of a tenant.
    pub fn remove_tenant(&self, tenant: TenantId) -> Result<()> {
        Collection::among(&self.collection_names()?, tenant).into_iter().try_for_each(|one| self.drop_collection(one))
    }

    pub fn drop_collection(&self, collection: Collection) -> Result<()> {
        call(PATIENCE, self.client.delete_collection(collection.to_string())).map(drop)
    }

    fn remove_from(&self, collection: Collection, patient: PatientId, deadline: Instant) -> Result<()> {
        match collection.patient {
            Some(owner) if owner == patient => write(deadline, self.client.delete_collection(collection.to_string())),
            Some(_) => Ok(()),
            None => {
                allowing(Code::NotFound, Shelf { client: &self.client, collection, patient }.delete(None, deadline))
            }
        }
    }

    fn create(&self, collection: Collection, width: usize, deadline: Instant) -> Result<()> {
        self.partitioned().retain(|done| *done != collection);
        allowing(Code::Conflict, write(deadline, self.client.create_collection(collection.definition(width))))
    }

    /// Each process does it once, since whoever made the collection may have died before they could.
    fn partition(&self, collection: Collection, deadline: Instant) -> Result<()> {
        if collection.patient.is_some() || self.partitioned().contains(&collection) {
            return Ok(());
        }
        let index = CreateFieldIndexCollectionBuilder::new(collection.to_string(), PATIENT, FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true));
        write(deadline, self.client.create_field_index(index.wait(true)))?;
        self.partitioned().push(collection);
        Ok(())
    }

    fn partitioned(&self) -> std::sync::MutexGuard<'_, Vec<Collection>> {
        self.partitioned.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Shelf<'_> {
    fn upsert(&self, points: &[PointId], vectors: &[Vector], deadline: Instant) -> Result<()> {
        let payload = match self.collection.patient {
            Some(_) => Payload::new(),
            None => Payload::from([(PATIENT, self.patient.to_string().into())]),
        };
        let point = |(id, vector): (_, &Vector)| PointStruct::new(to_qdrant(id), vector.to_vec(), payload.clone());
        let points = points.iter().zip(vectors).map(point).collect_vec();
        write(
            deadline,
            self.client.upsert_points(UpsertPointsBuilder::new(self.collection.to_string(), points).wait(true)),
        )
    }

    fn delete(&self, points: Option<&[PointId]>, deadline: Instant) -> Result<()> {
        let request = DeletePointsBuilder::new(self.collection.to_string()).points(self.filter(points));
        write(deadline, self.client.delete_points(request.wait(true)))
    }
}
