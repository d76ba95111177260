//! The gate: a classifier that scores how far a sentence of chat is worth remembering.

mod examples;
#[cfg(test)]
mod tests;
mod written;

use std::sync::Arc;

use anamnesis_conversation::chat::gate::Gate;
use anamnesis_core::{Classifier, ClassifierLoader, Error, Generator, Result};
use anamnesis_memory::adapters::Check;
use anamnesis_model::Models;
use anamnesis_model::train::Schedule;
use serde_json::json;

use crate::Request;
use crate::patterns::Expander;
use crate::request::chosen_profile;
use crate::run::Run;
use written::Written;

pub const STEPS: usize = 250;
const BATCH: usize = 16;
const LEAST_F1: f64 = 0.95;

pub fn train(run: &mut Run, models: &Models, request: &Request) -> Result<Vec<u8>> {
    let steps = request.steps.unwrap_or(STEPS);
    let schedule =
        Schedule { seed: request.seed, batch: BATCH, learning_rate: 2e-3, validate_every: 25, ..Schedule::default() };
    let [mut training, validation] = examples::generate(steps * BATCH, request.seed);
    if request.from_model {
        let (generator, half) = (configured(run)?, training.len() / 2);
        training.truncate(half);
        let (others, expander) = ([&training[..], &validation].concat(), &mut Expander::new(request.seed));
        let Written { examples, discarded } =
            written::write(&*generator, half / 2, &others, expander, &mut || run.report())?;
        let lineage = &mut run.manifest.lineage;
        (lineage.written_by, lineage.written, lineage.discarded) =
            (Some(generator.name().into()), examples.len(), discarded);
        training.extend(examples);
    }
    (run.manifest.settings, run.manifest.lineage.examples) = (json!(schedule), training.len());
    let (pretrained, device) = (models.classifiers().pretrained()?, models.training_device()?);
    run.learn(&json!([training, validation]), |resume, watch| {
        pretrained.train([&training, &validation], &schedule, &device, resume, watch)
    })
}

fn configured(run: &Run) -> Result<Arc<dyn Generator>> {
    let name = run.platform.store.read(run.permit, chosen_profile)?;
    let missing = || Error::configuration(format!("the operator has no generator profile `{name}`"));
    Ok(run.platform.generator_profiles.get(&name).ok_or_else(missing)?.generator.clone())
}

pub fn checks(models: &Models, weights: &[u8]) -> Result<Vec<Check>> {
    Ok(vec![f1(&*models.classifiers().load(weights)?)?])
}

/// At the usual threshold, and with no help from the rules.
fn f1(classifier: &dyn Classifier) -> Result<Check> {
    let messages = examples::held_out();
    let chances = classifier.chances(&Vec::from_iter(messages.iter().map(|(text, _)| text)))?;
    let (mut found, mut failures) = (0.0, Vec::new());
    for ((text, is_worth_it), chance) in messages.iter().zip(chances) {
        match (*is_worth_it, f64::from(chance) >= Gate::default().threshold) {
            (true, true) => found += 1.0,
            (false, false) => {}
            (_, is_kept) => failures.push(format!("{}: {}", if is_kept { "kept" } else { "dropped" }, text.as_str())),
        }
    }
    let value = 2.0 * found / (2.0 * found + failures.len() as f64);
    Ok(Check::at_least("f1", value, LEAST_F1, failures))
}
