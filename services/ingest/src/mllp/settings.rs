//! Where the listener listens, and to whom.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anamnesis_core::{Error, Result};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

#[derive(Debug, Clone)]
pub struct Settings {
    pub listen: SocketAddr,
    /// If there are any, nobody else may connect.
    pub senders: Vec<Sender>,
    pub tls: Option<Tls>,
    pub connections: usize,
    pub frame_bytes: usize,
    /// How long a handshake, or a frame once it has begun, may take.
    pub frame_timeout: Duration,
    /// How long a connection may wait between frames.
    pub idle_timeout: Duration,
}

impl Settings {
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            listen,
            senders: Vec::new(),
            tls: None,
            connections: 64,
            frame_bytes: 16 << 20,
            frame_timeout: Duration::from_secs(60),
            idle_timeout: Duration::from_secs(3600),
        }
    }

    /// MLLP has no authentication of its own.
    pub(super) fn check(&self) -> Result<()> {
        if self.listen.ip().is_loopback() || self.tls.is_some() || !self.senders.is_empty() {
            return Ok(());
        }
        Err(Error::configuration("MLLP needs mutual TLS or a list of senders to listen beyond loopback"))
    }

    pub(super) fn admits(&self, peer: IpAddr) -> bool {
        self.senders.is_empty() || self.senders.iter().any(|sender| sender.covers(peer))
    }
}

/// An address, or a network such as `10.2.0.0/16`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sender(ipnet::IpNet);

impl Sender {
    fn covers(self, peer: IpAddr) -> bool {
        self.0.contains(&peer.to_canonical())
    }
}

impl FromStr for Sender {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(|address| address.to_canonical().into()));
        match network.map(Self) {
            Ok(sender) if sender.0.prefix_len() > 0 => Ok(sender),
            Ok(_) => Err(Error::configuration(format!("MLLP sender {text} is everybody; use mutual TLS instead"))),
            Err(_) => Err(Error::configuration(format!(
                "MLLP sender {text} is not an address or a network such as 10.2.0.0/16"
            ))),
        }
    }
}

/// PEM files. A sender must show a certificate that `client_authority` issued.
#[derive(Debug, Clone)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub client_authority: PathBuf,
}

impl Tls {
    pub(super) fn load(&self) -> Result<Arc<ServerConfig>> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates(&self.client_authority)?);
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        let verifier = verifier.map_err(unusable(&self.client_authority))?;
        let key = PrivateKeyDer::from_pem_file(&self.key).map_err(unusable(&self.key))?;
        let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let builder = builder.map_err(Error::internal)?.with_client_cert_verifier(verifier);
        builder
            .with_single_cert(certificates(&self.certificate)?, key)
            .map(Arc::new)
            .map_err(unusable(&self.certificate))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(path).and_then(Iterator::collect).map_err(unusable(path))
}

fn unusable<E: Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::configuration(format!("{}: not usable for MLLP's TLS: {cause}", path.display()))
}
