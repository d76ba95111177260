//! Qdrant gives the answers that the embedded index gives, and holds only what the charts hold.

use std::time::{Duration, Instant};

use anamnesis_core::{PatientId, TenantId};
use anamnesis_index::{Collection, Layout, Place, Qdrant, Search, Settings};
use anamnesis_memory::mentions::Phrase;
use anamnesis_memory::{Platform, indexing};
use anamnesis_model::Models;
use anamnesis_ontology::Ontology;
use anamnesis_store::{Action, Caller, Database, Delivery, Role, Store};
use serde_json::{Value, json};

use crate::fhir::*;
use crate::harness::{Client, EVERY_ROLE, Product, eventually};
use crate::qdrant::{self, API_KEY};

const FALL: &str = "Ines Vargakis fell at home on Sunday.";

/// An installation with Qdrant. No worker runs unless a server does, so a test decides when the outbox is fed.
struct Site {
    product: Product,
    server: qdrant::Qdrant,
    /// The same installation, in this process.
    platform: Platform,
    qdrant: Qdrant,
}

fn operator() -> Caller {
    Caller { tenant: "default".into(), subject: "tester".into(), roles: Role::ALL.into(), ..Caller::default() }
}

impl Site {
    /// Ines has five texts and Tomas three, counting the problem that is read from a note of each.
    fn on(product: Product, layout: Layout) -> Self {
        let server = qdrant::Qdrant::new();
        let settings = Settings { url: server.url.clone(), api_key: Some(API_KEY.into()), layout, most_collections: 9 };
        let command = product.command(&[]);
        let url = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "ANAMNESIS_DATABASE_URL"));
        let database =
            Database::from_url(url.unwrap().to_str().unwrap()).unwrap_or(Database::Sqlite(product.path("data")));
        let store = Store::open(&database, &product.path("keys/root.key")).unwrap();
        let models = Models::new(std::env::var_os("ANAMNESIS_MODELS").map(Into::into));
        let platform = Platform::new(store, Ontology::open(None).unwrap(), models.embedder(), models.reranker());
        let platform = platform.with_qdrant(Qdrant::new(settings.clone()).ok());
        let site = Self { product, server, platform, qdrant: Qdrant::new(settings).unwrap() };
        site.ingest(&[
            ines(),
            tomas(),
            note("n1", FALL, "2025-03-01"),
            note("n2", "Keeps bees, and sells the honey.", "2025-04-01"),
            problem("p1", "Asthma"),
            sodium("s1", 131.0, "2025-01-01"),
            of("b", note("n3", "No falls at home.", "2025-03-01")),
            of("b", problem("p2", "Gout")),
        ]);
        site
    }

    fn each() -> impl Iterator<Item = Self> {
        let layouts = [Layout::Patient, Layout::Partitioned];
        // Each layout and each database once.
        let products = Product::on_each_database().into_iter().chain([Product::new()]);
        products.zip(layouts).map(|(product, layout)| Self::on(product, layout))
    }

    /// By a process that knows of no Qdrant.
    fn ingest(&self, resources: &[Value]) {
        self.product.cli(&["ingest", &self.product.write("bundle.json", bundle(resources).to_string())]);
    }

    fn options(&self) -> [&str; 4] {
        ["--qdrant-url", &self.server.url, "--qdrant-api-key", API_KEY]
    }

    fn json(&self, arguments: &[&str]) -> Value {
        self.product.printed(&[arguments, &self.options()].concat())
    }

    /// Without the parts of each score, whose last digits depend on the order of a sum.
    fn recall(&self, patient: &str, options: &[&str]) -> Vec<String> {
        let printed = self.product.cli(&[&["recall", "--patient", patient, "an accident"], options].concat());
        printed.lines().filter(|line| !line.contains("meaning")).map(Into::into).collect()
    }

    fn tenant(&self) -> TenantId {
        self.platform.store.tenant("default").unwrap().id
    }

    fn id(&self, source_id: &str) -> PatientId {
        self.platform.store.gate("default").unwrap().patient(&Default::default(), source_id).unwrap().unwrap()
    }

    fn place(&self) -> Place {
        let Collection { tenant, generation, patient } = self.collections()[0];
        Place { tenant, generation, layout: patient.map_or(Layout::Partitioned, |_| Layout::Patient) }
    }

    fn collections(&self) -> Vec<Collection> {
        Collection::among(&self.qdrant.collection_names().unwrap(), self.tenant())
    }

    fn points(&self, patient: PatientId) -> usize {
        self.qdrant.shelf(self.place(), patient).held().map_or(0, |held| held.len())
    }

    #[track_caller]
    fn catch_up(&self) {
        assert_eq!(indexing::catch_up(&self.platform, &operator()).unwrap(), Default::default());
        assert_eq!(self.problems(), [""; 0]);
    }

    fn problems(&self) -> Vec<String> {
        indexing::verify(&self.platform, &operator()).unwrap()
    }

    /// As a process would whose turn is long past.
    fn write_behind_its_back(&self, place: Place, patient: PatientId, points: &[[u8; 16]]) {
        let vectors = |points: &[[u8; 16]]| Ok(vec![[0.05; 384].into(); points.len()]);
        self.qdrant.put((place, patient), points, &vectors, Instant::now() + Duration::from_secs(60)).unwrap();
    }
}

