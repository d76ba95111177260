//! What the console reads, and its sessions. The pages themselves are tested in `services/api/console`.

use base64::Engine;
use serde_json::{Value, json};

use crate::fhir::{INES, creatinine, ines, of, problem, restricted, sodium, with};
use crate::harness::{Client, Product, Server};

#[test]
fn no_page_shows_a_restricted_record() {
    let product = Product::new();
    let (server, cleared) = product.open();
    let data = base64::engine::general_purpose::STANDARD.encode("Née 🙂 in Porto.\n\nShe has psoriasis today.");
    let attachment = json!({"contentType": "text/plain", "data": data});
    let note = json!({"resourceType": "DocumentReference", "id": "n", "status": "current", "content": [{"attachment": attachment}]});
    let secret = [problem("p", "Hepatitis C"), sodium("low", 118.5, "2026-02-02"), of("a", note)].map(restricted);
    cleared.ingest(&[&[ines(), sodium("s", 139.0, "2026-02-01")][..], &secret].concat());
    let chart = format!("/v1/patients/{}", cleared.patient(INES));
    cleared.call(
        "POST",
        &format!("{chart}/safeguards"),
        json!({"change": "grant", "subject": "tester", "restricted": true}),
    );

    let problems = cleared.call("GET", &format!("{chart}/timeline?lane=problems"), Value::Null);
    let cited = problems["entries"].as_array().unwrap().iter().find(|entry| entry["label"] == "Psoriasis").unwrap();
    let memory = cited["citations"][0]["memory"].as_str().unwrap();
    let source = format!("{chart}/citations/{memory}");
    let paragraph = cleared.call("GET", &source, Value::Null)["paragraphs"].as_array().unwrap().last().cloned();
    assert_eq!(paragraph.unwrap()["marked"], "psoriasis");

    let pages = |client: &Client| {
        [
            client.call("GET", &format!("{chart}/overview"), Value::Null),
            client.call("GET", &format!("{chart}/timeline"), Value::Null),
            client.call("POST", &format!("{chart}/results"), json!({})),
            client.call("POST", &format!("{chart}/citations"), json!({"memories": [memory]})),
        ]
        .map(|page| ["Hepatitis", "118.5", "soriasis"].iter().any(|word| page.to_string().contains(word)))
    };
    let other = server.client(&product.token("default", "locum", "clinician"));
    assert_eq!((pages(&cleared), pages(&other)), ([true; 4], [false; 4]));
    assert_eq!(other.request("GET", &source, &Value::Null).0, 404);

    let log = cleared.call("GET", "/v1/audit/events?user=locum", Value::Null);
    let seen = log["events"].as_array().unwrap().iter().map(|event| json!([event["records"], event["refused"]]));
    assert_eq!(json!(Vec::from_iter(seen.take(4))), json!([[0, "not_found"], [0, null], [1, null], [1, null]]));
}

#[test]
fn a_series_is_in_the_last_unit_with_its_range() {
    let product = Product::new();
    let (_server, client) = product.open();
    let ranged = |id, time, value: Value, high: Value| {
        with(creatinine(id, 0.0, time), json!({"valueQuantity": value, "referenceRange": [{"high": high}]}))
    };
    client.ingest(&[
        ines(),
        ranged("a", "2025-01-01", json!({"value": 176.8, "unit": "umol/L"}), json!({"value": 88.4})),
        ranged("b", "2025-02-01", json!({"value": 3, "unit": "drops"}), json!({"value": 4})),
        ranged("c", "2025-03-01", json!({"value": 0.4, "comparator": "<", "unit": "mg/dL"}), json!({"value": 1.1})),
    ]);
    let results = client.call("POST", &format!("/v1/patients/{}/results", client.patient(INES)), json!({}));
    let tenths = |number: &Value| number.as_f64().map(|number| (number * 10.0).round() as i64);
    let points = results["series"][0]["points"].as_array().unwrap().iter();
    let points =
        points.map(|point| json!([tenths(&point["value"]), tenths(&point["high"]), point["flag"], point["is_bound"]]));
    assert_eq!(
        json!(Vec::from_iter(points)),
        json!([[20, 10, "high", false], [null, null, null, false], [4, 11, null, true]])
    );
}

fn sign_in(server: &Server, link: &str) -> (u16, Client) {
    let (status, session) = server.client("").request("POST", "/console/session", &json!({"link": link}));
    (status, server.client(session["token"].as_str().unwrap_or_default()))
}

#[test]
fn a_link_opens_one_session_with_its_own_roles() {
    for product in Product::on_each_database() {
        let (server, admin) = product.open();
        let link = || {
            product
                .cli(&["link", "--subject", "nurse", "--role", "clinician"])
                .trim()
                .rsplit('=')
                .next()
                .unwrap()
                .to_owned()
        };
        let status = |client: &Client| client.request("GET", "/v1/recent-patients", &Value::Null).0;
        let first = link();
        assert_eq!(status(&server.client(&first)), 401, "a link is no token");
        let (opened, session) = sign_in(&server, &first);
        assert_eq!((opened, status(&session), sign_in(&server, &first).0), (200, 200, 401));
        assert_eq!(sign_in(&server, &session.token).0, 401, "a session is no link");
        assert_eq!(session.request("GET", "/v1/audit/events", &Value::Null).0, 403);
        let log = admin.call("GET", "/v1/audit/events?user=nurse", Value::Null)["events"].as_array().unwrap().clone();
        assert_eq!([&log.last().unwrap()["concerning"], &log[0]["client"]], ["signed in", "console"]);

        admin.call("POST", "/v1/keys/rotate", json!({"key": "tenant"}));
        assert_eq!(status(&session), 200);
        let unused = link();
        admin.call("POST", "/v1/keys/rotate", json!({"key": "tokens"}));
        assert_eq!((status(&session), sign_in(&server, &unused).0), (401, 401));
    }
}

#[test]
fn nobody_reviews_their_own_emergency() {
    let product = Product::new();
    let (server, client) = product.open();
    client.ingest(&[ines()]);
    client.call(
        "POST",
        &format!("/v1/patients/{}/break-glass", client.patient(INES)),
        json!({"reason": "unconscious"}),
    );
    let opening = || client.call("GET", "/v1/audit/broken-glass", Value::Null)[0].clone();
    let review = |client: &Client, event: &Value| {
        client.request("POST", &format!("/v1/audit/broken-glass/{event}/review"), &json!({"is_justified": false})).0
    };
    let (officer, event) = (server.client(&product.token("default", "officer", "auditor")), opening()["event"].clone());
    assert_eq!([review(&client, &event), review(&officer, &json!(1)), review(&officer, &event)], [409, 404, 200]);
    assert_eq!(opening()["review"]["by"], "officer");
}

#[test]
fn the_page_names_what_it_needs_at_once_and_only_those_files_are_kept() {
    let product = Product::new();
    let server = product.serve();
    let get = |path: &str| {
        let reply = server.client("").try_send("GET", &format!("/console/{path}"), &[], b"").unwrap();
        assert_eq!(reply.status(), 200, "{path}");
        (reply.headers()["cache-control"].to_str().unwrap().contains("immutable"), reply.into_body())
    };
    let (is_kept, page) = get("");
    let files = Vec::from_iter(page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next()));
    assert!(!is_kept && files.iter().all(|file| get(file).0), "{page}");
    assert!(page.contains("/kit/dom.js") && !page.contains("/care/chart.js"), "{page}");
    let styles = get(files[1]).1;
    assert!(styles.contains(".sign-in") && !styles.contains("@import"));
    assert!(!get(&format!("{}/main.js", "0".repeat(32))).0);
}
