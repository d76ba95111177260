//! Random work for a tenant, with a record of what was acknowledged to hold the store against afterwards.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::fhir::{bundle, note, of, person, sodium};
use crate::harness::{Client, EVERY_ROLE, Product, Server};

const RESULTS_IN_A_FILE: usize = 3;

#[derive(Default)]
struct Chart {
    files: Vec<File>,
    /// Whether the erasure was acknowledged, if one was sent.
    erasure: Option<bool>,
}

struct File {
    resources: Vec<Value>,
    /// The report, or the job of an upload.
    acknowledgement: Option<Value>,
}

/// Tenants use the same record numbers and ids, and differ in their results.
pub struct Traffic {
    pub token: String,
    lowest_result: usize,
    random: StdRng,
    charts: BTreeMap<usize, Chart>,
    cohorts: Vec<Value>,
    /// Padding for each file, to fill a disk.
    pub ballast: usize,
    pub acknowledged: usize,
    pub unacknowledged: usize,
}

impl Traffic {
    pub fn of_two_tenants(product: &Product, seed: u64) -> [Self; 2] {
        [(1, "north"), (2, "south")].map(|(index, tenant)| {
            product.cli(&["tenant", "create", tenant]);
            Self {
                token: product.token(tenant, "tester", EVERY_ROLE),
                lowest_result: index * 1000,
                random: StdRng::seed_from_u64(seed * 2 + index as u64),
                charts: BTreeMap::new(),
                cohorts: Vec::new(),
                ballast: 0,
                acknowledged: 0,
                unacknowledged: 0,
            }
        })
    }

    /// One request or two. False if the server is gone or could not do it.
    pub fn step(&mut self, client: &Client) -> bool {
        let known = self.charts.len();
        let number =
            if known < 2 || self.random.random_ratio(1, 3) { known } else { self.random.random_range(0..known) };
        let done = match self.random.random_range(0..10) {
            _ if number == known => self.send_file(client, number, "/v1/ingest"),
            0..3 => self.send_file(client, number, "/v1/ingest"),
            3..5 => self.send_file(client, number, "/v1/uploads"),
            5 => self.erase(client, number),
            6 => attempt(client, "POST", "/v1/jobs", &json!({"question": "Last sodium?"}))
                .map(|job| self.cohorts.push(job)),
            _ => self.ask(client, number),
        };
        *if done.is_some() { &mut self.acknowledged } else { &mut self.unacknowledged } += 1;
        done.is_some()
    }

    fn send_file(&mut self, client: &Client, number: usize, route: &str) -> Option<()> {
        let (id, files) = (format!("p{number}"), &mut self.charts.entry(number).or_default().files);
        let birth = format!("{}-{:02}-{:02}", 1930 + number / 336, 1 + number / 28 % 12, 1 + number % 28);
        let mut resources = vec![person(&id, &record_number(number), "Pat", "Number", &birth)];
        for at in files.len() * RESULTS_IN_A_FILE..(files.len() + 1) * RESULTS_IN_A_FILE {
            let time = format!("2025-01-01T{:02}:{:02}:00Z", at / 60, at % 60);
            resources.push(of(&id, sodium(&format!("{id}-{at}"), (self.lowest_result + at) as f64, &time)));
        }
        let text = format!("Walks {} metres with a stick.", self.lowest_result + files.len());
        resources.push(of(&id, note(&format!("{id}-{}", files.len()), &text, "2025-01-02T09:00:00Z")));
        let padding: String =
            (0..self.ballast).map(|_| self.random.sample(rand::distr::Alphanumeric) as char).collect();
        resources[1]["extension"] = json!([{"url": "urn:test:ballast", "valueString": padding}]);
        let acknowledgement = attempt(client, "POST", route, &bundle(&resources));
        files.push(File { resources, acknowledgement });
        files.last()?.acknowledgement.as_ref().map(drop)
    }

    fn erase(&mut self, client: &Client, number: usize) -> Option<()> {
        let Some(id) = find(client, number)? else { return Some(()) };
        let erasure = self.charts.get_mut(&number)?.erasure.insert(false);
        attempt(client, "DELETE", &format!("/v1/patients/{id}"), &Value::Null).map(|_| *erasure = true)
    }

    fn ask(&self, client: &Client, number: usize) -> Option<()> {
        let Some(id) = find(client, number)? else { return Some(()) };
        assert_ne!(self.charts[&number].erasure, Some(true), "an erased patient is back");
        self.check_own(&attempt(
            client,
            "POST",
            &format!("/v1/patients/{id}/ask"),
            &json!({"question": "Last sodium?"}),
        )?);
        let recalled =
            attempt(client, "POST", &format!("/v1/patients/{id}/recall"), &json!({"query": "How far can they walk?"}))?;
        let has_note =
            self.charts[&number].files.iter().filter_map(|file| file.acknowledgement.as_ref()).any(is_report);
        assert!(!has_note || recalled.to_string().contains("with a stick"), "{recalled}");
        Some(())
    }

