//! Questions that arrive at random, whether or not the earlier ones have been answered.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anamnesis_evaluation::generator::NOW;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::site::{Server, Tenant};

const CLIENTS: usize = 64;
const QUESTIONS: [&str; 10] = [
    "Current medications?",
    "Allergies?",
    "Active problems?",
    "Last blood pressure?",
    "Last creatinine?",
    "A1c over the last two years",
    "Ever on a statin?",
    "Does the patient have diabetes?",
    "Can I start ibuprofen?",
    "Summarise this patient",
];

#[derive(Default)]
pub struct Latencies {
    sorted: Vec<Duration>,
    /// A question that was not understood is one too.
    pub errors: Vec<String>,
}

impl Latencies {
    pub fn add(&mut self, other: Self) {
        self.sorted.extend(other.sorted);
        self.sorted.sort_unstable();
        self.errors.extend(other.errors);
    }

    pub fn count(&self) -> usize {
        self.sorted.len()
    }

    pub fn percentile(&self, percent: f64) -> Duration {
        let rank = (self.count() as f64 * percent / 100.0).ceil() as usize;
        self.sorted.get(rank.saturating_sub(1)).copied().unwrap_or_default()
    }
}

impl std::fmt::Display for Latencies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [p50, p95, p99, longest] = [50.0, 95.0, 99.0, 100.0].map(|percent| self.percentile(percent));
        write!(f, "{} questions, p50 {p50:.1?}, p95 {p95:.1?}, p99 {p99:.1?}, longest {longest:.1?}", self.count())?;
        write!(f, ", {} errors", self.errors.len())?;
        self.errors.first().map_or(Ok(()), |first| write!(f, ", the first: {first}"))
    }
}

/// Any patient, at any server. An answer's time counts from when its question was due, so a stall is not hidden.
pub fn ask_steadily(servers: &[Server], tenants: &[Tenant], rate: f64, length: Duration, seed: u64) -> Latencies {
    let (mut random, mut due) = (StdRng::seed_from_u64(seed), Duration::ZERO);
    let schedule: Vec<_> = std::iter::from_fn(|| {
        due += Duration::from_secs_f64(-(1.0 - random.random::<f64>()).ln() / rate);
        let tenant = tenants.choose(&mut random).filter(|_| due < length)?;
        let (server, patient) = (servers.choose(&mut random)?, tenant.patients.choose(&mut random)?);
        Some((due, server, tenant, patient, QUESTIONS.choose(&mut random)?))
    })
    .collect();
    let (next, start, mut all) = (AtomicUsize::new(0), Instant::now(), Latencies::default());
    let client = || {
        let mut own = Latencies::default();
        while let Some((due, server, tenant, patient, question)) = schedule.get(next.fetch_add(1, Ordering::Relaxed)) {
            std::thread::sleep(due.saturating_sub(start.elapsed()));
            let answer =
                server.post(tenant, &format!("/v1/patients/{patient}/ask"), &json!({"question": question, "now": NOW}));
            own.sorted.push(start.elapsed().saturating_sub(*due));
            match answer {
                Ok(answer) if answer["status"] == "unsupported" => own.errors.push(format!("unsupported: {question}")),
                Ok(_) => {}
                Err(error) => own.errors.push(error.to_string()),
            }
        }
        own
    };
    std::thread::scope(|scope| {
        for client in [(); CLIENTS].map(|()| scope.spawn(client)) {
            all.add(client.join().expect("a client does not panic"));
        }
    });
    all
}
