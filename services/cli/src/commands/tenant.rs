use anamnesis_api::settings;
use anamnesis_core::Error;
use anamnesis_store::Caller;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a tenant with keys of its own
    Create { name: String },
    /// List the tenants
    List,
    /// Show a tenant's settings
    Show,
    /// Replace one of a tenant's settings
    Set {
        setting: String,
        /// The new value, as JSON
        value: String,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let (store, caller) = (installation.store()?, installation.operator());
        match self {
            Self::Create { name } => {
                store.create_tenant(&Caller { tenant: name.clone(), ..caller })?;
                say!("created the tenant {name}")
            }
            Self::List => output::line(&store.tenant_names()?.join("\n")),
            Self::Show => output::json(&settings::show(&store, &caller)?),
            Self::Set { setting, value } => {
                let value = serde_json::from_str(&value).map_err(|error| Error::invalid(error).at("the value"))?;
                settings::set(&store, &caller, &setting, value)
            }
        }
        .and(DONE)
    }
}
