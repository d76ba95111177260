//! Which reader an input goes to.

use std::io::{BufRead, BufReader, Cursor, Read};

use anamnesis_core::{Code, Error, Result};
use flate2::bufread::MultiGzDecoder;

use super::Input;
use super::limits::{Capped, unreadable};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Fhir,
    FhirLines,
    Hl7,
    Cda,
    Csv,
    Workbook,
    /// With its media type.
    Note(&'static str),
}

/// Each format's extensions and media types.
const NAMES: &[(Format, &[&str])] = &[
    (Format::Cda, &["ccd", "ccda", "cda", "xml", "application/cda+xml", "application/xml", "text/xml"]),
    (Format::Csv, &["csv", "tsv", "text/csv", "text/tab-separated-values"]),
    (Format::Fhir, &["json", "application/fhir+json", "application/json", "application/json+fhir"]),
    (Format::FhirLines, &["jsonl", "ndjson", "application/fhir+ndjson", "application/ndjson", "application/x-ndjson"]),
    (Format::Hl7, &["er7", "hl7", "application/hl7-v2", "application/hl7-v2+er7", "x-application/hl7-v2+er7"]),
    (Format::Note("application/pdf"), &["pdf", "application/pdf"]),
    (Format::Note("application/rtf"), &["rtf", "application/rtf", "text/rtf"]),
    (Format::Note("text/html"), &["htm", "html", "xhtml", "application/xhtml+xml", "text/html"]),
    (Format::Note("text/plain"), &["md", "text", "txt", "text/markdown", "text/plain"]),
    (Format::Workbook, &["xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"]),
];

/// How the formats that announce themselves begin.
const OPENINGS: &[(&[u8], Format)] = &[
    (b"%PDF-", Format::Note("application/pdf")),
    (b"<", Format::Cda),
    (b"BHS|", Format::Hl7),
    (b"FHS|", Format::Hl7),
    (b"MSH|", Format::Hl7),
    (b"\x0bMSH", Format::Hl7),
    (b"{\\rtf", Format::Note("application/rtf")),
    (b"{", Format::Fhir),
];

const GZIP: &[u8] = b"\x1f\x8b";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

type Bytes<'a> = Box<dyn BufRead + Send + 'a>;

pub fn named(name: &str) -> Option<Format> {
    NAMES
        .iter()
        .find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
        .map(|(format, _)| *format)
}

/// Unzips the input and names its format: by media type, else by extension, else by how it begins.
pub fn open(input: Input<'_>) -> Result<(Format, Input<'_>)> {
    let (mut head, mut bytes) = peek(input.bytes)?;
    if head.starts_with(GZIP) {
        (head, bytes) = peek(Box::new(BufReader::with_capacity(1 << 16, Capped::new(MultiGzDecoder::new(bytes)))))?;
    }
    let is_empty = head.is_empty();
    let head = without_byte_order_mark(&head).trim_ascii_start();
    let extension = input.name.rsplit('.').find(|part| !part.eq_ignore_ascii_case("gz"));
    let declared = input.media_type.and_then(named).or(extension.and_then(named));
    let announced = OPENINGS.iter().find(|(opening, _)| head.starts_with(opening)).map(|(_, format)| *format);
    let format = match (declared, announced) {
        // Interface engines commonly save messages as .txt.
        (Some(Format::Note("text/plain")), Some(Format::Hl7)) if input.options.patient.is_none() => Format::Hl7,
        // A map of columns can only be a table's.
        (Some(Format::Note("text/plain")) | None, None) if !input.options.columns.is_empty() => Format::Csv,
        _ => declared.or(announced).ok_or_else(unknown)?,
    };
    // An export writes an empty file for a type of which it has none.
    if is_empty && format != Format::FhirLines {
        return Err(Error::invalid("it is empty"));
    }
    Ok((format, Input { bytes, ..input }))
}

pub fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

fn peek(mut bytes: Bytes<'_>) -> Result<(Vec<u8>, Bytes<'_>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(256).read_to_end(&mut head).map_err(unreadable)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(bytes))))
}

fn unknown() -> Error {
    let known = "FHIR JSON or NDJSON, HL7 v2, C-CDA, CSV, xlsx, or a note (txt, md, html, rtf, pdf)";
    Error::new(Code::UnsupportedFormat, format!("not a format that can be read; send {known}"))
}

impl Format {
    pub fn title(self) -> &'static str {
        match self {
            Self::Fhir => "FHIR JSON",
            Self::FhirLines => "FHIR NDJSON",
            Self::Hl7 => "HL7 v2",
            Self::Cda => "C-CDA",
            Self::Csv => "CSV",
            Self::Workbook => "xlsx",
            Self::Note(_) => "a note",
        }
    }
}
