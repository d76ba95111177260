use std::path::PathBuf;

use anamnesis_evaluation::generator::{Charts, Size, Split};

use crate::output::{self, DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the FHIR NDJSON files go. No file is overwritten.
    folder: PathBuf,
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    patients: u32,
    /// small, usual or large
    #[arg(long, default_value = "usual", value_parser = output::from_word::<Size>)]
    size: Size,
    /// train, development or test
    #[arg(long, default_value = "test", value_parser = output::from_word::<Split>)]
    split: Split,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also write what is true of each patient, as JSON lines
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Exit {
        let Self { folder, patients, size, split, seed, truth } = self;
        Charts { seed, split, size }.write(patients as usize, &folder, truth.as_deref())?;
        say!("Wrote the charts of {patients} invented patients to {}.", folder.display()).and(DONE)
    }
}
