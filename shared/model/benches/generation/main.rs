//! Tokens per second of the generator and of its peers, and what 8 bits cost. docs/models.md has the settings.

#[cfg(feature = "peers")]
mod stock;

use std::error::Error;
use std::ops::ControlFlow;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;
use std::{env, thread};

use anamnesis_core::{Deidentified, Generator, Prompt};
use anamnesis_model::{Decoder, DecoderArithmetic, GeneratorFiles, Int8, Lora, ModelSettings, Models};
use anamnesis_model::{Pair, Past, Projection, Sequence};
use candle_core::{Device, Tensor};
use candle_nn::ops::log_softmax;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Every program reads a prompt of this many tokens, and then writes after it.
const PROMPT: usize = 256;
const WRITTEN: usize = 16;
/// Prompt tokens at a time, as in the engine.
const STEP: usize = 128;
const ROUNDS: usize = 3;
const NOTE: &str = "A woman of 74 was admitted on 3 May with two days of breathlessness and swollen ankles. She has \
    atrial fibrillation, type 2 diabetes and stage 3 kidney disease, and takes apixaban 5 mg twice daily, metformin \
    500 mg and ramipril 5 mg. Her blood pressure was 148/86 and her pulse 112. A chest film showed fluid at both bases. \
    She was given furosemide 40 mg by vein, lost 3.2 kg in four days, and could then lie flat. Creatinine rose from 1.3 \
    to 1.9 mg/dL, so ramipril and metformin were held. An echocardiogram found an ejection fraction of 35%. Bisoprolol \
    was started at 2.5 mg. She went home on 9 May, and her daughter will weigh her each morning.";

/// Tokens per second.
struct Speed {
    prefill: f64,
    decode: f64,
}

fn main() -> Result<()> {
    let settings = ModelSettings { generator: env::var("ANAMNESIS_GENERATOR_MODEL").ok(), ..ModelSettings::default() };
    let models = || Models::new(env::var_os("ANAMNESIS_MODELS").map(Into::into)).with(settings.clone());
    let files = models().generator_files()?;
    println!("{}, {}, {} threads", files.name, Int8::kernel_name(), rayon::current_num_threads());
    let tokens: Vec<u32> = files.chat.text(NOTE)?.into_iter().cycle().take(PROMPT).collect();
    let decoder = Decoder::load(&files.int8()?, &files.config)?;

    let ours = speed(&decoder, &tokens, 1, &[])?;
    println!("prefill {:.0} tokens/s, decode {:.0}", ours.prefill, ours.decode);
    let eight = speed(&decoder, &tokens, 8, &[])?.decode;
    println!("a batch of 8: decode {eight:.0}, {:.2}x a batch of 1", eight / ours.decode);
    let compare = |peer: &str, Speed { prefill, decode }| {
        let ratios = format!("{:.2}x and {:.2}x", ours.prefill / prefill, ours.decode / decode);
        println!("{peer}: prefill {prefill:.0}, decode {decode:.0}; ours is {ratios}");
    };
    if let (Ok(program), Ok(gguf)) = (env::var("PEER_LLAMA_BENCH"), env::var("PEER_GGUF")) {
        compare("llama.cpp Q8_0", llama_cpp(&program, &gguf)?);
    }
    #[cfg(feature = "peers")]
    {
        let folder = models().status().find(|model| model.role == "generator").ok_or("no generator")?.folder;
        compare("stock candle f32", stock::full(&files, &folder, &tokens)?);
        compare("stock candle Q8_0", stock::quantised(&env::var("PEER_GGUF").map_err(|_| "set PEER_GGUF")?, &tokens)?);
    }

    let lora = Arc::new(adapter(&files)?);
    let adapted = speed(&decoder, &tokens, 1, std::slice::from_ref(&lora))?;
    println!("with an adapter of rank 16: prefill {:.0}, decode {:.0}", adapted.prefill, adapted.decode);
    let cold = fastest(|| Ok(ask(&*models().generator(), 0, 1).map(drop)?))?;
    println!("load, and write a first token: {:.0} ms", cold * 1e3);
    let (generator, file) = (models().generator(), lora.to_safetensors()?);
    let loading = fastest(|| Ok(generator.load_adapter("patient", &file).map(drop)?))?;
    println!("load an adapter of {} MB: {:.1} ms", file.len() / 1_000_000, loading * 1e3);
    let (one, eight) = (callers(&*generator, 1)?, callers(&*generator, 8)?);
    println!("through the queue, prompts included: 1 caller {one:.0}, 8 callers {eight:.0}, {:.2}x", eight / one);
    fidelity(&files, &decoder)
}

fn fastest(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..ROUNDS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed().as_secs_f64()))
    })
}

