//! One reader per format. A reader knows its format and nothing of patients, codes or storage.

mod absence;
mod cda;
mod compact_time;
mod course;
mod description;
mod draft;
mod fhir;
mod format;
pub(crate) mod hl7;
pub mod limits;
mod measure;
mod note;
mod original;
mod relatives;
mod schedule;
mod systems;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::io::BufRead;

use anamnesis_core::{ClinicalTime, Original, Record, Reference, Result, is_default};
use serde::{Deserialize, Serialize};

pub use description::{Description, describe};
use format::Format;
pub(crate) use original::claimed_person;
pub use table::TableDescription;

/// A file or a request body.
pub struct Input<'a> {
    /// What messages call it. Its extension hints at the format.
    pub name: &'a str,
    /// The sender's `Content-Type`, without parameters.
    pub media_type: Option<&'a str>,
    pub bytes: Box<dyn BufRead + Send + 'a>,
    pub options: &'a Options,
}

/// What a user can say about files that do not describe themselves.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Whose note or table it is.
    #[serde(skip_serializing_if = "is_default")]
    pub patient: Option<Reference>,
    /// When a note was written, or the date of rows that have none.
    #[serde(skip_serializing_if = "is_default")]
    pub date: Option<ClinicalTime>,
    /// A table's headings, by the field that each holds: `value` to `Wert`, say.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: BTreeMap<String, String>,
    /// Whether 03/04/2025 is 3 April. Unset, a table must settle that itself.
    #[serde(skip_serializing_if = "is_default")]
    pub day_first: Option<bool>,
    /// Whether 1,250 is one and a quarter. Unset, a table must settle that itself.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal_comma: Option<bool>,
    /// The character set of a file that is not Unicode, such as `windows-1252`.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: Option<String>,
}

/// What became of one part of an input.
pub enum Read {
    Record(Box<Record>),
    /// A type that the product does not read.
    Skipped {
        kind: String,
    },
    /// `source` names the file and the line or entry; `reason` names the field and the cause.
    Rejected {
        source: String,
        reason: String,
        /// For a FHIR resource or a table's row, what [`reread`] can try again.
        original: Option<Original>,
    },
    /// Part of a record that was kept could not be read, such as an attachment given by URL.
    Unread {
        source: String,
        reason: String,
    },
}

impl Read {
    fn skipped(kind: impl Into<String>) -> Self {
        Self::Skipped { kind: kind.into() }
    }

    fn rejected(source: impl ToString, reason: impl ToString) -> Self {
        Self::Rejected { source: source.to_string(), reason: reason.to_string(), original: None }
    }
}

impl From<Record> for Read {
    fn from(record: Record) -> Self {
        Self::Record(Box::new(record))
    }
}

type Sink<'a> = dyn FnMut(Vec<Read>) -> Result<()> + 'a;

/// How many records a sink gets at a time.
const BATCH: usize = 4096;

/// Hands the input to `sink` a few thousand records at a time, in order, except that a bundle's or a message's patients
/// come before its other records. An input that cannot be parsed at all is an error, and `sink` gets nothing of it.
pub fn read(input: Input<'_>, sink: &mut dyn FnMut(Vec<Read>) -> Result<()>) -> Result<()> {
    let name = input.name;
    let (format, input) = format::open(input).map_err(|error| error.at(name))?;
    match format {
        Format::Fhir => fhir::read_document(input, sink),
        Format::FhirLines => fhir::read_lines(input, sink),
        Format::Hl7 => hl7::read(input, sink),
        Format::Cda => in_batches(cda::read(input).map_err(|error| error.at(name))?, sink),
        Format::Csv | Format::Workbook => table::read(input, format, sink),
        Format::Note(media_type) => sink(vec![note::read(input, media_type).map_err(|error| error.at(name))?.into()]),
    }
}

/// Reads a stored source record again.
pub fn reread(original: &Original) -> Result<Record> {
    original::reread(original)
}

fn gathered(read: impl FnOnce(&mut Sink) -> Result<()>) -> Result<Vec<Read>> {
    let mut reads = Vec::new();
    read(&mut |batch| {
        reads.extend(batch);
        Ok(())
    })?;
    Ok(reads)
}

fn in_batches(reads: impl IntoIterator<Item = Read>, sink: &mut Sink) -> Result<()> {
    let mut reads = reads.into_iter().peekable();
    while reads.peek().is_some() {
        sink(reads.by_ref().take(BATCH).collect())?;
    }
    Ok(())
}

/// The value for a code, in a table whose rows list their codes with spaces between.
fn look_up<T: Copy>(table: &[(&str, T)], code: &str) -> Option<T> {
    table.iter().find(|(codes, _)| codes.split(' ').any(|known| known.eq_ignore_ascii_case(code))).map(|row| row.1)
}
