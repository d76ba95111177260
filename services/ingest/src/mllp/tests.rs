use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anamnesis_core::{Code, Error};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;

use super::*;

fn loopback() -> Settings {
    Settings::new("127.0.0.1:0".parse().unwrap())
}

fn frame(id: &str) -> Vec<u8> {
    format!("\x0bMSH|^~\\&|LAB|EAST|MEM|WEST|20240101||ORU^R01|{id}|P|2.5.1\rPID|1||7\r\x1c\r").into_bytes()
}

fn accepting(settings: Settings) -> Listener {
    Listener::start(settings, |_| Ok(Outcome::Accepted)).unwrap()
}

fn connect(listener: &Listener) -> BufReader<TcpStream> {
    let stream = TcpStream::connect(listener.address()).unwrap();
    stream.set_nodelay(true).unwrap();
    BufReader::new(stream)
}

/// Empty once the listener has hung up.
fn reply(stream: &mut impl BufRead) -> String {
    let mut reply = Vec::new();
    _ = stream.read_until(connection::END, &mut reply);
    String::from_utf8(reply).unwrap()
}

fn exchange(stream: &mut BufReader<impl Read + Write>, bytes: &[u8]) -> String {
    _ = stream.get_mut().write_all(bytes);
    reply(stream).trim_start_matches('\r').into()
}

#[test]
fn every_message_arrives_however_the_stream_is_cut() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let handler = move |message: &[u8]| {
        log.lock().unwrap().push([b"\x0b", message, b"\x1c\r"].concat());
        Ok(Outcome::Accepted)
    };
    let listener = Listener::start(loopback(), handler).unwrap();
    let (mut stream, mut random) = (connect(&listener), StdRng::seed_from_u64(1));
    let frames: Vec<_> = (0..100).map(|number| frame(&format!("M{number}"))).collect();
    let mut rest = &frames.concat()[..];
    while !rest.is_empty() {
        let most = if random.random_bool(0.9) { 5 } else { 400 };
        let piece = rest.split_off(..random.random_range(1..most).min(rest.len())).unwrap();
        stream.get_mut().write_all(piece).unwrap();
    }
    for number in 0..100 {
        let reply = reply(&mut stream);
        assert!(reply.contains("MSH|^~\\&|MEM|WEST|LAB|EAST|") && reply.contains("|ACK^R01^ACK|"), "{reply}");
        assert!(reply.contains(&format!("\rMSA|AA|M{number}\r")), "{reply}");
    }
    assert_eq!(*seen.lock().unwrap(), frames);
}

#[test]
fn each_failure_has_its_code_and_the_connection_lives_on() {
    let handler = |message: &[u8]| match String::from_utf8_lossy(message) {
        text if text.contains("|bad|") => Ok(Outcome::Rejected("OBX-3: a|b^c\rd".into())),
        text if text.contains("|down|") => Err(Error::new(Code::Unavailable, "postgres://secret")),
        text if text.contains("|bug|") => panic!("on purpose"),
        _ => Ok(Outcome::Accepted),
    };
    let listener = Listener::start(Settings { frame_bytes: 200, ..loopback() }, handler).unwrap();
    let stream = &mut connect(&listener);
    assert!(exchange(stream, &frame("bad")).contains("MSA|AE|bad|OBX-3: a\\F\\b\\S\\c d\r"));
    let down = exchange(stream, &frame("down"));
    assert!(down.contains("MSA|AR|down|") && !down.contains("secret"));
    assert!(exchange(stream, &frame("bug")).contains("MSA|AR|bug|"));
    assert!(exchange(stream, b"\x0bhello\x1c\r").contains("MSA|AR||not HL7"));
    assert!(exchange(stream, &[&frame("cut")[..65], &frame("next")[..]].concat()).contains("MSA|AR|cut|"));
    assert!(exchange(stream, &frame(&format!("big|{}", "x".repeat(500)))).contains("MSA|AE|big|the message is larger"));
    assert!(exchange(stream, &frame("good")).contains("MSA|AA|good"));
}

