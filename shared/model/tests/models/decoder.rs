//! Both arithmetics against `decoder.json`, which `decoder.py` had Transformers and PEFT compute.

use std::collections::HashMap;
use std::fs;
use std::sync::{Arc, LazyLock};

use anamnesis_model::{Decoder, DecoderArithmetic, DecoderConfig, Exact, Int8, Lora, Past, Projection, Sequence};
use candle_core::{DType, Device, Tensor, Var};
use candle_nn::{VarBuilder, VarMap};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::MODELS;

#[derive(Deserialize)]
pub struct Reference {
    tokens: Vec<u32>,
    pub tiny: Vec<Tiny>,
    pub published: Published,
}

#[derive(Deserialize)]
pub struct Tiny {
    config: Value,
    logits: Vec<f32>,
    adapted: Vec<f32>,
}

#[derive(Deserialize)]
pub struct Published {
    pub system: String,
    pub user: String,
    pub tokens: Vec<u32>,
    likeliest: Vec<(usize, f32)>,
    pub text: String,
}

pub static REFERENCE: LazyLock<Reference> =
    LazyLock::new(|| serde_json::from_str(include_str!("decoder.json")).unwrap());

/// As `decoder.py` makes them.
fn weights(seed: &str, shape: &[usize]) -> Tensor {
    let mut state = seed.bytes().fold(0_u32, |state, byte| state.wrapping_mul(31).wrapping_add(byte.into()));
    let numbers = (0..shape.iter().product()).map(|_: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((state >> 24) as f32 - 128.0) / 1024.0 + f32::from(seed.contains("norm"))
    });
    Tensor::from_vec(numbers.collect(), shape, &Device::Cpu).unwrap()
}

impl Tiny {
    pub fn config(&self) -> DecoderConfig {
        serde_json::from_value(self.config.clone()).unwrap()
    }

    fn weights(&self) -> HashMap<String, Tensor> {
        let wanted = VarMap::new();
        Decoder::load(&Exact(VarBuilder::from_varmap(&wanted, DType::F32, &Device::Cpu)), &self.config()).unwrap();
        let wanted = wanted.data().lock().unwrap();
        wanted.iter().map(|(name, weight)| (name.clone(), weights(name, weight.dims()))).collect()
    }

