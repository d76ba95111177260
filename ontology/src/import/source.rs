//! One file to import: which format it is in, and its text.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anamnesis_core::{Code, Error, Result};
use flate2::bufread::MultiGzDecoder;
use serde::Serialize;
use utoipa::ToSchema;

use super::{fhir, gem, loinc, rf2, rxnorm};

pub const EXPECTED: &str = "expected SNOMED CT RF2, ICD-10-CM tabular or index XML, ICD-9-CM GEMs, RxNorm RRF, LOINC CSV, \
                            or a FHIR CodeSystem, ValueSet or ConceptMap in JSON, plain or gzipped and in UTF-8";
/// How much of a file is looked at to tell its format.
const OPENING: u64 = 64 << 10;
/// The most of an XML or JSON file, or of one line of a table.
const LARGEST: u64 = 256 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    SnomedRf2,
    Icd10cmTabular,
    Icd10cmIndex,
    IcdGem,
    RxnormRrf,
    LoincCsv,
    Fhir,
}

pub struct Source {
    pub path: PathBuf,
    pub format: Format,
}

impl Source {
    pub fn recognise(path: &Path) -> Result<Self> {
        let mut opening = Vec::new();
        open(path)?.take(OPENING).read_to_end(&mut opening).map_err(Error::invalid)?;
        let opening = String::from_utf8_lossy(&opening);
        let opening = opening.trim_start_matches(BYTE_ORDER_MARK).trim_start();
        let first_line = opening.lines().find(|line| is_content(line)).unwrap_or_default();
        let is_xml = |root| opening.starts_with('<') && opening.contains(root);
        let format = match () {
            () if is_xml("<ICD10CM.tabular") => Format::Icd10cmTabular,
            () if is_xml("<ICD10CM.index") => Format::Icd10cmIndex,
            () if fhir::recognises(opening) => Format::Fhir,
            () if rf2::recognises(first_line) => Format::SnomedRf2,
            () if rxnorm::recognises(first_line) => Format::RxnormRrf,
            () if loinc::recognises(first_line) => Format::LoincCsv,
            () if gem::recognises(opening) => Format::IcdGem,
            () if opening.starts_with("PK") || opening.get(257..262) == Some("ustar") => {
                return Err(Error::new(Code::UnsupportedFormat, "this is an archive; unpack it and import the folder"));
            }
            () => return Err(Error::new(Code::UnsupportedFormat, format!("not a terminology file; {EXPECTED}"))),
        };
        Ok(Self { path: path.into(), format })
    }

    pub fn reader(&self) -> Result<Box<dyn BufRead>> {
        open(&self.path)
    }

    pub fn text(&self) -> Result<String> {
        let text = std::io::read_to_string(self.reader()?.take(LARGEST + 1)).map_err(Error::invalid)?;
        within_limit(text.len())?;
        Ok(text.trim_start_matches(BYTE_ORDER_MARK).trim_start().into())
    }

    /// Calls `read` with each line that is not blank or a comment, and names the line in any error.
    pub fn each_line(&self, mut read: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let (mut reader, mut line) = (self.reader()?, String::new());
        for number in 1u64.. {
            line.clear();
            let at_line = |error: Error| error.at(format_args!("line {number}"));
            let length =
                (&mut reader).take(LARGEST + 1).read_line(&mut line).map_err(Error::invalid).map_err(at_line)?;
            if length == 0 {
                break;
            }
            within_limit(length).map_err(at_line)?;
            let line = line.trim_start_matches(BYTE_ORDER_MARK).trim_end_matches(['\r', '\n']);
            if is_content(line) {
                read(line).map_err(at_line)?;
            }
        }
        Ok(())
    }
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with('#')
}

fn within_limit(length: usize) -> Result<()> {
    if length as u64 > LARGEST {
        return Err(Error::new(Code::TooLarge, format!("longer than the limit of {} MB", LARGEST >> 20)));
    }
    Ok(())
}

fn open(path: &Path) -> Result<Box<dyn BufRead>> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::invalid)?);
    let is_gzip = file.fill_buf().map_err(Error::invalid)?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(BufReader::new(MultiGzDecoder::new(file))) } else { Box::new(file) })
}

/// The first `N` fields of a row.
pub fn fields<const N: usize>(line: &str, separator: char) -> Result<[&str; N]> {
    let mut cells = line.split(separator);
    let mut missing = 0;
    let fields = std::array::from_fn(|_| {
        cells.next().unwrap_or_else(|| {
            missing += 1;
            ""
        })
    });
    if missing > 0 {
        return Err(Error::invalid(format!("expected {N} fields, found {}", N - missing)));
    }
    Ok(fields)
}

pub fn number(field: &str, name: &str) -> Result<u64> {
    field.trim().parse().map_err(|_| Error::invalid(format!("`{name}` is not a whole number")))
}
