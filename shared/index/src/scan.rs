//! The embedded index: opened vectors in memory, so nothing readable is on disk.

use anamnesis_core::{Error, Result, Vector};
use rustc_hash::FxHashMap;

use crate::{PointId, Search, dot, lacking};

pub struct Scan(FxHashMap<PointId, Vector>);

impl FromIterator<(PointId, Vector)> for Scan {
    fn from_iter<T: IntoIterator<Item = (PointId, Vector)>>(points: T) -> Self {
        Self(points.into_iter().collect())
    }
}

impl Search for Scan {
    fn similarities(&self, points: &[PointId], query: &[f32]) -> Result<Vec<f32>> {
        let similarity = |point| match self.0.get(point).ok_or_else(lacking)? {
            vector if vector.len() == query.len() => Ok(dot(vector, query)),
            _ => Err(Error::configuration("the stored vectors were not made by the embedding model in use")),
        };
        points.iter().map(similarity).collect()
    }

    fn vectors(&self, points: &[PointId]) -> Result<Vec<Vector>> {
        points.iter().map(|point| self.0.get(point).cloned().ok_or_else(lacking)).collect()
    }
}
