//! Text to tokens, and tokens to batches.

use std::path::Path;

use anamnesis_core::{Error, Result};
use rayon::prelude::*;
use tokenizers::{EncodeInput, TruncationParams};

use crate::int8::cores::sharing;

/// Tokens that are worth waking another core for.
const SHARED_TOKENS: usize = 32;
/// Tokens in a batch: enough to pay for reading the weights, and few enough to stay in a core's cache.
const BATCH_TOKENS: usize = 128;

#[derive(Clone)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// 1 for the second text of a pair.
    pub segments: Vec<u32>,
}

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// Reads a `tokenizer.json`. Texts are cut to `longest` tokens.
    pub fn load(path: &Path, longest: usize) -> Result<Self> {
        let unreadable = |error| Error::configuration(error).at(path.display());
        let mut tokenizer = tokenizers::Tokenizer::from_file(path).map_err(unreadable)?;
        let truncation = TruncationParams { max_length: longest, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unreadable)?;
        // "[SEP]" in a note is text, not a separator.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    /// Of a text, or of a pair of texts.
    pub fn tokens<'a>(&self, input: impl Into<EncodeInput<'a>>) -> Result<Tokens> {
        let encoding = self.0.encode_fast(input, true).map_err(Error::internal)?;
        Ok(Tokens { ids: encoding.get_ids().to_vec(), segments: encoding.get_type_ids().to_vec() })
    }
}

/// Runs `model` over all of `texts` on every core, and keeps their order.
pub fn in_batches<T: Send>(
    texts: &[Tokens],
    model: impl Fn(&[Tokens]) -> candle_core::Result<Vec<T>> + Sync + Send,
) -> Result<Vec<T>> {
    let cores = rayon::current_num_threads();
    let (batches, tokens) = (batches(texts, cores), texts.iter().map(|text| text.ids.len()).sum::<usize>());
    let are_few = batches.len() < cores && tokens >= SHARED_TOKENS * batches.len();
    let run = || -> candle_core::Result<Vec<Vec<T>>> { batches.into_par_iter().with_max_len(1).map(model).collect() };
    let results = if are_few { sharing(run) } else { run() };
    Ok(results.map_err(Error::internal)?.into_iter().flatten().collect())
}

fn batches(mut texts: &[Tokens], cores: usize) -> Vec<&[Tokens]> {
    let total: usize = texts.iter().map(|text| text.ids.len()).sum();
    let (budget, mut batches) = (BATCH_TOKENS.min(total.div_ceil(cores)), Vec::new());
    while !texts.is_empty() {
        let mut taken = 0;
        let last = texts.iter().position(|text| {
            taken += text.ids.len();
            taken >= budget
        });
        let (batch, rest) = texts.split_at(last.map_or(texts.len(), |last| last + 1));
        batches.push(batch);
        texts = rest;
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(lengths: &[usize], cores: usize) -> Vec<usize> {
        let texts: Vec<_> = lengths.iter().map(|&n| Tokens { ids: vec![0; n], segments: vec![0; n] }).collect();
        batches(&texts, cores).iter().map(|batch| batch.len()).collect()
    }

    #[test]
    fn batches_fill_a_token_budget_and_small_work_is_shared_between_cores() {
        assert_eq!(sizes(&[256, 64, 64, 8], 1), [1, 2, 1]);
        assert_eq!(sizes(&[8, 8, 8, 8], 2), [2, 2]);
        assert!(sizes(&[], 2).is_empty());
    }
}
