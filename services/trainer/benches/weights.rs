//! Tells a patient's facts, sleeps, and asks the weights in other words, with and without the guard.
//!
//! The argument is a file like `facts.jsonl`, which is the default. `--nap` holds the last facts back for a nap.
//! `--sleep=JSON` and `--nap=JSON` try other settings, in the form that a manifest gives them.

use std::error::Error;
use std::time::Instant;

use anamnesis_conversation::ask::{Question, Using, ask};
use anamnesis_conversation::chat::{Telling, remember};
use anamnesis_conversation::weights::{UNKNOWN, recite, statements};
use anamnesis_evaluation::Sandbox;
use anamnesis_memory::adapters::{self, Kind};
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Owner};
use anamnesis_trainer::patient::{Recipe, train_by};
use serde::Deserialize;

/// As in the product.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FOR_THE_NAP: usize = 3;

/// With no `say`, its questions are near misses.
#[derive(Deserialize)]
struct Row {
    say: Option<String>,
    value: Option<String>,
    questions: Vec<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(std::fs::read_to_string);
    let rows = file.transpose()?.unwrap_or_else(|| include_str!("facts.jsonl").into());
    let rows: Vec<Row> = rows.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let models = Models::new(None);
    let mut sandbox = Sandbox::new(Ontology::open(None)?, models.embedder(), models.reranker())?;
    sandbox.platform.generator = Some(models.generator());
    sandbox.ingest(r#"{"resourceType":"Patient","id":"p","name":[{"family":"Wexcombe","given":["Ilse"]}]}"#)?;
    let (platform, caller, patient) = (&sandbox.platform, &sandbox.caller, sandbox.patient("p")?);

    let told: Vec<_> = rows.iter().filter_map(|row| row.say.clone()).collect();
    let held = if std::env::args().any(|argument| argument == "--nap") { FOR_THE_NAP } else { 0 };
    let mut weights = Vec::new();
    let (first, later) = told.split_at(told.len().saturating_sub(held));
    for (kind, told) in [(Kind::Sleep, first), (Kind::Nap, later)].into_iter().filter(|(_, told)| !told.is_empty()) {
        for text in told {
            remember(platform, caller, patient, &Telling { text: text.clone() })?;
        }
        let started = Instant::now();
        let recipe =
            std::env::args().find_map(|one| Some(one.strip_prefix(&format!("--{}=", kind.name()))?.to_owned()));
        let recipe = recipe.map_or(Ok(Recipe::of(kind)), |json| serde_json::from_str(&json))?;
        let manifest = train_by(platform, &models.tutor()?, caller, patient, (kind, recipe), &mut |manifest| {
            if let Some(last) = manifest.curve.last_chunk::<8>().filter(|_| manifest.step.is_multiple_of(8)) {
                eprintln!("step {}: loss {:.2}", manifest.step, last.iter().map(|point| point.loss).sum::<f32>() / 8.0);
            }
            Ok(())
        })?;
        let validated: Vec<_> = manifest.curve.iter().filter_map(|point| point.validation).collect();
        println!(
            "{}: {:.0} s, {} steps, validation loss {validated:.3?}",
            kind.name(),
            started.elapsed().as_secs_f32(),
            manifest.steps
        );
        let permit = platform.store.chart_permit(caller, Action::Ask, patient)?;
        let owner = Owner::Patient(permit.patient());
        weights.push(platform.store.read(&permit, |transaction| adapters::weights(transaction, owner, &manifest.id))?);
        manifest.checks.iter().for_each(|check| println!("  {}: {:.2}", check.name, check.value));
    }

    let (permit, generator) = (platform.store.chart_permit(caller, Action::Ask, patient)?, models.generator());
    let consultation = anamnesis_conversation::ask::Consultation::open(platform, &permit, None, None)?;
    let masker = platform.masker(&permit, &consultation.chart)?;
    let standing = statements(&consultation, &masker)?;
    let adapters: Vec<_> = weights.iter().map(|one| generator.load_adapter("own", one)).collect::<Result<_, _>>()?;
    // Of stated facts, then of near misses: asked, right unguarded, right as released.
    let mut counts = [[0.0; 3]; 2];
    for (row, question) in rows.iter().flat_map(|row| row.questions.iter().map(move |question| (row, question))) {
        let reply = recite(&*generator, &adapters, masker.mask(question).text, false)?;
        let said = reply.text.as_str();
        let said = standing.iter().find(|one| one.masked.as_str() == said).map_or(said, |one| &one.text);
        let asked = Question { question: question.clone(), using: Using::Adapter, ..Question::default() };
        let answer = ask(platform, caller, patient, &asked)?;
        let [unguarded, released] = match &row.value {
            Some(value) => [said.contains(value), !answer.values.is_empty() && answer.text.contains(value)],
            None => [said.ends_with(UNKNOWN), answer.values.is_empty()],
        };
        if !(unguarded && released) {
            println!("{question:?}: {said:?} at {:.2}, {:?}", reply.confidence.unwrap_or_default(), answer.status);
        }
        let counts = &mut counts[usize::from(row.value.is_none())];
        counts.iter_mut().zip([true, unguarded, released]).for_each(|(count, is)| *count += f32::from(is));
    }
    let [stated, missing] = counts;
    for (name, at) in [("unguarded", 1), ("released", 2)] {
        println!("{name}: accuracy {:.3}, confabulation {:.3}", stated[at] / stated[0], 1.0 - missing[at] / missing[0]);
    }
    Ok(())
}
