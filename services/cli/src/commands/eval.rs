mod tables;

use std::path::PathBuf;
use std::process::ExitCode;

use anamnesis_core::{Error, Result};
use anamnesis_evaluation::generator::Split;
use anamnesis_evaluation::sets::{self, Benchmarks};
use anamnesis_evaluation::{Request, Run, Setup, Suite, evaluate_watched, feedback, report, runs};
use anamnesis_memory::Platform;
use anamnesis_store::Caller;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// questions, recall, contradictions, coding, deidentification, coherence, narrative, safety, ablations or sweeps
    /// [default: all but the last two]
    #[arg(long = "suite", value_delimiter = ',', value_parser = output::from_word::<Suite>, value_name = "SUITE")]
    suites: Vec<Suite>,
    /// How many charts to generate
    #[arg(long, default_value_t = Request::default().charts)]
    charts: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// train, development or test
    #[arg(long, default_value = "test", value_parser = output::from_word::<Split>)]
    split: Split,
    #[command(flatten)]
    trial: Trial,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Run a site's own cases, from a file of JSON lines
    Cases {
        file: PathBuf,
        /// Ask them of these files in a throw-away store [default: of the tenant's patients]
        #[arg(long, value_name = "PATH")]
        records: Vec<PathBuf>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Run the cases that came of reviewed feedback
    Reviewed(Trial),
    /// Run public sets: NAME.jsonl in a folder
    Benchmarks {
        folder: PathBuf,
        /// [default: every set in the folder]
        names: Vec<String>,
        /// Holds the folder of records X for the set X-questions
        #[arg(long, value_name = "FOLDER")]
        records: Option<PathBuf>,
        /// Recall with the cross-encoder
        #[arg(long)]
        rerank: bool,
        #[command(flatten)]
        trial: Trial,
    },
    /// List the stored runs
    Runs {
        #[arg(long)]
        json: bool,
    },
    /// Print a stored run
    Show {
        run: String,
        #[command(flatten)]
        printing: Printing,
    },
    /// Compare two stored runs, down to the case
    Compare {
        before: String,
        after: String,
        #[command(flatten)]
        printing: Printing,
    },
    /// Write the runs, ablations, sweeps and adapters as one HTML file
    Report {
        #[arg(default_value = "evaluation.html")]
        file: PathBuf,
        /// The run to show in full [default: the newest]
        #[arg(long)]
        run: Option<String>,
        /// The run to compare it with [default: the last earlier one of the same cases]
        #[arg(long, value_name = "RUN")]
        before: Option<String>,
    },
}

#[derive(clap::Args)]
struct Trial {
    /// `none` for the base model, or an adapter's id [default: the live one]
    #[arg(long)]
    adapter: Option<String>,
    /// Turn a part off, to see what it is worth
    #[arg(long, value_delimiter = ',', value_name = "PART")]
    without: Vec<Part>,
    /// A name to know the run by
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Part {
    /// The check of generated sentences
    Guard,
    /// The safety rules
    Rules,
}

#[derive(clap::Args)]
struct Printing {
    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
    /// How many failing cases to print, of each suite
    #[arg(long, default_value_t = 3, value_name = "N")]
    show: usize,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        if let Some(command) = self.command {
            return command.run(platform, caller);
        }
        let Self { suites, charts, seed, split, trial, .. } = self;
        let suites = if suites.is_empty() { Suite::USUAL.into() } else { suites };
        let run = trial.run(platform, caller, |setup| {
            let spinner = indicatif::ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
            spinner.enable_steady_tick(std::time::Duration::from_millis(200));
            evaluate_watched(platform, &Request { suites, charts, seed, split, setup }, &mut |suite| {
                spinner.set_message(suite.name());
                Ok(())
            })
        })?;
        // The other suites measure. This one is a gate.
        exit(run.suites.iter().any(|report| report.suite == Suite::Safety.name() && report.failed > 0))
    }
}

fn exit(has_failed: bool) -> Exit {
    Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Command {
    fn run(self, platform: &Platform, caller: &Caller) -> Exit {
        match self {
            Self::Cases { file, records, trial } => exit(
                trial.run(platform, caller, |setup| sets::cases(platform, caller, &file, &records, &setup))?.failed > 0,
            ),
            Self::Reviewed(trial) => {
                exit(trial.run(platform, caller, |setup| feedback::evaluate(platform, caller, &setup))?.failed > 0)
            }
            Self::Benchmarks { folder, names, records, rerank, trial } => {
                let benchmarks = Benchmarks { folder: &folder, names: &names, records: records.as_deref(), rerank };
                trial.run(platform, caller, |setup| benchmarks.run(platform, &setup)).and(DONE)
            }
            Self::Runs { json } => {
                let runs = runs::list(platform, caller)?;
                if json { output::json(&runs) } else { tables::runs(&runs) }.and(DONE)
            }
            Self::Show { run, printing } => printing.run(&runs::get(platform, caller, &run)?).and(DONE),
            Self::Compare { before, after, printing } => {
                let comparison = runs::compare(platform, caller, &before, &after)?;
                if printing.json { output::json(&comparison) } else { tables::comparison(&comparison, printing.show) }
                    .and(DONE)
            }
            Self::Report { file, run, before } => {
                let html = report::html(platform, caller, run.as_deref(), before.as_deref())?;
                std::fs::write(&file, html).map_err(|error| Error::invalid(error).at(file.display()))?;
                say!("Wrote {}.", file.display()).and(DONE)
            }
        }
    }
}

impl Trial {
    /// Runs, stores and prints.
    fn run(self, platform: &Platform, caller: &Caller, work: impl FnOnce(Setup) -> Result<Run>) -> Result<Run> {
        let setup = Setup {
            no_guard: self.without.contains(&Part::Guard),
            no_rules: self.without.contains(&Part::Rules),
            ..Setup::of_tenant(platform, caller, self.adapter.as_deref())?
        };
        let run = Run { label: self.label.unwrap_or_default(), ..work(setup)? };
        runs::keep(platform, caller, &run)?;
        self.printing.run(&run).map(|()| run)
    }
}

impl Printing {
    fn run(&self, run: &Run) -> Result<()> {
        if self.json { output::json(run) } else { tables::run(run, self.show) }
    }
}
