use anamnesis_ingest::review::{self, Decision};
use anamnesis_store::PendingState;

use super::ingest::show;
use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List records that wait, are held for review, or were rejected
    List {
        /// held, rejected, waiting-for-patient or waiting-for-record
        #[arg(long, value_parser = output::from_word::<PendingState>)]
        state: Option<PendingState>,
        #[arg(long, default_value_t = 1000)]
        limit: usize,
        #[arg(long)]
        json: bool,
    },
    /// Try waiting and rejected records again
    Retry,
    /// Decide what becomes of a record, and of those that were held with it
    #[command(group = clap::ArgGroup::new("decision").required(true))]
    Resolve {
        id: String,
        /// File it in this patient's chart
        #[arg(long, group = "decision")]
        patient: Option<String>,
        /// It is a new patient, who belongs to this feed
        #[arg(long, group = "decision", value_name = "FEED")]
        new_patient: Option<String>,
        /// Drop it
        #[arg(long, group = "decision")]
        discard: bool,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, caller) = (&installation.platform()?, &installation.operator());
        match self {
            Self::List { state, limit, json } => {
                let list = review::list(platform, caller, state, limit)?;
                if json {
                    return output::json(&list).and(DONE);
                }
                for record in &list.records {
                    let person = record.person.as_ref().map(|person| format!(" ({person})")).unwrap_or_default();
                    say!(
                        "{}  {}  {}: {}{person}: {}",
                        record.id,
                        output::word(&record.state),
                        record.feed,
                        record.source,
                        record.reason
                    )?;
                }
                if list.more { say!("There are more: raise --limit.").and(DONE) } else { DONE }
            }
            Self::Retry => show(&review::retry(platform, caller)?, false),
            Self::Resolve { id, patient, new_patient, .. } => {
                let decision = match (patient, new_patient) {
                    (Some(patient), _) => Decision::File { patient: platform.only_patient(caller, &patient)? },
                    (_, Some(feed)) => Decision::NewPatient { feed },
                    _ => Decision::Discard,
                };
                show(&review::resolve(platform, caller, &id, &decision)?, false)
            }
        }
    }
}
