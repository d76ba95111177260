//! Takes in a site's rule tables, guidelines and labels.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anamnesis_core::{Code, Digest, Error, Result};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use serde::Serialize;

use super::pack::{EXTENSION, Pack};
use super::{FOLDER, documents};
use crate::drugs::table::write_import;
use crate::{Ontology, safety};

/// Of one file, once unzipped.
const LARGEST: u64 = 128 << 20;
const FORMATS: [&str; 7] = ["csv", "jsonl", "markdown", "md", "ndjson", "tsv", "txt"];
/// Holds the versions that later imports replaced, so that old citations can still be followed.
const EARLIER: &str = "earlier";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportedKind {
    Rules,
    Passages,
}

#[derive(Debug, Serialize)]
pub struct Imported {
    /// The file's name without its endings. A later file of this name replaces it.
    pub name: String,
    /// A digest of its text.
    pub version: String,
    pub kind: ImportedKind,
    /// Of rules or passages.
    pub count: usize,
}

impl std::fmt::Display for Imported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let noun = if self.kind == ImportedKind::Rules { "rule" } else { "passage" };
        write!(f, "{}@{}: {} {noun}{}", self.name, self.version, self.count, if self.count == 1 { "" } else { "s" })
    }
}

/// Imports files, and the files of known kinds within folders. One faulty file stops all, before anything changes.
pub fn import(paths: &[PathBuf], imports: &Path) -> Result<Vec<Imported>> {
    let ontology = Ontology::open(Some(imports))?;
    let files = files_in(paths)?;
    let read = |path: &PathBuf| read(path, &ontology).map_err(|error| error.at(path.display()));
    let documents: Vec<_> = files.iter().map(read).try_collect()?;
    if let Some(name) = documents.iter().map(|(imported, _)| &imported.name).duplicates().next() {
        return Err(Error::invalid(format!(
            "two files are named \"{name}\", and one would replace the other; rename one"
        )));
    }
    documents.into_iter().map(|(imported, bytes)| save(&imported, &bytes, imports).map(|()| imported)).collect()
}

fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        for entry in
            walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            let entry = entry.map_err(Error::invalid)?;
            if !entry.file_type().is_dir() && (entry.depth() == 0 || name_and_format(entry.path()).is_ok()) {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(unsupported().at(path.display()));
        }
    }
    Ok(files)
}

fn unsupported() -> Error {
    Error::new(
        Code::UnsupportedFormat,
        format!("expected a file that ends in .{}, plain or gzipped", FORMATS.join(", .")),
    )
}

fn name_and_format(path: &Path) -> Result<(String, String)> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let (name, format) = file.trim_end_matches(".gz").rsplit_once('.').ok_or_else(unsupported)?;
    let format = format.to_lowercase();
    if FORMATS.contains(&format.as_str()) { Ok((name.into(), format)) } else { Err(unsupported()) }
}

fn read(path: &Path, ontology: &Ontology) -> Result<(Imported, Vec<u8>)> {
    let (name, format) = name_and_format(path)?;
    let text = read_text(path)?;
    let version = Digest::of(&text).to_string()[..8].to_owned();
    let passages = match format.as_str() {
        "jsonl" | "ndjson" => documents::from_json_lines(&name, &text)?,
        "csv" | "tsv" => {
            let rows = rows(&text)?;
            match (safety::as_rule_table(&rows), documents::from_rows(&name, &rows)) {
                (None, Some(passages)) => passages,
                (table, _) => {
                    // With no table, this fails and lists the headers.
                    let table = table.unwrap_or_default();
                    let count = safety::check_table(ontology, &table)?;
                    return Ok((Imported { name, version, kind: ImportedKind::Rules, count }, table.into_bytes()));
                }
            }
        }
        _ => documents::from_text(&name, &text),
    };
    if passages.is_empty() {
        return Err(Error::invalid("the file holds no text"));
    }
    let bytes = Pack::encode(&name, &version, &passages, ontology)?;
    Ok((Imported { name, version, kind: ImportedKind::Passages, count: passages.len() }, bytes))
}

fn read_text(path: &Path) -> Result<String> {
    let file = File::open(path).map_err(Error::invalid)?;
    let is_gzip = path.extension().is_some_and(|extension| extension == "gz");
    let reader: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    if reader.take(LARGEST + 1).read_to_end(&mut bytes).map_err(Error::invalid)? as u64 > LARGEST {
        return Err(Error::new(Code::TooLarge, format!("larger than the limit of {} MB", LARGEST >> 20)));
    }
    let text = String::from_utf8(bytes).map_err(|error| Error::invalid(format!("save it as UTF-8: {error}")))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// A row for each line, empty where no record begins. The separator is the one that most of the first lines hold.
fn rows(text: &str) -> Result<Vec<Vec<String>>> {
    let opening = || text.lines().filter(|line| !line.starts_with('#')).take(5);
    let lines_with = |separator: &u8| opening().filter(|line| line.as_bytes().contains(separator)).count();
    let separator = [b';', b',', b'\t'].into_iter().max_by_key(lines_with).unwrap_or(b',');
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(Error::invalid)?;
        let line = record.position().map_or(0, |position| position.line() as usize - 1);
        rows.resize(line.max(rows.len()), Vec::new());
        rows.push(record.iter().map(str::to_owned).collect());
    }
    Ok(rows)
}

fn save(imported: &Imported, bytes: &[u8], imports: &Path) -> Result<()> {
    let name = &imported.name;
    if imported.kind == ImportedKind::Rules {
        return write_import(&imports.join(safety::SITE_FOLDER), &format!("{name}.tsv"), bytes);
    }
    let (folder, file) = (imports.join(FOLDER), format!("{name}.{EXTENSION}"));
    if let Some(earlier) = Pack::open(&folder.join(&file)).ok().filter(|pack| pack.version != imported.version) {
        let kept = format!("{}.{EXTENSION}", earlier.edition());
        write_import(&folder.join(EARLIER), &kept, &std::fs::read(folder.join(&file))?)?;
    }
    write_import(&folder, &file, bytes)
}
