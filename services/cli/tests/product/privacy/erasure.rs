use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, note, of, order, person, problem, sodium, tomas, with};
use crate::harness::Product;

#[test]
fn an_erased_patient_stays_erased() {
    for product in Product::on_each_database() {
        let (_server, client) = product.open();
        let unreadable = |patient, id| {
            of(patient, with(sodium(id, 1.0, "2026-02-01"), json!({"modifierExtension": [{"url": "urn:test:odd"}]})))
        };
        let feed = [ines(), tomas(), sodium("s", 139.0, "2026-02-01")];
        client.ingest(&[&feed[..], &[unreadable("a", "hers"), unreadable("b", "his")]].concat());
        let (id, erase) = (client.patient(INES), ["erase", "patient", INES, "--yes"]);
        let cited = client.ask(&id, "Last sodium?")["citations"][0]["memory"].as_str().unwrap().to_owned();
        product.cli(&["backup", "before"]);

        product.cli(&["safeguards", "hold", "-p", INES, "--reason", "a claim"]);
        assert_eq!(client.request("DELETE", &format!("/v1/patients/{id}"), &Value::Null).0, 409);
        assert!(product.refusal(&["move", &cited, "--from", INES, "--into", TOMAS]).contains("legal hold"));
        product.cli(&["safeguards", "release-hold", "-p", INES]);
        assert!(product.refusal(&erase[..3]).contains("--yes"));
        let receipt = product.printed(&erase);
        assert_eq!(json!([receipt["patients"], receipt["records"]]), json!([[id], 3]));

        assert_eq!(
            client.request("POST", &format!("/v1/patients/{id}/ask"), &json!({"question": "Last sodium?"})).0,
            404
        );
        let pending = client.call("GET", "/v1/pending", Value::Null).to_string();
        assert!(pending.contains("entry 5") && !pending.contains("entry 4"), "{pending}");
        assert_eq!(client.ingest(&feed)["stored"], 0);
        assert_eq!(client.ingest_from("other", &[ines()])["stored"], 0);
        let elsewhere = json!({"id": "x", "identifier": [{"system": "urn:test:other", "value": INES}]});
        assert_eq!(client.ingest(&[with(ines(), elsewhere), unreadable("a", "hers")])["stored"], 0);
        assert_eq!(client.call("GET", "/v1/pending", Value::Null).to_string(), pending);
        let stranger = client.ingest(&[person("a", "00222", "Odile", "Marchetti", "1944-06-07")]);
        assert_eq!(stranger["held"].as_array().unwrap().len(), 1, "a reviewer decides on someone new under her id");
        assert_eq!((client.search(INES).len(), client.search(TOMAS).len()), (0, 1));
        product.cli(&["audit", "verify", "--checkpoint", &product.write("receipt", receipt["checkpoint"].to_string())]);
        assert!(product.cli(&["audit", "export", "-p", &id]).contains(",erase,allowed"));

        product.cli(&["keys", "rotate", "root"]);
        client.call("POST", "/v1/keys/rotate", json!({"key": "tenant"}));
        assert_eq!(client.search(TOMAS).len(), 1);
        let restored = |arguments: &[&str]| {
            product.run(&[arguments, &["--data", "restored", "--database-url", ""]].concat()).status.success()
        };
        assert!(restored(&["restore", "before"]) && restored(&["audit", "verify"]) && restored(&["patients", TOMAS]));
        assert!(!restored(&["patients", INES]) && !restored(&["patients", "Vargakis"]));

        assert_eq!(client.request("DELETE", "/v1/tenant?confirm=north", &Value::Null).0, 400);
        client.call("DELETE", "/v1/tenant?confirm=default", Value::Null);
        assert_eq!(client.request("GET", "/v1/settings", &Value::Null).0, 401);
        assert!(!restored(&["patients", TOMAS]), "a copy of the data is erased when it is next opened");
    }
}

