//! The Llama models of candle-transformers, as they come.

use std::fs;
use std::path::Path;

use anamnesis_model::GeneratorFiles;
use candle_core::quantized::gguf_file;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::{llama, quantized_llama};

use crate::{PROMPT, Result, Speed, WRITTEN, fastest};

pub fn full(files: &GeneratorFiles, folder: &Path, prompt: &[u32]) -> Result<Speed> {
    let config =
        serde_json::from_slice::<llama::LlamaConfig>(&fs::read(folder.join("config.json"))?)?.into_config(false);
    let model = llama::Llama::load(files.exact(&Device::Cpu)?.0, &config)?;
    let empty = llama::Cache::new(true, DType::F32, &config, &Device::Cpu)?;
    let mut cache = empty.clone();
    speed(prompt, |tokens, position| {
        if position == 0 {
            cache = empty.clone();
        }
        model.forward(tokens, position, &mut cache)
    })
}

pub fn quantised(gguf: &str, prompt: &[u32]) -> Result<Speed> {
    let mut file = fs::File::open(gguf)?;
    let content = gguf_file::Content::read(&mut file)?;
    let mut model = quantized_llama::ModelWeights::from_gguf(content, &mut file, &Device::Cpu)?;
    speed(prompt, |tokens, position| model.forward(tokens, position))
}

fn speed(prompt: &[u32], mut forward: impl FnMut(&Tensor, usize) -> candle_core::Result<Tensor>) -> Result<Speed> {
    let mut step = |tokens: &[u32], at| Ok(forward(&Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?, at).map(drop)?);
    let (prefill, mut positions) = (fastest(|| step(prompt, 0))?, PROMPT..);
    let decode = fastest(|| prompt[..WRITTEN].chunks(1).zip(&mut positions).try_for_each(|(it, at)| step(it, at)))?;
    Ok(Speed { prefill: PROMPT as f64 / prefill, decode: WRITTEN as f64 / decode })
}