/// Ids, and scores to three places.
fn recalled(client: &Client, patient: &str) -> Vec<(Value, i64)> {
    let reply =
        client.call("POST", &format!("/v1/patients/{patient}/recall"), json!({"query": "an accident", "limit": 9}));
    let memory = |memory: &Value| (memory["id"].clone(), (memory["score"].as_f64().unwrap() * 1000.0) as i64);
    reply["memories"].as_array().unwrap().iter().map(memory).collect()
}

#[track_caller]
fn assert_same(found: &[(Value, i64)], expected: &[(Value, i64)]) {
    let is_same = found.iter().zip(expected).all(|(one, other)| one.0 == other.0 && (one.1 - other.1).abs() <= 1);
    assert!(is_same && found.len() == expected.len(), "{found:?} {expected:?}");
}

fn searches(client: &Client) -> [u64; 3] {
    let metrics = client.send("GET", "/metrics", &[], b"").1;
    ["qdrant", "scan_down", "scan_behind"].map(|source| {
        let name = format!("anamnesis_index_searches_total{{source=\"{source}\"}} ");
        metrics.lines().find_map(|line| line.strip_prefix(&name)).unwrap().parse().unwrap()
    })
}

#[test]
fn recall_is_the_same_from_qdrant_and_while_it_is_behind_or_down() {
    for mut site in Site::each() {
        let (_embedded, plain) = site.product.open();
        let patient = plain.patient(INES);
        let expected = recalled(&plain, &patient);
        assert_eq!(expected.len(), 4);
        site.catch_up();
        let server = site.product.serve_with(&site.options());
        let client = server.client(&site.product.token("default", "tester", EVERY_ROLE));
        assert_same(&recalled(&client, &patient), &expected);
        assert_eq!(searches(&client), [1, 0, 0]);

        let place = site.place();
        site.write_behind_its_back(place, site.id("a"), &[]);
        assert_same(&recalled(&client, &patient), &expected);
        assert_eq!(searches(&client), [1, 0, 1]);
        site.catch_up();
        assert_eq!(site.points(site.id("a")), 5, "a search that finds a chart missing has it sent again");

        site.server.stop();
        assert_same(&recalled(&client, &patient), &expected);
        client.ingest(&[note("n4", "Scalded her hand on the kettle.", "2025-05-01")]);
        assert_same(&recalled(&client, &patient), &recalled(&plain, &patient));
        assert_eq!(searches(&client), [1, 2, 1]);
        assert_eq!(client.send("GET", "/readyz", &[], b"").0, 200);
        site.server.start();
        site.catch_up();
        assert_eq!(site.points(site.id("a")), 6);
    }
}

#[test]
fn withdrawal_forgetting_merging_and_erasure_reach_the_index() {
    for site in Site::each() {
        let (a, b) = (site.id("a"), site.id("b"));
        let points = || [site.points(a), site.points(b)];
        site.catch_up();
        assert_eq!(points(), [5, 3]);
        site.ingest(&[with(sodium("s1", 131.0, "2025-01-01"), json!({"status": "entered-in-error"}))]);
        site.catch_up();
        assert_eq!(points(), [4, 3]);
        site.json(&["forget", "--patient", INES, "--topic", "honey"]);
        assert_eq!(points(), [3, 3], "at once, with no worker");
        anamnesis_ingest::identity::merge(&site.platform, &operator(), b, a).unwrap();
        site.catch_up();
        assert_eq!(points(), [6, 0]);
        anamnesis_ingest::identity::unmerge(&site.platform, &operator(), b).unwrap();
        site.catch_up();
        assert_eq!(points(), [3, 3]);

        let receipt = site.json(&["erase", "patient", INES, "--yes"]);
        let expected = if site.place().layout == Layout::Patient { "gone" } else { "deleted_until_reindex" };
        assert_eq!((&receipt["index"], points()), (&json!(expected), [0, 3]));
        assert_eq!(site.json(&["erase", "tenant", "default", "--yes"])["index"], "gone");
        assert_eq!(site.qdrant.collection_names().unwrap(), [""; 0]);
    }
}

