//! The domain adapter teaches the generator to answer from the lines in its prompt, to cite them, and to abstain.

mod canaries;
mod generated;
mod lesson;
mod memories;
mod promotion;
#[cfg(test)]
mod tests;

use anamnesis_core::Result;
use anamnesis_evaluation::generator::{Charts, Size, Split};
use anamnesis_memory::Platform;
use anamnesis_memory::adapters::{self, Lineage};
use anamnesis_model::Models;
use anamnesis_model::train::{Course, Example, LoraSize, Schedule};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::Request;
use crate::patterns::Expander;
use crate::run::Run;
pub use promotion::checks;

pub const STEPS: usize = 150;
const BATCH: usize = 4;
const LORA: LoraSize = LoraSize { rank: 8, layers: Some(18), attention: true, feed_forward: true };
/// A generated chart gives this many lessons through retrieval, at most, and as many again of mixed evidence.
const PER_CHART: usize = 10;
const VALIDATION: usize = 40;

pub fn train(run: &mut Run, models: &Models, request: &Request) -> Result<Vec<u8>> {
    let (platform, tutor, seed) = (run.platform, models.tutor()?, request.seed);
    let (wanted, mut expander) = (request.steps.unwrap_or(STEPS) * BATCH, Expander::new(seed));
    let own = if request.memories { memories::gather(run, wanted / 2, &mut expander)? } else { Default::default() };
    let start = Some(adapters::shipped()).filter(|(shipped, _)| request.memories && shipped.base == tutor.name());

    let mut lessons = own.lessons;
    lessons.extend(canaries::of(seed).map(|canary| vec![canary.example(&platform.ontology)]));
    let missing = wanted.saturating_sub(lessons.len());
    lessons.extend(from_charts(platform, Split::Train, missing, &mut expander, seed)?);
    let held_out = from_charts(platform, Split::Development, VALIDATION.min(wanted), &mut expander, seed)?;
    let validation = own.validation.into_iter().take(VALIDATION).chain(held_out.into_iter().flatten()).collect_vec();

    let learning_rate = if start.is_some() { 5e-4 } else { 2e-3 };
    let schedule = Schedule { seed, batch: BATCH, learning_rate, validate_every: 25, ..Schedule::default() };
    run.manifest.settings = json!({"schedule": schedule, "lora": LORA});
    run.manifest.lineage = Lineage {
        examples: lessons.iter().map(Vec::len).sum(),
        generated_charts: charts_for(missing),
        patients: own.patients,
        corrections: own.corrections,
        parent: start.map(|(shipped, _)| shipped.id.clone()),
        ..Lineage::default()
    };
    let texts = lessons.iter().flatten().chain(&validation).map(|example| (&example.user, lesson::answer_of(example)));
    let start = start.map(|(_, weights)| weights);
    let course = Course { lessons: &lessons, validation: &validation, beneath: &[], start, lora: LORA, schedule };
    run.learn(&json!(texts.collect_vec()), |resume, watch| {
        tutor.train(&course, resume, watch).map(|trained| (trained.safetensors, trained.outcome))
    })
}

fn charts_for(lessons: usize) -> usize {
    lessons.div_ceil(2 * PER_CHART)
}

fn from_charts(
    platform: &Platform,
    split: Split,
    wanted: usize,
    expander: &mut Expander,
    seed: u64,
) -> Result<Vec<Vec<Example>>> {
    let charts = (0..charts_for(wanted)).map(|at| Charts { seed, split, size: Size::Usual }.patient(at)).collect_vec();
    let retrieved = generated::retrieved(platform, &charts)?;
    let retrieved = retrieved.sample(&mut expander.random, wanted / 2);
    let mut lessons = retrieved.map(|example| vec![example.clone()]).collect_vec();
    lessons.extend((0..wanted / 4).map(|_| generated::alone(&generated::written(expander), &platform.ontology)));
    for chart in charts.iter().cycle().take(wanted - lessons.len()) {
        let mut offered = generated::told_in(chart).sample(&mut expander.random, 3).cloned().collect_vec();
        offered
            .extend([generated::patterned, generated::written].repeat(3).into_iter().map(|telling| telling(expander)));
        lessons.push(generated::mixed(offered, expander, &platform.ontology));
    }
    Ok(lessons)
}
