//! The two heads on the encoder: a vector for a text, and a relevance for a pair of texts.

use anamnesis_core::Vector;
use candle_core::{Module, Result, Tensor};
use candle_nn::Linear;

use crate::{Arithmetic, Config, Encoder, Tokens};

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
}

impl<A: Arithmetic> CrossEncoder<A> {
    pub fn load(weights: &A, config: &Config) -> Result<Self> {
        let width = config.hidden_size;
        let (weight, bias) =
            (weights.tensor("classifier.weight", &[1, width])?, weights.tensor("classifier.bias", &[1])?);
        Ok(Self {
            encoder: Encoder::load(weights, "bert.", config)?,
            pooler: weights.linear(&["bert.pooler.dense".to_owned()], width, width)?,
            classifier: Linear::new(weight, Some(bias)),
        })
    }

    /// A logit for each pair.
    pub fn forward(&self, pairs: &[Tokens]) -> Result<Tensor> {
        let pooled = A::project(&self.pooler, &self.encoder.first_token(pairs)?)?.tanh()?;
        self.classifier.forward(&pooled)?.squeeze(1)
    }
}
