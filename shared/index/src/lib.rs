//! Vector search within one patient: an exact scan in memory, so nothing is missed and nothing readable is on disk.

use anamnesis_core::{Error, Result, Vector};

#[derive(Default)]
pub struct VectorIndex {
    vectors: Vec<Vector>,
}

impl VectorIndex {
    pub fn new(vectors: Vec<Vector>) -> Self {
        Self { vectors }
    }

    /// The dot product of `query` with each vector, in their order.
    pub fn similarities(&self, query: &[f32]) -> Result<Vec<f32>> {
        if self.vectors.iter().any(|vector| vector.len() != query.len()) {
            return Err(Error::configuration("the stored vectors were not made by the embedding model in use"));
        }
        Ok(self.vectors.iter().map(|vector| dot(vector, query)).collect())
    }

    /// The weighted sum of the vectors at these positions: a query for more like them.
    pub fn blend(&self, weights: &[(usize, f32)]) -> Vec<f32> {
        let mut sum = vec![0.0; self.vectors.first().map_or(0, |vector| vector.len())];
        for &(position, weight) in weights {
            sum.iter_mut().zip(self.vectors[position].iter()).for_each(|(sum, x)| *sum += weight * x);
        }
        sum
    }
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
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis(axis: usize) -> Vector {
        (0..20).map(|i| f32::from(i == axis)).collect()
    }

    #[test]
    fn a_blend_is_as_similar_to_each_vector_as_its_weight() {
        let index = VectorIndex::new(vec![axis(0), axis(7), axis(19)]);
        assert_eq!(index.similarities(&index.blend(&[(1, 0.25), (2, 0.75)])).unwrap(), [0.0, 0.25, 0.75]);
    }

    #[test]
    fn vectors_of_another_width_are_refused() {
        assert!(VectorIndex::new(vec![axis(0)]).similarities(&[1.0]).is_err());
    }

    #[test]
    fn the_best_come_first_and_ties_go_to_the_later() {
        let scores = [0.5, 0.9, 0.5, -1.0];
        assert_eq!(best(&scores, 2), [1, 2]);
        assert_eq!(best(&scores, 9), [1, 2, 0, 3]);
        assert!(best(&scores, 0).is_empty() && best(&[], 3).is_empty());
    }
}
