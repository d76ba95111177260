//! Training the generator: the fast path against stock candle operations, on the same examples.
//! With a folder as its argument, it leaves there an adapter and its scores for `peft_peer.py` to check.

use std::error::Error;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anamnesis_core::Deidentified;
use anamnesis_model::train::{Course, Example, LoraSize, Schedule, Task, Trained};
use anamnesis_model::{Decoder, Lora, ModelSettings, Models, Past, Processor, Sequence};
use candle_core::{Device, Tensor};

/// As in the product.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SYSTEM: &str = "Answer from the note.";

/// No two begin alike, so the fast path gains little by sharing.
fn example(number: usize) -> Example {
    let (dose, days) = (5 * number + 10, number + 3);
    let user = format!(
        "{days} days ago the cough came back and kept her awake. The dose was lowered to {dose} mg, to be taken with \
         food. She will come again in a month, or sooner if she is short of breath.\nWhat was changed, and why?"
    );
    let answer = format!("The dose was lowered to {dose} mg because of a cough.");
    Example::new(Deidentified::vouch(SYSTEM), Deidentified::vouch(user), Deidentified::vouch(answer))
}

fn main() -> Result<()> {
    let (models, lessons) = (Models::new(None), Vec::from_iter((0..4).map(|number| vec![example(number)])));
    let chat = &models.generator_files()?.chat;
    let mut tokens = 0;
    for Example { user, answer, .. } in lessons.iter().flatten() {
        tokens +=
            chat.system(SYSTEM)?.len() + chat.user(user.as_str())?.len() + chat.text(answer[0].text.as_str())?.len();
    }
    let course = Course { lessons: &lessons, ..Course::default() };
    let measure = |name: &str, training_device, layers| -> Result<(f64, Tensor)> {
        let tutor = models.clone().with(ModelSettings { training_device, ..ModelSettings::default() }).tutor()?;
        let course = Course { lora: LoraSize { layers, ..course.lora }, ..course };
        let task = tutor.task(&course)?;
        let started = Instant::now();
        let (loss, gradients) = task.gradients(&[0, 1, 2, 3])?;
        let speed = tokens as f64 / started.elapsed().as_secs_f64();
        println!("{name:24} {speed:6.0} tokens/s, loss {loss:.3}");
        let gradients = gradients.iter().map(Tensor::flatten_all).collect::<candle_core::Result<Vec<_>>>()?;
        Ok((speed, Tensor::cat(&gradients, 0)?))
    };
    let (stock_speed, stock) = measure("stock operations", Processor::CpuF32, None)?;
    let (fast_speed, fast) = measure("fast path", Processor::Cpu, None)?;
    measure("fast path, upper 12", Processor::Cpu, Some(12))?;
    let dot = |one: &Tensor, other: &Tensor| one.mul(other)?.sum_all()?.to_scalar::<f32>();
    let cosine = |one: &Tensor, other: &Tensor| -> candle_core::Result<f32> {
        Ok(dot(one, other)? / (dot(one, one)? * dot(other, other)?).sqrt())
    };
    let layers = models.generator_files()?.config.num_hidden_layers;
    let by_layer = stock.chunk(layers, 0)?.into_iter().zip(fast.chunk(layers, 0)?);
    let by_layer = by_layer.map(|(stock, fast)| cosine(&stock, &fast)).collect::<candle_core::Result<Vec<_>>>()?;
    println!("cosines by layer {by_layer:.2?}");
    println!("ratio {:.1}; cosine of the two gradients {:.3}", fast_speed / stock_speed, cosine(&stock, &fast)?);

    if let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        let course = Course { schedule: Schedule { epochs: 4, ..Schedule::default() }, ..course };
        export(
            &models,
            &models.tutor()?.train(&course, None, &mut |_| ControlFlow::Continue(()))?,
            Path::new(&folder),
        )?;
    }
    Ok(())
}

fn export(models: &Models, trained: &Trained, folder: &Path) -> Result<()> {
    let files = models.generator_files()?;
    let decoder = Decoder::load(&files.exact(&Device::Cpu)?, &files.config)?;
    let adapters = &[Arc::new(Lora::from_safetensors(&trained.safetensors, &files.config, &Device::Cpu)?)];
    let tokens = &[files.chat.system(SYSTEM)?, files.chat.user(example(9).user.as_str())?].concat();
    let state = decoder
        .forward(&mut [Sequence { tokens, adapters, past: &mut Past::default() }], &[tokens.len() as u32 - 1])?;
    let logits = decoder.logits(&state)?.squeeze(0)?.to_vec1::<f32>()?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join("adapter_model.safetensors"), &trained.safetensors)?;
    fs::write(folder.join("adapter_config.json"), &trained.config)?;
    Ok(fs::write(folder.join("scores.json"), serde_json::json!({ "tokens": tokens, "logits": logits }).to_string())?)
}
