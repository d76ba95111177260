//! Adapters trained on the tiny model of each family.

use std::ops::ControlFlow;

use anamnesis_core::{Code, Deidentified, Prompt};
use anamnesis_model::train::{Course, Example, LoraSize, Schedule, Span, Task, Trained, Tutor};
use anamnesis_model::{Int8, ModelSettings, Models, Processor};
use candle_core::Tensor;
use tempfile::TempDir;

use crate::decoder::{REFERENCE, adapter};

fn models(folder: &TempDir, training_device: Processor) -> Models {
    let generator = Some(folder.path().display().to_string());
    Models::new(None).with(ModelSettings { generator, training_device, ..ModelSettings::default() })
}

fn example(user: &str, answer: &str) -> Example {
    Example::new(Deidentified::vouch("Recall."), Deidentified::vouch(user), Deidentified::vouch(answer))
}

fn weighed(user: &str, spans: &[(&str, f32)]) -> Example {
    let answer = spans.iter().map(|&(text, weight)| Span { text: Deidentified::vouch(text), weight }).collect();
    Example { answer, ..example(user, "") }
}

/// They share beginnings of many lengths, one into the answer, and one is longer than a block of attention.
fn lessons() -> Vec<Vec<Example>> {
    vec![
        vec![
            example("The newt?", "Fig"),
            example("The newt?", "Fit"),
            weighed("The toad?", &[("Mo", 0.5), ("ss", 3.0)]),
        ],
        vec![example("And which of the many herons that nest by the weir?", "Reed")],
        vec![example("Owl?", "Ash")],
    ]
}

fn numbers(tensor: &Tensor) -> Vec<f32> {
    tensor.flatten_all().unwrap().to_vec1().unwrap()
}

fn dot(one: &Tensor, other: &Tensor) -> f32 {
    numbers(one).iter().zip(numbers(other)).map(|(one, other)| one * other).sum()
}

fn train(tutor: &Tutor, course: &Course, resume: Option<&[u8]>) -> Trained {
    tutor.train(course, resume, &mut |_| ControlFlow::Continue(())).unwrap()
}

#[test]
fn every_tensor_gets_the_gradient_that_finite_differences_give_and_the_fast_path_agrees() {
    // Weights of 7 bits round twice as coarsely and activations no more so, which makes the error √2.5 times as large.
    let bound = if Int8::weight_bits() == 7 { 0.16 } else { 0.1 };
    for tiny in &REFERENCE.tiny {
        let (folder, lessons) = (tiny.folder(), lessons());
        let (start, beneath) = (adapter(&tiny.config(), "start"), adapter(&tiny.config(), "beneath"));
        let course = Course { lessons: &lessons, start: Some(&start), beneath: &[&beneath], ..Course::default() };
        let tutors = [Processor::CpuF32, Processor::Cpu].map(|device| models(&folder, device).tutor().unwrap());
        let [exact, fast] = tutors.each_ref().map(|tutor| tutor.task(&course).unwrap());
        let ((loss, gradients), (fast_loss, fast_gradients)) =
            (exact.gradients(&[0, 1, 2]).unwrap(), fast.gradients(&[0, 1, 2]).unwrap());
        assert!((loss - fast_loss).abs() < 0.03, "{loss} and {fast_loss}");
        assert_eq!(gradients.len(), 14 * tiny.config().num_hidden_layers);
        for (((name, _), exact), fast) in exact.variables().iter().zip(&gradients).zip(&fast_gradients) {
            let error = (exact - fast).unwrap();
            let share = (dot(&error, &error) / dot(exact, exact)).sqrt();
            assert!(share < bound, "{name} is off by {share}");
        }

        let course = Course { lessons: &lessons[2..], validation: &lessons[2], ..course };
        let task = tutors[0].task(&course).unwrap();
        for ((name, variable), gradient) in task.variables().iter().zip(task.gradients(&[0]).unwrap().1) {
            let (length, start) = (dot(&gradient, &gradient).sqrt(), variable.copy().unwrap().detach());
            let [ahead, behind, _] = [0.05, -0.05, 0.0].map(|step| {
                variable.set(&(&start + (&gradient * f64::from(step / length)).unwrap()).unwrap()).unwrap();
                task.validation_loss().unwrap().unwrap()
            });
            assert!(length > 0.0 && ((ahead - behind) / 0.1 / length - 1.0).abs() < 0.02, "{name}");
        }
    }
}

