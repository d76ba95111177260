use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::metric;
use crate::fhir::*;
use crate::harness::{Client, EVERY_ROLE, Product, eventually, job_path};

#[test]
fn each_role_does_its_part_and_sees_what_the_others_wrote() {
    for product in Product::on_each_database() {
        let token = product.token("default", "tester", EVERY_ROLE);
        let servers = ["ingest", "conversation", "conversation"].map(|role| product.serve_with(&["--role", role]));
        let [feed, one, other] = servers.each_ref().map(|server| server.client(&token));
        let (status, refusal) = one.send("POST", "/v1/ingest", &[], b"{}");
        assert!(status == 404 && refusal.contains("role ingest"), "{refusal}");

        feed.ingest(&[ines(), sodium("s1", 131.0, "2025-03-04"), sodium("s2", 135.0, "2025-04-03")]);
        let id = feed.patient(INES);
        let ask = format!("/v1/patients/{id}/ask");
        assert_eq!(feed.request("POST", &ask, &json!({"question": "Last sodium?"})).0, 404);
        let both = |question| [&one, &other].map(|client| client.ask(&id, question)["values"][0].as_f64().unwrap());
        assert_eq!(both("Last sodium?"), [135.0; 2]);
        feed.ingest(&[sodium("s3", 139.0, "2026-01-01")]);
        assert_eq!(both("Last sodium?"), [139.0; 2]);
        assert_eq!(both("Sodium on 03/04/2025?"), [131.0; 2]);
        assert_eq!(metric(&servers[2], "anamnesis_chart_cache_total{outcome=\"hit\"}"), 1.0);
        one.call("PUT", "/v1/settings/conventions", json!({"day_first": true}));
        assert_eq!(both("Sodium on 03/04/2025?"), [135.0; 2]);

        let job = one.call("POST", "/v1/jobs", json!({"question": "Last sodium?"}));
        let doctor = servers[2].client(&product.token("default", "doctor", "clinician"));
        doctor.ask(&id, "Last sodium?");
        product.cli(&["user", "revoke", "doctor"]);
        assert_eq!(doctor.request("POST", &ask, &json!({"question": "Last sodium?"})).0, 401);

        assert_eq!(other.call("GET", &job_path(&job), Value::Null)["state"], "queued");
        assert_eq!(metric(&servers[0], "anamnesis_jobs_open"), 1.0);
        let worker = product.serve_with(&["--role", "worker"]);
        assert_eq!(other.ended(&job)["state"], "succeeded");
        assert_eq!(other.rows(&job)[0]["values"], json!([139.0]));
        assert_eq!(worker.client(&token).send("GET", &job_path(&job), &[], b"").0, 404);
        assert_eq!(worker.client("").send("GET", "/readyz", &[], b"").0, 200);

        one.call("DELETE", &format!("/v1/patients/{id}"), Value::Null);
        assert_eq!(other.request("POST", &ask, &json!({"question": "Last sodium?"})).0, 404);
    }
}

#[test]
fn processes_that_write_to_one_patient_at_once_double_nothing() {
    for product in Product::on_each_database() {
        let token = product.token("default", "tester", EVERY_ROLE);
        let servers = [(); 3].map(|()| product.serve_with(&["--role", "ingest,conversation"]));
        // Each sends the same results, and its own version of one more.
        let send = |client: Client, version: usize| {
            let stored = (1..=8).map(|day| {
                let contested = sodium("contested", 150.0 + version as f64, "2026-01-01");
                let contested = with(contested, json!({"meta": {"versionId": (version + 1).to_string()}}));
                let result = sodium(&format!("s{day}"), 130.0 + day as f64, &format!("2025-01-0{day}"));
                client.ingest(&[ines(), result, contested])["stored"].as_u64().unwrap()
            });
            stored.sum::<u64>()
        };
        let stored = std::thread::scope(|scope| {
            let clients = [0, 1, 2].map(|version| (servers[version].client(&token), version));
            clients.map(|(client, version)| scope.spawn(move || send(client, version))).map(|one| one.join().unwrap())
        });
        assert_eq!(stored.iter().sum::<u64>(), 1 + 8 + 3);
        for client in servers.iter().map(|server| server.client(&token)) {
            let id = client.patient(INES);
            assert_eq!(client.ask(&id, "How many sodium results?")["values"][0].as_f64(), Some(9.0));
            assert_eq!(client.ask(&id, "Last sodium?")["values"], json!([152.0]));
        }
        product.cli(&["verify"]);
    }
}

#[test]
fn overload_is_refused_and_one_tenant_cannot_take_every_seat() {
    let product = Product::new();
    product.cli(&["tenant", "create", "north"]);
    let server = product.serve_with(&["--most-requests", "4"]);
    let [busy, calm] = ["default", "north"].map(|tenant| server.client(&product.token(tenant, "tester", EVERY_ROLE)));
    let probe = |client: &Client| client.try_send("GET", "/v1/settings", &[], b"").unwrap();
    let mut unfinished = Vec::new();
    let mut fill = |client: &Client, status: u16| {
        let refusal = eventually("the seats are taken", || {
            let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
            let head = format!("Host: here\r\nAuthorization: Bearer {}\r\nContent-Length: 9", client.token);
            write!(socket, "POST /v1/ingest HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
            unfinished.push(socket);
            Some(probe(client)).filter(|response| response.status() == status)
        });
        assert_eq!(refusal.headers()["retry-after"], "1");
    };
    fill(&busy, 429);
    eventually("another tenant is served", || (probe(&calm).status() == 200).then_some(()));
    fill(&calm, 503);
    assert_eq!(server.client("").send("GET", "/readyz", &[], b"").0, 200);
    assert!(metric(&server, "anamnesis_shed_requests_total{reason=\"process\"}") >= 1.0);
    drop(unfinished);
    eventually("the seats are free", || (metric(&server, "anamnesis_requests_in_flight") == 0.0).then_some(()));
    assert_eq!(probe(&busy).status(), 200);
}
