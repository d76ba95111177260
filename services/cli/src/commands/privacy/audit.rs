use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anamnesis_core::{ClinicalTime, Error, Result};
use anamnesis_privacy::accounting;
use anamnesis_privacy::audit::{self, Export, Format};
use anamnesis_store::audit::{Checkpoint, Disclosure};

use super::Whose;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Verify, export and look into the audit log
    #[command(subcommand)]
    Audit(Audit),
    /// Account for the disclosures of a patient's data
    #[command(subcommand)]
    Disclosures(Disclosures),
}

#[derive(clap::Subcommand)]
pub enum Audit {
    /// Exit with 0 if the log is whole
    Verify {
        /// An earlier checkpoint, which shows whether the log was cut short
        #[arg(long = "checkpoint", value_name = "FILE")]
        checkpoints: Vec<PathBuf>,
        /// Verify an export in the chain format instead. It needs no store and no key
        #[arg(long, value_name = "FILE")]
        export: Option<PathBuf>,
    },
    /// Print the log
    Export {
        /// csv, fhir (AuditEvent NDJSON) or chain (for `audit verify --export`)
        #[arg(long, default_value = "csv", value_parser = output::from_word::<Format>)]
        format: Format,
        /// A record number, an id or a name
        #[arg(long, short)]
        patient: Option<String>,
        #[arg(long)]
        user: Option<String>,
        /// A date or a time, in UTC unless it has an offset
        #[arg(long)]
        since: Option<ClinicalTime>,
        /// All of this day, month or year is included
        #[arg(long)]
        until: Option<ClinicalTime>,
        /// Only refusals
        #[arg(long)]
        refused: bool,
    },
    /// Print a signed statement of where the log ends, to be kept elsewhere
    Checkpoint,
    /// Show what was asked and answered in one event
    Answer { event: i64 },
    /// List every time that someone broke the glass
    BrokenGlass,
}

#[derive(clap::Subcommand)]
pub enum Disclosures {
    /// List those of the last six years
    List(Whose),
    /// Record one that was made outside the product
    Record {
        #[command(flatten)]
        whose: Whose,
        #[arg(long)]
        recipient: String,
        /// What was disclosed
        #[arg(long)]
        description: String,
        #[arg(long)]
        purpose: String,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Result<()> {
        match self {
            Self::Audit(command) => command.run(installation),
            Self::Disclosures(Disclosures::List(whose)) => {
                let (platform, caller, patient) = whose.find(installation)?;
                output::json(&accounting::disclosures(&platform.store, &caller, patient)?)
            }
            Self::Disclosures(Disclosures::Record { whose, recipient, description, purpose }) => {
                let (platform, caller, patient) = whose.find(installation)?;
                accounting::record_disclosure(
                    &platform.store,
                    &caller,
                    patient,
                    &Disclosure { recipient, description, purpose },
                )
            }
        }
    }
}

impl Audit {
    fn run(self, installation: &Installation) -> Result<()> {
        let caller = &installation.operator();
        match self {
            Self::Verify { checkpoints, export } => {
                let earlier = checkpoints.iter().map(|file| checkpoint(file)).collect::<Result<Vec<_>>>()?;
                let Checkpoint { tenant, length, public_key, .. } = match export {
                    Some(file) => {
                        audit::verify_export(open(&file)?, &earlier).map_err(|error| error.at(file.display()))?
                    }
                    None => audit::verify(&installation.store()?, caller, &earlier)?,
                };
                say!("the log of {tenant} is whole: {length} events, signed by {public_key}")
            }
            Self::Export { format, patient, user, since, until, refused } => {
                let platform = installation.platform()?;
                let patient = patient.map(|patient| platform.only_patient(caller, &patient)).transpose()?;
                output::export(|out| {
                    audit::export(
                        &platform.store,
                        caller,
                        &Export { format, patient, user, since, until, refused },
                        out,
                    )
                })
            }
            Self::Checkpoint => output::json(&audit::checkpoint(&installation.store()?, caller)?),
            Self::Answer { event } => output::json(&accounting::stored_answer(&installation.store()?, caller, event)?),
            Self::BrokenGlass => output::json(&accounting::broken_glass(&installation.store()?, caller)?),
        }
    }
}

fn open(file: &Path) -> Result<BufReader<File>> {
    File::open(file).map(BufReader::new).map_err(|error| Error::invalid(error).at(file.display()))
}

fn checkpoint(file: &Path) -> Result<Checkpoint> {
    serde_json::from_reader(open(file)?)
        .map_err(|error| Error::invalid(format!("it is not a checkpoint: {error}")).at(file.display()))
}
