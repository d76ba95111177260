//! What a privacy officer does. The command line and the API both call these functions.

pub mod accounting;
pub mod audit;
mod erase;
mod export;
mod forget;
pub mod glass_review;
pub mod research;
pub mod safeguards;
pub mod spreadsheet;
pub mod users;

use std::io::Write;

use anamnesis_core::{Error, Result};
use serde::Serialize;
use serde_json::Value;

pub use erase::{erase_patient, erase_tenant};
pub use export::export_patient;
pub use forget::{Forgotten, What, forget};

const LONGEST_STATEMENT: usize = 2000;

/// For a reason, a name or the like, which someone must give.
fn stated(field: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() || text.chars().nth(LONGEST_STATEMENT).is_some() {
        return Err(Error::invalid(format!("it must have 1 to {LONGEST_STATEMENT} characters")).at(field));
    }
    Ok(())
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(value).map_err(Error::internal)?;
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}

/// Every text within a value, without its keys.
fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}
