use std::net::TcpListener;
use std::sync::Arc;

use anamnesis_core::{Deidentified, Error};

use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "HOST:PORT")]
    listen: String,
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
        say!("listening on http://{address}")?;
        anamnesis_api::serve(platform, listener).and(DONE)
    }
}
