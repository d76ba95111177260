//! Prometheus metrics. Labels come from fixed sets, never from a request, so no patient data can reach them.

use std::sync::LazyLock;
use std::time::Instant;

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::middleware::Next;
use anamnesis_core::{AnswerStatus, Error, Result};
use anamnesis_ingest::Report;
use prometheus::{HistogramVec, IntCounterVec, TextEncoder, register_histogram_vec, register_int_counter_vec};

const ONCE: &str = "each metric is registered once";

static REQUESTS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let buckets = vec![0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0];
    register_histogram_vec!("anamnesis_request_seconds", "Time to answer a request.", &["route", "status"], buckets)
        .expect(ONCE)
});

static ANSWERS: LazyLock<IntCounterVec> =
    LazyLock::new(|| register_int_counter_vec!("anamnesis_answers_total", "Answers given.", &["status"]).expect(ONCE));

static RECORDS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("anamnesis_records_total", "Records taken in.", &["outcome"]).expect(ONCE)
});

pub async fn time(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let (route, started) = (request.match_pattern().unwrap_or_else(|| "unknown".into()), Instant::now());
    let response = next.call(request).await?;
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