#[test]
fn an_erasure_that_cannot_reach_qdrant_says_so_and_is_finished_later() {
    let mut site = Site::on(Product::new(), Layout::Patient);
    let erase = |arguments: &[&str]| serde_json::from_str::<Value>(&site.product.cli(arguments)).unwrap();
    site.ingest(&[person("c", "00412", "Maren", "Lindqvist", "1950-01-09")]);
    assert_eq!(erase(&["erase", "patient", "00412", "--yes"])["index"], "not_indexed");
    site.catch_up();
    assert_eq!(erase(&["erase", "patient", TOMAS, "--yes"])["index"], "pending");
    assert_eq!(site.collections().len(), 2);
    assert_eq!(indexing::feed(&site.platform), Ok(1));
    assert_eq!(site.collections().len(), 1);

    site.server.stop();
    assert_eq!(site.json(&["erase", "tenant", "default", "--yes"])["index"], "pending");
    assert!(indexing::feed(&site.platform).is_err());
    site.server.start();
    assert_eq!(indexing::feed(&site.platform), Ok(1));
    assert_eq!(site.qdrant.collection_names().unwrap(), [""; 0]);
}

#[test]
fn a_write_that_arrives_after_an_erasure_revives_nothing() {
    for site in Site::each() {
        site.catch_up();
        let (store, tenant, place, a) = (&site.platform.store, site.tenant(), site.place(), site.id("a"));
        store.post_if_absent(tenant, a).unwrap();
        let slow = store.lease(tenant, None).unwrap().unwrap();
        assert!(store.lease(tenant, Some(a)).unwrap().is_none());
        assert_eq!(site.json(&["erase", "patient", INES, "--yes"])["index"], "pending");
        site.write_behind_its_back(place, a, &[[1; 16]]);
        store.end_lease(slow, Delivery::Done).unwrap();
        site.catch_up();
        assert_eq!(site.points(a), 0);

        // And if its writer dies without a word.
        site.write_behind_its_back(place, a, &[[1; 16]]);
        assert_eq!(site.problems(), [format!("Qdrant holds vectors of {a}, who has no chart")]);
        site.json(&["reindex", "--json"]);
        assert_eq!((site.points(a), site.problems()), (0, Vec::new()));
    }
}

#[test]
fn reindex_fills_repairs_and_changes_the_layout_and_recall_is_right_past_the_cap() {
    let site = Site::on(Product::on_each_database().pop().unwrap(), Layout::Patient);
    let capped = &site.json(&["reindex", "--json", "--qdrant-max-collections", "1"])["report"];
    assert_eq!((&capped["backlog"]["over_cap"], site.collections().len()), (&json!(1), 1));
    assert!(capped["warning"].as_str().unwrap().contains("--layout partitioned"));
    for patient in [INES, TOMAS] {
        assert_eq!(site.recall(patient, &site.options()), site.recall(patient, &[]));
    }

    let stranger = Place { tenant: TenantId::random(), generation: 1, layout: Layout::Patient };
    site.write_behind_its_back(stranger, PatientId::random(), &[[1; 16]]);
    for (layout, collections) in [("partitioned", 1), ("patient", 2)] {
        let report = &site.json(&["reindex", "--json", "--layout", layout])["report"];
        assert_eq!((&report["charts"], &report["layout"]), (&json!(2), &json!(layout)));
        assert_eq!((site.collections().len(), site.problems()), (collections, Vec::new()));
    }
    assert_eq!(site.qdrant.collection_names().unwrap().len(), 3, "another store's collection is left alone");

    let (place, b) = (site.place(), site.id("b"));
    let held = Vec::from_iter(site.qdrant.shelf(place, b).held().unwrap());
    site.write_behind_its_back(place, b, &[]);
    site.write_behind_its_back(place, b, &[held[0], [1; 16]]);
    assert_eq!(site.problems(), [format!("of the chart {b}, Qdrant has 2 vectors missing, 1 extra and 1 altered")]);
    site.json(&["reindex", "--json"]);
    assert!(site.problems().is_empty() && site.qdrant.shelf(site.place(), b).vectors(&held).is_ok());
}

