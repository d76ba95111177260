//! Training as a user meets it, on the gate, which is the quickest of the real models.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Product;

fn parsed(printed: &str) -> Value {
    serde_json::from_str(printed).unwrap()
}

#[test]
fn a_killed_training_is_taken_up_and_an_undertrained_gate_is_refused() {
    let product = Product::on_each_database().pop().unwrap();
    let train = ["train", "gate", "--steps", "6", "--no-promote", "--json", "--job-lease-seconds", "2"];
    let mut first = product.command(&train).spawn().unwrap();
    let job = loop {
        let job = parsed(&product.cli(&["status", "--json"]))["jobs"][0].clone();
        if job["state"] == "running" {
            break job;
        }
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(50));
    };
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(parsed(&product.cli(&["status", "--json"]))["is_idle"], false);

    let (id, manifest) = (job["id"].as_str().unwrap(), parsed(&product.cli(&train)));
    assert_eq!((&manifest["id"], &manifest["state"]), (&job["id"], &json!("candidate")));
    assert_eq!(manifest["curve"].as_array().unwrap().len(), 6);
    product.cli(&["adapters", "export", id, "out"]);
    assert_eq!(
        json!(std::fs::metadata(product.path("out/adapter_model.safetensors")).unwrap().len()),
        manifest["bytes"]
    );

    let refusal = product.refusal(&["adapters", "promote", id]);
    assert!(refusal.contains("f1: FAILED") && refusal.contains("dropped: "), "{refusal}");
    assert!(product.refusal(&["adapters", "rollback", "gate"]).contains("no trained gate adapter is live"));
    product.cli(&["adapters", "retire", id]);
    assert!(product.refusal(&["adapters", "export", id, "out"]).contains("has no weights"));
}

#[test]
fn a_researcher_trains_through_the_api_but_cannot_promote() {
    let product = Product::new();
    let (server, admin) = product.open();
    let researcher = server.client(&product.token("default", "rae", "researcher"));
    for (request, status) in [
        (json!({"kind": "gate", "promote": true}), 403),
        (json!({"kind": "domain", "memories": true}), 403),
        (json!({"kind": "gate", "steps": 0}), 400),
        (json!({"kind": "sleep"}), 400),
    ] {
        assert_eq!(researcher.request("POST", "/v1/training", &request).0, status, "{request}");
    }
    let job = researcher.call("POST", "/v1/training", json!({"kind": "gate", "steps": 2}));
    product.cli(&["wait"]);
    assert_eq!(admin.call("GET", "/v1/status", Value::Null)["is_idle"], true);
    let listed = researcher.call("GET", "/v1/adapters", Value::Null)["adapters"].clone();
    assert_eq!((&listed[0]["id"], &listed[0]["state"]), (&job["id"], &json!("candidate")));
    assert_eq!((&listed[1]["id"], &listed[1]["state"]), (&json!("default"), &json!("live")));
}
