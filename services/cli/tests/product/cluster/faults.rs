//! The fault runs. `ANAMNESIS_TEST_FAULTS` sets the number of kills, and `ANAMNESIS_TEST_SEED` the work and its timing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::metric;
use super::servers::{Postgres, succeed, with_largest_file};
use super::traffic::{Traffic, check_all};
use crate::fhir::{of, person, sodium};
use crate::harness::{Client, EVERY_ROLE, PATIENCE, Product, Server, eventually, job_path};
use crate::qdrant::{API_KEY, Qdrant};

const SHORT_LEASE: [&str; 2] = ["--job-lease-seconds", "1"];

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().unwrap())
}

fn faults() -> u64 {
    setting("ANAMNESIS_TEST_FAULTS", 6)
}

fn seed() -> u64 {
    setting("ANAMNESIS_TEST_SEED", 1)
}

/// Lets a few requests through, and then stops at a random point of the next.
fn pause(random: &mut StdRng, steps: &AtomicUsize) {
    let enough = steps.load(Ordering::Relaxed) + random.random_range(1..12);
    eventually("the load goes on", || (steps.load(Ordering::Relaxed) >= enough).then_some(()));
    sleep(Duration::from_micros(random.random_range(0..20_000)));
}

fn use_qdrant(product: &mut Product, qdrant: &Qdrant) {
    product.settings.push(("ANAMNESIS_QDRANT_URL", qdrant.url.clone()));
    product.settings.push(("ANAMNESIS_QDRANT_API_KEY", API_KEY.into()));
    product.settings.push(("ANAMNESIS_QDRANT_LAYOUT", "partitioned".into()));
}

fn clients(server: &Server, tenants: &[Traffic; 2]) -> [Client; 2] {
    tenants.each_ref().map(|tenant| server.client(&tenant.token))
}

