//! Vector search within one patient, by an exact [`Scan`] in memory or by [`Qdrant`].

mod qdrant;
mod scan;

use anamnesis_core::{Result, Vector};

pub use qdrant::{Collection, Layout, Place, Put, Qdrant, Settings, Shelf};
pub use scan::Scan;

/// Names one text's vector from one model. It never comes to name another, so a point cannot be out of date.
pub type PointId = [u8; 16];

/// One patient's vectors.
///
/// The caller names the points, from what SQL shows this reader now, so whatever else an index holds cannot be found.
/// An index that lacks any of them fails with `NotFound`: an answer is whole, or there is none.
pub trait Search {
    /// The dot product of `query` with each of the points, in their order.
    fn similarities(&self, points: &[PointId], query: &[f32]) -> Result<Vec<f32>>;

    fn vectors(&self, points: &[PointId]) -> Result<Vec<Vector>>;

    /// The weighted sum of the points: a query for more like them.
    fn blend(&self, weights: &[(PointId, f32)]) -> Result<Vec<f32>> {
        let vectors = self.vectors(&weights.iter().map(|(point, _)| *point).collect::<Vec<_>>())?;
        let mut sum = vec![0.0; vectors.first().map_or(0, |vector| vector.len())];
        for (vector, (_, weight)) in vectors.iter().zip(weights) {
            sum.iter_mut().zip(vector.iter()).for_each(|(sum, x)| *sum += weight * x);
        }
        Ok(sum)
    }
}

fn lacking() -> anamnesis_core::Error {
    anamnesis_core::Error::not_found("the index lacks some of this chart's vectors")
}

/// The positions of the `count` highest scores, best first. Of equals, the later comes first.
pub fn best(scores: &[f32], count: usize) -> Vec<usize> {
    let better = |&a: &usize, &b: &usize| scores[b].total_cmp(&scores[a]).then(b.cmp(&a));
    let mut positions: Vec<usize> = (0..scores.len()).collect();
    if count < positions.len() {
        positions.select_nth_unstable_by(count, better);
        positions.truncate(count);
    }
    positions.sort_unstable_by(better);
    positions
}

/// Keeps several sums, since the compiler may not reorder a single one to vectorise it.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
