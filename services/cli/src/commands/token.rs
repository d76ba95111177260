use anamnesis_api::tokens;
use anamnesis_store::Role;
use jiff::SignedDuration;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    /// Whom the audit log will name
    #[arg(long)]
    subject: String,
    /// clinician, ingest, researcher, auditor or admin
    #[arg(long = "role", required = true, num_args = 1.., value_delimiter = ',', value_name = "ROLE")]
    roles: Vec<Role>,
    /// Such as 30m or 720h
    #[arg(long, default_value = "12h")]
    lifetime: SignedDuration,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        output::line(&tokens::issue(
            &installation.store()?,
            &installation.operator(),
            &self.subject,
            &self.roles,
            self.lifetime,
        )?)
        .and(DONE)
    }
}
