use anamnesis_store::Role;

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
    /// The server's address, as the browser reaches it
    #[arg(long, default_value = "http://127.0.0.1:8080", value_name = "URL")]
    server: String,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let (store, operator) = (installation.store()?, installation.operator());
        output::line(&anamnesis_api::console::link(&store, &operator, &self.server, &self.subject, &self.roles)?)
            .and(DONE)
    }
}
