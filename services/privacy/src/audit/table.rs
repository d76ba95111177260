//! Audit events as CSV.

use anamnesis_store::audit::Event;
use itertools::Itertools;

use super::word;

pub const HEADINGS: [&str; 11] =
    ["event", "time", "user", "client", "purpose", "action", "outcome", "patient", "records", "concerning", "versions"];

pub fn cells(event: &Event) -> [String; 11] {
    [
        event.sequence.to_string(),
        event.time.to_string(),
        event.subject.clone(),
        event.client.clone(),
        event.purpose.clone().unwrap_or_default(),
        word(&event.action),
        event.refused.map_or_else(|| "allowed".into(), |code| format!("refused: {}", word(&code))),
        event.patient.iter().join(""),
        event.records.iter().join(" "),
        event.concerning.clone().unwrap_or_default(),
        event.versions.join("; "),
    ]
}
