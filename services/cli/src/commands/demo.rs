mod clinic;
mod console;
mod research;

use anamnesis_conversation::ask::{Question, ask};
use anamnesis_core::{Feed, Result};
use anamnesis_ingest::readers::{Input, Options};
use anamnesis_ingest::{Ingest, Report};
use anamnesis_memory::Platform;
use anamnesis_store::{Action, Caller, DEFAULT_TENANT};

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

const RECORDS: &str = include_str!("../../demo/patients.ndjson");
/// Fixed, so that the invented charts do not go stale.
const NOW: &str = "2026-01-15T09:00:00Z";

const QUESTIONS: [(&str, &[&str]); 3] = [
    (
        "Odile Marchetti",
        &[
            "Summarise this patient",
            "What was her last A1c?",
            "Highest creatinine in mg/dL?",
            "Why was lisinopril stopped?",
            "Can I start clarithromycin?",
            "What was her last magnesium?",
            "How does she get to her appointments?",
        ],
    ),
    ("Kwame Lindqvist", &["Any allergies?", "Has he had a fever?"]),
    ("Noor Castellanos", &["Any allergies?", "Can I start metformin?"]),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Serve the console on a fuller clinic, and open it in the browser
    #[arg(long)]
    serve: bool,
    /// Port 0 is any that is free
    #[arg(long, requires = "serve", default_value = "127.0.0.1:0", value_name = "HOST:PORT")]
    listen: String,
    /// Only print the link
    #[arg(long, requires = "serve")]
    no_open: bool,
    #[command(flatten)]
    jobs: super::serve::Jobs,
}

fn ingest(platform: &Platform, caller: &Caller, name: &str, records: &str) -> Result<Report> {
    let permit = platform.store.permit(caller, Action::Ingest)?;
    let mut ingest = Ingest::new(platform, &permit, Feed::default())?;
    ingest.input(Input {
        name,
        media_type: None,
        bytes: Box::new(records.as_bytes()),
        options: &Options::default(),
    })?;
    ingest.finish()
}

pub fn run(installation: &Installation, arguments: &Arguments) -> Exit {
    let folder = tempfile::tempdir()?;
    let installation = Installation {
        tenant: DEFAULT_TENANT.into(),
        data: Some(folder.path().join("data")),
        key_file: Some(folder.path().join("root.key")),
        database_url: None,
        qdrant: installation.qdrant.switched_off(),
        ..installation.clone()
    };
    let (platform, caller) = (installation.platform()?, installation.operator());
    let report = ingest(&platform, &caller, "patients.ndjson", RECORDS)?;
    if arguments.serve {
        say!("Filling a throw-away store with invented patients.")?;
        return console::serve(platform, &installation, arguments).and(DONE);
    }
    say!("Sealed {} records of {} invented patients in a throw-away store.", report.stored, report.patients)?;
    for (name, questions) in QUESTIONS {
        say!("\n== {name} ==")?;
        let patient = platform.only_patient(&caller, name)?;
        for &question in questions {
            say!("\n> {question}")?;
            let question = Question { question: question.into(), now: Some(NOW.parse()?), ..Question::default() };
            output::answer(&ask(&platform, &caller, patient, &question)?)?;
        }
    }
    say!("\nNext: `anamnesis demo --serve` for the console, or `anamnesis ingest PATH` and then `anamnesis ask --patient NUMBER QUESTION`.").and(DONE)
}
