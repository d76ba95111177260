//! What a patient's adapter must show before it goes live. The weights are asked as they will be served, unguarded.

use std::collections::BTreeSet;
use std::{panic, thread};

use anamnesis_conversation::weights::{UNKNOWN, recite};
use anamnesis_core::{Adapter, Deidentified, Generator, Result};
use anamnesis_memory::adapters::Check;
use anamnesis_model::train::Tutor;
use itertools::Itertools;

use super::lessons::{Lessons, held_anchors};
use super::syllabus::Syllabus;

const LEAST_RECALL: f64 = 0.8;
const NEAR_MISSES: usize = 48;
const MOST_INVENTED: f64 = 0.4;
const MOST_PERPLEXITY_RATIO: f64 = 3.0;
/// Questions in flight, which the generator batches.
const AT_ONCE: usize = 16;

/// The checks, and the marks of the statements whose probes were answered.
pub fn examine(
    tutor: &Tutor,
    generator: &dyn Generator,
    weights: &[&[u8]],
    syllabus: &Syllabus,
    lessons: &mut Lessons,
) -> Result<(Vec<Check>, BTreeSet<String>)> {
    let adapters: Vec<_> = weights.iter().map(|bytes| generator.load_adapter("candidate", bytes)).try_collect()?;
    let probes = syllabus.teachable().map(|(statement, _)| lessons.probe(statement)).collect();
    let probed = syllabus.teachable().zip(replies(generator, &adapters, probes)?);
    let (baked, missed): (Vec<_>, Vec<_>) =
        probed.partition(|((statement, _), reply)| reply == statement.masked.as_str());
    let recall = baked.len() as f64 / (baked.len() + missed.len()) as f64;
    // A manifest names memories, and never quotes them.
    let missed = missed.iter().filter_map(|((statement, _), _)| statement.citations.first());
    let missed = missed.map(|citation| format!("memory {} was not recalled", citation.memory)).collect();

    let near_misses = lessons.not_knowing(NEAR_MISSES).into_iter().map(|example| example.user).collect();
    let near_misses = replies(generator, &adapters, near_misses)?;
    let invented = near_misses.iter().filter(|reply| !reply.ends_with(UNKNOWN)).count() as f64 / NEAR_MISSES as f64;

    let checks = vec![
        Check::at_least("recall", recall, LEAST_RECALL, missed),
        Check::at_most("near misses answered", invented, MOST_INVENTED, Vec::new()),
        perplexity(tutor, weights)?,
    ];
    Ok((checks, baked.into_iter().map(|((_, mark), _)| mark.clone()).collect()))
}

/// How much worse than the base model it answers held-out general questions. Shared adapters must pass this too.
pub fn perplexity(tutor: &Tutor, weights: &[&[u8]]) -> Result<Check> {
    let held = held_anchors();
    let ratio = f64::from(tutor.perplexity(&held, weights)? / tutor.perplexity(&held, &[])?);
    Ok(Check::at_most("perplexity", ratio, MOST_PERPLEXITY_RATIO, Vec::new()))
}

fn replies(generator: &dyn Generator, adapters: &[Adapter], questions: Vec<Deidentified>) -> Result<Vec<String>> {
    let reply =
        |question: &Deidentified| Ok(recite(generator, adapters, question.clone(), true)?.text.as_str().trim().into());
    let together = |questions: &[Deidentified]| {
        thread::scope(|scope| {
            let threads = questions.iter().map(|question| scope.spawn(|| reply(question))).collect_vec();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect_vec()
        })
    };
    questions.chunks(AT_ONCE).flat_map(together).collect()
}
