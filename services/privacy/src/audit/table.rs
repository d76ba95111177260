//! Audit events as CSV.

use std::io::Write;

use anamnesis_core::Result;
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

/// Users choose their names, and a spreadsheet must not run one as a formula.
fn as_text(cell: String) -> String {
    let cell = cell.replace(char::is_control, " ");
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}

pub fn write_row(out: &mut dyn Write, cells: [String; 11]) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
    writer.write_record(cells.map(as_text)).map_err(std::io::Error::from)?;
    Ok(out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)?)
}
