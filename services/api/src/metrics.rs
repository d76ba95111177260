//! Prometheus metrics. Labels come from fixed sets, never from a request, so no patient data can reach them.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use anamnesis_core::{AnswerStatus, Error, Result};
use anamnesis_ingest::Report;
use anamnesis_memory::Platform;
use prometheus::{
    HistogramVec, IntCounterVec, IntGauge, TextEncoder, register_histogram_vec, register_int_counter_vec,
    register_int_gauge,
};

const ONCE: &str = "each metric is registered once";

static REQUESTS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let buckets = vec![0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0];
    register_histogram_vec!("anamnesis_request_seconds", "Time to answer a request.", &["route", "status"], buckets)
        .expect(ONCE)
});

static ANSWERS: LazyLock<IntCounterVec> =
    LazyLock::new(|| register_int_counter_vec!("anamnesis_answers_total", "Answers given.", &["status"]).expect(ONCE));

static RECORDS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("anamnesis_records_total", "Records taken in.", &["outcome"]).expect(ONCE)
});

pub static IN_FLIGHT: LazyLock<IntGauge> =
    LazyLock::new(|| register_int_gauge!("anamnesis_requests_in_flight", "Requests under way.").expect(ONCE));

pub static SHED: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counter("anamnesis_shed_requests_total", "Requests refused for overload.", "reason", &["process", "tenant"])
});

pub static JOBS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    counter("anamnesis_jobs_total", "Turns of jobs here.", "outcome", &["succeeded", "failed", "retried", "released"])
});

static OPEN_JOBS: LazyLock<IntGauge> = LazyLock::new(|| {
    register_int_gauge!("anamnesis_jobs_open", "Jobs of all tenants that have not ended.").expect(ONCE)
});

static CHART_CACHE: LazyLock<Mutex<IntCounterVec>> = LazyLock::new(|| {
    Mutex::new(counter("anamnesis_chart_cache_total", "Charts opened for a reader.", "outcome", &["hit", "miss"]))
});

/// Each value is there from the start, so that an alert sees its first increase.
fn counter(name: &str, help: &str, label: &str, values: &[&str]) -> IntCounterVec {
    let counter = register_int_counter_vec!(name, help, &[label]).expect(ONCE);
    values.iter().for_each(|value| drop(counter.with_label_values(&[value])));
    counter
}

/// Brings up to date what is counted elsewhere. While the database is away, its figures stay as they were.
pub fn observe(platform: &Platform) {
    let _ = (&*IN_FLIGHT, &*SHED, &*JOBS, &*OPEN_JOBS);
    let cache = CHART_CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let (hits, misses) = platform.chart_cache_hits_and_misses();
    for (counter, total) in [(cache.with_label_values(&["hit"]), hits), (cache.with_label_values(&["miss"]), misses)] {
        counter.inc_by(total.saturating_sub(counter.get()));
    }
    drop(cache);
    OPEN_JOBS.set(platform.store.count_open_jobs().unwrap_or_else(|_| OPEN_JOBS.get()));
}

pub async fn time(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let started = Instant::now();
    let response = next.call(request).await?;
    // Asked before routing, it would try every pattern once more.
    let route = response.request().match_pattern().unwrap_or_else(|| "unknown".into());
    REQUESTS.with_label_values(&[&route, response.status().as_str()]).observe(started.elapsed().as_secs_f64());
    Ok(response)
}

pub fn count_answer(status: AnswerStatus) {
    let status = match status {
        AnswerStatus::Answered => "answered",
        AnswerStatus::NotRecorded => "not_recorded",
        AnswerStatus::Unsupported => "unsupported",
    };
    ANSWERS.with_label_values(&[status]).inc();
}

pub fn count_records(report: &Report) {
    for (outcome, count) in [
        ("stored", report.stored),
        ("unchanged", report.unchanged),
        ("waiting", report.waiting),
        ("skipped", report.skipped.values().sum()),
        ("held", report.held.len()),
        ("rejected", report.rejected.len()),
    ] {
        RECORDS.with_label_values(&[outcome]).inc_by(count as u64);
    }
}

pub fn text() -> Result<String> {
    TextEncoder::new().encode_to_string(&prometheus::gather()).map_err(Error::internal)
}
