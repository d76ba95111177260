//! `reindex`, and the settings of Qdrant.

use anamnesis_core::{Error, Result};
use anamnesis_memory::indexing::{self, Layout, Qdrant, Reindex, Settings};

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct QdrantSettings {
    /// Qdrant's gRPC port, as in https://qdrant:6334; unset means the embedded index
    #[arg(long, global = true, env = "ANAMNESIS_QDRANT_URL", hide_env_values = true, value_name = "URL")]
    qdrant_url: Option<String>,
    /// Its API key; prefer the variable, since others can see a command line
    #[arg(
        long,
        global = true,
        env = "ANAMNESIS_QDRANT_API_KEY",
        hide_env_values = true,
        hide_short_help = true,
        value_name = "KEY"
    )]
    qdrant_api_key: Option<String>,
    /// For a tenant that is not in Qdrant yet: patient or partitioned
    #[arg(
        long,
        global = true,
        env = "ANAMNESIS_QDRANT_LAYOUT",
        hide_short_help = true,
        value_name = "LAYOUT",
        default_value = "patient"
    )]
    qdrant_layout: Layout,
    /// No patient gets a collection once Qdrant has this many
    #[arg(
        long,
        global = true,
        env = "ANAMNESIS_QDRANT_MAX_COLLECTIONS",
        hide_short_help = true,
        value_name = "N",
        default_value_t = 1000
    )]
    qdrant_max_collections: usize,
}

impl QdrantSettings {
    pub fn switched_off(&self) -> Self {
        Self { qdrant_url: None, ..self.clone() }
    }

    pub fn qdrant(&self) -> Result<Option<Qdrant>> {
        let given = |value: &Option<String>| value.clone().filter(|value| !value.is_empty());
        let (api_key, layout, most_collections) =
            (given(&self.qdrant_api_key), self.qdrant_layout, self.qdrant_max_collections);
        given(&self.qdrant_url).map(|url| Qdrant::new(Settings { url, api_key, layout, most_collections })).transpose()
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// patient (a collection each) or partitioned (one for the tenant) [default: the tenant's present one]
    #[arg(long)]
    layout: Option<Layout>,
    /// Also drop the sealed vectors of other embedding models, and of texts that have left the charts
    #[arg(long)]
    prune: bool,
    /// Every tenant in turn
    #[arg(long)]
    all_tenants: bool,
    /// Print a line of JSON for each tenant
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        let (platform, options) = (installation.platform()?, Reindex { layout: self.layout, prune: self.prune });
        let tenants = if self.all_tenants { platform.store.tenant_names()? } else { vec![installation.tenant.clone()] };
        let mut failed = 0;
        for tenant in tenants {
            let caller = anamnesis_store::Caller { tenant: tenant.clone(), ..installation.operator() };
            let report = indexing::reindex(&platform, &caller, &options)?;
            failed += report.backlog.failed;
            if self.json {
                say!("{}", serde_json::json!({"tenant": tenant, "report": report}))?;
                continue;
            }
            say!("{tenant}: {} charts, {} vectors made, {} pruned", report.charts, report.embedded, report.pruned)?;
            if let Some(layout) = &report.layout {
                say!("  in Qdrant with the {layout} layout; {} old collections dropped", report.swept)?;
            }
            report.warning.iter().try_for_each(|warning| output::line(&format!("  ! {warning}")))?;
        }
        match failed {
            0 => DONE,
            _ => Err(Error::internal(format!("{failed} charts could not be indexed: run `anamnesis verify`"))),
        }
    }
}