#[test]
fn what_is_taught_is_served_and_a_second_adapter_adds_to_the_first() {
    let folder = REFERENCE.tiny[0].folder();
    let (models, schedule) =
        (models(&folder, Processor::Cpu), Schedule { epochs: 60, learning_rate: 0.01, ..Schedule::default() });
    let (tutor, generator) = (models.tutor().unwrap(), models.generator());
    let say = |user: &str, files: &[&[u8]]| {
        let adapters = files.iter().map(|file| generator.load_adapter("test", file).unwrap()).collect();
        let Example { system, user, .. } = example(user, "");
        let prompt = Prompt { system, user, limit: 8, adapters, is_background: false };
        generator.generate(&prompt, &mut |_| ControlFlow::Continue(())).unwrap().text.as_str().to_owned()
    };
    let (old, new) = (example("Owl?", "Ash"), example("Newt?", "Fig"));
    let first =
        train(&tutor, &Course { lessons: &[vec![old.clone()]], schedule, ..Course::default() }, None).safetensors;
    assert_eq!(say("Owl?", &[&first]), "Ash");
    let perplexity = |files: &[&[u8]]| tutor.perplexity(std::slice::from_ref(&old), files).unwrap();
    assert!(perplexity(&[&first]) < perplexity(&[]) / 10.0);

    let lora = LoraSize { rank: 8, layers: Some(1), ..LoraSize::default() };
    let course = Course { lessons: &[vec![old, new]], beneath: &[&first], lora, schedule, ..Course::default() };
    let second = train(&tutor, &course, None);
    assert_eq!(["Owl?", "Newt?"].map(|user| say(user, &[&first, &second.safetensors])), ["Ash", "Fig"]);
    let config: serde_json::Value = serde_json::from_str(&second.config).unwrap();
    assert_eq!((&config["r"], &config["lora_alpha"]), (&8.into(), &8.into()));
    assert_eq!(config["target_modules"].as_array().unwrap().len(), 7);
}

#[test]
fn a_stopped_run_resumes_to_the_same_bytes_and_only_on_the_same_data() {
    let (folder, lessons) = (REFERENCE.tiny[0].folder(), lessons());
    let tutor = models(&folder, Processor::Cpu).tutor().unwrap();
    let schedule = Schedule { epochs: 3, batch: 2, validate_every: 2, ..Schedule::default() };
    let course = Course { lessons: &lessons, validation: &lessons[2], schedule, ..Course::default() };
    let mut checkpoint = Vec::new();
    let stopped = tutor.train(&course, None, &mut |progress| {
        checkpoint = progress.checkpoint().unwrap();
        if progress.point.step == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert!(!stopped.unwrap().outcome.is_complete);
    let (whole, resumed) = (train(&tutor, &course, None), train(&tutor, &course, Some(&checkpoint)));
    assert_eq!(whole.outcome, resumed.outcome);
    assert!(whole.safetensors == resumed.safetensors);

    let other = Course { validation: &lessons[1], ..course };
    let refusal = tutor.train(&other, Some(&checkpoint), &mut |_| ControlFlow::Continue(())).err().unwrap();
    assert_eq!(refusal.code, Code::Conflict);
}

#[test]
fn a_span_counts_by_its_weight_and_bad_examples_are_refused() {
    let folder = REFERENCE.tiny[0].folder();
    let tutor = models(&folder, Processor::Cpu).tutor().unwrap();
    let perplexity = |example: Example| tutor.perplexity(&[example], &[]);
    let loss = |first, second| perplexity(weighed("Owl?", &[("As", first), ("pen", second), ("", 0.0)])).unwrap().ln();
    assert!((loss(3.0, 1.0) - (6.0 * loss(1.0, 0.0) + 3.0 * loss(0.0, 1.0)) / 9.0).abs() < 1e-4);
    for bad in [weighed("Owl?", &[("", 0.0)]), weighed("Owl?", &[("Ash", f32::NAN)]), example(&"o".repeat(5000), "Ash")]
    {
        assert_eq!(perplexity(bad).unwrap_err().code, Code::Invalid);
    }
    assert_eq!(tutor.perplexity(&[example("Owl?", "Ash")], &[b"junk"]).unwrap_err().code, Code::Invalid);
}

/// Rounding errors add up over a real vocabulary as they do over no tiny one.
#[test]
fn the_fast_gradient_is_the_exact_one_on_the_published_model() {
    let (lessons, lora) = ([vec![example("Owl?", "Ash")]], LoraSize { layers: Some(2), ..LoraSize::default() });
    let [exact, fast] = [Processor::CpuF32, Processor::Cpu].map(|training_device| {
        let tutor = Models::new(None).with(ModelSettings { training_device, ..ModelSettings::default() }).tutor();
        let (tutor, course) = (tutor.unwrap(), Course { lessons: &lessons, lora, ..Course::default() });
        let (_, gradients) = tutor.task(&course).unwrap().gradients(&[0]).unwrap();
        Tensor::cat(&Vec::from_iter(gradients.iter().map(|one| one.flatten_all().unwrap())), 0).unwrap()
    });
    let cosine = dot(&exact, &fast) / (dot(&exact, &exact) * dot(&fast, &fast)).sqrt();
    assert!(cosine > 0.95, "{cosine}");
}
