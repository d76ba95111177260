//! One sealed vector for each distinct text of a patient. A vector can be turned back into text, so it is patient data.

use anamnesis_core::{Digest, Result, Vector};
use anamnesis_crypto::Lookup;
use diesel::prelude::*;
use half::f16;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::database::CHUNK;
use crate::schema::{VectorRow, vectors};
use crate::{Patient, Transaction};

pub(crate) const VECTOR: &str = "vectors.vector";

impl Patient {
    /// Names a text's vector, here and in the index. It is keyed, so it says nothing of the text.
    pub fn point(&self, model: &str, text: Digest) -> Lookup {
        self.key.lookup([model.as_bytes(), &text.0].concat())
    }
}

impl Transaction<'_> {
    /// For each text, whether it has a vector from `model`.
    pub fn has_vectors(&mut self, patient: &Patient, model: &str, texts: &[Digest]) -> Result<Vec<bool>> {
        let lookups = texts.iter().map(|text| patient.point(model, *text).to_vec()).collect_vec();
        let mut stored = FxHashSet::default();
        for lookups in lookups.chunks(CHUNK) {
            stored.extend(sql!(self.connection, |c| vectors::table
                .filter(vectors::patient.eq(patient.id.as_bytes()))
                .filter(vectors::lookup.eq_any(lookups))
                .select(vectors::lookup)
                .load::<Vec<u8>>(c))?);
        }
        Ok(lookups.iter().map(|lookup| stored.contains(lookup)).collect())
    }

    pub fn add_vectors(&mut self, patient: &Patient, model: &str, new: &[(Digest, Vector)]) -> Result<()> {
        let stored = self.has_vectors(patient, model, &new.iter().map(|(text, _)| *text).collect_vec())?;
        let absent =
            new.iter().zip(stored).filter(|(_, stored)| !stored).map(|(new, _)| new).unique_by(|(text, _)| *text);
        let rows = absent
            .map(|(text, vector)| {
                let lookup = patient.point(model, *text).to_vec();
                let halves = vector.iter().flat_map(|value| f16::from_f32(*value).to_le_bytes()).collect_vec();
                let vector = patient.seal(VECTOR, &lookup, &halves);
                VectorRow {
                    patient: patient.id.as_bytes().to_vec(),
                    lookup,
                    tenant: patient.tenant.as_bytes().to_vec(),
                    vector,
                }
            })
            .collect_vec();
        for rows in rows.chunks(CHUNK) {
            sql!(self.connection, |c| diesel::insert_into(vectors::table).values(rows).execute(c))?;
        }
        if rows.is_empty() { Ok(()) } else { self.post(patient.id) }
    }

    /// For each text, its vector from `model` if one is stored.
    pub fn vectors(&mut self, patient: &Patient, model: &str, texts: &[Digest]) -> Result<Vec<Option<Vector>>> {
        self.vectors_at(patient, &texts.iter().map(|text| patient.point(model, *text)).collect_vec())
    }

    /// For each of [`Patient::point`], its vector if one is stored.
    pub fn vectors_at(&mut self, patient: &Patient, points: &[Lookup]) -> Result<Vec<Option<Vector>>> {
        let mut stored: FxHashMap<Vec<u8>, Vector> = FxHashMap::default();
        for lookups in points.iter().unique().map(|point| &point[..]).collect_vec().chunks(CHUNK) {
            let rows = vectors::table.filter(vectors::patient.eq(patient.id.as_bytes()));
            let rows = rows.filter(vectors::lookup.eq_any(lookups)).select((vectors::lookup, vectors::vector));
            for (lookup, sealed) in sql!(self.connection, |c| rows.load::<(Vec<u8>, Vec<u8>)>(c))? {
                let halves = patient.open(VECTOR, &lookup, sealed)?;
                let values = halves.as_chunks().0.iter().map(|half| f16::from_le_bytes(*half).to_f32());
                stored.insert(lookup, values.collect());
            }
        }
        Ok(points.iter().map(|point| stored.get(&point[..]).cloned()).collect())
    }

    /// Drops every vector of a chart, so that none outlasts a text that has left it.
    pub fn drop_vectors(&mut self, patient: &Patient) -> Result<()> {
        let rows = vectors::table.filter(vectors::patient.eq(patient.id.as_bytes()));
        sql!(self.connection, |c| diesel::delete(rows).execute(c))?;
        self.post(patient.id)
    }

    /// Drops a chart's vectors but for `kept`, and returns how many went.
    pub fn prune_vectors(&mut self, patient: &Patient, kept: &[Lookup]) -> Result<usize> {
        let kept: FxHashSet<&[u8]> = kept.iter().map(|point| &point[..]).collect();
        let own = vectors::table.filter(vectors::patient.eq(patient.id.as_bytes()));
        let mut others: Vec<Vec<u8>> = sql!(self.connection, |c| own.select(vectors::lookup).load(c))?;
        others.retain(|lookup| !kept.contains(&lookup[..]));
        for lookups in others.chunks(CHUNK) {
            sql!(self.connection, |c| diesel::delete(own.filter(vectors::lookup.eq_any(lookups))).execute(c))?;
        }
        Ok(others.len())
    }
}
