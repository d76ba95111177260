use std::process::ExitCode;

use anamnesis_memory::{Verification, indexing};
use anamnesis_store::{Caller, Database};

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check every tenant's records, audit log, jobs and index; exit 1 if anything is wrong
    Verify {
        #[arg(long)]
        json: bool,
    },
    /// Move the embedded store to an unused PostgreSQL database, and verify it there
    MoveStore {
        /// postgres://...
        #[arg(long, env = "ANAMNESIS_MOVE_TO", hide_env_values = true, value_name = "URL")]
        to: String,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let caller = installation.operator();
        match self {
            Self::Verify { json } => report(&installation.platform()?.verify(&caller)?, json),
            Self::MoveStore { to } => {
                let target = Database::from_url(&to)?;
                let rows = installation.existing_store()?.move_to(&target, &caller)?;
                say!("copied {rows} rows, and read them back unchanged")?;
                let platform = Installation { database_url: Some(to), ..installation.clone() }.platform()?;
                for tenant in platform.store.tenant_names()? {
                    indexing::catch_up(&platform, &Caller { tenant, ..caller.clone() })?;
                }
                let verification = platform.verify(&caller)?;
                let exit = report(&verification, false);
                if verification.is_whole {
                    say!("set ANAMNESIS_DATABASE_URL to that URL, and keep the root key with its ledger")?;
                    say!(
                        "then delete anamnesis.db* in {}: erasures no longer reach it",
                        installation.data_folder()?.display()
                    )?;
                }
                exit
            }
        }
    }
}

fn report(verification: &Verification, json: bool) -> Exit {
    if json {
        output::json(verification)?;
    } else {
        for found in &verification.tenants {
            let (patients, records, events) = (found.patients, found.records, found.events);
            say!("{}: {patients} patients, {records} versions of records, {events} audit events", found.tenant)?;
            found.problems.iter().try_for_each(|problem| say!("  ! {problem}"))?;
        }
        verification.problems.iter().try_for_each(|problem| say!("! {problem}"))?;
        say!("the store is {}", if verification.is_whole { "whole" } else { "not whole" })?;
    }
    if verification.is_whole { DONE } else { Ok(ExitCode::FAILURE) }
}
