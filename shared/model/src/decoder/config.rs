//! A decoder's shape, from its `config.json`.

use std::f32::consts::TAU;

use candle_core::{Result, bail};
use serde::Deserialize;

use crate::Projection;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Llama,
    /// Also Qwen2.5. Queries, keys and values have biases.
    Qwen2,
    /// Each head's query and key are normalised.
    Qwen3,
}

#[derive(Debug, Clone, Deserialize)]
pub struct DecoderConfig {
    pub model_type: Family,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    #[serde(default)]
    pub attention_bias: bool,
    #[serde(default)]
    pub mlp_bias: bool,
    #[serde(default)]
    use_sliding_window: bool,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    hidden_act: Option<String>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    /// Where Transformers 5 writes the two above.
    rope_parameters: Option<Rope>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f32>,
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl DecoderConfig {
    pub fn kv_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_width(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads.max(1))
    }

    /// Inputs and outputs.
    pub fn widths(&self, projection: Projection) -> (usize, usize) {
        let (width, wide) = (self.hidden_size, self.intermediate_size);
        let queries = self.num_attention_heads * self.head_width();
        match projection {
            Projection::Query => (width, queries),
            Projection::Key | Projection::Value => (width, self.kv_heads() * self.head_width()),
            Projection::Output => (queries, width),
            Projection::Gate | Projection::Up => (width, wide),
            Projection::Down => (wide, width),
        }
    }

    pub fn has_bias(&self, projection: Projection) -> bool {
        match projection {
            Projection::Query | Projection::Key | Projection::Value => {
                self.attention_bias || self.model_type == Family::Qwen2
            }
            Projection::Output => self.attention_bias && self.model_type != Family::Qwen2,
            Projection::Gate | Projection::Up | Projection::Down => self.mlp_bias,
        }
    }

    /// Refuses what the decoder would compute wrongly.
    pub(super) fn check(&self) -> Result<()> {
        let (heads, head_width) = (self.num_attention_heads, self.head_width());
        if [self.num_hidden_layers, self.hidden_size, self.intermediate_size, heads, head_width].contains(&0) {
            bail!("the configuration needs layers, heads and widths");
        }
        if !heads.is_multiple_of(self.kv_heads()) || !head_width.is_multiple_of(2) {
            bail!("the key-value heads must divide the heads, and a head's width must be even");
        }
        if self.use_sliding_window {
            bail!("sliding-window attention is not supported");
        }
        match self.hidden_act.as_deref() {
            None | Some("silu") => Ok(()),
            Some(other) => bail!("the activation {other} is not supported"),
        }
    }

    /// The angle by which each pair of a head's numbers turns from one position to the next.
    pub fn frequencies(&self) -> Result<Vec<f32>> {
        let rope = self.rope_parameters.clone().or(self.rope_scaling.clone()).unwrap_or_default();
        let (base, half) = (rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0), self.head_width() / 2);
        let plain = (0..half).map(|pair| base.powf(pair as f32 / half as f32).recip());
        match rope.rope_type.as_deref().or(rope.r#type.as_deref()) {
            None | Some("default") => Ok(plain.collect()),
            Some("llama3") => Ok(plain.map(|frequency| rope.stretch(frequency)).collect()),
            Some(other) => bail!("the position scaling {other} is not supported"),
        }
    }
}

impl Rope {
    /// Llama 3 slows the pairs that turn seldom, keeps those that turn often, and blends between.
    fn stretch(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings * frequency / TAU;
        let kept = ((turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor)).clamp(0.0, 1.0);
        frequency * (kept + (1.0 - kept) / self.factor)
    }
}
