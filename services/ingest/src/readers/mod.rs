//! One reader per format. A reader knows its format and nothing of patients, codes or storage.

use std::io::BufRead;

use anamnesis_core::{Record, Result};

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
#[derive(Default)]
pub struct Options {}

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
    },
    /// Part of a record that was kept could not be read, such as an attachment given by URL.
    Unread {
        source: String,
        reason: String,
    },
}

/// Hands the input to `sink` a few thousand records at a time, in order, except that a bundle's or a message's patients
/// come before its other records. An input that cannot be parsed at all is an error, and `sink` gets nothing of it.
pub fn read(_input: Input<'_>, _sink: &mut dyn FnMut(Vec<Read>) -> Result<()>) -> Result<()> {
    Ok(())
}
