//! A chart of 100,000 facts through the whole product: ingest, the first answer after a start, and warm answers.
//! Each answer includes the access check, the safety rules and the durable audit event.

use std::path::Path;
use std::time::Instant;

use anamnesis_conversation::ask::{Question, ask};
use anamnesis_core::{AnswerStatus, Feed, Result};
use anamnesis_ingest::Ingest;
use anamnesis_ingest::readers::Options;
use anamnesis_memory::Platform;
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, DEFAULT_TENANT, Database, Role, Store};

/// As in the product.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FACTS: usize = 100_000;
const QUESTIONS: [&str; 8] = [
    "What was the last creatinine?",
    "Highest potassium in 2020?",
    "Mean glucose during the last admission?",
    "How many sodium results are there?",
    "Has she ever been on a statin?",
    "Current medications?",
    "Can I start spironolactone?",
    "Summarise this patient",
];

fn start(folder: &Path) -> Result<Platform> {
    let (store, models) =
        (Store::open(&Database::Sqlite(folder.join("data")), &folder.join("root.key"))?, Models::new(None));
    Ok(Platform::new(store, Ontology::open(None)?, models.embedder(), models.reranker()))
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let caller = Caller {
        tenant: DEFAULT_TENANT.into(),
        subject: "benchmark".into(),
        roles: Role::ALL.into(),
        ..Caller::default()
    };
    let file = folder.path().join("chart.ndjson");
    std::fs::write(&file, anamnesis_evaluation::chart("large", FACTS, 1))?;
    let patient = {
        let (started, platform) = (Instant::now(), start(folder.path())?);
        let permit = platform.store.permit(&caller, Action::Ingest)?;
        let mut ingest = Ingest::new(&platform, &permit, Feed::default())?;
        ingest.files(&[file], &Options::default(), &|| {})?;
        println!("ingest: {:.0} records/s", ingest.finish()?.stored as f64 / started.elapsed().as_secs_f64());
        platform.only_patient(&caller, "large")?
    };
    let (started, platform) = (Instant::now(), start(folder.path())?);
    let time = |question: &str| -> Result<f64> {
        let (started, now) = (Instant::now(), Some("2026-01-01T00:00:00Z".parse()?));
        let answer =
            ask(&platform, &caller, patient, &Question { question: question.into(), now, ..Question::default() })?;
        assert_eq!(answer.status, AnswerStatus::Answered, "{question}");
        Ok(milliseconds(started))
    };
    time(QUESTIONS[0])?;
    println!("first answer after a start: {:.0} ms", milliseconds(started));
    for question in QUESTIONS {
        let mut times = (0..15).map(|_| time(question)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        println!("{:7.1} ms  {question}", times[times.len() / 2]);
    }
    Ok(())
}
