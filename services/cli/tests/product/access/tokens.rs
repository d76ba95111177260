//! The product's own tokens: narrowed, revoked and limited.

use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, note, problem, sodium, tomas};
use crate::harness::{Client, Product};

#[test]
fn scopes_limit_the_evidence_itself() {
    let product = Product::new();
    let (server, client) = product.open();
    let visit = note("n", "She has been keeping bees.", "2026-01-02T09:00:00Z");
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01"), problem("c", "Psoriasis"), visit]);
    let id = client.patient(INES);
    let record =
        client.ask(&id, "Does she have psoriasis?")["citations"][0]["memory"].as_str().unwrap()[..36].to_owned();
    let token = product.cli(&[
        "token",
        "--subject",
        "app",
        "--role",
        "clinician",
        "-p",
        INES,
        "--scope",
        "patient/Observation.read",
    ]);
    let (app, route) = (server.client(token.trim()), |name: &str| format!("/v1/patients/{id}/{name}"));

    assert_eq!(app.ask(&id, "Last sodium?")["values"], json!([139.0]));
    let seen = json!([
        app.ask(&id, "What are the active problems?"),
        app.ask(&id, "Summarise this patient"),
        app.ask(&id, "What is her date of birth?"),
        app.call("POST", &route("chat"), json!({"message": "Any hobbies or skin conditions?"})),
        app.call("POST", &route("recall"), json!({"query": "hobbies and skin"})),
        app.call("GET", &route("profile"), Value::Null),
        app.call("POST", "/v1/patients/search", json!({"identifier": INES})),
    ]);
    for hidden in ["Psoriasis", "bees", "Vargakis", "1961"] {
        assert!(!seen.to_string().contains(hidden), "{hidden}: {seen}");
    }
    assert_eq!(app.request("GET", &route(&format!("records/{record}")), &Value::Null).0, 404);
    assert_eq!((app.search(INES), app.search(TOMAS)), (vec![id.clone()], vec![]));
    let is_kept_from = |writer: &Client| {
        let reply = writer.call("POST", &route("chat"), json!({"message": "Remember that she is allergic to latex."}));
        let is_listed = client.ask(&id, "Allergies?").to_string().contains("latex");
        assert_eq!(reply["remembered"] != json!([]), is_listed, "{reply}");
        is_listed
    };
    assert_eq!([&app, &client].map(is_kept_from), [false, true]);
    assert!(
        product
            .refusal(&["token", "--subject", "app", "--role", "clinician", "--scope", "patient/*.rs"])
            .contains("grant nothing")
    );
}

#[test]
fn a_revoked_token_stops_at_once_and_for_good() {
    for product in Product::on_each_database() {
        let (server, client) = product.open();
        let old = server.client(&product.token("default", "lee", "clinician"));
        assert_eq!(old.status(), 200);
        product.cli(&["user", "revoke", "lee"]);
        assert_eq!((old.status(), client.status()), (401, 200));
        assert!(product.refusal(&["token", "--subject", "lee", "--role", "clinician"]).contains("revoked"));
        client.call("POST", "/v1/users/reinstate", json!({"subject": "lee"}));
        let new = server.client(&product.token("default", "lee", "clinician"));
        assert_eq!((old.status(), new.status()), (401, 200));
        product.cli(&["keys", "rotate", "tokens"]);
        assert_eq!(new.status(), 401);
        let log = product.cli(&["audit", "export"]);
        assert!(log.contains(",lee,api,HOPERAT,authenticate,refused") && log.contains("unverified: lee"), "{log}");
    }
}

#[test]
fn a_rate_limit_holds_for_one_tenant_and_bad_tokens_cannot_fill_the_log() {
    let product = Product::new();
    let (server, client) = product.open();
    product.cli(&["tenant", "create", "north"]);
    product.cli(&["tenant", "set", "access", r#"{"requests_per_second": 1}"#, "--tenant", "north"]);
    let (limited, spoiled) =
        (server.client(&product.token("north", "lee", "clinician")), server.client(&format!("{}A", client.token)));
    assert!((0..200).any(|_| limited.status() == 429));
    assert!((0..200).all(|_| client.status() == 200 && spoiled.status() == 401));
    assert!((1..200).contains(&product.cli(&["audit", "export"]).matches("unverified").count()));
}
