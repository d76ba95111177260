//! The command line's own promises.

use serde_json::Value;

use crate::fhir::*;
use crate::harness::Product;

#[test]
fn the_demo_prints_cited_answers_and_leaves_nothing_behind() {
    let product = Product::new();
    let printed = product.cli(&["demo"]);
    for expected in ["7.4 %", "sources: Observation/a1c-3", "dry cough", "! interaction", "niece"] {
        assert!(printed.contains(expected), "{expected} is not in {printed}");
    }
    assert!(!product.path("data").exists());
}

#[test]
fn a_wrong_or_missing_root_key_is_refused_and_the_store_is_kept() {
    for product in Product::on_each_database() {
        product.cli(&["ingest", &product.write("patient.json", ines().to_string())]);
        let (file, key) = (product.path("keys/root.key"), std::fs::read(product.path("keys/root.key")).unwrap());
        std::fs::write(&file, "ab".repeat(32)).unwrap();
        assert!(product.refusal(&["patients", INES]).contains("does not open this store"));
        assert!(product.refusal(&["doctor"]).contains("wrong  database"));
        std::fs::remove_file(&file).unwrap();
        assert!(product.refusal(&["patients", INES]).contains("does not exist") && !file.exists());
        std::fs::write(&file, key).unwrap();
        assert!(product.cli(&["patients", INES]).contains("Vargakis"));
    }
}

#[test]
fn wrong_settings_are_named() {
    let product = Product::new();
    assert!(product.refusal(&["tenant", "list", "--database-url", "mysql://localhost/x"]).contains("postgres://"));
    assert!(product.refusal(&["doctor", "--tenant", "nowhere"]).contains("no tenant named nowhere"));
    assert!(product.refusal(&["ingest", "absent.json"]).contains("absent.json"));
    assert!(product.refusal(&["tenant", "set", "conventions", r#"{"dayfirst": true}"#]).contains("day_first"));
    assert!(product.cli(&["doctor"]).contains("ok     root key"));
}

#[test]
fn a_note_s_control_characters_do_not_reach_the_terminal() {
    let product = Product::new();
    product.cli(&["ingest", &product.write("patient.json", ines().to_string())]);
    product.cli(&["ingest", "--patient", INES, &product.write("visit.txt", "Keeps bees \x1b[2Jand hens.")]);
    let printed = product.cli(&["recall", "--patient", INES, "bees"]);
    assert!(printed.contains("hens") && !printed.contains('\x1b'));
}

#[test]
fn every_schema_that_the_description_names_is_in_it() {
    let product = Product::new();
    let server = product.serve();
    let description = server.client("").call("GET", "/openapi.json", Value::Null);
    assert!(description["paths"]["/v1/patients/{id}/ask"]["post"]["security"].is_array());
    let text = description.to_string();
    let names = Vec::from_iter(text.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap()));
    assert!(names.contains(&"Answer"), "{names:?}");
    for name in names {
        assert!(description["components"]["schemas"][name].is_object(), "{name} is missing");
    }
}

#[cfg(unix)]
#[test]
fn the_server_stops_cleanly_on_a_signal() {
    for signal in ["TERM", "INT"] {
        let product = Product::new();
        let mut server = product.serve();
        assert_eq!(server.client("").send("GET", "/readyz", &[], b"").0, 200);
        server.signal(signal);
        assert!(server.process.wait().unwrap().success());
    }
}