    /// A whole model, in which each ASCII character is a token.
    pub fn folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let mut words: Vec<String> = (0..128_u8).map(|byte| char::from(byte).into()).collect();
        (words[1], words[2]) = ("<|im_start|>".into(), "<|im_end|>".into());
        let markers = [1, 2].map(|id| {
            json!({"id": id, "content": words[id], "special": true,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
        });
        let model = json!({"type": "BPE", "vocab": words.iter().zip(0..).collect::<HashMap<_, _>>(), "merges": []});
        let tokenizer = json!({"model": model, "added_tokens": markers, "decoder": {"type": "Fuse"}});
        fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
        fs::write(folder.path().join("config.json"), self.config.to_string()).unwrap();
        candle_core::safetensors::save(&self.weights(), folder.path().join("model.safetensors")).unwrap();
        folder
    }
}

/// A file as PEFT writes it. Each `salt` gives other weights.
pub fn adapter(config: &DecoderConfig, salt: &str) -> Vec<u8> {
    let mut tensors = Vec::new();
    for (layer, projection) in (0..config.num_hidden_layers).flat_map(|at| Projection::ALL.map(|it| (at, it))) {
        let (inputs, outputs) = config.widths(projection);
        for (half, shape) in [("A", [5, inputs]), ("B", [outputs, 5])] {
            let name = format!("base_model.model.{}.lora_{half}.weight", projection.module(layer));
            tensors.push((name.clone(), weights(&(name + salt), &shape)));
        }
    }
    safetensors::serialize(tensors, None).unwrap()
}

/// The scores after the last token, when the tokens are read `step` at a time.
fn logits<A: DecoderArithmetic>(decoder: &Decoder<A>, tokens: &[u32], step: usize, adapters: &[Arc<Lora>]) -> Tensor {
    let past = &mut Past::default();
    let read = |tokens: &[u32]| decoder.forward(&mut [Sequence { tokens, adapters, past }], &[tokens.len() as u32 - 1]);
    let states: Vec<_> = tokens.chunks(step).map(read).collect();
    decoder.logits(states[states.len() - 1].as_ref().unwrap()).unwrap().squeeze(0).unwrap()
}

fn farthest(ours: &Tensor, theirs: &[f32]) -> f32 {
    ours.to_vec1::<f32>().unwrap().iter().zip(theirs).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

#[test]
fn each_family_matches_the_reference_with_and_without_an_adapter() {
    for tiny in &REFERENCE.tiny {
        let (config, folder, tokens) = (tiny.config(), tiny.folder(), &REFERENCE.tokens);
        let exact = Decoder::load(&Exact(VarBuilder::from_tensors(tiny.weights(), DType::F32, &Device::Cpu)), &config);
        let int8 = Decoder::load(&Int8::open(&folder.path().join("model.safetensors")).unwrap(), &config);
        let (exact, int8) = (exact.unwrap(), int8.unwrap());
        let lora = Arc::new(Lora::from_safetensors(&adapter(&config, ""), &config, &Device::Cpu).unwrap());
        for (adapters, reference) in [(vec![], &tiny.logits), (vec![lora], &tiny.adapted)] {
            let served = logits(&int8, tokens, tokens.len(), &adapters);
            assert!(farthest(&served, reference) < 0.1, "{:?}: {}", config.model_type, farthest(&served, reference));
            for step in [1, 7, tokens.len()] {
                assert!(
                    farthest(&logits(&exact, tokens, step, &adapters), reference) < 1e-3,
                    "{:?}",
                    config.model_type
                );
                assert_eq!(farthest(&logits(&int8, tokens, step, &adapters), &served.to_vec1().unwrap()), 0.0);
            }
        }
    }
}

#[test]
fn the_published_model_matches_the_reference() {
    let (files, reference) = (MODELS.generator_files().unwrap(), &REFERENCE.published);
    let tokens = [files.chat.system(&reference.system).unwrap(), files.chat.user(&reference.user).unwrap()].concat();
    assert_eq!(tokens, reference.tokens);
    let decoder = Decoder::load(&files.exact(&Device::Cpu).unwrap(), &files.config).unwrap();
    let logits: Vec<f32> = logits(&decoder, &tokens, tokens.len(), &[]).to_vec1().unwrap();
    assert!(reference.likeliest.iter().all(|&(token, logit)| (logits[token] - logit).abs() < 1e-2));
}

#[test]
fn exact_arithmetic_gives_every_weight_and_adapter_a_gradient() {
    for tiny in &REFERENCE.tiny {
        let (config, weights) = (tiny.config(), VarMap::new());
        let decoder = Decoder::load(&Exact(VarBuilder::from_varmap(&weights, DType::F32, &Device::Cpu)), &config);
        let mut lora = Lora::from_safetensors(&adapter(&config, ""), &config, &Device::Cpu).unwrap();
        let mut trained = weights.all_vars();
        for half in lora.pairs.values_mut().flat_map(|pair| [&mut pair.down, &mut pair.up]) {
            trained.push(Var::from_tensor(half).unwrap());
            *half = trained[trained.len() - 1].as_tensor().clone();
        }
        let loss = logits(&decoder.unwrap(), &[3, 9, 4], 2, &[Arc::new(lora)]).sum_all().unwrap();
        let gradients = loss.backward().unwrap();
        assert!(trained.iter().all(|weight| gradients.get(weight).is_some()));
    }
}

#[test]
fn an_adapter_is_written_with_its_scale() {
    let config = REFERENCE.tiny[0].config();
    let lora = Lora { scale: 2.0, ..Lora::from_safetensors(&adapter(&config, ""), &config, &Device::Cpu).unwrap() };
    let again = Lora::from_safetensors(&lora.to_safetensors().unwrap(), &config, &Device::Cpu).unwrap();
    assert!(lora.pairs.keys().eq(again.pairs.keys()));
    for (before, after) in lora.pairs.values().zip(again.pairs.values()) {
        let numbers = |half: &Tensor| half.to_vec2::<f32>().unwrap();
        assert_eq!(numbers(&before.down), numbers(&after.down));
        assert_eq!(numbers(&(&before.up * 2.0).unwrap()), numbers(&after.up));
    }
}
