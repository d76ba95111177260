//! What `deploy/` says of the product is true of it.

use std::path::Path;

use serde_json::{Value, json};

use crate::fhir::*;
use crate::harness::Product;

/// The text of the files in these folders of `deploy/`.
fn deployed(folders: &[&str]) -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../deploy");
    let files = folders.iter().flat_map(|folder| std::fs::read_dir(root.join(folder)).unwrap().flatten());
    let files = files.filter(|file| file.path().is_file() && file.file_name() != ".env");
    files.map(|file| std::fs::read_to_string(file.path()).unwrap()).collect()
}

/// Each name with this prefix, and what follows it.
fn names<'a>(text: &'a str, prefix: &str) -> Vec<(&'a str, &'a str)> {
    let name = |(at, _)| text[at..].split_at(text[at..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap());
    let names: Vec<_> = text.match_indices(prefix).map(name).collect();
    assert!(!names.is_empty());
    names
}

#[test]
fn alerts_and_the_dashboard_use_only_metrics_labels_and_routes_that_exist() {
    let product = Product::new();
    let (_server, client) = product.open();
    client.ingest(&[ines(), sodium("1", 131.0, "2025-01-01")]);
    client.ask(&client.patient(INES), "Last sodium?");
    let (metrics, api) = (client.send("GET", "/metrics", &[], b"").1, client.call("GET", "/openapi.json", Value::Null));
    let _: Value = serde_json::from_str(include_str!("../../../../deploy/grafana/dashboard.json")).unwrap();
    let text = deployed(&["prometheus", "grafana"]).replace("\\\"", "\"");
    for (name, rest) in names(&text, "anamnesis_") {
        let is_own = |line: &&str| line.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '{']));
        let series: String = metrics.lines().filter(is_own).collect();
        assert!(!series.is_empty(), "{name} is not in /metrics");
        let selector = rest.strip_prefix('{').map_or("", |rest| rest.split_once("\"}").unwrap().0);
        for (label, values) in selector.split("\", ").filter_map(|matcher| matcher.split_once('=')) {
            assert!(series.contains(&format!("{label}=")), "{name} has no label {label}");
            // A pattern, or an HTTP status, need not have come up yet.
            for value in values.trim_start_matches(['~', '"']).split('|').filter(|value| !value.contains('.')) {
                let exists = match label {
                    "route" => api["paths"][value] != json!(null),
                    _ => value.parse::<u16>().is_ok() || series.contains(&format!("{label}=\"{value}\"")),
                };
                assert!(exists, "{name} has no {label} {value}");
            }
        }
    }
}

#[test]
fn every_setting_that_is_deployed_is_one_that_the_server_reads() {
    let help = Product::new().cli(&["serve", "--help"]);
    for (name, _) in names(&deployed(&[".", "kubernetes"]), "ANAMNESIS_") {
        assert!(help.contains(&format!("{name}=")) || help.contains(&format!("{name}]")), "{name}");
    }
}
