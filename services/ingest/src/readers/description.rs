//! How an input would be read. A description holds headings and counts, and no patient data.

use std::collections::BTreeMap;
use std::fmt;

use anamnesis_core::Result;
use serde::Serialize;

use super::format::{self, Format};
use super::limits::{DOCUMENT_BYTES, read_all};
use super::{Input, Read, TableDescription, table};

#[derive(Debug, Default, Serialize)]
pub struct Description {
    pub name: String,
    pub format: &'static str,
    pub tables: Vec<TableDescription>,
    /// How many of each type.
    pub records: BTreeMap<String, usize>,
    pub skipped: BTreeMap<String, usize>,
    pub rejected: Vec<String>,
    pub unread: Vec<String>,
}

pub fn describe(input: Input<'_>) -> Result<Description> {
    let (name, media_type, options) = (input.name, input.media_type, input.options);
    let (format, mut input) = format::open(input).map_err(|error| error.at(name))?;
    let mut description = Description { name: name.into(), format: format.title(), ..Description::default() };
    if matches!(format, Format::Csv | Format::Workbook) {
        let bytes = read_all(input.bytes, DOCUMENT_BYTES).map_err(|error| error.at(name))?;
        description.tables = table::describe(&bytes, name, format, options)?;
        input = Input { name, media_type, options, bytes: Box::new(std::io::Cursor::new(bytes)) };
    }
    super::read(input, &mut |batch| {
        batch.into_iter().for_each(|read| description.count(read));
        Ok(())
    })?;
    Ok(description)
}

impl Description {
    fn count(&mut self, read: Read) {
        match read {
            Read::Record(record) => *self.records.entry(record.source.kind().into()).or_default() += 1,
            Read::Skipped { kind } => *self.skipped.entry(kind).or_default() += 1,
            Read::Rejected { source, reason, .. } => self.rejected.push(format!("{source}: {reason}")),
            Read::Unread { source, reason } => self.unread.push(format!("{source}: {reason}")),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.format)?;
        self.tables.iter().try_for_each(|table| write!(f, "\n{table}"))?;
        self.records.iter().try_for_each(|(kind, count)| write!(f, "\n  would read {count} {kind}"))?;
        self.skipped.iter().try_for_each(|(kind, count)| write!(f, "\n  would skip {count} {kind}"))?;
        self.rejected.iter().try_for_each(|cause| write!(f, "\n  would reject {cause}"))?;
        self.unread.iter().try_for_each(|cause| write!(f, "\n  would not read {cause}"))
    }
}
