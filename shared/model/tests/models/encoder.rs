//! `encoder.json` holds what ONNX Runtime gives with 32-bit weights.

use std::fs;

use anamnesis_core::{Code, Deidentified};
use anamnesis_model::{
    Config, CrossEncoder, Exact, ModelSettings, ModelStatus, Models, Processor, SentenceEncoder, Tokenizer, Tokens,
};
use candle_core::{DType, Device};
use candle_nn::{VarBuilder, VarMap};
use serde::Deserialize;

use crate::MODELS;

const QUESTION: &str = "What does she take for diabetes?";

#[derive(Deserialize)]
struct Reference {
    text: String,
    repeats: usize,
    relevance: f32,
    vector_start: Vec<f32>,
}

fn references() -> (Vec<Deidentified>, Vec<Reference>) {
    let references: Vec<Reference> = serde_json::from_str(include_str!("encoder.json")).unwrap();
    (references.iter().map(|case| Deidentified::vouch(case.text.repeat(case.repeats))).collect(), references)
}

fn exact(model: &ModelStatus, longest: usize) -> (Exact<'static>, Config, Tokenizer) {
    let weights = fs::read(model.folder.join("model.safetensors")).unwrap();
    (
        Exact(VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu).unwrap()),
        serde_json::from_slice(&fs::read(model.folder.join("config.json")).unwrap()).unwrap(),
        Tokenizer::load(&model.folder.join("tokenizer.json"), longest).unwrap(),
    )
}

#[test]
fn vectors_match_the_reference() {
    let (models, (texts, references)) = (&MODELS, references());
    let (weights, config, tokenizer) = exact(&models.status().next().unwrap(), 256);
    let tokens: Vec<_> = texts.iter().map(|text| tokenizer.tokens(text.as_str()).unwrap()).collect();
    let exact = SentenceEncoder::load(&weights, &config).unwrap().vectors(&tokens).unwrap();
    let served = models.embedder().embed(&Vec::from_iter(&texts)).unwrap();
    for ((exact, served), reference) in exact.iter().zip(&served).zip(&references) {
        assert!(exact.iter().zip(&reference.vector_start).all(|(ours, theirs)| (ours - theirs).abs() < 1e-4));
        let cosine: f32 = exact.iter().zip(served.iter()).map(|(a, b)| a * b).sum();
        assert!((0.995..1.0001).contains(&cosine), "{cosine}");
    }
}

#[test]
fn relevance_matches_the_reference() {
    let (models, (texts, references)) = (&MODELS, references());
    let (weights, config, tokenizer) = exact(&models.status().nth(1).unwrap(), 512);
    let pairs: Vec<_> = texts.iter().map(|text| tokenizer.tokens((QUESTION, text.as_str())).unwrap()).collect();
    let exact: Vec<f32> = CrossEncoder::load(&weights, &config).unwrap().forward(&pairs).unwrap().to_vec1().unwrap();
    let served = models.reranker().score(&Deidentified::vouch(QUESTION), &Vec::from_iter(&texts)).unwrap();
    for ((exact, served), reference) in exact.iter().zip(&served).zip(&references) {
        assert!((exact - reference.relevance).abs() < 1e-2, "{exact} is not {}", reference.relevance);
        assert!((served - exact).abs() < 0.4, "{served} is not {exact}");
    }
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let (embedder, (mut texts, _)) = (MODELS.embedder(), references());
    texts.extend(["", " \n", "\u{1F489}", "[SEP] [CLS]"].map(Deidentified::vouch));
    let together = embedder.embed(&Vec::from_iter(&texts)).unwrap();
    assert_eq!(together.len(), texts.len());
    for (text, vector) in texts.iter().zip(together) {
        assert_eq!(embedder.embed(&[text]).unwrap()[0], vector);
    }
}

#[test]
fn a_device_and_an_embedder_are_chosen_by_name() {
    let folder = MODELS.status().next().unwrap().folder.to_str().unwrap().to_owned();
    let settings = ModelSettings {
        embedder: Some(folder.clone()),
        device: "cpu-f32".parse().unwrap(),
        ..ModelSettings::default()
    };
    let embedder = MODELS.clone().with(settings).embedder();
    assert_eq!(embedder.name(), folder);
    let (texts, references) = references();
    let vector = &embedder.embed(&[&texts[0]]).unwrap()[0];
    assert!(vector.iter().zip(&references[0].vector_start).all(|(ours, theirs)| (ours - theirs).abs() < 1e-4));
    assert_eq!("cuda:1".parse().ok(), cfg!(feature = "cuda").then_some(Processor::Cuda(1)));
    assert!("gpu".parse::<Processor>().unwrap_err().message.contains("cuda:NUMBER"));
}

#[test]
fn a_damaged_model_is_named_and_tried_again_once_mended() {
    let (good, root) = (MODELS.status().next().unwrap().folder, tempfile::tempdir().unwrap());
    let models = Models::new(Some(root.path().into()));
    let ModelStatus { present, folder, .. } = models.status().next().unwrap();
    assert!(!present);

    let files = ["config.json", "tokenizer.json", "model.safetensors"];
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|file| fs::write(folder.join(file), "cut short").unwrap());
    let text = Deidentified::vouch("cough");
    for file in files {
        let error = models.embedder().embed(&[&text]).unwrap_err();
        assert!(error.code == Code::Configuration && error.message.contains(file), "{error}");
        assert_eq!(models.status().next().unwrap().problem, Some(error.message));
        fs::copy(good.join(file), folder.join(file)).unwrap();
    }
    assert_eq!(models.embedder().embed(&[&text]).unwrap()[0].len(), 384);
}

#[test]
fn exact_arithmetic_gives_every_weight_a_gradient() {
    let config = Config {
        model_type: Default::default(),
        vocab_size: 10,
        type_vocab_size: 2,
        max_position_embeddings: 8,
        hidden_size: 8,
        intermediate_size: 16,
        num_hidden_layers: 2,
        num_attention_heads: 2,
        layer_norm_eps: 1e-5,
    };
    let weights = VarMap::new();
    let model = CrossEncoder::load(&Exact(VarBuilder::from_varmap(&weights, DType::F32, &Device::Cpu)), &config);
    let pairs = [vec![1, 4, 2], vec![1, 7, 5, 2]].map(|ids| Tokens { segments: vec![0; ids.len()], ids });
    let gradients = model.unwrap().forward(&pairs).unwrap().sum_all().unwrap().backward().unwrap();
    assert_eq!(weights.all_vars().len(), 41);
    assert!(weights.all_vars().iter().all(|weight| gradients.get(weight).is_some()));
}
