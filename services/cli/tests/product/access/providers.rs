//! Tokens from an identity provider, which the test runs on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, bundle, ines, problem, sodium, tomas, with};
use crate::harness::Product;

#[derive(Clone)]
struct Signer {
    id: String,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl Signer {
    fn new(algorithm: Algorithm) -> Self {
        let pem = |kind| rcgen::KeyPair::generate_for(kind).unwrap().serialize_pem().into_bytes();
        let key = match algorithm {
            Algorithm::ES256 => EncodingKey::from_ec_pem(&pem(&rcgen::PKCS_ECDSA_P256_SHA256)),
            Algorithm::ES384 => EncodingKey::from_ec_pem(&pem(&rcgen::PKCS_ECDSA_P384_SHA384)),
            _ => EncodingKey::from_rsa_pem(&pem(&rcgen::PKCS_RSA_SHA256)),
        };
        Self { id: rand::random::<u64>().to_string(), algorithm, key: key.unwrap() }
    }

    fn sign(&self, claims: &Value) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.clone());
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }
}

struct Issuer {
    url: String,
    keys: Mutex<Vec<Value>>,
    key_fetches: AtomicUsize,
}

impl Issuer {
    fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let issuer = Arc::new(Self { url, keys: Mutex::default(), key_fetches: AtomicUsize::new(0) });
        let serving = issuer.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let request: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let body = serving.reply(&request[0]).to_string();
                write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())
                    .unwrap();
            }
        });
        issuer
    }

    fn reply(&self, request: &str) -> Value {
        if request.contains("/.well-known/openid-configuration") {
            return json!({"issuer": self.url, "jwks_uri": format!("{}/keys", self.url)});
        }
        self.key_fetches.fetch_add(1, Ordering::SeqCst);
        json!({"keys": *self.keys.lock().unwrap()})
    }

    fn publish(&self, algorithm: Algorithm) -> Signer {
        let signer = Signer::new(algorithm);
        let public = json!(Jwk::from_encoding_key(&signer.key, algorithm).unwrap());
        self.keys.lock().unwrap().push(with(public, json!({"kid": signer.id})));
        signer
    }

    fn claims(&self, more: Value) -> Value {
        let expiry = jiff::Timestamp::now().as_second() + 3600;
        with(json!({"iss": self.url, "aud": "charts", "sub": "lee", "exp": expiry}), more)
    }
}

