//! Typed questions over 10,000 generated patients, as jobs: from submission to the last result read.
//! Another number of patients may be given. The peak of memory comes from `/proc`, so it needs Linux.

use std::time::{Duration, Instant};

use anamnesis_conversation::cohort::{self, Cohort, Criteria, Format};
use anamnesis_core::{Error, Result};
use anamnesis_evaluation::Sandbox;
use anamnesis_evaluation::generator::{Charts, NOW, Size, Split};
use anamnesis_memory::jobs;
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use itertools::Itertools;

/// As in the product.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const JOBS: [(&str, Option<&str>); 3] = [
    ("What was the last creatinine?", None),
    ("Current medications?", None),
    ("What was the last A1c?", Some("diabetics over 50 with no statin")),
];

fn main() -> Result<()> {
    let patients: usize = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let (models, charts) = (Models::new(None), Charts { seed: 1, split: Split::Test, size: Size::Small });
    let (sandbox, started) =
        (Sandbox::new(Ontology::open(None)?, models.embedder(), models.reranker())?, Instant::now());
    for indexes in &(0..patients).chunks(250) {
        sandbox.ingest(&indexes.map(|index| charts.patient(index).ndjson()).collect::<String>())?;
    }
    println!("ingest: {:.0} patients/s", patients as f64 / started.elapsed().as_secs_f64());
    let Sandbox { platform, caller, .. } = &sandbox;
    for (question, described) in JOBS {
        let (started, criteria) = (Instant::now(), described.map(|text| Criteria::Describe(text.into())));
        let request =
            Cohort { question: Some(question.into()), criteria, now: Some(NOW.parse()?), ..Cohort::default() };
        let id = cohort::submit(platform, caller, request)?.id;
        let claim = jobs::claim(&platform.store, jobs::LANES[0], Duration::from_secs(3600))?;
        let mut claim = claim.ok_or_else(|| Error::internal("the job was not queued"))?;
        cohort::run(platform, &mut claim.job)?;
        claim.settle(&platform.store, Ok(()), |_, _| Ok(()))?;
        let mut lines = Vec::new();
        cohort::results(platform, caller, id, Format::Ndjson, &mut lines)?;
        let (rate, rows) =
            (patients as f64 / started.elapsed().as_secs_f64(), String::from_utf8_lossy(&lines).lines().count());
        println!("{rate:5.0} patients/s, {rows:5} results  {question} {}", described.unwrap_or_default());
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    println!("peak of memory, with the ingest: {}", peak.trim());
    Ok(())
}
