//! The part that learns. Its tensors have the names that PEFT gives them for sequence classification.

use std::collections::HashMap;

use candle_core::{DType, Device, Module, Result, Tensor, Var};
use candle_nn::{Linear, VarBuilder};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{PREFIX, Pretrained, TRAINED_LAYERS};
use crate::{Arithmetic, Exact, Layers, Names, peft};

const RANK: usize = 8;

/// [`Exact`], with a change of low rank added to each matrix.
struct Adapted {
    base: Exact<'static>,
    trained: VarBuilder<'static>,
}

struct Changed {
    base: Linear,
    down: Linear,
    up: Linear,
}

impl Arithmetic for Adapted {
    type Table = Tensor;
    type Linear = Vec<Changed>;

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.base.tensor(name, shape)
    }

    fn table(&self, name: &str, rows: usize, width: usize) -> Result<Tensor> {
        self.base.table(name, rows, width)
    }

    fn linear(&self, names: &[String], inputs: usize, outputs: usize) -> Result<Vec<Changed>> {
        let changed = |(name, base): (&String, Linear)| {
            let down = candle_nn::linear_no_bias(inputs, RANK, self.trained.pp(name).pp("lora_A"))?;
            Ok(Changed {
                base,
                down,
                up: candle_nn::linear_no_bias(RANK, outputs, self.trained.pp(name).pp("lora_B"))?,
            })
        };
        names.iter().zip(self.base.linear(names, inputs, outputs)?).map(changed).collect()
    }

    fn look_up(table: &Tensor, rows: &[u32]) -> Result<Tensor> {
        Exact::look_up(table, rows)
    }

    fn project(linear: &Vec<Changed>, x: &Tensor) -> Result<Tensor> {
        let parts = linear.iter().map(|part| part.base.forward(x)? + part.up.forward(&part.down.forward(x)?)?);
        Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 1)
    }

    fn project_gelu(linear: &Vec<Changed>, x: &Tensor) -> Result<Tensor> {
        Self::project(linear, x)?.gelu_erf()
    }

    fn add_norm(x: &Tensor, residual: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
        Exact::add_norm(x, residual, gain, bias, epsilon)
    }

    fn attend(qkv: &Tensor, lengths: &[usize], heads: usize) -> Result<Tensor> {
        Exact::attend(qkv, lengths, heads)
    }
}

pub struct Upper {
    layers: Layers<Adapted>,
    hidden: Linear,
    head: Linear,
    device: Device,
}

impl Upper {
    pub fn new(pretrained: &Pretrained, trained: HashMap<String, Tensor>, device: &Device) -> Result<Self> {
        let [base, trained] =
            [pretrained.upper.clone(), trained].map(|all| VarBuilder::from_tensors(all, DType::F32, device));
        let (weights, config) = (Adapted { base: Exact(base), trained: trained.pp(peft::ROOT) }, &pretrained.config);
        let (width, depth) = (config.hidden_size, config.num_hidden_layers);
        Ok(Self {
            layers: Layers::load(&weights, PREFIX, &Names::DISTILBERT, config, depth - TRAINED_LAYERS..depth)?,
            hidden: candle_nn::linear(width, width, weights.trained.pp("pre_classifier"))?,
            head: candle_nn::linear(width, 1, weights.trained.pp("classifier"))?,
            device: device.clone(),
        })
    }

    /// One for each text, given its activations.
    pub fn logits(&self, texts: &[Tensor]) -> Result<Tensor> {
        let lengths: Vec<usize> = texts.iter().map(|text| text.dims()[0]).collect();
        let first = self.layers.run(Tensor::cat(texts, 0)?.to_device(&self.device)?, &lengths, true)?;
        self.head.forward(&self.hidden.forward(&first)?.relu()?)?.squeeze(1)
    }
}

/// Where training starts: the layers as they were, under a random head.
pub fn variables(pretrained: &Pretrained, seed: u64, device: &Device) -> Result<Vec<(String, Var)>> {
    let width = pretrained.config.hidden_size;
    let mut shapes = Vec::new();
    for (name, tensor) in &pretrained.upper {
        if let (Some(name), &[outputs, inputs]) = (name.strip_suffix(".weight"), tensor.dims()) {
            shapes.extend(peft::halves(name).into_iter().zip([vec![RANK, inputs], vec![outputs, RANK]]));
        }
    }
    for (name, outputs) in [("pre_classifier", width), ("classifier", 1)] {
        shapes.extend([(format!("{name}.weight"), vec![outputs, width]), (format!("{name}.bias"), vec![outputs])]);
    }
    shapes.sort();
    let mut random = StdRng::seed_from_u64(seed);
    let variable = |(name, shape): (String, Vec<usize>)| {
        let bound = if shape.len() == 1 || name.contains("lora_B") { 0.0 } else { (shape[1] as f32).sqrt().recip() };
        let values = (0..shape.iter().product()).map(|_| bound * random.random_range(-1.0f32..1.0)).collect();
        Ok((peft::rooted(&name), Var::from_vec(values, shape, device)?))
    };
    shapes.into_iter().map(variable).collect()
}
