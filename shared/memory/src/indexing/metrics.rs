//! The index's metrics, in Prometheus's default registry.

use std::sync::LazyLock;

use prometheus::{IntCounter, IntGauge, register_int_counter_vec, register_int_gauge, register_int_gauge_vec};

pub struct Metrics {
    pub embedded: IntCounter,
    pub by_qdrant: IntCounter,
    pub scan_down: IntCounter,
    pub scan_behind: IntCounter,
    pub waiting: IntGauge,
    pub over_cap: IntGauge,
    pub failed: IntGauge,
    pub oldest_seconds: IntGauge,
    pub collections: IntGauge,
    pub collection_cap: IntGauge,
}

pub static ALL: LazyLock<Metrics> = LazyLock::new(|| register().expect("each metric is registered once"));

fn register() -> prometheus::Result<Metrics> {
    let searches = register_int_counter_vec!(
        "anamnesis_index_searches_total",
        "Searches of one chart's vectors, by what answered.",
        &["source"]
    )?;
    let charts =
        register_int_gauge_vec!("anamnesis_index_outbox_charts", "Charts that Qdrant does not match.", &["state"])?;
    let [embedded, by_qdrant, scan_down, scan_behind] =
        ["embedded", "qdrant", "scan_down", "scan_behind"].map(|source| searches.with_label_values(&[source]));
    let [waiting, over_cap, failed] = ["waiting", "over_cap", "failed"].map(|state| charts.with_label_values(&[state]));
    Ok(Metrics {
        embedded,
        by_qdrant,
        scan_down,
        scan_behind,
        waiting,
        over_cap,
        failed,
        oldest_seconds: register_int_gauge!(
            "anamnesis_index_outbox_oldest_seconds",
            "The longest wait in the outbox."
        )?,
        collections: register_int_gauge!(
            "anamnesis_index_collections",
            "Collections in Qdrant, when last written to."
        )?,
        collection_cap: register_int_gauge!("anamnesis_index_collection_cap", "The most collections allowed.")?,
    })
}