#[test]
fn a_forgotten_topic_leaves_no_trace_and_does_not_return() {
    for product in Product::on_each_database() {
        let (server, client) = product.open();
        let text = "She takes Zoloft 50 mg daily.\n\nShe is allergic to penicillin.";
        let feed = [
            ines(),
            order("o", "Sertraline 50 mg tablet"),
            problem("c", "Asthma"),
            note("n", text, "2026-01-02T09:00:00Z"),
        ];
        client.ingest(&feed);
        let (id, clinician) = (client.patient(INES), server.client(&product.token("default", "lee", "clinician")));
        let route = |name: &str| format!("/v1/patients/{id}/{name}");
        clinician.call("POST", &route("chat"), json!({"message": "Current medications?"}));
        clinician.ask(&id, "Current medications?");
        let event = product.last_question_of("lee");
        let everything = || {
            let recalled = client.call("POST", &route("recall"), json!({"query": "antidepressant", "limit": 100}));
            let said = clinician.call("GET", &route("conversations"), Value::Null);
            format!(
                "{recalled}{said}{}{}",
                product.cli(&["export", "patient", INES]),
                product.cli(&["audit", "answer", &event])
            )
            .to_lowercase()
        };

        assert_eq!(
            clinician.call("POST", &route("forget"), json!({"topic": "sertraline"}))["kept"],
            2,
            "only an admin forgets a feed's records"
        );
        assert_eq!(product.printed(&["forget", "-p", INES, "--topic", "sertraline", "--dry-run"])["records"], 2);
        assert!(["sertraline", "zoloft"].iter().all(|word| everything().contains(word)));
        assert_eq!(product.printed(&["forget", "-p", INES, "--topic", "sertraline"])["records"], 2);
        client.ingest(&feed);
        client.ingest(&[
            with(feed[1].clone(), json!({"status": "stopped"})),
            with(feed[3].clone(), json!({"description": "resent"})),
        ]);
        client.ingest(&[note("later", "Doing well. She takes Zoloft 50 mg daily.", "2026-02-02T09:00:00Z")]);
        product.cli(&["reprocess"]);
        let left = everything();
        assert!(
            !left.contains("sertraline") && !left.contains("zoloft") && left.contains("since been forgotten"),
            "{left}"
        );
        assert!(left.contains("asthma") && client.ask(&id, "Allergies?").to_string().contains("penicillin"));
        product.cli(&["audit", "verify"]);
    }
}

#[test]
fn a_forgotten_memory_takes_its_copies_and_its_id_means_nothing_else() {
    let product = Product::new();
    let (server, client) = product.open();
    let text = "She has psoriasis.\n\nShe has asthma.";
    client.ingest(&[ines(), note("first", text, "2026-01-02T09:00:00Z"), note("copy", text, "2026-02-02T09:00:00Z")]);
    let (id, clinician) = (client.patient(INES), server.client(&product.token("default", "lee", "clinician")));
    let route = |name: &str| format!("/v1/patients/{id}/{name}");
    let cited = json!({"memories": [client.ask(&id, "Does she have psoriasis?")["citations"][0]["memory"]]});
    assert_eq!(clinician.request("POST", &route("forget"), &cited).0, 403);
    assert_eq!(client.call("POST", &route("forget"), cited.clone())["records"], 2);
    assert_eq!(client.request("POST", &route("forget"), &cited).0, 404);

    clinician.call("POST", &route("memories"), json!({"text": "My dog is called Pippin."}));
    assert_eq!(clinician.call("POST", &route("forget"), json!({"topic": "dogs"}))["records"], 1);
    let left = product.cli(&["export", "patient", INES]);
    assert!(!left.contains("psoriasis") && !left.contains("Pippin") && left.contains("asthma"), "{left}");
}

#[test]
fn a_restore_keeps_later_revocations_holds_and_opt_outs() {
    let product = Product::new();
    product.cli(&["ingest", &product.write("patients.json", crate::fhir::bundle(&[ines(), tomas()]).to_string())]);
    product.cli(&["backup", "before"]);
    for change in [
        &["user", "revoke", "lee"][..],
        &["safeguards", "hold", "-p", INES, "--reason", "a claim"],
        &["safeguards", "opt-out", "-p", INES],
        &["safeguards", "hold", "-p", TOMAS, "--reason", "a claim"],
        &["safeguards", "release-hold", "-p", TOMAS],
    ] {
        product.cli(change);
    }
    std::fs::remove_dir_all(product.path("data")).unwrap();
    product.cli(&["restore", "before"]);
    let [hers, his] = [INES, TOMAS].map(|patient| product.printed(&["safeguards", "show", "-p", patient]));
    assert_eq!(json!([hers["hold"]["reason"], hers["research_opt_out"], his["hold"]]), json!(["a claim", true, null]));
    assert!(product.refusal(&["token", "--subject", "lee", "--role", "clinician"]).contains("revoked"));
}
