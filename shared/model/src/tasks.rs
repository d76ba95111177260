//! The two heads on the encoder: a vector for a text, and a relevance for a pair of texts.

use anamnesis_core::Vector;
use candle_core::{Module, Result, Tensor};
use candle_nn::Linear;

use crate::{Arithmetic, Config, Encoder, Kin, Tokens};

pub struct SentenceEncoder<A: Arithmetic>(Encoder<A>);

impl<A: Arithmetic> SentenceEncoder<A> {
    pub fn load(weights: &A, config: &Config) -> Result<Self> {
        Encoder::load(weights, "", config).map(Self)
    }

    /// A row for each text: the mean of its tokens, at unit length.
    pub fn forward(&self, texts: &[Tokens]) -> Result<Tensor> {
        let tokens = self.0.every_token(texts)?;
        let (mut sums, mut start) = (Vec::new(), 0);
        for text in texts {
            sums.push(tokens.narrow(0, start, text.ids.len())?.t()?.contiguous()?.sum(1)?);
            start += text.ids.len();
        }
        let sums = Tensor::stack(&sums, 0)?;
        sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)
    }

    pub fn vectors(&self, texts: &[Tokens]) -> Result<Vec<Vector>> {
        Ok(self.forward(texts)?.to_vec2::<f32>()?.into_iter().map(Vector::from).collect())
    }
}

pub struct CrossEncoder<A: Arithmetic> {
    encoder: Encoder<A>,
    pooler: A::Linear,
    classifier: Linear,
    signs: Linear,
}

impl<A: Arithmetic> CrossEncoder<A> {
    pub fn load(weights: &A, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        // BERT's head gives a relevance. RoBERTa's gives contradiction, entailment and neither, here set against each other.
        let (prefix, pooler, head, signs) = match config.model_type {
            Kin::Bert => ("bert.", "bert.pooler.dense", "classifier", &[1f32][..]),
            Kin::Roberta => ("roberta.", "classifier.dense", "classifier.out_proj", &[-0.25, 0.5, -0.25][..]),
        };
        let weight = weights.tensor(&format!("{head}.weight"), &[signs.len(), width])?;
        let bias = weights.tensor(&format!("{head}.bias"), &[signs.len()])?;
        let signs = Tensor::new(signs, weight.device())?.unsqueeze(0)?;
        Ok(Self {
            encoder: Encoder::load(weights, prefix, config)?,
            pooler: weights.linear(&[pooler.to_owned()], width, width)?,
            classifier: Linear::new(weight, Some(bias)),
            signs: Linear::new(signs, None),
        })
    }

    /// A logit for each pair.
    pub fn forward(&self, pairs: &[Tokens]) -> Result<Tensor> {
        let pooled = A::project(&self.pooler, &self.encoder.first_token(pairs)?)?.tanh()?;
        self.signs.forward(&self.classifier.forward(&pooled)?)?.squeeze(1)
    }
}
