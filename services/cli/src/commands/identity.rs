use anamnesis_core::RecordId;
use anamnesis_ingest::{identity, reprocess};

use super::chart::record_id;
use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Merge one patient's chart into another's
    Merge {
        patient: String,
        #[arg(long)]
        into: String,
    },
    /// Give a merged patient their own chart back
    Unmerge {
        /// The id or record number that they had
        patient: String,
    },
    /// Move a misfiled record to another chart
    Move {
        /// A record's id, or that of one of its memories
        #[arg(value_parser = record_id)]
        record: RecordId,
        #[arg(long)]
        from: String,
        #[arg(long)]
        into: String,
    },
    /// Derive charts again from their sources, as after an import
    Reprocess {
        /// Every patient, unless given
        #[arg(long, short)]
        patient: Option<String>,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        let find = |patient: &str| platform.only_patient(caller, patient);
        match self {
            Self::Merge { patient, into } => {
                let (retired, survivor) = (find(&patient)?, find(&into)?);
                identity::merge(platform, caller, retired, survivor)?;
                say!("merged {retired} into {survivor}; `anamnesis unmerge {retired}` undoes it")
            }
            Self::Unmerge { patient } => {
                identity::unmerge(platform, caller, platform.merged_patient(caller, &patient)?)
            }
            Self::Move { record, from, into } => {
                identity::move_record(platform, caller, record, find(&from)?, find(&into)?)
            }
            Self::Reprocess { patient } => {
                let done = reprocess(platform, caller, patient.as_deref().map(find).transpose()?)?;
                say!("derived {} records of {} patients again", done.records, done.patients)
            }
        }
        .and(DONE)
    }
}