/// Both tenants work for as long as `fault` takes. A server must serve them before it begins.
fn under_load(tenants: &mut [Traffic; 2], clients: [Client; 2], fault: impl FnOnce(&AtomicUsize)) {
    for (tenant, client) in tenants.iter_mut().zip(&clients) {
        eventually("the tenant is served", || tenant.step(client).then_some(()));
    }
    let (is_over, steps) = (&AtomicBool::new(false), &AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for (tenant, client) in tenants.iter_mut().zip(clients) {
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    if !tenant.step(&client) {
                        sleep(Duration::from_millis(50));
                    }
                    steps.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| fault(steps)));
        is_over.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn kills_at_random_points() {
    let qdrant = Qdrant::new();
    for mut product in Product::on_each_database() {
        if product.database_url().is_some() {
            use_qdrant(&mut product, &qdrant);
        }
        let (mut tenants, mut random) = (Traffic::of_two_tenants(&product, seed()), StdRng::seed_from_u64(seed()));
        for _ in 0..faults() {
            let server = product.serve_with(&SHORT_LEASE);
            let clients = clients(&server, &tenants);
            under_load(&mut tenants, clients, |steps| {
                pause(&mut random, steps);
                drop(server);
            });
        }
        check_all(&product, &product.serve(), &tenants);
    }
}

#[test]
fn postgres_stops_and_crashes_under_load() {
    let Some(postgres) = Postgres::new() else { return };
    postgres.start();
    let (product, mut random) = (postgres.product(), StdRng::seed_from_u64(seed()));
    let (mut tenants, server) = (Traffic::of_two_tenants(&product, seed()), product.serve_with(&SHORT_LEASE));
    for mode in ["immediate", "fast"].into_iter().cycle().take(2.max(faults() as usize / 10)) {
        let clients = clients(&server, &tenants);
        under_load(&mut tenants, clients, |steps| {
            pause(&mut random, steps);
            postgres.stop(mode);
            assert_eq!(server.client("").send("GET", "/readyz", &[], b"").0, 503);
            postgres.start();
            pause(&mut random, steps);
        });
    }
    check_all(&product, &server, &tenants);
}

#[test]
fn qdrant_is_killed_under_load() {
    let mut product = Product::on_postgres().unwrap_or_else(Product::new);
    let (mut qdrant, mut random) = (Qdrant::new(), StdRng::seed_from_u64(seed()));
    use_qdrant(&mut product, &qdrant);
    let (mut tenants, server) = (Traffic::of_two_tenants(&product, seed()), product.serve());
    for _ in 0..2.max(faults() / 10) {
        let clients = clients(&server, &tenants);
        under_load(&mut tenants, clients, |steps| {
            pause(&mut random, steps);
            qdrant.stop();
            pause(&mut random, steps);
            qdrant.start();
        });
    }
    assert_eq!(tenants.each_ref().map(|tenant| tenant.unacknowledged), [0, 0], "no request fails for it");
    eventually("the index catches up", || {
        (metric(&server, "anamnesis_index_outbox_oldest_seconds") == 0.0).then_some(())
    });
    check_all(&product, &server, &tenants);
}

/// Until each tenant has been refused several times.
fn fill_the_disk(server: &Server, tenants: &mut [Traffic; 2]) {
    for tenant in tenants {
        let client = server.client(&tenant.token);
        tenant.ballast = 100_000;
        eventually("the disk is full", || (!tenant.step(&client) && tenant.unacknowledged >= 5).then_some(()));
    }
}

#[test]
fn the_embedded_store_fills_its_disk() {
    let product = Product::new();
    let mut tenants = Traffic::of_two_tenants(&product, seed());
    // The model is fetched while files may still be large.
    drop(product.serve());
    let serve = product.command(&[&["serve", "--listen", "127.0.0.1:0"][..], &SHORT_LEASE].concat());
    let mut server = product.start(&mut with_largest_file(&serve, 2048));
    fill_the_disk(&server, &mut tenants);
    assert!(server.process.try_wait().unwrap().is_none());
    drop(server);
    check_all(&product, &product.serve(), &tenants);
}

#[test]
fn postgres_fills_its_disk() {
    let Some(postgres) = Postgres::new() else { return };
    succeed(&mut with_largest_file(&postgres.starting("-c dynamic_shared_memory_type=sysv"), 1024));
    let product = postgres.product();
    let (mut tenants, server) = (Traffic::of_two_tenants(&product, seed()), product.serve_with(&SHORT_LEASE));
    fill_the_disk(&server, &mut tenants);
    postgres.stop("immediate");
    postgres.start();
    check_all(&product, &server, &tenants);
}

#[test]
fn a_worker_returns_after_its_lease() {
    const PATIENTS: usize = 200;
    for product in Product::on_each_database() {
        let (front, token) =
            (product.serve_with(&["--role", "ingest,conversation"]), product.token("default", "tester", EVERY_ROLE));
        let (client, mut impatient) = (front.client(&token), front.client(&token));
        impatient.agent =
            ureq::Agent::config_builder().proxy(None).timeout_global(Some(Duration::from_secs(1))).build().into();
        let chart = |n| {
            let id = format!("p{n}");
            [person(&id, &format!("N{n}"), "Pat", "Number", "1970-01-01"), of(&id, sodium(&id, 140.0, "2025-01-01"))]
        };
        client.ingest(&(0..PATIENTS).flat_map(chart).collect::<Vec<_>>());
        let worker = || product.serve_with(&[&["--role", "worker"][..], &SHORT_LEASE].concat());
        let (late, state) = (worker(), |job: &Value| client.call("GET", &job_path(job), Value::Null)["state"].clone());
        // Frozen within a write, it would keep the tenant's lock for a while, and that is not what is tested here.
        let job = eventually("a worker is frozen between two writes", || {
            late.signal("CONT");
            let job = client.call("POST", "/v1/jobs", json!({"question": "Last sodium?"}));
            // Without a pause, or the job might end before the worker is frozen.
            let asked = Instant::now();
            while state(&job) == "queued" {
                assert!(asked.elapsed() < PATIENCE, "no worker took the job");
            }
            late.signal("STOP");
            (impatient.try_send("GET", "/v1/settings", &[], b"").is_ok() && state(&job) == "running").then_some(job)
        });
        let _next = worker();
        assert_eq!(client.ended(&job)["state"], "succeeded");
        eventually("no job is open", || (metric(&front, "anamnesis_jobs_open") == 0.0).then_some(()));
        let events = || client.call("POST", "/v1/audit/checkpoint", Value::Null)["length"].as_u64().unwrap();
        let before = events();
        late.signal("CONT");
        let released = || metric(&late, "anamnesis_jobs_total{outcome=\"released\"}");
        eventually("it finds its job gone", || (released() > 0.0).then_some(()));
        assert_eq!(events(), before + 1, "every write is audited, and only the checkpoint was");
        assert_eq!(client.rows(&job).len(), PATIENTS);
        product.cli(&["verify"]);
    }
}
