//! The API's own certificate.

use std::fmt::Display;
use std::path::Path;

use anamnesis_core::{Error, Result};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub struct Tls(pub(crate) ServerConfig);

impl Tls {
    /// From PEM files.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect);
        let chain = chain.map_err(unusable(certificate))?;
        let private = PrivateKeyDer::from_pem_file(key).map_err(unusable(key))?;
        let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().map_err(Error::internal)?;
        builder.with_no_client_auth().with_single_cert(chain, private).map(Self).map_err(unusable(certificate))
    }
}

fn unusable<E: Display>(file: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::configuration(format!("{}: not usable for the API's TLS: {cause}", file.display()))
}
