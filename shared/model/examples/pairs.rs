//! Trains an adapter of the judge, or measures one.
//!
//! `pairs train ADAPTER LESSONS... VALIDATION` writes the adapter, and `pairs measure ADAPTER TABLE` reads it.
//! A row is a family, a text, the queries that go with it, and others that do not. Nor do those of the family's other rows.

use std::error::Error;
use std::fs;
use std::ops::ControlFlow;

use anamnesis_core::Deidentified;
use anamnesis_model::Models;
use anamnesis_model::train::Schedule;
use anamnesis_model::train::pairs::{self, Labelled};
use rand::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How often each query is taught with its own text. Each time it also meets another text.
const ROUNDS: usize = 2;
/// How often that text is of another family.
const STRANGERS: f64 = 0.1;

fn examples(path: &str, rounds: usize, random: &mut StdRng) -> Result<Vec<Labelled>, Box<dyn Error>> {
    let table = fs::read_to_string(path)?;
    let rows = table.lines().filter(|line| !line.starts_with('#')).skip(1);
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split('\t').chain([""; 3]).collect()).collect();
    let listed = |cell: &str| Vec::from_iter(cell.split(" | ").filter(|query| !query.is_empty()).map(str::to_owned));
    let mut examples = Vec::new();
    for family in rows.chunk_by(|one, other| one[0] == other[0]) {
        for row in family {
            for query in listed(row[2]) {
                let mut others: Vec<_> = family.iter().filter(|other| other[1] != row[1]).collect();
                others.shuffle(random);
                for other in others.into_iter().take(rounds) {
                    let stranger = rows.choose(random).filter(|one| one[0] != row[0] && random.random_bool(STRANGERS));
                    examples.push((query.clone(), stranger.unwrap_or(other)[1].to_owned(), false));
                }
                examples.extend(vec![(query, row[1].to_owned(), true); rounds]);
            }
            listed(row[3])
                .into_iter()
                .for_each(|query| examples.extend(vec![(query, row[1].to_owned(), false); rounds]));
        }
    }
    Ok(examples)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, mut random) = (Vec::from_iter(std::env::args().skip(1)), StdRng::seed_from_u64(0));
    let [verb, adapter, lessons @ .., table] = &arguments[..] else { return Err("see the top of pairs.rs".into()) };
    let models = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
    let (held_out, mut training) = (examples(table, 1, &mut random)?, Vec::new());
    for path in lessons {
        training.extend(examples(path, ROUNDS, &mut random)?);
    }
    if verb == "train" {
        let schedule = Schedule { batch: 32, learning_rate: 1.5e-3, validate_every: 100, ..Schedule::default() };
        let (weights, _) = pairs::train(&models.judge_folder()?, [&training, &held_out], &schedule, &mut |progress| {
            if let Some(loss) = progress.point.validation_loss {
                println!("step {} of {}: validation loss {loss:.3}", progress.point.step, progress.steps);
            }
            ControlFlow::Continue(())
        })?;
        fs::write(adapter, weights)?;
    }
    let (model, mut scores) = (models.judge(fs::read(adapter)?.leak()), [Vec::new(), Vec::new()]);
    for (query, text, label) in &held_out {
        let score = model.score(&Deidentified::vouch(query), &[&Deidentified::vouch(text)])?[0];
        scores[usize::from(*label)].push(score);
    }
    for least in [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0] {
        let [no, yes] = scores.each_ref().map(|all| (all.iter().filter(|&&score| score >= least).count(), all.len()));
        println!("from {least}: {} of {} that go together, and {} of {} that do not", yes.0, yes.1, no.0, no.1);
    }
    Ok(())
}
