//! Texts embedded per second, in the best of several rounds. `peer.py` measures ONNX Runtime on the same texts.
//!
//! `RAYON_NUM_THREADS` sets the number of cores.

use std::time::Instant;

use anamnesis_core::{Deidentified, Result};
use anamnesis_model::{Int8, Models};

/// Each is one token.
const WORDS: &str = "the patient reports mild chest pain after walking and takes one tablet daily with food";

fn main() -> Result<()> {
    let folder = || std::env::var_os("ANAMNESIS_MODELS").map(Into::into);
    Models::new(folder()).pull()?;
    println!("{}, {} threads", Int8::kernel_name(), rayon::current_num_threads());
    let cold = fastest(|| Models::new(folder()).embedder().embed(&[&text(12, 0)]).map(drop))?;
    println!("load and embed one text: {:.0} ms", cold * 1e3);

    let embedder = Models::new(folder()).embedder();
    for (tokens, count) in [(12, 1), (24, 32), (128, 8)] {
        let texts: Vec<_> = (0..count).map(|first| text(tokens, first)).collect();
        let seconds = fastest(|| embedder.embed(&Vec::from_iter(&texts)).map(drop))?;
        println!("{count} of {tokens} tokens: {:.0} texts/s", count as f64 / seconds);
    }
    Ok(())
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
