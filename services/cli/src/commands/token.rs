use anamnesis_api::tokens::{self, Request};
use anamnesis_store::Role;
use jiff::SignedDuration;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    holder: Holder,
    /// Such as 30m or 720h
    #[arg(long, default_value = "12h")]
    lifetime: SignedDuration,
    /// The only patient whom it reaches: a record number, an id or a name
    #[arg(long, short)]
    patient: Option<String>,
    /// SMART scopes that narrow it, such as "user/Observation.rs user/Patient.rs"
    #[arg(long)]
    scope: Option<String>,
}

#[derive(clap::Args)]
pub struct Holder {
    /// Whom the audit log will name
    #[arg(long)]
    pub subject: String,
    /// clinician, ingest, researcher, auditor or admin
    #[arg(long = "role", required = true, num_args = 1.., value_delimiter = ',', value_name = "ROLE")]
    pub roles: Vec<Role>,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let Self { holder: Holder { subject, roles }, lifetime, patient, scope } = self;
        let caller = &installation.operator();
        let patient = patient.map(|patient| installation.platform()?.only_patient(caller, &patient)).transpose()?;
        let request = Request { subject, roles, lifetime, patient, scope };
        output::line(&tokens::issue(&installation.store()?, caller, request)?).and(DONE)
    }
}