fn speed(decoder: &Decoder<Int8>, prompt: &[u32], batch: usize, adapters: &[Arc<Lora>]) -> Result<Speed> {
    let step = |pasts: &mut [Past<Int8>], tokens: &[u32]| -> Result<()> {
        let wanted: Vec<u32> = (1..=pasts.len()).map(|count| (count * tokens.len() - 1) as u32).collect();
        let mut sequences: Vec<_> = pasts.iter_mut().map(|past| Sequence { tokens, adapters, past }).collect();
        Ok(decoder.logits(&decoder.forward(&mut sequences, &wanted)?).map(drop)?)
    };
    // On a thread of the pool, as the engine is.
    rayon::scope(|_| {
        let mut pasts = Vec::new();
        let prefill = fastest(|| {
            pasts = vec![Past::default()];
            prompt.chunks(STEP).try_for_each(|piece| step(&mut pasts, piece))
        })?;
        pasts.resize(batch, pasts[0].clone());
        let decode = fastest(|| prompt[..WRITTEN].chunks(1).try_for_each(|token| step(&mut pasts, token)))?;
        Ok(Speed { prefill: PROMPT as f64 / prefill, decode: (batch * WRITTEN) as f64 / decode })
    })
}

/// Its best round, with flash attention or without.
fn llama_cpp(program: &str, gguf: &str) -> Result<Speed> {
    let best = |prompt: usize, written: usize, depth: usize| -> Result<f64> {
        let threads = rayon::current_num_threads();
        let test = format!("-p {prompt} -n {written} -d {depth} -t {threads} -r {ROUNDS} -fa 0,1 -o json");
        let output = Command::new(program).args(["-m", gguf]).args(test.split(' ')).output()?;
        let runs: Vec<serde_json::Value> =
            serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr))?;
        let rounds = runs.iter().filter_map(|run| run["samples_ts"].as_array()).flatten();
        Ok(rounds.filter_map(serde_json::Value::as_f64).reduce(f64::max).ok_or("llama-bench gave no figure")?)
    };
    Ok(Speed { prefill: best(PROMPT, 0, 0)?, decode: best(0, WRITTEN, PROMPT)? })
}

/// On every projection.
fn adapter(files: &GeneratorFiles) -> Result<Lora> {
    let mut lora = Lora { scale: 1.0, pairs: [].into() };
    for place in (0..files.config.num_hidden_layers).flat_map(|layer| Projection::ALL.map(|it| (layer, it))) {
        let (inputs, outputs) = files.config.widths(place.1);
        let half = |width| Tensor::rand(-0.01_f32, 0.01, (16, width), &Device::Cpu);
        lora.pairs.insert(place, Pair { down: half(inputs)?, up: half(outputs)? });
    }
    Ok(lora)
}

fn ask(generator: &dyn Generator, caller: usize, limit: usize) -> anamnesis_core::Result<usize> {
    let user = Deidentified::vouch(format!("Write a long story about ward {caller}."));
    let prompt = Prompt { system: Deidentified::vouch("You are a writer."), user, limit, ..Prompt::default() };
    Ok(generator.generate(&prompt, &mut |_| ControlFlow::Continue(()))?.written_tokens)
}

/// Tokens written per second.
fn callers(generator: &dyn Generator, count: usize) -> Result<f64> {
    let mut written = 0;
    let seconds = fastest(|| {
        written = thread::scope(|scope| {
            let asked: Vec<_> = (0..count).map(|caller| scope.spawn(move || ask(generator, caller, 64))).collect();
            asked.into_iter().map(|asked| asked.join().expect("no caller panics")).sum::<anamnesis_core::Result<_>>()
        })?;
        Ok(())
    })?;
    Ok(written as f64 / seconds)
}

fn fidelity(files: &GeneratorFiles, decoder: &Decoder<Int8>) -> Result<()> {
    fn log_chances<A: DecoderArithmetic>(decoder: &Decoder<A>, tokens: &[u32]) -> Result<Tensor> {
        let sequence = Sequence { tokens, adapters: &[], past: &mut Past::default() };
        let states = decoder.forward(&mut [sequence], &Vec::from_iter(0..tokens.len() as u32))?;
        Ok(log_softmax(&decoder.logits(&states)?, 1)?)
    }
    let tokens = [files.chat.system("Summarise the admission.")?, files.chat.user(NOTE)?].concat();
    let exact = log_chances(&Decoder::load(&files.exact(&Device::Cpu)?, &files.config)?, &tokens)?;
    let served = log_chances(decoder, &tokens)?;
    let divergence: f32 = (exact.exp()? * (&exact - &served)?)?.sum(1)?.mean_all()?.to_scalar()?;
    let same = exact.argmax(1)?.eq(&served.argmax(1)?)?.to_vec1::<u8>()?.into_iter().filter(|&same| same == 1).count();
    println!(
        "8 bits against 32: KL divergence {divergence:.4}; the same likeliest token at {same} of {}",
        tokens.len()
    );
    Ok(())
}
