//! Loads terminology releases in their publishers' own formats. A file is recognised by its content.

mod fhir;
mod folder;
mod gem;
mod icd;
mod loinc;
mod rf2;
mod rxnorm;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anamnesis_core::{Code, Error, Result};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use folder::open_pack;
pub use source::Format;
use source::Source;

use crate::drugs::ImportedDrug;
use crate::terms::release::Release;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct ImportReport {
    pub files: Vec<ImportedFile>,
    /// Files within a folder that are of no format read here.
    pub skipped: Vec<String>,
    /// How many codes the import defined, named or mapped, by system.
    pub codes: BTreeMap<String, usize>,
    /// Names besides the titles.
    pub names: usize,
    /// Links to a broader concept.
    pub parents: usize,
    pub maps: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct ImportedFile {
    pub path: String,
    pub format: Format,
}

/// What a set of files holds.
#[derive(Default)]
pub struct Contents {
    pub release: Release,
    drugs: Vec<ImportedDrug>,
    /// LOINC codes with their long names.
    tests: Vec<(String, String)>,
    report: ImportReport,
}

/// Lays the files, and the files within the folders, over what `imports` holds. If any is faulty, nothing changes.
pub fn import(paths: &[impl AsRef<Path>], imports: &Path) -> Result<ImportReport> {
    let Contents { release, drugs, tests, mut report } = read(paths)?;
    for (key, term) in &release.terms {
        *report.codes.entry(key.system.clone()).or_default() += 1;
        report.names += term.names.len();
        report.parents += term.parents.len();
        report.maps += term.maps.len();
    }
    folder::add(imports, release).map_err(|error| error.at(imports.display()))?;
    if !drugs.is_empty() {
        crate::drugs::save_import(imports, drugs)?;
    }
    if !tests.is_empty() {
        crate::measures::save_import(imports, tests)?;
    }
    Ok(report)
}

/// Reads the files without storing anything.
pub fn read(paths: &[impl AsRef<Path>]) -> Result<Contents> {
    let mut contents = Contents::default();
    let sources = recognise(paths, &mut contents.report.skipped)?;
    let (mut snomed, mut drugs, mut tests) = (rf2::Rf2::default(), rxnorm::RxNorm::default(), loinc::Loinc::default());
    let release = &mut contents.release;
    for source in &sources {
        let read = match source.format {
            Format::SnomedRf2 => snomed.read(source),
            Format::RxnormRrf => drugs.read(source),
            Format::LoincCsv => tests.read(source),
            Format::Icd10cmTabular => icd::read_tabular(source, release),
            Format::Icd10cmIndex => icd::read_index(source, release),
            Format::IcdGem => gem::read(source, release),
            Format::Fhir => fhir::read(source, release),
        };
        read.map_err(|error| error.at(source.path.display()))?;
        contents.report.files.push(ImportedFile { path: source.path.display().to_string(), format: source.format });
    }
    snomed.finish(release);
    contents.drugs = drugs.finish(release)?;
    contents.tests = tests.finish(release);
    if contents.release.terms.is_empty() {
        return Err(Error::invalid(format!("no codes were found in {}; {}", listed(paths), source::EXPECTED)));
    }
    Ok(contents)
}

fn listed(paths: &[impl AsRef<Path>]) -> String {
    paths.iter().map(|path| path.as_ref().display().to_string()).collect::<Vec<_>>().join(", ")
}

fn recognise(paths: &[impl AsRef<Path>], skipped: &mut Vec<String>) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for named in paths {
        for entry in walkdir::WalkDir::new(named).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(Error::invalid)?;
            if !entry.file_type().is_file() {
                continue;
            }
            let (is_named, path): (bool, PathBuf) = (entry.depth() == 0, entry.into_path());
            match Source::recognise(&path) {
                Ok(source) => sources.push(source),
                Err(error) if error.code == Code::UnsupportedFormat && !is_named => {
                    skipped.push(path.display().to_string())
                }
                Err(error) => return Err(error.at(path.display())),
            }
        }
    }
    skipped.extend(rf2::drop_repeats(&mut sources)?.iter().map(|source| source.path.display().to_string()));
    Ok(sources)
}
