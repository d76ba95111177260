use std::ops::ControlFlow;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;

use super::lessons::Lessons;
use super::*;
use crate::train::{Schedule, Task};

const WORDS: [&str; 6] = ["[UNK]", "she", "takes", "insulin", "nice", "weather"];
const WIDTH: usize = 64;

/// DistilBERT's shape, with three narrow layers of random weights.
fn tiny() -> TempDir {
    let (folder, mut random) = (TempDir::new().unwrap(), StdRng::seed_from_u64(1));
    let mut tensors = HashMap::new();
    let mut add = |name: String, shape: &[usize], middle: f32| {
        let values = (0..shape.iter().product()).map(|_| middle + random.random_range(-0.2f32..0.2)).collect();
        tensors.insert(format!("{PREFIX}{name}"), Tensor::from_vec(values, shape, &Device::Cpu).unwrap());
    };
    add("embeddings.word_embeddings.weight".into(), &[WORDS.len(), WIDTH], 0.0);
    add("embeddings.position_embeddings.weight".into(), &[8, WIDTH], 0.0);
    let mut norms = vec!["embeddings.LayerNorm".to_owned()];
    for layer in (0..3).map(|number| format!("transformer.layer.{number}")) {
        for part in
            ["attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "ffn.lin1", "ffn.lin2"]
        {
            add(format!("{layer}.{part}.weight"), &[WIDTH, WIDTH], 0.0);
            add(format!("{layer}.{part}.bias"), &[WIDTH], 0.0);
        }
        norms.extend(["sa_layer_norm", "output_layer_norm"].map(|norm| format!("{layer}.{norm}")));
    }
    for norm in norms {
        add(format!("{norm}.weight"), &[WIDTH], 1.0);
        add(format!("{norm}.bias"), &[WIDTH], 0.0);
    }
    candle_core::safetensors::save(&tensors, folder.path().join(hub::WEIGHTS)).unwrap();
    let config = json!({
        "vocab_size": WORDS.len(), "max_position_embeddings": 8, "dim": WIDTH, "hidden_dim": WIDTH, "n_layers": 3, "n_heads": 1,
    });
    let vocabulary: HashMap<_, _> = WORDS.into_iter().zip(0..).collect();
    let tokenizer = json!({
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    fs::write(folder.path().join(hub::CONFIG), config.to_string()).unwrap();
    fs::write(folder.path().join(hub::TOKENIZER), tokenizer.to_string()).unwrap();
    folder
}

fn examples() -> Vec<Labelled> {
    let texts = [("she takes insulin", true), ("takes insulin", true), ("nice weather", false), ("she nice", false)];
    texts.map(|(text, label)| (Deidentified::vouch(text), label)).into()
}

#[test]
fn every_tensor_has_the_gradient_that_finite_differences_give() -> candle_core::Result<()> {
    let (folder, mut random) = (tiny(), StdRng::seed_from_u64(2));
    let lessons = Lessons::new(&Pretrained::open(folder.path()).unwrap(), [&examples(), &[]], 0, &Device::Cpu).unwrap();
    // While one of LoRA's two factors is zero, the other has no gradient.
    for (_, variable) in lessons.variables() {
        let noise = (0..variable.elem_count()).map(|_| random.random_range(-0.05f32..0.05)).collect();
        variable.set(&variable.add(&Tensor::from_vec(noise, variable.shape(), &Device::Cpu)?)?)?;
    }
    let batch = [0, 1, 2, 3];
    for ((name, variable), gradient) in lessons.variables().iter().zip(lessons.gradients(&batch)?.1) {
        let length = f64::from(gradient.sqr()?.sum_all()?.sqrt()?.to_scalar::<f32>()?);
        let (start, step) = (variable.detach().copy()?, 2e-3);
        let loss_at = |distance: f64| -> candle_core::Result<f64> {
            variable.set(&(&start + (&gradient * (distance / length))?)?)?;
            Ok(lessons.gradients(&batch)?.0.into())
        };
        let slope = (loss_at(step)? - loss_at(-step)?) / (2.0 * step);
        variable.set(&start)?;
        assert!(length > 0.0 && (slope - length).abs() < 0.05 * length + 1e-4, "{name}: {slope}, not {length}");
    }
    Ok(())
}

#[test]
fn what_is_trained_can_be_loaded_and_tells_its_classes_apart() {
    let (folder, examples) = (tiny(), examples());
    let path = folder.path().to_owned();
    let classifiers = Classifiers::new(move || Ok(path.clone()));
    let schedule = Schedule { epochs: 20, learning_rate: 0.01, ..Schedule::default() };
    let train = || {
        let pretrained = classifiers.pretrained().unwrap();
        pretrained.train([&examples, &examples], &schedule, &Device::Cpu, None, &mut |_| ControlFlow::Continue(()))
    };
    let (weights, _) = train().unwrap();
    assert!(weights == train().unwrap().0, "the same seed must give the same weights");

    let texts: Vec<_> = examples.iter().map(|(text, _)| text).collect();
    let chances = classifiers.load(&weights).unwrap().chances(&texts).unwrap();
    assert!(chances[..2].iter().all(|&chance| chance > 0.8) && chances[2..].iter().all(|&chance| chance < 0.2));
    assert!(classifiers.load(&weights[..100]).is_err());
}
