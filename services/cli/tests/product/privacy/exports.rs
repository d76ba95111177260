use jiff::civil::Date;
use serde_json::{Value, json};

use crate::fhir::{INES, TOMAS, ines, note, of, person, problem, restricted, sodium, tomas, with};
use crate::harness::{Product, from_ndjson};

#[test]
fn research_exports_hold_no_identifier_and_honour_opt_outs_and_labels() {
    let product = Product::new();
    let (_server, client) = product.open();
    let text = "Ines Vargakis (413-555-0177) saw Dr. Halloran on 3 February 2026 about her wheeze.";
    let observed = |id, name, value| json!({"resourceType": "Observation", "id": id, "status": "final", "code": {"text": name}, "valueQuantity": value});
    client.ingest(&[
        ines(),
        tomas(),
        person("c", "00412", "Odile", "Marchetti", "1921-06-07"),
        restricted(person("d", "00555", "Ravi", "Lindqvist", "1975-01-01")),
        sodium("first", 139.0, "2026-02-03"),
        sodium("second", 141.0, "2026-02-13"),
        note("n", text, "2026-02-03T09:00:00-05:00"),
        restricted(problem("r", "Bulimia")),
        of("b", problem("t", "Psoriasis")),
        of("c", with(problem("p", "Measles"), json!({"onsetDateTime": "1926-03-01"}))),
        of("c", observed("age", "Age", json!({"value": 104, "unit": "a"}))),
        of("a", observed("account", "Account number", json!({"value": 88213407}))),
    ]);
    product.cli(&["safeguards", "opt-out", "-p", TOMAS]);
    let export = |method| {
        product.cli(&[
            "export",
            "research",
            "--method",
            method,
            "--recipient",
            "A university",
            "--purpose",
            "study 7",
            "--notes",
        ])
    };
    let hers = |export: &str| from_ndjson(export).into_iter().find(|line| line["sex"] == "female").unwrap();
    let sodium_times = |line: &Value| -> Vec<String> {
        let results = line["facts"].as_array().unwrap().iter().filter(|fact| fact["concept"]["label"] == "Sodium");
        results.map(|fact| fact["time"].as_str().unwrap().into()).collect()
    };
    let request = json!({"method": "safe_harbor", "recipient": "A university", "purpose": "study 7", "notes": true});
    let (safe, shifted) =
        (client.send("POST", "/v1/exports/research", &[], request.to_string().as_bytes()).1, export("shifted"));
    for export in [&safe, &shifted] {
        let without_pseudonyms =
            json!(Vec::from_iter(from_ndjson(export).into_iter().map(|line| with(line, json!({"patient": 0})))))
                .to_string();
        for hidden in [
            "Ines",
            "Vargakis",
            "0177",
            "Halloran",
            INES,
            "3 February 2026",
            "2026-02-03",
            "Bulimia",
            "Psoriasis",
            "\"192",
            "104.0",
            "88213407",
        ] {
            assert!(!without_pseudonyms.contains(hidden), "{hidden}: {export}");
        }
        assert!(
            export.lines().count() == 2 && export.contains("wheeze") && export.contains("\"age\":\"90+\""),
            "{export}"
        );
    }
    assert_eq!((sodium_times(&hers(&safe)), &hers(&safe)["birth"]), (vec!["2026".into(); 2], &json!("1961")));
    let days: Vec<Date> = sodium_times(&hers(&shifted)).iter().map(|day| day.parse().unwrap()).collect();
    assert_eq!((days[1] - days[0]).get_days(), 10);
    assert!(shifted.contains(&days[0].strftime("%-d %B %Y").to_string()), "notes move with the facts: {shifted}");
    assert_ne!(hers(&shifted)["patient"], hers(&export("shifted"))["patient"]);

    product.cli(&[
        "disclosures",
        "record",
        "-p",
        INES,
        "--recipient",
        "County health",
        "--description",
        "a case report",
        "--purpose",
        "public health",
    ]);
    let accounting = client.call("GET", &format!("/v1/patients/{}/disclosures", client.patient(INES)), Value::Null);
    let recipients: Vec<_> = accounting.as_array().unwrap().iter().map(|line| &line["recipient"]).collect();
    assert_eq!(recipients, ["A university", "A university", "County health"]);
    assert_eq!(product.printed(&["disclosures", "list", "-p", TOMAS]), json!([]));
}

#[test]
fn a_patients_export_has_every_version_and_what_was_learned_in_chat() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), tomas(), sodium("s", 139.0, "2026-02-01")]);
    client.ingest(&[sodium("s", 128.0, "2026-02-01")]);
    let id = client.patient(INES);
    client.call("POST", &format!("/v1/patients/{id}/chat"), json!({"message": "My dog is called Pippin."}));
    let export = product.cli(&["export", "patient", INES]);
    let lines = from_ndjson(&export);
    let has = |field: &str, value: &str, words: &str| {
        lines.iter().any(|line| line[field] == value && line.to_string().contains(words))
    };
    assert!(
        has("type", "patient", "Vargakis") && has("feed", "chat", "Pippin") && has("kind", "turn", "Pippin"),
        "{export}"
    );
    assert!(
        has("source", "Observation/s", "139") && has("source", "Observation/s", "128") && !export.contains("Okafor")
    );
}
