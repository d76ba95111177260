use std::net::{SocketAddr, TcpListener};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anamnesis_api::{Service, Serving, Working};
use anamnesis_core::{Deidentified, Error, Feed, Result};
use anamnesis_ingest::mllp::{self, Listener, Outcome, Sender, Settings, Tls};
use anamnesis_ingest::readers::{Input, Options};
use anamnesis_ingest::{Ingest, Report};
use anamnesis_memory::jobs::LANES;
use anamnesis_memory::{CHART_CACHE_MB, Platform};
use anamnesis_store::{Action, Caller, Role};

use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "HOST:PORT")]
    listen: String,
    /// Run only these services: ingest, conversation, worker [default: all three]
    #[arg(long, env = "ANAMNESIS_ROLE", value_delimiter = ',')]
    role: Vec<Service>,
    /// Speak HTTPS with this certificate chain, as PEM
    #[arg(long, env = "ANAMNESIS_TLS_CERTIFICATE", requires = "tls_key", value_name = "FILE")]
    tls_certificate: Option<PathBuf>,
    /// Its private key
    #[arg(long, env = "ANAMNESIS_TLS_KEY", requires = "tls_certificate", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Refuse requests beyond this many at once
    #[arg(long, env = "ANAMNESIS_MOST_REQUESTS", default_value_t = Serving::default().most_requests, value_name = "N")]
    most_requests: NonZeroUsize,
    /// Memory for open charts
    #[arg(long, env = "ANAMNESIS_CHART_CACHE_MB", default_value_t = CHART_CACHE_MB, value_name = "MB")]
    chart_cache_mb: u32,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    mllp: Mllp,
}

/// For each command that works on jobs.
#[derive(Clone, Copy, clap::Args)]
pub struct Jobs {
    /// How long a worker may be silent before another takes over its job
    #[arg(long, env = "ANAMNESIS_JOB_LEASE_SECONDS", default_value_t = Working::default().lease.as_secs(), value_name = "N", value_parser = clap::value_parser!(u64).range(1..=3600))]
    job_lease_seconds: u64,
    /// How far jobs yield the processor to requests, from 0 to 19 (Linux)
    #[arg(long, env = "ANAMNESIS_JOB_NICENESS", default_value_t = Working::default().niceness, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=19))]
    job_niceness: u8,
}

impl Jobs {
    pub fn start(&self, platform: &Arc<Platform>, installation: &Installation, lanes: &[&'static str]) -> Result<()> {
        let working = Working { lease: Duration::from_secs(self.job_lease_seconds), niceness: self.job_niceness };
        anamnesis_api::start_worker(platform.clone(), &installation.models(), lanes, working)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "HL7 v2 over MLLP")]
struct Mllp {
    /// Also take HL7 v2 messages here, for --tenant
    #[arg(long, value_name = "ADDRESS:PORT")]
    mllp: Option<SocketAddr>,
    /// The feed that they belong to
    #[arg(long, default_value = "default", value_name = "NAME")]
    mllp_source: String,
    /// An address or network that may connect
    #[arg(long, requires = "mllp", value_name = "ADDRESS")]
    mllp_sender: Vec<Sender>,
    /// For mutual TLS: the server's certificate chain, as PEM
    #[arg(long, requires_all = ["mllp", "mllp_key", "mllp_client_ca"], value_name = "FILE")]
    mllp_certificate: Option<PathBuf>,
    /// Its private key
    #[arg(long, requires = "mllp_certificate", value_name = "FILE")]
    mllp_key: Option<PathBuf>,
    /// The authorities that sign the senders' certificates
    #[arg(long, requires = "mllp_certificate", value_name = "FILE")]
    mllp_client_ca: Option<PathBuf>,
}

pub fn bind(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(|error| Error::configuration(error).at(format!("listening on {address}")))
}

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        tracing_subscriber::fmt().with_writer(std::io::stderr).init();
        let services = if self.role.is_empty() { Service::ALL.into() } else { self.role };
        if self.mllp.mllp.is_some() && !services.contains(&Service::Ingest) {
            return Err(Error::configuration("--mllp needs the role ingest"));
        }
        let files = self.tls_certificate.zip(self.tls_key);
        let tls = files.map(|(certificate, key)| anamnesis_api::Tls::load(&certificate, &key)).transpose()?;
        let mut platform = installation.platform()?;
        platform.resize_chart_cache(self.chart_cache_mb);
        let platform = Arc::new(platform);
        platform.read_ahead();
        // Fetches and loads the model now, so that being ready means being able to answer.
        platform.embedder.embed(&[&Deidentified::vouch("ready")])?;
        let listener = bind(&self.listen)?;
        let address = listener.local_addr()?;
        if !address.ip().is_loopback() && tls.is_none() {
            tracing::warn!("the API speaks plain HTTP: give it --tls-certificate, or put a TLS proxy in front of it");
        }
        let mllp = self.mllp.start(platform.clone(), &installation.tenant)?;
        if let Some(mllp) = &mllp {
            say!("taking MLLP on {}", mllp.address())?;
        }
        if services.contains(&Service::Worker) {
            self.jobs.start(&platform, installation, &LANES)?;
            anamnesis_api::start_rounds(platform.clone())?;
        }
        say!("listening on {}://{address}", if tls.is_some() { "https" } else { "http" })?;
        let serving = Serving { services, most_requests: self.most_requests, tls };
        anamnesis_api::serve_with(platform, listener, serving).and(DONE)
    }
}

impl Mllp {
    fn start(self, platform: Arc<Platform>, tenant: &str) -> Result<Option<Listener>> {
        let Some(address) = self.mllp else { return Ok(None) };
        platform.store.tenant(tenant)?;
        let files = self.mllp_certificate.zip(self.mllp_key).zip(self.mllp_client_ca);
        let tls = files.map(|((certificate, key), client_authority)| Tls { certificate, key, client_authority });
        let caller = Caller {
            tenant: tenant.into(),
            subject: self.mllp_source.clone(),
            roles: vec![Role::Ingest],
            client: "mllp".into(),
            ..Caller::default()
        };
        let feed = Feed(self.mllp_source);
        let handler = move |bytes: &[u8]| {
            let permit = platform.store.permit(&caller, Action::Ingest)?;
            let mut ingest = Ingest::new(&platform, &permit, feed.clone())?;
            let options = &Options::default();
            ingest.input(Input {
                name: "the message",
                media_type: Some(mllp::MEDIA_TYPE),
                bytes: Box::new(bytes),
                options,
            })?;
            // A held message is durable, so it is accepted: sending it again would not help.
            let Report { rejected, .. } = ingest.finish()?;
            Ok(rejected.into_iter().next().map_or(Outcome::Accepted, |problem| Outcome::Rejected(problem.reason)))
        };
        Listener::start(Settings { senders: self.mllp_sender, tls, ..Settings::new(address) }, handler).map(Some)
    }
}
