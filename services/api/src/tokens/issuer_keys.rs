//! An issuer's signing keys, found by OpenID Connect discovery.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anamnesis_core::{Code, Error, Result};
use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey};
use moka::sync::Cache;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::http::{Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

/// How long a key that the issuer has withdrawn goes on working.
const LIFETIME: Duration = Duration::from_secs(10 * 60);
/// Between fetches that an unknown key or a failure causes, so that bad tokens cannot flood the issuer.
const PAUSE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(5);
const LARGEST_DOCUMENT: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct SigningKey {
    id: Option<String>,
    /// The key decides this, never the token.
    pub algorithm: Algorithm,
    pub key: DecodingKey,
}

struct Issuer {
    keys: Mutex<Result<Vec<SigningKey>>>,
    refetched: Mutex<Option<Instant>>,
}

impl Issuer {
    fn find(&self, id: Option<&str>) -> Result<Option<SigningKey>> {
        let keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let keys = keys.as_ref().map_err(Clone::clone)?;
        Ok(keys.iter().find(|key| key.id.as_deref() == id || id.is_none() && keys.len() == 1).cloned())
    }
}

pub(super) fn find(url: &str, id: Option<&str>) -> Result<Option<SigningKey>> {
    static ISSUERS: LazyLock<Cache<String, Arc<Issuer>>> =
        LazyLock::new(|| Cache::builder().time_to_live(LIFETIME).build());
    let issuer = ISSUERS
        .get_with_by_ref(url, || Arc::new(Issuer { keys: Mutex::new(Ok(Vec::new())), refetched: Mutex::default() }));
    if let Ok(Some(key)) = issuer.find(id) {
        return Ok(Some(key));
    }
    let mut refetched = issuer.refetched.lock().unwrap_or_else(PoisonError::into_inner);
    if !matches!(issuer.find(id), Ok(Some(_))) && refetched.is_none_or(|last| last.elapsed() >= PAUSE) {
        let fetched = fetch_keys(url);
        let mut keys = issuer.keys.lock().unwrap_or_else(PoisonError::into_inner);
        let had_keys = keys.as_ref().is_ok_and(|keys| !keys.is_empty());
        *refetched = (had_keys || !fetched.as_ref().is_ok_and(|keys| !keys.is_empty())).then(Instant::now);
        // An outage must not take away the keys that are known.
        if fetched.is_ok() || !had_keys {
            *keys = fetched;
        }
    }
    issuer.find(id)
}

fn fetch_keys(issuer: &str) -> Result<Vec<SigningKey>> {
    #[derive(Deserialize)]
    struct Discovery {
        issuer: String,
        jwks_uri: String,
    }
    #[derive(Deserialize)]
    struct KeySet {
        keys: Vec<serde_json::Value>,
    }
    let keys = || {
        let discovery: Discovery =
            fetch(&format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')))?;
        if discovery.issuer != issuer {
            return Err(Error::invalid("its discovery document names another issuer"));
        }
        if is_loopback(&discovery.jwks_uri)? && !is_loopback(issuer)? {
            return Err(Error::invalid("its keys are said to be on this machine"));
        }
        let KeySet { keys } = fetch(&discovery.jwks_uri)?;
        Ok(keys.into_iter().filter_map(|key| signing_key(&serde_json::from_value(key).ok()?)).collect())
    };
    keys().map_err(|error| Error::new(Code::Unavailable, error).at(format!("the identity provider {issuer}")))
}

fn signing_key(jwk: &Jwk) -> Option<SigningKey> {
    let allowed: &[Algorithm] = match &jwk.algorithm {
        AlgorithmParameters::RSA(_) => &[Algorithm::RS256, Algorithm::RS384],
        AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P256 => &[Algorithm::ES256],
        AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P384 => &[Algorithm::ES384],
        _ => return None,
    };
    let algorithm = jwk.common.key_algorithm.map_or(Ok(allowed[0]), Algorithm::try_from).ok()?;
    let is_for_signing = jwk.common.public_key_use.as_ref().is_none_or(|usage| *usage == PublicKeyUse::Signature);
    let key = DecodingKey::from_jwk(jwk).ok().filter(|_| is_for_signing && allowed.contains(&algorithm))?;
    Some(SigningKey { id: jwk.common.key_id.clone(), algorithm, key })
}

/// Fails for an address that may not be fetched at all.
pub(crate) fn is_loopback(url: &str) -> Result<bool> {
    let url: Uri = url.parse().unwrap_or_default();
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    match url.scheme_str() {
        Some("https") => Ok(is_loopback),
        Some("http") if is_loopback => Ok(true),
        _ => Err(Error::invalid("its address must start with https://, unless it is on this machine")),
    }
}

pub(crate) fn fetch<T: DeserializeOwned>(url: &str) -> Result<T> {
    read_reply(agent_for(url)?.get(url).call())
}

pub(crate) fn agent_for(url: &str) -> Result<ureq::Agent> {
    let config = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .max_redirects(0)
        .timeout_global(Some(PATIENCE));
    Ok(if is_loopback(url)? { config.proxy(None) } else { config }.build().into())
}

pub(crate) fn read_reply<T: DeserializeOwned>(reply: Result<Response<ureq::Body>, ureq::Error>) -> Result<T> {
    let body = reply.and_then(|reply| reply.into_body().into_with_config().limit(LARGEST_DOCUMENT).read_to_vec());
    // The parser's message would quote whatever answers at that address.
    serde_json::from_slice(&body.map_err(Error::invalid)?)
        .map_err(|_| Error::invalid("it does not answer as OpenID Connect says"))
}
