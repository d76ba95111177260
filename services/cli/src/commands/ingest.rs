use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::ExitCode;

use anamnesis_core::{ClinicalTime, Error, Feed};
use anamnesis_ingest::readers::{self, Input, Options};
use anamnesis_ingest::{Ingest, Report, files_in};
use anamnesis_memory::handles;
use anamnesis_store::Action;
use indicatif::ProgressBar;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

const PROBLEMS_SHOWN: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// The feed that the record ids belong to
    #[arg(long, default_value = "default", value_name = "NAME")]
    source: String,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Show how each file would be read, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Whose plain notes or tables they are: a record number, an id or a name
    #[arg(long)]
    patient: Option<String>,
    /// When a plain note was written
    #[arg(long)]
    date: Option<ClinicalTime>,
    /// The heading under which a table has a field, such as value=Wert
    #[arg(long = "column", value_name = "FIELD=HEADING", value_parser = field_and_heading)]
    columns: Vec<(String, String)>,
    /// A table's 03/04/2025 is 3 April
    #[arg(long, conflicts_with = "month_first")]
    day_first: bool,
    /// A table's 03/04/2025 is 4 March
    #[arg(long)]
    month_first: bool,
    /// A table's 1,250 is one and a quarter
    #[arg(long, conflicts_with = "decimal_point")]
    decimal_comma: bool,
    /// A table's 1.250 is one and a quarter
    #[arg(long)]
    decimal_point: bool,
    /// The character set of text that is not Unicode, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
}

fn field_and_heading(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(field, heading)| (field.into(), heading.into())).ok_or("write it as FIELD=HEADING")
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let files = files_in(&self.paths)?;
        let (platform, caller) = (installation.platform()?, installation.operator());
        let patient = self.patient.map(|patient| platform.only_patient(&caller, &patient)).transpose()?;
        let options = Options {
            patient: patient.map(handles::own_reference),
            date: self.date,
            columns: self.columns.into_iter().collect(),
            day_first: (self.day_first || self.month_first).then_some(self.day_first),
            decimal_comma: (self.decimal_comma || self.decimal_point).then_some(self.decimal_comma),
            encoding: self.encoding,
        };
        if self.dry_run {
            return describe(&files, &options, self.json);
        }
        platform.read_ahead();
        let permit = platform.store.permit(&caller, Action::Ingest)?;
        let mut ingest = Ingest::new(&platform, &permit, Feed(self.source))?;
        let progress = ProgressBar::new(files.len() as u64);
        ingest.files(&files, &options, &|| progress.inc(1))?;
        progress.finish_and_clear();
        show(&ingest.finish()?, self.json)
    }
}

fn describe(files: &[PathBuf], options: &Options, as_json: bool) -> Exit {
    for file in files {
        let name = file.display().to_string();
        let bytes = Box::new(BufReader::new(File::open(file).map_err(|error| Error::invalid(error).at(&name))?));
        let description = readers::describe(Input { name: &name, media_type: None, bytes, options })?;
        if as_json { output::json(&description) } else { say!("{description}") }?;
    }
    DONE
}

/// Fails if anything was rejected.
pub fn show(report: &Report, as_json: bool) -> Exit {
    if as_json {
        output::json(report)?;
    } else {
        let Report { patients, stored, unchanged, waiting, skipped, rejected, held, unread } = report;
        say!("{patients} patients: {stored} records stored, {unchanged} unchanged")?;
        if !skipped.is_empty() {
            say!(
                "skipped: {}",
                skipped.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ")
            )?;
        }
        if *waiting > 0 {
            say!(
                "waiting: {waiting} records name a patient or record that has not arrived; see `anamnesis pending list`"
            )?;
        }
        for (heading, problems) in [("not read", unread), ("held for review", held), ("rejected", rejected)] {
            for problem in problems.iter().take(PROBLEMS_SHOWN) {
                say!("{heading}: {}: {}", problem.source, problem.reason)?;
            }
            if problems.len() > PROBLEMS_SHOWN {
                say!("{heading}: {} more, which --json lists", problems.len() - PROBLEMS_SHOWN)?;
            }
        }
    }
    Ok(if report.rejected.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
