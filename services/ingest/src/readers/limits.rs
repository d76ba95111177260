//! How much an input may hold.

use std::io::Read;

use anamnesis_core::{Code, Error, Result};

/// An input that is parsed as a whole (all but NDJSON), after gunzip.
pub const DOCUMENT_BYTES: usize = 256 << 20;
/// One FHIR resource, NDJSON line, HL7 message, C-CDA document or note.
pub const RECORD_BYTES: usize = 64 << 20;
/// What a gzipped input may expand to.
pub const GUNZIPPED_BYTES: u64 = 4 << 30;
/// Levels of JSON, XML, HTML or RTF.
pub const NESTING: usize = 128;
/// The entries of a bundle, the messages of an HL7 file, or the rows of a table.
pub const PARTS: usize = 2_000_000;
/// The statements in one C-CDA organizer or act.
pub const STATEMENTS: usize = 2_000;
/// The segments of one HL7 message.
pub const SEGMENTS: usize = 10_000;
/// An HL7 segment other than a result or a comment.
pub const SEGMENT_BYTES: usize = 16 << 10;
/// The columns of a table.
pub const COLUMNS: usize = 1024;
/// A table's row of headings, which each row's original repeats.
pub const HEADING_BYTES: usize = 32 << 10;
/// The identifiers of one patient in HL7 v2 or C-CDA; further ones are not read.
pub const IDENTIFIERS: usize = 32;

pub(super) fn too_large(limit: usize) -> Error {
    Error::new(Code::TooLarge, format!("larger than the limit of {} MiB; split it", limit >> 20))
}

pub(super) fn too_many(parts: &str, limit: usize) -> Error {
    Error::new(Code::TooLarge, format!("more {parts} than the limit of {limit}"))
}

pub(super) fn too_deep() -> Error {
    Error::invalid(format!("nested deeper than the limit of {NESTING} levels"))
}

pub(super) fn unreadable(error: std::io::Error) -> Error {
    let code = if error.kind() == std::io::ErrorKind::FileTooLarge { Code::TooLarge } else { Code::Invalid };
    Error::new(code, format!("could not be read: {error}"))
}

pub(super) fn read_all(bytes: impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut all = Vec::new();
    bytes.take(limit as u64 + 1).read_to_end(&mut all).map_err(unreadable)?;
    if all.len() > limit { Err(too_large(limit)) } else { Ok(all) }
}

/// A stream that fails, rather than ends, at [`GUNZIPPED_BYTES`].
pub(super) struct Capped<R>(std::io::Take<R>);

impl<R: Read> Capped<R> {
    pub fn new(stream: R) -> Self {
        Self(stream.take(GUNZIPPED_BYTES + 1))
    }
}

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.0.read(buffer)?;
        if self.0.limit() == 0 {
            let cause = format!("it expands past the limit of {} GiB", GUNZIPPED_BYTES >> 30);
            return Err(std::io::Error::new(std::io::ErrorKind::FileTooLarge, cause));
        }
        Ok(count)
    }
}
