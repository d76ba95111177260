use anamnesis_core::{Error, MemoryId, Result};
use anamnesis_privacy::research::{self, Exported, Method};
use anamnesis_privacy::{self as privacy, What};
use anamnesis_store::Caller;

use super::Whose;
use crate::installation::Installation;
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Erase a patient or a tenant for good, and print a receipt
    #[command(subcommand)]
    Erase(Erase),
    /// Forget memories, or a topic, for good
    Forget {
        #[command(flatten)]
        whose: Whose,
        /// Their ids, as answers cite them
        #[arg(required_unless_present = "topic")]
        memories: Vec<MemoryId>,
        /// Words, a condition or a drug
        #[arg(long)]
        topic: Option<String>,
        /// Leave alone what came from feeds
        #[arg(long)]
        told_only: bool,
        /// Only report what would go
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a patient's whole record, or a data set for research, as NDJSON
    #[command(subcommand)]
    Export(Export),
}

#[derive(clap::Subcommand)]
pub enum Erase {
    /// With everyone who was merged into them
    Patient {
        /// A record number, an id or a name
        patient: String,
        /// Confirm it
        #[arg(long)]
        yes: bool,
    },
    /// With its audit log: export that first
    Tenant {
        name: String,
        /// Confirm it
        #[arg(long)]
        yes: bool,
    },
}

#[derive(clap::Subcommand)]
pub enum Export {
    /// All that is kept of one patient
    Patient {
        /// A record number, an id or a name
        patient: String,
    },
    /// Every patient who has not opted out, under fresh pseudonyms
    Research {
        /// safe-harbor (years only) or shifted (dates moved, and still patient data)
        #[arg(long, value_parser = output::from_word::<Method>)]
        method: Method,
        #[arg(long)]
        recipient: String,
        #[arg(long)]
        purpose: String,
        /// Add the notes, masked by program
        #[arg(long)]
        notes: bool,
    },
}

fn unconfirmed(what: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this would erase {what}, and nothing can undo that: add --yes"))
}

impl Command {
    pub fn run(self, installation: &Installation) -> Result<()> {
        match self {
            Self::Erase(Erase::Patient { patient, yes }) => match (Whose { patient }.find(installation)?, yes) {
                ((platform, caller, patient), true) => {
                    output::json(&privacy::erase_patient(&platform, &caller, patient)?)
                }
                ((.., patient), false) => Err(unconfirmed(format!("the patient {patient}"))),
            },
            Self::Erase(Erase::Tenant { name, yes: false }) => {
                Err(unconfirmed(format!("all of {name}, with its audit log")))
            }
            Self::Erase(Erase::Tenant { name, .. }) => {
                let caller = Caller { tenant: name.clone(), ..installation.operator() };
                output::json(&privacy::erase_tenant(&installation.platform()?, &caller, &name)?)
            }
            Self::Forget { whose, memories, topic, told_only, dry_run } => {
                let (platform, caller, patient) = whose.find(installation)?;
                output::json(&privacy::forget(
                    &platform,
                    &caller,
                    patient,
                    &What { memories, topic, told_only, dry_run },
                )?)
            }
            Self::Export(Export::Patient { patient }) => {
                let (platform, caller, patient) = Whose { patient }.find(installation)?;
                output::export(|out| privacy::export_patient(&platform, &caller, patient, out))
            }
            Self::Export(Export::Research { method, recipient, purpose, notes }) => {
                let (platform, request) =
                    (installation.platform()?, research::Request { method, recipient, purpose, notes });
                let Exported { patients, left_out } =
                    output::export(|out| research::export(&platform, &installation.operator(), &request, out))?;
                eprintln!("exported {patients} patients; left out {left_out} who opted out or are restricted");
                Ok(())
            }
        }
    }
}
