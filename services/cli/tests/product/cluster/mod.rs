//! Several processes on one store, and what may go wrong around them.

mod custody;
mod faults;
mod servers;
mod services;
mod tls;
mod traffic;

use std::time::Duration;

use serde_json::Value;

use crate::harness::{Client, Server};

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    for _ in 0..15_000 {
        match attempt() {
            Some(outcome) => return outcome,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    panic!("waited in vain until {what}")
}

fn job_path(job: &Value) -> String {
    format!("/v1/jobs/{}", job["id"].as_str().unwrap())
}

fn ended(client: &Client, job: &Value) -> Value {
    eventually("the job ends", || {
        let status = client.call("GET", &job_path(job), Value::Null);
        (status["state"] != "queued" && status["state"] != "running").then_some(status)
    })
}

fn rows(client: &Client, job: &Value) -> Vec<Value> {
    let (status, lines) = client.send("GET", &format!("{}/results", job_path(job)), &[], b"");
    assert_eq!(status, 200, "{lines}");
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// `series` is a metric's name with its labels.
fn metric(server: &Server, series: &str) -> f64 {
    let text = server.client("").send("GET", "/metrics", &[], b"").1;
    text.lines()
        .find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
        .unwrap_or_else(|| panic!("no {series}"))
}
