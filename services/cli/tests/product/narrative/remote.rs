use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use super::mock::Step::{Ponders, Reads, Says, Silent, Status, Whole};
use super::{Clinic, WHY, text};
use crate::fhir;
use crate::harness::Product;

const FAITHFUL: &str = "She missed the hearing test because Dr. NAME2 was away [1].";

#[test]
fn a_server_gets_no_identifier_or_true_date_and_is_on_record() {
    let clinic = Clinic::open().choosing(json!({"profile": "ward"}));
    clinic.client.call("PUT", "/v1/settings/deidentification", json!({"actions": {"name": "keep"}}));
    clinic.client.ingest(&[fhir::note(
        "k",
        "She left the choir because Mrs. Thistlewood was unkind.",
        "2024-03-14T09:00:00Z",
    )]);
    clinic.mock.will([Reads(|prompt| format!("On {} she left the choir [1].", &prompt[4..prompt.find(':').unwrap()]))]);
    let answer = clinic.ask("Why did she leave the choir?");
    assert!(text(&answer).starts_with("On 14 March 2024 she left the choir [1]."), "{answer}");
    let sent = json!(clinic.mock.requests()).to_string();
    assert!(!["Thistlewood", "Vargakis", "Ines", "14 March 2024"].iter().any(|word| sent.contains(word)), "{sent}");
    let disclosures = clinic.client.call("GET", &clinic.path("disclosures"), Value::Null);
    assert!(disclosures.to_string().contains("Ward Computing"), "{disclosures}");
}

#[test]
fn a_failing_server_is_tried_again_within_limits_and_then_the_chart_is_quoted() {
    let clinic = Clinic::open().choosing(json!({"profile": "ward"}));
    let thinking = "<think>She missed the test [1]. Or not.</think>\n\nShe missed the hearing test because Dr. NAME2 was away [1].";
    for (script, requests, failure) in [
        (vec![Status(503), Says(""), Says(thinking)], 3, None),
        (vec![Whole(FAITHFUL)], 1, None),
        (vec![Status(500), Status(429), Status(502)], 3, Some("answered 502")),
        (vec![Says("<think>Hmm"), Says(" "), Says("")], 3, Some("was empty")),
        (vec![Status(401)], 1, Some("answered 401")),
        (vec![Status(307)], 1, Some("answered 307")),
    ] {
        clinic.mock.will(script);
        let answer = clinic.ask(WHY);
        assert_eq!(clinic.mock.requests().len(), requests, "{answer}");
        assert!(text(&answer).contains("Oyelaran was away") && answer["status"] == "answered", "{answer}");
        match failure {
            Some(failure) => assert!(text(&answer).contains(failure) && answer["generator"].is_null(), "{answer}"),
            None => assert_eq!(answer["explanation"]["sentences"].as_array().unwrap().len(), 1, "{answer}"),
        }
    }
    let clinic = clinic.choosing(json!({"profile": "hasty"}));
    clinic.mock.will([Silent]);
    assert!(text(&clinic.ask(WHY)).contains("did not answer in time"));
    let clinic = clinic.choosing(json!({"profile": "gone"}));
    assert!(text(&clinic.ask(WHY)).contains("no generator profile `gone`"));
}

#[test]
fn a_client_that_leaves_stops_the_work() {
    let clinic = Clinic::open().choosing(json!({"profile": "ward"}));
    clinic.mock.will([Ponders]);
    let mut stream = TcpStream::connect(clinic.server.url.trim_start_matches("http://")).unwrap();
    let (body, path, token) = (json!({"question": WHY}).to_string(), clinic.path("ask"), &clinic.client.token);
    let headers = format!(
        "Host: x\r\nAuthorization: Bearer {token}\r\nAccept: text/event-stream\r\nContent-Length: {}",
        body.len()
    );
    write!(stream, "POST {path} HTTP/1.1\r\n{headers}\r\n\r\n{body}").unwrap();
    BufReader::new(stream).lines().find(|line| line.as_ref().unwrap() == ":").unwrap().unwrap();
    clinic.mock.hung_up.recv_timeout(Duration::from_secs(60)).unwrap();
}

#[test]
fn a_models_plan_counts_only_if_it_has_all_of_the_question() {
    const LAST: &str = r#"{"query": {"select": {"topic": "result", "names": ["sodium"], "pick": [{"from": "last"}]}, "field": "value"}}"#;
    let clinic = Clinic::open().choosing(json!({"profile": "ward", "planning": true}));
    clinic.client.ingest(&[fhir::sodium("s1", 131.0, "2025-01-01"), fhir::sodium("s2", 139.0, "2025-02-01")]);
    clinic.mock.will([Says(LAST)]);
    let answer = clinic.ask("What was her freshest sodium?");
    assert_eq!(answer["values"], json!([139.0]), "{answer}");
    assert!(text(&answer).contains("A model read the question as"));
    for (question, reply) in [
        ("freshest sodium while on warfarin", LAST),
        ("freshest sodium before breakfast", LAST),
        ("freshest sodium in 2024", LAST),
        ("freshest potassium", LAST),
        ("her sodium at its worst", LAST),
        ("freshest sodium", r#"{"query": {"select": {"topic": "result", "sql": "x"}}}"#),
        ("freshest sodium", "I cannot."),
    ] {
        clinic.mock.requests();
        clinic.mock.will([Says(reply)]);
        assert_eq!(clinic.ask(question)["status"], "unsupported", "{question}");
        assert_eq!(clinic.mock.requests().len(), 1, "{question}");
    }
}

#[test]
fn a_models_restatement_is_remembered_only_where_it_is_faithful() {
    let clinic = Clinic::open().choosing(json!({"profile": "ward", "extraction": true}));
    clinic.mock.will([Says("She takes sertraline [1]. She takes digoxin [1].")]);
    let message = "Sertraline is what she uses.";
    let reply = clinic.client.call("POST", &clinic.path("chat"), json!({"message": message}));
    let remembered = reply["remembered"].to_string().to_lowercase();
    assert_eq!(clinic.mock.requests().len(), 1, "{reply}");
    assert!(
        remembered.contains("medication") && remembered.contains("sertraline") && !remembered.contains("digoxin"),
        "{reply}"
    );
}

#[test]
fn a_tenant_gives_no_address_and_a_bad_profile_is_named() {
    let product = Product::new();
    for setting in [
        json!({"profile": "http://127.0.0.1/v1"}),
        json!({"url": "x"}),
        json!({"budget": 3}),
        json!({"planning": true}),
    ] {
        assert!(product.refusal(&["tenant", "set", "generation", &setting.to_string()]).contains("generation:"));
    }
    for (server, problem) in [
        (json!({"url": "http://models.invalid/v1", "recipient": "x"}), "needs https"),
        (json!({"url": "ftp://localhost", "recipient": "x"}), "http or https"),
        (json!({"url": "http://localhost/v1", "recipient": "x", "retries": 9}), "at most 5"),
        (json!({"url": "http://localhost/v1"}), "recipient"),
    ] {
        let file = product.write("profiles.json", json!({"ward": {"model": "m", "server": server}}).to_string());
        let refusal = product.refusal(&["patients", "--generator-profiles", &file, "x"]);
        assert!(refusal.contains(problem) && refusal.contains("profiles.json"), "{refusal}");
    }
}
