//! Following a training step by step: its curve, its reports and its checkpoints.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anamnesis_core::Result;
use anamnesis_memory::adapters::{Manifest, Point};
use anamnesis_model::train::{Progress, Watch};

/// At most this much work is lost to a kill.
const CHECKPOINT_EVERY: Duration = Duration::from_secs(30);

/// Is told of each step. It pauses the run by blocking, and stops it by failing.
pub type Reporter<'a> = &'a mut dyn FnMut(&Manifest) -> Result<()>;

/// `keep` stores the manifest with a checkpoint: after the first step, from time to time, and when the run is stopped.
pub fn follow<T>(
    manifest: &mut Manifest,
    report: Reporter,
    mut keep: impl FnMut(&mut Manifest, &[u8]) -> Result<()>,
    train: impl FnOnce(Watch) -> Result<T>,
) -> Result<T> {
    let (mut kept, mut since, mut stopped) = (Instant::now(), Instant::now(), Ok(()));
    let mut after = |progress: &Progress| {
        let point = progress.point;
        (manifest.step, manifest.steps) = (point.step, progress.steps);
        manifest.seconds += since.elapsed().as_secs_f64();
        manifest.curve.truncate(point.step - 1);
        manifest.curve.push(Point { step: point.step, loss: point.loss, validation: point.validation_loss });
        let mut outcome = report(manifest);
        if outcome.is_err() || point.step == 1 || kept.elapsed() >= CHECKPOINT_EVERY {
            outcome = outcome.and(progress.checkpoint().and_then(|state| keep(manifest, &state)));
            kept = Instant::now();
        }
        since = Instant::now();
        outcome
    };
    let trained = train(&mut |progress| {
        stopped = after(progress);
        if stopped.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    stopped.and(trained)
}
