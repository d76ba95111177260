//! Training the classifier on labelled texts.

use anamnesis_core::{Deidentified, Digest, Error, Result};
use candle_core::{DType, Device, Tensor, Var};
use serde_json::json;

use super::Pretrained;
use super::adapted::{self, Upper};
use crate::peft;
use crate::train::{Outcome, Schedule, Task, Watch, gradients_of, run};

/// A label is never quite certain, which keeps the chances apart enough for a threshold to mean something.
const SMOOTHING: f32 = 0.02;
const VALIDATION_BATCH: usize = 32;

/// A text, and whether it is of the class.
pub type Labelled = (Deidentified, bool);

pub(super) struct Lessons {
    variables: Vec<(String, Var)>,
    upper: Upper,
    training: Vec<(Tensor, bool)>,
    validation: Vec<(Tensor, bool)>,
    fingerprint: String,
}

impl Lessons {
    pub(super) fn new(
        pretrained: &Pretrained,
        [training, validation]: [&[Labelled]; 2],
        seed: u64,
        device: &Device,
    ) -> Result<Self> {
        let encoded = |examples: &[Labelled]| -> Result<Vec<_>> {
            let activations = pretrained.activations(examples.iter().map(|(text, _)| text))?;
            Ok(activations.into_iter().zip(examples.iter().map(|(_, label)| *label)).collect())
        };
        let variables = adapted::variables(pretrained, seed, device).map_err(Error::internal)?;
        let tensors = variables.iter().map(|(name, variable)| (name.clone(), variable.as_tensor().clone())).collect();
        Ok(Self {
            upper: Upper::new(pretrained, tensors, device).map_err(Error::internal)?,
            variables,
            training: encoded(training)?,
            validation: encoded(validation)?,
            fingerprint: Digest::of(json!([training, validation]).to_string()).to_string(),
        })
    }

    fn loss<'a>(&self, examples: impl Iterator<Item = &'a (Tensor, bool)>) -> candle_core::Result<Tensor> {
        let (texts, labels): (Vec<_>, Vec<_>) = examples.cloned().unzip();
        cross_entropy(&self.upper.logits(&texts)?, &labels)
    }
}

/// The mean, over a logit for each label.
pub(in crate::train) fn cross_entropy(logits: &Tensor, labels: &[bool]) -> candle_core::Result<Tensor> {
    let targets = labels.iter().map(|&label| if label { 1.0 - SMOOTHING } else { SMOOTHING });
    // In this form it cannot overflow.
    let softplus = (logits.relu()? + (logits.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
    (softplus - logits.mul(&Tensor::from_iter(targets, logits.device())?)?)?.mean_all()
}

impl Task for Lessons {
    fn variables(&self) -> &[(String, Var)] {
        &self.variables
    }

    fn lessons(&self) -> usize {
        self.training.len()
    }

    fn gradients(&self, batch: &[usize]) -> candle_core::Result<(f32, Vec<Tensor>)> {
        gradients_of(&self.loss(batch.iter().map(|&lesson| &self.training[lesson]))?, &self.variables)
    }

    fn validation_loss(&self) -> candle_core::Result<Option<f32>> {
        let sums = self.validation.chunks(VALIDATION_BATCH);
        let sums = sums.map(|batch| Ok(self.loss(batch.iter())?.to_scalar::<f32>()? * batch.len() as f32));
        let sum: f32 = sums.sum::<candle_core::Result<_>>()?;
        Ok((!self.validation.is_empty()).then(|| sum / self.validation.len() as f32))
    }

    fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }
}

impl Pretrained {
    /// From training and validation examples, to safetensors.
    pub fn train(
        &self,
        examples: [&[Labelled]; 2],
        schedule: &Schedule,
        device: &Device,
        resume: Option<&[u8]>,
        watch: Watch,
    ) -> Result<(Vec<u8>, Outcome)> {
        let lessons = Lessons::new(self, examples, schedule.seed, device)?;
        let outcome = run(&lessons, schedule, resume, watch)?;
        let halved = lessons.variables.iter().map(|(name, variable)| Ok((name, variable.to_dtype(DType::F16)?)));
        let halved: Vec<_> = halved.collect::<candle_core::Result<_>>().map_err(Error::internal)?;
        Ok((safetensors::serialize(halved, None).map_err(Error::internal)?, outcome))
    }
}

/// PEFT's `adapter_config.json`, for a model with one label.
pub fn peft_config(base: &str, safetensors: &[u8]) -> Result<String> {
    peft::config(base, "SEQ_CLS", &["pre_classifier", "classifier"], safetensors)
}