    fn check_own(&self, answer: &Value) {
        let is_own = |value: f64| value as usize / 1000 * 1000 == self.lowest_result;
        assert!(answer["values"][0].as_f64().is_none_or(is_own), "another tenant's result: {answer}");
    }

    /// Nothing acknowledged is lost, and nothing is doubled when the rest is sent again. Returns the patients' ids.
    fn check(&self, client: &Client) -> BTreeSet<String> {
        let acknowledgements =
            self.charts.values().flat_map(|chart| &chart.files).flat_map(|file| &file.acknowledgement);
        for job in acknowledgements.filter(|reply| !is_report(reply)) {
            let status = client.ended(job);
            assert_eq!(status["state"], "succeeded", "{status}");
        }
        let mut ids = BTreeSet::new();
        for (number, Chart { files, erasure }) in &self.charts {
            for file in files {
                let report = client.ingest(&file.resources);
                assert!(file.acknowledgement.is_none() || report["stored"] == 0, "a file was lost: {report}");
            }
            match (&client.search(&record_number(*number))[..], erasure) {
                ([], Some(_)) => {}
                ([id], None | Some(false)) => {
                    let count = client.ask(id, "How many sodium results?")["values"][0].as_f64();
                    assert_eq!(count, Some((files.len() * RESULTS_IN_A_FILE) as f64));
                    self.check_own(&client.ask(id, "Last sodium?"));
                    ids.insert(id.clone());
                }
                (found, _) => panic!("{} charts of one patient, whose erasure is {erasure:?}", found.len()),
            }
        }
        for job in &self.cohorts {
            // Many kills can use up a job's attempts at one step. It then says so, and waits to be resumed.
            if client.ended(job)["error"].as_str().is_some_and(|error| error.contains("workers stopped")) {
                client.call("POST", &format!("/v1/jobs/{}/resume", job["id"].as_str().unwrap()), Value::Null);
            }
            let (status, rows) = (client.ended(job), client.rows(job));
            assert_eq!((&status["state"], &status["done"]), (&json!("succeeded"), &status["total"]), "{status}");
            let patients: BTreeSet<String> = rows.iter().map(|row| row["patient"].as_str().unwrap().into()).collect();
            assert!(patients.len() == rows.len() && patients.is_subset(&ids));
            rows.iter().for_each(|row| self.check_own(row));
        }
        ids
    }
}

/// With everything running again.
pub fn check_all(product: &Product, server: &Server, tenants: &[Traffic; 2]) {
    product.cli(&["verify"]);
    for (own, other) in [(0, 1), (1, 0)] {
        let stranger = server.client(&tenants[other].token);
        for id in tenants[own].check(&server.client(&tenants[own].token)) {
            let asked =
                stranger.request("POST", &format!("/v1/patients/{id}/ask"), &json!({"question": "Last sodium?"}));
            assert_eq!(asked.0, 404);
        }
    }
    let count = |of: fn(&Traffic) -> usize| tenants.iter().map(of).sum::<usize>();
    let (acknowledged, unacknowledged) = (count(|it| it.acknowledged), count(|it| it.unacknowledged));
    println!("{acknowledged} steps acknowledged, {unacknowledged} not\n{}", product.cli(&["verify"]));
}

fn is_report(acknowledgement: &Value) -> bool {
    acknowledgement.get("stored").is_some()
}

fn record_number(number: usize) -> String {
    format!("N{number:05}")
}

fn find(client: &Client, number: usize) -> Option<Option<String>> {
    let found = attempt(client, "POST", "/v1/patients/search", &json!({"identifier": record_number(number)}))?;
    Some(found["patients"][0]["id"].as_str().map(Into::into))
}

/// A fault may cut the connection or ask for another try, and may do nothing else.
fn attempt(client: &Client, method: &str, path: &str, body: &Value) -> Option<Value> {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let response = client.try_send(method, path, &[("Content-Type", "application/fhir+json")], body.as_bytes()).ok()?;
    if response.status().is_success() {
        return Some(serde_json::from_str(response.body()).unwrap());
    }
    // An erasure that was cut short may be finished by the next process to start, between any two requests.
    let is_erased = response.status() == 404 && path.starts_with("/v1/patients/");
    assert!(is_erased || response.headers().contains_key("retry-after"), "{method} {path}: {}", response.body());
    None
}
