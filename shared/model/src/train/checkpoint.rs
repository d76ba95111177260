//! All that a run has done so far, and its form as bytes.

use std::collections::HashMap;

use anamnesis_core::{Error, Result};
use candle_core::{Device, Tensor};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::optimiser::{AdamW, Values, numbers};
use super::{Point, Schedule};

const HISTORY: &str = "history";

pub struct State {
    pub history: History,
    pub optimiser: AdamW,
    /// The weights at the lowest validation loss; empty before the first.
    pub best: Values,
}

#[derive(Serialize, Deserialize)]
pub struct History {
    pub run: Run,
    pub curve: Vec<Point>,
}

/// What must be the same for a checkpoint to be taken up.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub schedule: Schedule,
    pub lessons: usize,
    pub fingerprint: String,
}

impl History {
    /// The first step with the lowest validation loss.
    pub fn best_step(&self) -> Option<usize> {
        let validated = self.curve.iter().filter_map(|point| Some((point.validation_loss?, point.step)));
        validated.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, step)| step)
    }
}

impl State {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let AdamW { weights, means, variances } = &self.optimiser;
        let mut tensors = Vec::new();
        for (name, values) in [("weights", weights), ("means", means), ("variances", variances), ("best", &self.best)] {
            for (at, values) in values.iter().enumerate() {
                let tensor = Tensor::new(values.as_slice(), &Device::Cpu).map_err(Error::internal)?;
                tensors.push((format!("{name}.{at}"), tensor));
            }
        }
        let history = serde_json::to_string(&self.history).map_err(Error::internal)?;
        safetensors::serialize(tensors, Some(HashMap::from([(HISTORY.into(), history)]))).map_err(Error::internal)
    }

    /// Takes up where `checkpoint` left off.
    pub fn restore(&mut self, checkpoint: &[u8]) -> Result<()> {
        let damaged = || Error::invalid("the checkpoint is damaged: start the run again");
        let foreign = || Error::conflict("the checkpoint is of a run with other settings or data: start the run again");
        let (_, header) = SafeTensors::read_metadata(checkpoint).map_err(|_| damaged())?;
        let history = header.metadata().as_ref().and_then(|metadata| metadata.get(HISTORY)).ok_or_else(damaged)?;
        let history: History = serde_json::from_str(history).map_err(|_| damaged())?;
        if history.run != self.history.run {
            return Err(foreign());
        }
        let tensors = candle_core::safetensors::load_buffer(checkpoint, &Device::Cpu).map_err(|_| damaged())?;
        let read = |name: &str| -> Result<Values> {
            let one = |(at, like): (usize, &Vec<f32>)| {
                let tensor = tensors.get(&format!("{name}.{at}")).filter(|tensor| tensor.elem_count() == like.len());
                numbers(tensor.ok_or_else(foreign)?).map_err(|_| damaged())
            };
            self.optimiser.weights.iter().enumerate().map(one).collect()
        };
        let best = if history.best_step().is_some() { read("best")? } else { Vec::new() };
        let optimiser = AdamW { weights: read("weights")?, means: read("means")?, variances: read("variances")? };
        *self = Self { history, optimiser, best };
        Ok(())
    }
}