/// Of another width than the real one.
struct Lengths;

impl anamnesis_core::Embedder for Lengths {
    fn name(&self) -> &str {
        "lengths"
    }

    fn embed(&self, texts: &[&anamnesis_core::Deidentified]) -> anamnesis_core::Result<Vec<anamnesis_core::Vector>> {
        Ok(texts.iter().map(|text| (text.as_str().len() as f32).sin_cos()).map(|(y, x)| [x, y].into()).collect())
    }
}

#[test]
fn the_embedding_model_changes_while_processes_with_the_old_one_go_on() {
    for mut site in Site::each() {
        site.catch_up();
        let before = site.recall(INES, &site.options());
        site.platform.embedder = std::sync::Arc::new(Lengths);
        let reindex =
            |prune| indexing::reindex(&site.platform, &operator(), &indexing::Reindex { layout: None, prune });
        assert_eq!(reindex(false).map(|report| (report.embedded, report.pruned)), Ok((8, 0)));
        let shelf = site.qdrant.shelf(site.place(), site.id("a"));
        assert_eq!(shelf.similarities(&Vec::from_iter(shelf.held().unwrap()), &[1.0, 0.0]).unwrap().len(), 5);
        assert_eq!(site.recall(INES, &site.options()), before);

        site.ingest(&[problem("p3", "Eczema")]);
        assert_eq!(reindex(true).map(|report| (report.embedded, report.pruned)), Ok((1, 9)));
        assert_eq!((site.points(site.id("a")), site.problems()), (6, Vec::new()));
    }
}

#[test]
fn a_search_by_meaning_finds_what_is_affirmed_and_within_sight() {
    let site = Site::on(Product::new(), Layout::Partitioned);
    site.ingest(&[
        restricted(of("b", note("n4", "Fell at home after drinking.", "2025-05-01"))),
        note("n5", "Had a fall in her house.", "2025-09-01"),
    ]);
    let (platform, store) = (&site.platform, &site.platform.store);
    let phrase = Phrase::new(platform, &store.permit(&operator(), Action::Cohort).unwrap(), "falls at home").unwrap();
    let found = |patient, as_of: &str| {
        let permit = store.chart_permit(&operator(), Action::Cohort, site.id(patient)).unwrap();
        let chart = platform.chart_in_passing(&permit).unwrap();
        let mentions = phrase.mentions(platform, &permit, &chart, as_of.parse().ok()).unwrap();
        assert!(mentions.iter().all(|mention| !mention.text.contains("Vargakis")));
        Vec::from_iter(mentions.into_iter().map(|mention| format!("{} {}", mention.source, mention.is_literal)))
    };
    for _by_scan_and_then_by_qdrant in 0..2 {
        assert_eq!(found("a", ""), ["DocumentReference/n1 true", "DocumentReference/n5 false"]);
        assert_eq!(found("a", "2025-06-01"), ["DocumentReference/n1 true"]);
        assert_eq!(found("b", ""), [""; 0]);
        site.catch_up();
    }
}

#[test]
fn tls_is_checked_against_the_trusted_certificates() {
    let product = Product::new();
    let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let (certificate, key) =
        (product.write("own.pem", own.cert.pem()), product.write("own.key", own.signing_key.serialize_pem()));
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let server = qdrant::Qdrant::with_tls(Some([certificate.clone().into(), key.into()]));
    let reindex = |trusted: &str, key: &str| {
        let mut command = product.command(&["reindex"]);
        command.env("ANAMNESIS_QDRANT_URL", &server.url).env("ANAMNESIS_QDRANT_API_KEY", key);
        let output = command.env("SSL_CERT_FILE", trusted).env_remove("SSL_CERT_DIR").output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(reindex(&certificate, API_KEY), "");
    assert!(reindex(&certificate, "another").contains("API key"));
    assert!(reindex(&product.write("other.pem", other.cert.pem()), API_KEY).contains("InvalidCertificate"));
}

#[test]
fn a_worker_feeds_the_index_by_itself() {
    let site = Site::on(Product::on_each_database().pop().unwrap(), Layout::Patient);
    let _worker = site.product.serve_with(&[&["--role", "worker"], &site.options()[..]].concat());
    eventually("the index is fed", || {
        (indexing::backlog(&site.platform, &operator()) == Ok(Default::default())).then_some(())
    });
    assert_eq!([site.points(site.id("a")), site.points(site.id("b"))], [5, 3]);
    assert_eq!(site.json(&["verify", "--json"])["is_whole"], true);
}