#[test]
fn stopping_waits_for_the_message_in_hand_and_not_for_idle_senders() {
    let ((has_begun, begun), (finish, may_finish)) = (mpsc::channel(), mpsc::channel());
    let may_finish = Mutex::new(may_finish);
    let handler = move |_: &[u8]| {
        has_begun.send(()).unwrap();
        Ok(may_finish.lock().unwrap().recv().unwrap())
    };
    let listener = Listener::start(loopback(), handler).unwrap();
    let (mut idle, mut busy) = (connect(&listener), connect(&listener));
    busy.get_mut().write_all(&frame("M1")).unwrap();
    begun.recv().unwrap();
    let stopping = thread::spawn(move || drop(listener));
    assert_eq!(reply(&mut idle), "");
    finish.send(Outcome::Accepted).unwrap();
    assert!(reply(&mut busy).contains("MSA|AA|M1"));
    stopping.join().unwrap();
}

#[test]
fn strangers_crowds_web_requests_and_stalled_frames_are_cut_off() {
    let listener = accepting(Settings { senders: vec!["192.0.2.0/24".parse().unwrap()], ..loopback() });
    assert_eq!(exchange(&mut connect(&listener), &frame("M1")), "");

    let listener = accepting(Settings { senders: vec!["127.0.0.1".parse().unwrap()], connections: 1, ..loopback() });
    let mut first = connect(&listener);
    assert!(exchange(&mut first, &frame("M1")).contains("MSA|AA"));
    assert_eq!(exchange(&mut connect(&listener), &frame("M2")), "");

    let listener = accepting(Settings { frame_timeout: Duration::from_millis(50), ..loopback() });
    assert_eq!(exchange(&mut connect(&listener), &[b"POST / HTTP/1.1\r\n\r\n", &frame("M1")[..]].concat()), "");
    assert_eq!(exchange(&mut connect(&listener), &frame("M1")[..20]), "");
}

#[test]
fn listening_to_everybody_is_refused() {
    assert_eq!(Settings::new("0.0.0.0:2575".parse().unwrap()).check().unwrap_err().code, Code::Configuration);
    assert!("0.0.0.0/0".parse::<Sender>().is_err() && "lab.example".parse::<Sender>().is_err());
}

#[test]
fn tls_admits_only_the_authoritys_clients() {
    let authority = || {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
    };
    let issue = |issuer: &CertifiedIssuer<KeyPair>| {
        let key = KeyPair::generate().unwrap();
        (CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, issuer).unwrap(), key)
    };
    let (ours, folder) = (authority(), tempfile::tempdir().unwrap());
    let file = |name: &str, pem: String| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        folder.path().join(name)
    };
    let (certificate, key) = issue(&ours);
    let (certificate, key) = (file("server.pem", certificate.pem()), file("key.pem", key.serialize_pem()));
    let tls = Tls { certificate, key, client_authority: file("authority.pem", ours.pem()) };
    let listener = accepting(Settings { tls: Some(tls), ..loopback() });

    let send_as = |identity: Option<(rcgen::Certificate, KeyPair)>| {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(ours.der().clone()).unwrap();
        let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let builder = builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let config = match identity {
            Some((certificate, key)) => {
                let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
                builder.with_client_auth_cert(vec![certificate.der().clone()], key).unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        let session = rustls::ClientConnection::new(config.into(), "localhost".try_into().unwrap()).unwrap();
        exchange(&mut BufReader::new(rustls::StreamOwned::new(session, connect(&listener).into_inner())), &frame("M1"))
    };
    assert!(send_as(Some(issue(&ours))).contains("MSA|AA|M1"));
    assert_eq!(send_as(Some(issue(&authority()))), "");
    assert_eq!(send_as(None), "");
    assert!(!exchange(&mut connect(&listener), &frame("M1")).contains("MSA"));
}
