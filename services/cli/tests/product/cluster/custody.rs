//! Moving a store, opening an earlier one, and finding damage.

use anamnesis_store::{Action, Caller, Database, Item, Owner, Role, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::metric;
use crate::fhir::*;
use crate::harness::{Client, EVERY_ROLE, Product};
use crate::qdrant::{API_KEY, Qdrant};

const FIRST_SCHEMA: &str = include_str!("../../../../../migrations/0001_charts/up.sql");

/// Two charts, and a cohort job that no worker has begun.
fn fill(product: &Product) -> (String, Value, Value) {
    let (server, token) =
        (product.serve_with(&["--role", "ingest,conversation"]), product.token("default", "tester", EVERY_ROLE));
    let client = server.client(&token);
    let fall = note("n", "She fell on the stairs at home.", "2026-01-02T09:00:00Z");
    client.ingest(&[ines(), tomas(), sodium("s", 134.0, "2025-01-01"), fall, of("nobody", problem("waits", "Gout"))]);
    (token, answers(&client), client.call("POST", "/v1/jobs", json!({"question": "Last sodium?"})))
}

fn answers(client: &Client) -> Value {
    let id = client.patient(INES);
    let recalled = client.call("POST", &format!("/v1/patients/{id}/recall"), json!({"query": "a tumble", "limit": 1}));
    json!([
        client.ask(&id, "Last sodium?"),
        recalled["memories"][0]["id"],
        client.call("GET", "/v1/pending", Value::Null)
    ])
}

fn is_as_before(product: &Product, (token, before, job): &(String, Value, Value)) {
    product.cli(&["verify"]);
    let server = product.serve();
    let client = server.client(token);
    assert_eq!(answers(&client), *before);
    assert_eq!((client.ended(job)["state"].as_str(), client.rows(job).len()), (Some("succeeded"), 2));
    product.cli(&["verify"]);
}

#[test]
fn an_embedded_store_moves_to_the_cluster() {
    let Some(target) = Product::on_postgres() else { return };
    let (mut product, url) = (Product::new(), target.database_url().unwrap());
    let moving = ["move-store", "--to", url];
    assert!(product.refusal(&moving).contains("there is no store"));
    let filled = fill(&product);
    let server = product.serve_with(&["--role", "ingest"]);
    assert!(product.refusal(&moving).contains("stop it first"));
    drop(server);
    let qdrant = Qdrant::new();
    product
        .settings
        .extend([("ANAMNESIS_QDRANT_URL", qdrant.url.clone()), ("ANAMNESIS_QDRANT_API_KEY", API_KEY.into())]);
    assert!(product.cli(&moving).contains("the store is whole"));
    assert!(product.refusal(&moving).contains("is in use"));
    std::fs::remove_dir_all(product.path("data")).unwrap();
    product.settings.push(("ANAMNESIS_DATABASE_URL", url.into()));
    // No worker runs, so it is the move that has filled Qdrant.
    let server = product.serve_with(&["--role", "ingest,conversation"]);
    assert_eq!(answers(&server.client(&filled.0)), filled.1);
    let searches = |source| metric(&server, &format!("anamnesis_index_searches_total{{source=\"{source}\"}}"));
    assert!(searches("qdrant") > 0.0 && searches("scan_behind") + searches("scan_down") == 0.0);
    is_as_before(&product, &filled);
}

#[derive(Serialize, Deserialize)]
struct FirstJob(Value);

impl Item for FirstJob {
    const KIND: &'static str = "job";
}

#[derive(Serialize, Deserialize)]
struct FirstOpenJob(Value);

impl Item for FirstOpenJob {
    const KIND: &'static str = "open_job";
}

/// As the first version kept a job whose worker was killed.
fn store_as_first_version(product: &Product, job: &Value) {
    let database =
        product.database_url().map_or(Database::Sqlite(product.path("data")), |url| Database::Postgres(url.into()));
    let (store, id) = (Store::open(&database, &product.path("keys/root.key")).unwrap(), job["id"].as_str().unwrap());
    let admin = Caller { tenant: "default".into(), roles: vec![Role::Admin], ..Caller::default() };
    let time = "2026-01-01T00:00:00Z";
    let stored = json!({
        "status": {"id": id, "kind": "cohort", "state": "running", "done": 0, "total": 2, "submitted": time}, "hold": 1,
        "caller": {"tenant": "default", "subject": "tester", "roles": ["researcher"], "client": "api", "purpose": null, "patient": null, "scopes": null},
    });
    let written = store.write(&store.permit(&admin, Action::Job).unwrap(), |transaction| {
        transaction.put(Owner::Tenant, id, &FirstJob(stored))?;
        transaction.put(Owner::Tenant, id, &FirstOpenJob(json!({"id": id, "free_from": time, "attempts": 1})))
    });
    written.unwrap();
}

#[test]
fn a_store_of_the_first_schema_opens_whole() {
    let tables = FIRST_SCHEMA.lines().filter_map(|line| line.strip_prefix("CREATE TABLE ")?.strip_suffix(" ("));
    let copy: String = tables.map(|table| format!("INSERT INTO {table} SELECT * FROM later.{table};")).collect();
    let first = format!(
        "{FIRST_SCHEMA} {copy}
         CREATE TABLE __diesel_schema_migrations
             (version VARCHAR(50) PRIMARY KEY NOT NULL, run_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP);
         INSERT INTO __diesel_schema_migrations (version) VALUES ('0001');"
    );
    for product in Product::on_each_database() {
        let filled = fill(&product);
        store_as_first_version(&product, &filled.2);
        if product.database_url().is_some() {
            product.execute(&format!("ALTER SCHEMA public RENAME TO later; CREATE SCHEMA public; {first}"));
            product.execute("DROP SCHEMA later CASCADE");
        } else {
            std::fs::rename(product.path("data"), product.path("later")).unwrap();
            std::fs::create_dir(product.path("data")).unwrap();
            product.execute(&format!("ATTACH '{}' AS later; {first}", product.path("later/anamnesis.db").display()));
        }
        is_as_before(&product, &filled);
    }
}

#[test]
fn verify_names_each_kind_of_damage() {
    for product in Product::on_each_database() {
        fill(&product);
        assert!(product.cli(&["verify"]).contains("default: 2 patients, 4 versions of records"));
        let twice = "INSERT INTO records SELECT patient, is_person, tenant, tenant, origin, lookup, fingerprint, is_current, filed, original FROM records WHERE is_person";
        for (damage, findings) in [
            ("DELETE FROM queue", &["no worker will take it"][..]),
            ("UPDATE vectors SET vector = lookup", &["the patient "]),
            ("UPDATE pending SET body = id", &["pending records"]),
            (twice, &["2 versions of records are stored twice", "more than one current version"]),
            ("DELETE FROM audit WHERE sequence = 2", &["event 2 is missing"]),
            ("DELETE FROM patients", &["records are in no chart", "vectors belong to no", "answers are kept"]),
            ("UPDATE handles SET tenant = patient", &["rows of handles belong to no tenant"]),
        ] {
            product.execute(damage);
            let report = product.refusal(&["verify"]);
            assert!(findings.iter().all(|finding| report.contains(finding)), "{damage}: {report}");
        }
    }
}
