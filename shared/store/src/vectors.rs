//! One sealed vector for each distinct text of a patient. A vector can be turned back into text, so it is patient data.

use anamnesis_core::{Digest, Result, Vector};
use diesel::prelude::*;
use half::f16;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::database::CHUNK;
use crate::schema::{VectorRow, vectors};
use crate::{Patient, Transaction};

pub(crate) const VECTOR: &str = "vectors.vector";

fn lookup(patient: &Patient, model: &str, text: Digest) -> Vec<u8> {
    patient.key.lookup([model.as_bytes(), &text.0].concat()).to_vec()
}

impl Transaction<'_> {
    /// For each text, whether it has a vector from `model`.
    pub fn has_vectors(&mut self, patient: &Patient, model: &str, texts: &[Digest]) -> Result<Vec<bool>> {
        let lookups = texts.iter().map(|text| lookup(patient, model, *text)).collect_vec();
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
                let lookup = lookup(patient, model, *text);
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
        Ok(())
    }

    /// For each text, its vector from `model` if one is stored.
    pub fn vectors(&mut self, patient: &Patient, model: &str, texts: &[Digest]) -> Result<Vec<Option<Vector>>> {
        let query = vectors::table
            .filter(vectors::patient.eq(patient.id.as_bytes()))
            .select((vectors::lookup, vectors::vector));
        let stored: FxHashMap<_, _> =
            sql!(self.connection, |c| query.load::<(Vec<u8>, Vec<u8>)>(c))?.into_iter().collect();
        let open = |(lookup, sealed): (&Vec<u8>, &Vec<u8>)| {
            let halves = patient.open(VECTOR, lookup, sealed.clone())?;
            Ok(halves.as_chunks().0.iter().map(|half| f16::from_le_bytes(*half).to_f32()).collect())
        };
        texts.iter().map(|text| stored.get_key_value(&lookup(patient, model, *text)).map(open).transpose()).collect()
    }

    /// Drops every vector of a chart, so that none outlasts a text that has left it.
    pub fn drop_vectors(&mut self, patient: &Patient) -> Result<()> {
        let rows = vectors::table.filter(vectors::patient.eq(patient.id.as_bytes()));
        sql!(self.connection, |c| diesel::delete(rows).execute(c)).map(drop)
    }
}