#[test]
fn an_issuers_tokens_are_checked_against_its_keys_as_they_rotate() {
    let (product, issuer) = (Product::new(), Issuer::start());
    let signers =
        [Algorithm::RS256, Algorithm::RS384, Algorithm::ES256, Algorithm::ES384].map(|kind| issuer.publish(kind));
    let add = [
        "provider",
        "add",
        &issuer.url,
        "--audience",
        "charts",
        "--roles-claim",
        "realm.groups",
        "--role",
        "doctors=clinician",
    ];
    product.cli(&add);
    product.cli(&["tenant", "create", "north"]);
    assert!(product.refusal(&[&add[..], &["--tenant", "north"]].concat()).contains("another tenant"));
    assert!(
        product
            .refusal(&["provider", "add", &issuer.url.replace("http", "ftp"), "--audience", "a"])
            .contains("https://")
    );
    let (server, client) = product.open();
    let good = issuer.claims(json!({"realm": {"groups": ["doctors"]}, "scope": "openid profile"}));
    let try_with = |signer: &Signer, claims: &Value| server.client(&signer.sign(claims)).status();
    assert_eq!(signers.each_ref().map(|signer| try_with(signer, &good)), [200; 4]);

    let rsa = &signers[0];
    for change in [
        json!({"aud": "other"}),
        json!({"exp": 1_000_000}),
        json!({"nbf": good["exp"]}),
        json!({"iss": format!("{}/", issuer.url)}),
    ] {
        assert_eq!(try_with(rsa, &with(good.clone(), change.clone())), 401, "{change}");
    }
    for claim in ["exp", "aud", "sub"] {
        let mut lacking = good.clone();
        lacking.as_object_mut().unwrap().remove(claim);
        assert_eq!(try_with(rsa, &lacking), 401, "without {claim}");
    }
    assert_eq!(
        try_with(&Signer { algorithm: Algorithm::RS384, ..rsa.clone() }, &good),
        401,
        "the key pins the algorithm"
    );
    assert_eq!(try_with(&Signer { id: signers[2].id.clone(), ..Signer::new(Algorithm::ES256) }, &good), 401);
    assert_eq!(try_with(rsa, &issuer.claims(json!({"realm": {"groups": ["admin"]}}))), 403, "only mapped groups count");
    assert_eq!(issuer.key_fetches.load(Ordering::SeqCst), 1);

    let (rotated, unknown) = (issuer.publish(Algorithm::ES256), Signer::new(Algorithm::ES256));
    assert_eq!((try_with(&rotated, &good), issuer.key_fetches.load(Ordering::SeqCst)), (200, 2));
    assert!((0..20).all(|_| try_with(&unknown, &good) == 401));
    assert!(issuer.key_fetches.load(Ordering::SeqCst) < 10, "unknown keys must not flood the issuer");

    client.call("POST", "/v1/users/revoke", json!({"subject": "lee"}));
    assert_eq!(try_with(&rotated, &good), 401);
    let other_user = with(good, json!({"sub": "kim"}));
    assert_eq!(try_with(&rotated, &other_user), 200);
    product.cli(&["provider", "remove", &issuer.url, "--audience", "charts"]);
    assert_eq!(try_with(&rotated, &other_user), 401);
}

#[test]
fn a_smart_token_reaches_what_its_scopes_and_patient_say() {
    for product in Product::on_each_database() {
        let (issuer, (server, client)) = (Issuer::start(), product.open());
        let signer = issuer.publish(Algorithm::ES384);
        client.call("POST", "/v1/providers", json!({"issuer": issuer.url, "audience": "charts", "smart": true}));
        let laboratory = json!({"category": [{"coding": [{"system": "urn:test:kinds", "code": "laboratory"}]}]});
        let results = [with(sodium("lab", 139.0, "2026-02-01"), laboratory), sodium("bedside", 131.0, "2026-02-02")];
        client.ingest(&[&[ines(), tomas(), problem("c", "Psoriasis")], &results[..]].concat());
        let (id, app) = (client.patient(INES), |claims| server.client(&signer.sign(&issuer.claims(claims))));

        let launched = app(
            json!({"patient": "a", "client_id": "lab-app", "scope": "launch patient/Observation.rs?category=urn:test:kinds|laboratory"}),
        );
        assert_eq!(launched.ask(&id, "Last sodium?")["values"], json!([139.0]));
        assert!(launched.search(TOMAS).is_empty());
        assert!(product.cli(&["audit", "export", "--user", "lee"]).contains(",lee,lab-app,TREAT,ask,allowed,"));
        let ask = |claims| {
            app(claims).request("POST", &format!("/v1/patients/{id}/ask"), &json!({"question": "Last sodium?"})).0
        };
        assert_eq!(ask(json!({"scp": ["user/*.read"]})), 200);
        assert_eq!(ask(json!({"scope": "patient/*.read", "patient": "b"})), 404);
        assert_eq!(ask(json!({"scope": "patient/*.read", "patient": "unknown"})), 404);
        for scope in ["patient/*.read", "openid launch", "user/Observation.rs?code=2951-2"] {
            assert_eq!(ask(json!({"scope": scope})), 403, "{scope}");
        }
        let ingest = |claims| app(claims).request("POST", "/v1/ingest", &bundle(&[tomas()])).0;
        assert_eq!(ingest(json!({"scope": "system/*.write"})), 200);
        assert_eq!(ingest(json!({"scope": "patient/*.*", "patient": "a"})), 403);
    }
}
