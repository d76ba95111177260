//! A database URL, with libpq's TLS parameters, which the driver does not read.

use std::collections::BTreeMap;
use std::time::Duration;

use anamnesis_core::{Error, Result};
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::certificates::{Check, client_config};

const TLS_PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
/// A server that vanishes without closing its sockets is given up after this long.
pub(super) const SILENCE: Duration = Duration::from_secs(30);

pub(crate) struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
}

impl Address {
    pub(crate) fn parse(url: &str) -> Result<Self> {
        let (url, tls) = without_tls(url);
        let given = |name| tls.get(name).map(String::as_str);
        let mut config: Config = url.parse().map_err(|error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            Error::configuration(cause).at("the database URL")
        })?;
        let usual = if given("sslrootcert").or(given("sslcert")).is_some() { "verify-full" } else { "prefer" };
        let (mode, check) = match given("sslmode").unwrap_or(usual) {
            "disable" => (SslMode::Disable, Check::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Check::Nothing),
            "verify-ca" => (SslMode::Require, Check::Authority),
            // With `require`, libpq would talk to anybody.
            "require" | "verify-full" => (SslMode::Require, Check::AuthorityAndName),
            _ => {
                return Err(Error::configuration(
                    "the database URL's sslmode is one of disable, prefer, require, verify-ca and verify-full",
                ));
            }
        };
        config.ssl_mode(mode);
        if config.get_tcp_user_timeout().is_none() {
            config.tcp_user_timeout(SILENCE).keepalives_idle(SILENCE / 3).keepalives_interval(SILENCE / 3);
        }
        if config.get_application_name().is_none() {
            config.application_name("anamnesis");
        }
        if given("sslcert").is_some() != given("sslkey").is_some() {
            return Err(Error::configuration("the database URL needs both sslcert and sslkey, or neither"));
        }
        let roots = given("sslrootcert").filter(|file| *file != "system");
        let tls = client_config(check, roots, given("sslcert").zip(given("sslkey")))?;
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }
}

/// The rest of the URL, and the TLS parameters.
fn without_tls(url: &str) -> (String, BTreeMap<&str, String>) {
    // A password may hold a question mark.
    let host = url.find('@').unwrap_or(0);
    let Some(query) = url[host..].find('?').map(|at| host + at + 1) else { return (url.into(), BTreeMap::new()) };
    let mut tls = BTreeMap::new();
    let others = url[query..].split('&').filter(|pair| match pair.split_once('=') {
        Some((name, value)) if TLS_PARAMETERS.contains(&name) => {
            tls.insert(name, percent_decode_str(value).decode_utf8_lossy().into_owned());
            false
        }
        _ => true,
    });
    let rest = format!("{}{}", &url[..query], others.collect_vec().join("&"));
    (rest, tls)
}
