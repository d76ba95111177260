//! Teaches a cross-encoder to say yes or no of a pair of texts, by an adapter on each of its matrices.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anamnesis_core::{Error, Result};
use candle_core::safetensors::load_buffer;
use candle_core::{DType, Device, Tensor, Var};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rayon::prelude::*;
use safetensors::SafeTensors;

use super::classifier::cross_entropy;
use super::fast::{Fast, Tuned};
use super::{Outcome, Schedule, Task, Watch, gradients_of, run};
use crate::{Config, CrossEncoder, Int8, Pair, Tokenizer, Tokens, hub, peft};

const RANK: usize = 8;
/// In tokens: room for the longest sentence that is checked, and its evidence.
pub(crate) const LONGEST: usize = 510;
/// Pairs whose steps stay in a core's cache together.
const TOGETHER: usize = 4;

/// A query, a text, and whether they go together.
pub type Labelled = (String, String, bool);

/// `model` is the folder of a cross-encoder. The result is safetensors under the names that PEFT uses.
pub fn train(
    model: &Path,
    examples: [&[Labelled]; 2],
    schedule: &Schedule,
    watch: Watch,
) -> Result<(Vec<u8>, Outcome)> {
    let lessons = Lessons::new(model, examples, schedule.seed)?;
    let outcome = run(&lessons, schedule, None, watch)?;
    let half = |(name, variable): &(String, Var)| {
        let half = if name.contains(".lora_B.") { variable.t()? } else { variable.as_tensor().clone() };
        Ok((peft::rooted(name), half.to_dtype(DType::BF16)?.contiguous()?))
    };
    let halves: Vec<_> =
        lessons.variables.iter().map(half).collect::<candle_core::Result<_>>().map_err(Error::internal)?;
    Ok((safetensors::serialize(halves, None).map_err(Error::internal)?, outcome))
}

/// What [`train`] wrote, ready to serve.
pub(crate) fn tuned(base: Int8, safetensors: &[u8]) -> candle_core::Result<Tuned<Int8>> {
    let halves: HashMap<_, _> = load_buffer(safetensors, &Device::Cpu)?;
    let mut pairs = BTreeMap::new();
    for (name, down) in &halves {
        if let Some(matrix) = peft::module(name)
            && let Some(up) = halves.get(&peft::halves(&peft::rooted(matrix))[1])
        {
            let (down, up) = (down.to_dtype(DType::F32)?, up.t()?.contiguous()?.to_dtype(DType::F32)?);
            pairs.insert(matrix.to_owned(), Pair { down, up });
        }
    }
    Ok(Tuned { base, pairs })
}

struct Lessons {
    variables: Vec<(String, Var)>,
    model: CrossEncoder<Tuned<Fast>>,
    training: Vec<(Tokens, bool)>,
    validation: Vec<(Tokens, bool)>,
}

impl Lessons {
    fn new(folder: &Path, [training, validation]: [&[Labelled]; 2], seed: u64) -> Result<Self> {
        let config: Config = hub::read_json(&folder.join(hub::CONFIG))?;
        let tokenizer = Tokenizer::load(&folder.join(hub::TOKENIZER), LONGEST)?;
        let encoded = |examples: &[Labelled]| -> Result<Vec<_>> {
            let encode =
                |(query, text, label): &Labelled| Ok((tokenizer.tokens((text.as_str(), query.as_str()))?, *label));
            examples.iter().map(encode).collect()
        };
        let (variables, model) = student(&folder.join(hub::WEIGHTS), &config, seed).map_err(Error::internal)?;
        Ok(Self { variables, model, training: encoded(training)?, validation: encoded(validation)? })
    }

    /// Their part in a mean over `among` examples.
    fn loss<'a>(
        &self,
        examples: impl Iterator<Item = &'a (Tokens, bool)>,
        among: usize,
    ) -> candle_core::Result<Tensor> {
        let (pairs, labels): (Vec<_>, Vec<_>) = examples.cloned().unzip();
        cross_entropy(&self.model.forward(&pairs)?, &labels)? * (labels.len() as f64 / among as f64)
    }
}

type Student = (Vec<(String, Var)>, CrossEncoder<Tuned<Fast>>);

