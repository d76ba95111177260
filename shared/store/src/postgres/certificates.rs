//! How far the database's certificate is checked.

use std::fmt::Display;
use std::sync::Arc;

use anamnesis_core::{Error, Result};
use rustls::CertificateError::{NotValidForName, NotValidForNameContext, Other};
use rustls::Error::InvalidCertificate;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    /// Where plain text would have been accepted too.
    Nothing,
    Authority,
    AuthorityAndName,
}

/// Without a file of `roots`, the system's are trusted. `identity` names the client's certificate and its key.
pub(super) fn client_config(check: Check, roots: Option<&str>, identity: Option<(&str, &str)>) -> Result<ClientConfig> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let listed = roots.map(certificates).transpose()?.unwrap_or_default();
    let authorities: Option<Arc<dyn ServerCertVerifier>> = match (check, roots) {
        (Check::Nothing, _) => None,
        (_, Some(file)) => {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(listed.iter().cloned());
            let verifier = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone()).build();
            Some(verifier.map_err(unusable(file))?)
        }
        // A public authority signs for anybody, so its signature alone says nothing.
        (Check::Authority, None) => return Err(Error::configuration("sslmode=verify-ca needs a file as sslrootcert")),
        (Check::AuthorityAndName, None) => {
            let verifier = rustls_platform_verifier::Verifier::new(provider.clone());
            Some(Arc::new(verifier.map_err(unusable("the system's authorities"))?))
        }
    };
    let verifier = Verifier { check, authorities, listed, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(Error::internal)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let Some((certificate, key)) = identity else { return Ok(builder.with_no_client_auth()) };
    let private = PrivateKeyDer::from_pem_file(key).map_err(unusable(key))?;
    builder.with_client_auth_cert(certificates(certificate)?, private).map_err(unusable(certificate))
}

fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(file).and_then(Iterator::collect).map_err(unusable(file))
}

fn unusable<E: Display>(file: &str) -> impl Fn(E) -> Error {
    move |cause| Error::configuration(format!("{file}: not usable for the database's TLS: {cause}"))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    authorities: Option<Arc<dyn ServerCertVerifier>>,
    listed: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(authorities) = &self.authorities else { return Ok(ServerCertVerified::assertion()) };
        let checked = match authorities.verify_server_cert(certificate, chain, name, ocsp, now) {
            // A self-signed certificate that is its own authority, as PostgreSQL's manual makes one.
            Err(InvalidCertificate(Other(_))) if self.listed.contains(certificate) => {
                verify_server_name(&certificate.try_into()?, name)
            }
            checked => checked.map(drop),
        };
        match checked {
            // The name is looked at last, so the rest has passed.
            Err(InvalidCertificate(NotValidForName | NotValidForNameContext { .. }))
                if self.check == Check::Authority => {}
            checked => checked?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms).or_else(|error| self.excuse(error))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms).or_else(|error| self.excuse(error))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// A certificate that nobody checks may be too old in form to be read.
    fn excuse(&self, error: rustls::Error) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.check == Check::Nothing { Ok(HandshakeSignatureValid::assertion()) } else { Err(error) }
    }
}
