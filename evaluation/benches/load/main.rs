//! The load test: two conversation processes and a worker, many tenants, and typed questions at a steady rate.
//! Then what a running cohort job does to its own tenant's clinicians. It reads `/proc`, so it needs Linux.
//!
//! `cargo build --release && cargo bench -p anamnesis-evaluation --bench load -- --help`

mod processes;
mod questions;
mod site;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Parser;
use itertools::Itertools;
use serde_json::{Value, json};

use questions::{Latencies, ask_steadily};
use site::{Server, Site, Tenant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const LONGEST_P99: Duration = Duration::from_millis(100);
/// Memory is level if its peak in the last third of the run is within this of its peak in the middle third.
const LEVEL: f64 = 1.1;

#[derive(Parser)]
struct Arguments {
    /// The program under test [default: the one that cargo built]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// Keeps the key and notes what is ingested, so that a later run skips that [default: a temporary one]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// A PostgreSQL database for this test alone [default: SQLite]
    #[arg(long)]
    database: Option<String>,
    /// A Qdrant for this test alone, used in the partitioned layout
    #[arg(long)]
    qdrant: Option<String>,
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    tenants: u16,
    /// In all
    #[arg(long, default_value_t = 200)]
    patients: usize,
    /// One patient in this many has a chart of the usual size, and the others a small one
    #[arg(long, default_value_t = 10)]
    usual_every: usize,
    /// Questions a second
    #[arg(long, default_value_t = 300.0)]
    rate: f64,
    #[arg(long, default_value_t = 15)]
    seconds: u64,
    /// With a cohort job, and again without; 0 skips that part
    #[arg(long, default_value_t = 10)]
    cohort_seconds: u64,
    /// Questions a second in the job's tenant
    #[arg(long, default_value_t = 50.0)]
    cohort_rate: f64,
    /// Another process whose processor time is counted, with its children's: PostgreSQL or Qdrant
    #[arg(long, value_name = "PID")]
    watch: Vec<u32>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let site = Site::prepare(&arguments)?;
    let servers = [site.serve("conversation")?, site.serve("conversation")?, site.serve("worker")?];
    let tenants = site.tenants(&arguments, &servers[0])?;
    let holds = arguments.seconds == 0 || hold_the_rate(&arguments, &servers, &tenants)?;
    let yields = arguments.cohort_seconds == 0 || beside_a_job(&arguments, &servers[..2], &tenants[..1])?;
    println!("{}", if holds && yields { "met" } else { "NOT MET" });
    Ok(if holds && yields { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn hold_the_rate(arguments: &Arguments, servers: &[Server; 3], tenants: &[Tenant]) -> Result<bool> {
    let (length, front) = (Duration::from_secs(arguments.seconds), &servers[..2]);
    // Connections are opened and the ontology is read in. Few charts are.
    ask_steadily(front, tenants, 50.0, Duration::from_secs(2), 0);
    let pids = servers.iter().map(Server::pid).chain(arguments.watch.iter().copied()).collect_vec();
    let before = pids.iter().map(|pid| processes::processor_seconds(*pid)).collect_vec();
    let (answers, memory) = std::thread::scope(|scope| {
        let load = scope.spawn(|| ask_steadily(front, tenants, arguments.rate, length, 1));
        let sample = |_| {
            std::thread::sleep(length / 30);
            servers.iter().map(|server| processes::megabytes(server.pid())).sum::<f64>()
        };
        let memory = (0..30).map(sample).collect_vec();
        (load.join().expect("the load does not panic"), memory)
    });
    println!(
        "{} patients in {} tenants, {} questions/s for {length:?}",
        arguments.patients,
        tenants.len(),
        arguments.rate
    );
    println!("{answers}");
    for (pid, before) in pids.iter().zip(before) {
        let each = (processes::processor_seconds(*pid) - before) * 1e3 / answers.count() as f64;
        println!(
            "{:<24} {each:.2} ms of processor a question, {:.0} MB",
            processes::name(*pid),
            processes::megabytes(*pid)
        );
    }
    let cache = |outcome| front.iter().map(|server| server.charts_opened(outcome)).sum::<Result<f64>>();
    println!("charts found in the cache: {:.0}%", 100.0 * cache("hit")? / (cache("hit")? + cache("miss")?));
    let peaks = memory.chunks(10).map(|third| third.iter().copied().fold(0.0, f64::max)).collect_vec();
    println!("the three processes' peak memory in each third of the run: {peaks:.0?} MB");
    Ok(answers.errors.is_empty() && answers.percentile(99.0) < LONGEST_P99 && peaks[2] <= peaks[1] * LEVEL)
}

/// The two states alternate, so that whatever else the machine does falls on both.
fn beside_a_job(arguments: &Arguments, front: &[Server], tenant: &[Tenant]) -> Result<bool> {
    const ROUNDS: u32 = 2;
    let length = Duration::from_secs(arguments.cohort_seconds) / ROUNDS;
    let (mut alone, mut beside, mut studied) = (Latencies::default(), Latencies::default(), 0);
    // Otherwise the first round would meet more cold charts than the others.
    ask_steadily(front, tenant, 300.0, Duration::from_secs_f64(tenant[0].patients.len() as f64 / 50.0), 2);
    for seed in 3..3 + u64::from(ROUNDS) {
        alone.add(ask_steadily(front, tenant, arguments.cohort_rate, length, seed));
        let is_over = AtomicBool::new(false);
        studied += std::thread::scope(|scope| {
            let jobs = scope.spawn(|| keep_a_job_running(&front[0], &tenant[0], &is_over));
            beside.add(ask_steadily(front, tenant, arguments.cohort_rate, length, seed));
            is_over.store(true, Ordering::Relaxed);
            jobs.join().expect("it does not panic")
        })?;
    }
    let ratio = beside.percentile(95.0).as_secs_f64() / alone.percentile(95.0).as_secs_f64();
    println!("one tenant at {} questions/s\nalone: {alone}\nbeside its cohort job: {beside}", arguments.cohort_rate);
    println!("p95 is {ratio:.2} times as long, and the job does {} patients/s", studied / arguments.cohort_seconds);
    Ok(ratio <= 2.0 && studied > 0 && alone.errors.is_empty() && beside.errors.is_empty())
}

/// Others always wait behind the one that runs. Returns the number of patients done.
fn keep_a_job_running(server: &Server, tenant: &Tenant, is_over: &AtomicBool) -> Result<u64> {
    let submit = || -> Result<String> {
        let job = server.post(tenant, "/v1/jobs", &json!({"question": "Last blood pressure?"}))?;
        Ok(format!("/v1/jobs/{}", job["id"].as_str().unwrap_or_default()))
    };
    let (mut open, mut done) = (Vec::new(), 0);
    while !is_over.load(Ordering::Relaxed) {
        while open.len() < 3 {
            open.push(submit()?);
        }
        let status = server.get(tenant, &open[0])?;
        if status["state"] == "succeeded" {
            done += status["done"].as_u64().unwrap_or_default();
            open.remove(0);
        } else {
            std::thread::sleep(Duration::from_millis(200));
        }
    }
    for job in open {
        // It may have ended already.
        let _ = server.post(tenant, &format!("{job}/cancel"), &Value::Null);
        done += server.get(tenant, &job)?["done"].as_u64().unwrap_or_default();
    }
    Ok(done)
}