fn student(weights: &Path, config: &Config, seed: u64) -> candle_core::Result<Student> {
    let (file, mut random) = (std::fs::read(weights)?, StdRng::seed_from_u64(seed));
    let file = SafeTensors::deserialize(&file)?;
    let matrices = file.iter().filter_map(|(name, tensor)| match (name.strip_suffix(".weight")?, tensor.shape()) {
        (name, &[outputs, inputs]) if !name.contains("embeddings") && outputs >= RANK => {
            Some((name, (inputs, outputs)))
        }
        _ => None,
    });
    let (mut variables, mut pairs) = (Vec::new(), BTreeMap::new());
    for (name, widths) in BTreeMap::from_iter(matrices) {
        let blank = Pair::blank(RANK, widths, &mut random, &Device::Cpu)?;
        let (down, up) = (Var::from_tensor(&blank.down)?, Var::from_tensor(&blank.up)?);
        pairs.insert(name.to_owned(), Pair { down: down.as_tensor().clone(), up: up.as_tensor().clone() });
        variables.extend(peft::halves(name).into_iter().zip([down, up]));
    }
    Ok((variables, CrossEncoder::load(&Tuned { base: Fast(Int8::open(weights)?), pairs }, config)?))
}

impl Task for Lessons {
    fn variables(&self) -> &[(String, Var)] {
        &self.variables
    }

    fn lessons(&self) -> usize {
        self.training.len()
    }

    fn gradients(&self, batch: &[usize]) -> candle_core::Result<(f32, Vec<Tensor>)> {
        let part = |some: &[usize]| {
            gradients_of(&self.loss(some.iter().map(|&lesson| &self.training[lesson]), batch.len())?, &self.variables)
        };
        let mut parts: Vec<_> = batch.par_chunks(TOGETHER).map(part).collect::<candle_core::Result<_>>()?;
        let first = parts.swap_remove(0);
        parts.into_iter().try_fold(first, |(sum, sums), (loss, gradients)| {
            let sums = sums.iter().zip(gradients).map(|(sum, gradient)| sum + gradient);
            Ok((sum + loss, sums.collect::<candle_core::Result<_>>()?))
        })
    }

    fn validation_loss(&self) -> candle_core::Result<Option<f32>> {
        let part = |some: &[_]| self.loss(some.iter(), self.validation.len())?.to_scalar::<f32>();
        let parts: Vec<_> = self.validation.par_chunks(TOGETHER).map(part).collect::<candle_core::Result<_>>()?;
        Ok((!parts.is_empty()).then(|| parts.iter().sum()))
    }
}

#[cfg(test)]
mod tests {
    use candle_nn::VarBuilder;
    use rand::RngExt;

    use super::*;
    use crate::{Exact, Models};

    /// Eight bits are too coarse for finite differences, so the slope is that of the same model in 32.
    #[test]
    fn every_tensor_has_the_gradient_that_finite_differences_give() -> candle_core::Result<()> {
        let folder = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into)).judge_folder().unwrap();
        let examples = [("Why was it stopped?".to_owned(), "It was begun for a cough.".to_owned(), true)];
        let (lessons, mut random) = (Lessons::new(&folder, [&examples, &[]], 0).unwrap(), StdRng::seed_from_u64(1));
        // While one of LoRA's two factors is zero, the other has no gradient.
        for (_, up) in lessons.variables.iter().skip(1).step_by(2) {
            let noise = (0..up.elem_count()).map(|_| random.random_range(-0.01f32..0.01)).collect();
            up.set(&Tensor::from_vec(noise, up.shape(), &Device::Cpu)?)?;
        }
        let (gradients, config) = (lessons.gradients(&[0])?.1, hub::read_json(&folder.join(hub::CONFIG)).unwrap());
        let mut merged = candle_core::safetensors::load(folder.join(hub::WEIGHTS), &Device::Cpu)?;
        let matrix = |at: usize| lessons.variables[at / 2 * 2].0.replace(".lora_A.", ".");
        let half = |at: usize| lessons.variables[at].1.detach();
        for at in (0..gradients.len()).step_by(2) {
            merged.insert(matrix(at), (&merged[&matrix(at)] + half(at + 1).t()?.matmul(&half(at))?)?);
        }
        for (at, gradient) in gradients.iter().enumerate() {
            let length = f64::from(gradient.sqr()?.sum_all()?.sqrt()?.to_scalar::<f32>()?);
            let change =
                if at % 2 == 0 { half(at + 1).t()?.matmul(gradient)? } else { gradient.t()?.matmul(&half(at - 1))? };
            let loss_at = |distance: f64| -> candle_core::Result<f64> {
                let mut moved = merged.clone();
                moved.insert(matrix(at), (&merged[&matrix(at)] + (&change * (distance / length))?)?);
                let model =
                    CrossEncoder::load(&Exact(VarBuilder::from_tensors(moved, DType::F32, &Device::Cpu)), &config)?;
                let logits = model.forward(std::slice::from_ref(&lessons.training[0].0))?;
                Ok(cross_entropy(&logits, &[true])?.to_scalar::<f32>()?.into())
            };
            let slope = (loss_at(0.02)? - loss_at(-0.02)?) / 0.04;
            assert!(
                length > 0.0 && (slope / length - 1.0).abs() < 0.2,
                "{}: {slope}, not {length}",
                lessons.variables[at].0
            );
        }
        Ok(())
    }
}
