//! Which lessons each step takes, and at what learning rate. Both follow from the step's number alone.

use anamnesis_core::{Error, Result};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    pub seed: u64,
    pub epochs: usize,
    /// Lessons in a step.
    pub batch: usize,
    /// The peak, from which the rate falls in a line.
    pub learning_rate: f32,
    /// The share of the steps over which the rate rises.
    pub warm_up: f32,
    pub weight_decay: f32,
    /// In steps. The last step is always validated.
    pub validate_every: usize,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { seed: 0, epochs: 1, batch: 8, learning_rate: 1e-3, warm_up: 0.05, weight_decay: 0.0, validate_every: 50 }
    }
}

impl Schedule {
    pub(super) fn check(&self) -> Result<()> {
        let problem = if self.epochs == 0 || self.batch == 0 || self.validate_every == 0 {
            "epochs, batch and validate_every must be at least 1"
        } else if !(self.learning_rate > 0.0 && self.learning_rate <= 1.0) {
            "the learning rate must be above 0 and at most 1"
        } else if ![self.warm_up, self.weight_decay].iter().all(|share| (0.0..=1.0).contains(share)) {
            "warm_up and weight_decay must lie between 0 and 1"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    pub fn steps(&self, lessons: usize) -> usize {
        self.epochs.saturating_mul(lessons.div_ceil(self.batch.max(1)))
    }

    /// Every step's lessons. An epoch's are spread evenly, so that no step rests on a remainder of one or two.
    pub(super) fn batches(&self, lessons: usize) -> impl Iterator<Item = Vec<usize>> {
        let (mut random, steps) = (StdRng::seed_from_u64(self.seed), lessons.div_ceil(self.batch));
        (0..self.epochs).flat_map(move |_| {
            let mut order: Vec<usize> = (0..lessons).collect();
            order.shuffle(&mut random);
            (0..steps).map(move |step| order[step * lessons / steps..(step + 1) * lessons / steps].to_vec())
        })
    }

    /// `step` counts from 1.
    pub(super) fn rate(&self, step: usize, steps: usize) -> f32 {
        let (step, steps) = (step as f32, steps as f32);
        let peak = (self.warm_up * steps).ceil().max(1.0);
        self.learning_rate * (step / peak).min((steps + 1.0 - step) / (steps + 1.0 - peak))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_epoch_takes_every_lesson_once_in_a_new_order() {
        let schedule = Schedule { epochs: 2, batch: 4, ..Schedule::default() };
        let batches: Vec<_> = schedule.batches(9).collect();
        assert_eq!(batches.len(), schedule.steps(9));
        assert!(batches.iter().all(|batch| batch.len() == 3));
        let (mut first, mut second) = (batches[..3].concat(), batches[3..].concat());
        assert_ne!(first, second);
        first.sort_unstable();
        second.sort_unstable();
        assert_eq!([first, second], [Vec::from_iter(0..9), Vec::from_iter(0..9)]);
    }

    #[test]
    fn the_rate_rises_to_its_peak_and_falls_short_of_zero() {
        let schedule = Schedule { learning_rate: 1.0, warm_up: 0.4, ..Schedule::default() };
        assert_eq!([1, 2, 3, 4, 5].map(|step| schedule.rate(step, 5)), [0.5, 1.0, 0.75, 0.5, 0.25]);
    }
}
