//! What a privacy officer does.

mod access;
mod audit;
mod custody;
mod records;

use anamnesis_core::{PatientId, Result};
use anamnesis_memory::Platform;
use anamnesis_store::Caller;

use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    Auditing(audit::Command),
    #[command(flatten)]
    Access(access::Command),
    #[command(flatten)]
    Records(records::Command),
    #[command(flatten)]
    Custody(custody::Command),
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        match self {
            Self::Auditing(command) => command.run(installation),
            Self::Access(command) => command.run(installation),
            Self::Records(command) => command.run(installation),
            Self::Custody(command) => command.run(installation),
        }
        .and(DONE)
    }
}

#[derive(clap::Args)]
pub struct Whose {
    /// A record number, an id or a name
    #[arg(long, short)]
    patient: String,
}

impl Whose {
    fn find(&self, installation: &Installation) -> Result<(Platform, Caller, PatientId)> {
        let (platform, caller) = (installation.platform()?, installation.operator());
        let patient = platform.only_patient(&caller, &self.patient)?;
        Ok((platform, caller, patient))
    }
}
