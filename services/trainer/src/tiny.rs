//! A generator that trains in a moment: one narrow layer of random weights, and a token for each ASCII character.

use std::collections::BTreeMap;
use std::fs;

use anamnesis_model::{DecoderConfig, ModelSettings, Models, Projection};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;

const WIDTH: usize = 64;
const WORDS: usize = 128;

/// The models live as long as the folder.
pub fn models() -> (TempDir, Models) {
    let config = json!({
        "model_type": "llama", "vocab_size": WORDS, "max_position_embeddings": 2048, "hidden_size": WIDTH,
        "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, "rms_norm_eps": 1e-5,
        "tie_word_embeddings": true,
    });
    let mut words: Vec<String> = (0..WORDS as u8).map(|byte| char::from(byte).into()).collect();
    (words[1], words[2]) = ("<|im_start|>".into(), "<|im_end|>".into());
    let markers = [1, 2].map(|id| {
        json!({"id": id, "content": words[id], "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    let model = json!({"type": "BPE", "vocab": words.iter().zip(0..).collect::<BTreeMap<_, _>>(), "merges": []});
    let tokenizer = json!({"model": model, "added_tokens": markers, "decoder": {"type": "Fuse"}});

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    fs::write(folder.path().join("model.safetensors"), weights(&serde_json::from_value(config).unwrap())).unwrap();
    let generator = Some(folder.path().display().to_string());
    (folder, Models::new(None).with(ModelSettings { generator, ..ModelSettings::default() }))
}

fn weights(config: &DecoderConfig) -> Vec<u8> {
    let matrices = Projection::ALL.map(|part| (part.module(0), vec![config.widths(part).1, config.widths(part).0]));
    let gains = ["model.layers.0.input_layernorm", "model.layers.0.post_attention_layernorm", "model.norm"];
    let others = gains
        .map(|name| (name.into(), vec![WIDTH]))
        .into_iter()
        .chain([("model.embed_tokens".into(), vec![WORDS, WIDTH])]);
    let (mut random, mut header, mut data) = (StdRng::seed_from_u64(0), BTreeMap::new(), Vec::new());
    for (name, shape) in matrices.into_iter().chain(others) {
        let (start, mean) = (data.len(), f32::from(shape.len() == 1));
        data.extend(
            (0..shape.iter().product()).flat_map(|_: usize| (mean + random.random_range(-0.2..0.2f32)).to_le_bytes()),
        );
        header.insert(
            format!("{name}.weight"),
            json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}),
        );
    }
    let header = json!(header).to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}
