//! Texts embedded per second, in the best of several rounds, and the ratio to ONNX Runtime on the same texts.
//!
//! `RAYON_NUM_THREADS` sets the number of cores. `PEER_PYTHON` and `PEER_ONNX` are for `peer.py`.

use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use anamnesis_core::{Deidentified, Error, Result};
use anamnesis_model::{Int8, Models};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each is one token.
const WORDS: &str = "the patient reports mild chest pain after walking and takes one tablet daily with food";

fn main() -> Result<()> {
    // As the program does.
    // SAFETY: no other thread exists yet.
    unsafe { env::set_var("CANDLE_NUM_THREADS", "1") };
    let models = || Models::new(env::var_os("ANAMNESIS_MODELS").map(Into::into));
    let embedder = models().embedder();
    embedder.embed(&[&text(12, 0)])?;
    println!("{}, {} threads", Int8::kernel_name(), rayon::current_num_threads());
    let cold = fastest(|| models().embedder().embed(&[&text(12, 0)]).map(drop))?;
    println!("load and embed one text: {:.0} ms", cold * 1e3);

    for (tokens, count) in [(12, 1), (256, 1), (24, 32), (128, 8), (256, 8)] {
        let texts: Vec<_> = (0..count).map(|first| text(tokens, first)).collect();
        let seconds = fastest(|| embedder.embed(&Vec::from_iter(&texts)).map(drop))?;
        let peer = peer(&models(), &texts)?
            .map(|theirs| format!("; ONNX Runtime {:.0}, ours is {:.2}x", count as f64 / theirs, theirs / seconds));
        println!("{count} of {tokens} tokens: {:.0} texts/s{}", count as f64 / seconds, peer.unwrap_or_default());
    }
    Ok(())
}

fn peer(models: &Models, texts: &[Deidentified]) -> Result<Option<f64>> {
    let (Ok(python), Ok(weights), Some(ours)) =
        (env::var("PEER_PYTHON"), env::var("PEER_ONNX"), models.status().next())
    else {
        return Ok(None);
    };
    let output = Command::new(python)
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peer.py"), &weights])
        .arg(ours.folder.join("tokenizer.json"))
        .arg(rayon::current_num_threads().to_string())
        .args(texts.iter().map(Deidentified::as_str))
        .stderr(Stdio::inherit())
        .output()?;
    String::from_utf8_lossy(&output.stdout).trim().parse().map(Some).map_err(|_| Error::internal("peer.py failed"))
}

fn text(tokens: usize, first: usize) -> Deidentified {
    Deidentified::vouch(Vec::from_iter(WORDS.split(' ').cycle().skip(first).take(tokens - 2)).join(" "))
}

fn fastest(work: impl Fn() -> Result<()>) -> Result<f64> {
    (0..15).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed().as_secs_f64()))
    })
}
