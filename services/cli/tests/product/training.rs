//! Training as a user meets it, on the gate, which is the quickest of the real models.

use serde_json::{Value, json};

use crate::harness::{Product, eventually};
use crate::narrative::mock::{Mock, Step};

#[test]
fn a_killed_training_is_taken_up_and_an_undertrained_gate_is_refused() {
    let product = Product::on_each_database().pop().unwrap();
    let train = ["train", "gate", "--steps", "6", "--no-promote", "--json", "--job-lease-seconds", "2"];
    let mut first = product.command(&train).spawn().unwrap();
    let job = eventually("the training runs", || {
        assert!(first.try_wait().unwrap().is_none());
        Some(product.printed(&["status", "--json"])["jobs"][0].clone()).filter(|job| job["state"] == "running")
    });
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(product.printed(&["status", "--json"])["is_idle"], false);

    let (id, manifest) = (job["id"].as_str().unwrap(), product.printed(&train));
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

#[test]
fn a_configured_model_writes_half_of_the_gate_s_examples() {
    let (product, mock) = (Product::new(), Mock::start());
    let profiles = json!({"ward": {"model": "m", "server": {"url": mock.url, "recipient": "Ward Computing"}}});
    let server = product.serve_with(&["--generator-profiles", &product.write("profiles.json", profiles.to_string())]);
    let client = server.client(&product.token("default", "tester", crate::harness::EVERY_ROLE));
    let request = json!({"kind": "gate", "steps": 1, "from_model": true});
    assert!(client.request("POST", "/v1/training", &request).1.to_string().contains("chosen no model"));
    client.call("PUT", "/v1/settings/generation", json!({"profile": "ward"}));
    let train = || client.ended(&client.call("POST", "/v1/training", request.clone()));

    mock.will([
        Step::Says(
            "Here are the messages:\n1. She keeps bees.\n2. \"She keeps bees\"\n- Does she keep bees?\n\
             My password is plum-7731.\n```\n\n3) He is a retired ferryman.",
        ),
        Step::Says("His twin had a stroke at fifty.\nShe cannot swallow capsules.\nHe sleeps in a chair."),
        Step::Says("She keeps bees.\nToodle pip!\nIs the lift mended?\nKettle is on.\nBrr, frosty out."),
    ]);
    let path = format!("/v1/adapters/{}", train()["id"].as_str().unwrap());
    let lineage = &client.call("GET", &path, Value::Null)["lineage"];
    assert_eq!(json!([lineage["examples"], lineage["written"], lineage["discarded"]]), json!([16, 8, 6]), "{lineage}");
    assert!(lineage["written_by"].as_str().unwrap().contains("ward") && mock.requests().len() == 3, "{lineage}");
    assert_eq!(client.call("GET", &format!("{path}/config"), Value::Null)["task_type"], "SEQ_CLS");
    assert!(!product.cli(&["audit", "export", "--format", "chain"]).contains("exported"));

    mock.will((0..6).map(|_| Step::Says("I cannot help with that.")));
    assert!(train()["error"].as_str().unwrap().contains("no new usable message"));
}
