use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::servers::{Postgres, succeed};
use crate::harness::Product;

fn parameters(common_name: &str, host: &str) -> CertificateParams {
    let mut parameters = CertificateParams::new([host.into()]).unwrap();
    parameters.distinguished_name.push(DnType::CommonName, common_name);
    parameters
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = parameters(name, "localhost");
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

/// A certificate and its key, as PEM.
fn issue(authority: &CertifiedIssuer<'_, KeyPair>, common_name: &str, host: &str) -> (String, String) {
    let key = KeyPair::generate().unwrap();
    (parameters(common_name, host).signed_by(&key, authority).unwrap().pem(), key.serialize_pem())
}

#[test]
fn the_api_speaks_https() {
    let (product, authority) = (Product::new(), authority("clinic"));
    let (certificate, key) = issue(&authority, "api", "127.0.0.1");
    let (certificate, key) = (product.write("api.pem", certificate), product.write("api.key", key));
    let refusal = product.refusal(&["serve", "--tls-certificate", &certificate, "--tls-key", &certificate]);
    assert!(refusal.contains("api.pem: not usable"), "{refusal}");

    let server = product.serve_with(&["--tls-certificate", &certificate, "--tls-key", &key]);
    let roots = RootCerts::new_with_certs(&[Certificate::from_der(authority.der()).to_owned()]);
    let mut client = server.client(&product.token("default", "tester", "admin"));
    let tls = TlsConfig::builder().root_certs(roots).build();
    client.agent = ureq::Agent::config_builder().proxy(None).tls_config(tls).build().into();
    assert!(server.url.starts_with("https://"));
    assert_eq!(client.send("GET", "/v1/settings", &[], b"").0, 200);
    assert!(client.agent.get(server.url.replace("https", "http") + "/readyz").call().is_err());
}

#[test]
fn tls_to_the_database_is_verified_when_it_is_asked_for() {
    let Some(postgres) = Postgres::new() else { return };
    let (product, clinic) = (Product::new(), authority("clinic"));
    let (own, other) = (product.write("own.pem", clinic.pem()), product.write("other.pem", authority("other").pem()));
    let expect = |host: &str, parameters: &str, problem: Option<&str>| {
        let url = format!("postgres://postgres@{host}:{}/postgres?{parameters}", postgres.port);
        let output = product.run(&["tenant", "list", "--database-url", &url]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(problem.map_or(output.status.success(), |problem| message.contains(problem)), "{url}: {message}");
    };
    postgres.start();
    expect("localhost", "sslmode=prefer", None);
    expect("localhost", &format!("sslrootcert={own}"), Some("does not support TLS"));
    expect("localhost", "sslmode=verify", Some("sslmode is one of"));
    expect("localhost", "sslrootcert=absent.pem", Some("absent.pem: not usable"));

    let restart = |(certificate, key): (String, String), method: &str| {
        postgres.stop("fast");
        postgres.write("server.crt", &certificate);
        postgres.write("server.key", &key);
        postgres.write("clients.crt", &clinic.pem());
        postgres.write("pg_hba.conf", &format!("hostssl all all all {method}\n"));
        succeed(&mut postgres.starting("-c ssl=on -c ssl_ca_file=clients.crt"));
    };
    restart(issue(&clinic, "database", "localhost"), "trust");
    expect("localhost", "", None);
    expect("localhost", "sslmode=disable", Some("pg_hba.conf"));
    expect("localhost", &format!("sslmode=verify-full&connect_timeout=60&sslrootcert={own}"), None);
    expect("localhost", "sslmode=require", Some("sslrootcert"));
    expect("localhost", &format!("sslmode=require&sslrootcert={other}"), Some("invalid peer certificate"));
    expect("127.0.0.1", &format!("sslmode=verify-full&sslrootcert={own}"), Some("invalid peer certificate"));
    expect("127.0.0.1", &format!("sslmode=verify-ca&sslrootcert={own}"), None);
    expect("127.0.0.1", &format!("sslmode=verify-ca&sslrootcert={other}"), Some("invalid peer certificate"));

    restart((clinic.pem(), clinic.key().serialize_pem()), "cert");
    let (certificate, key) = issue(&clinic, "postgres", "client");
    let identity = format!("sslcert={}&sslkey={}", product.write("me.pem", certificate), product.write("me.key", key));
    expect("localhost", &format!("sslrootcert={own}&{identity}"), None);
    expect("localhost", &format!("sslrootcert={own}"), Some("client certificate"));
    expect("localhost", &format!("sslrootcert={other}&{identity}"), Some("invalid peer certificate"));
    expect("127.0.0.1", &format!("sslrootcert={own}&{identity}"), Some("invalid peer certificate"));
}
