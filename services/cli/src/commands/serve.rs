use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anamnesis_core::{Deidentified, Error, Feed, Result};
use anamnesis_ingest::mllp::{self, Listener, Outcome, Sender, Settings, Tls};
use anamnesis_ingest::readers::{Input, Options};
use anamnesis_ingest::{Ingest, Report};
use anamnesis_memory::Platform;
use anamnesis_store::{Action, Caller, Role};

use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "HOST:PORT")]
    listen: String,
    #[command(flatten)]
    mllp: Mllp,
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

impl Arguments {
    pub fn run(self, installation: &Installation) -> Exit {
        tracing_subscriber::fmt().with_writer(std::io::stderr).init();
        let platform = Arc::new(installation.platform()?);
        // Fetches and loads the model now, so that being ready means being able to answer.
        platform.embedder.embed(&[&Deidentified::vouch("ready")])?;
        let listener = TcpListener::bind(&self.listen)
            .map_err(|error| Error::configuration(error).at(format!("listening on {}", self.listen)))?;
        let address = listener.local_addr()?;
        if !address.ip().is_loopback() {
            tracing::warn!("the API speaks plain HTTP: put a TLS proxy in front of it");
        }
        let mllp = self.mllp.start(platform.clone(), &installation.tenant)?;
        if let Some(mllp) = &mllp {
            say!("taking MLLP on {}", mllp.address())?;
        }
        anamnesis_api::start_worker(platform.clone())?;
        say!("listening on http://{address}")?;
        anamnesis_api::serve(platform, listener).and(DONE)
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
