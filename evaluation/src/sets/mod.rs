//! Cases from files: a site's own, and the public sets.

mod codes;
mod conversations;
pub(crate) mod identifiers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anamnesis_core::{Error, PatientId, Result};
use anamnesis_ingest::files_in;
use anamnesis_ingest::readers::Options;
use anamnesis_memory::Platform;
use anamnesis_store::Caller;
use itertools::Itertools;
use serde::de::DeserializeOwned;

use crate::examiner::Examiner;
use crate::probe::Probe;
use crate::run::Origin;
use crate::{Report, Run, Sandbox, Setup, suites};

const LARGEST_FILE: u64 = 64 << 20;

/// A site's cases. With `records` they are asked of those files in a throw-away store, and otherwise of the tenant's
/// own patients, as any question is.
pub fn cases(platform: &Platform, caller: &Caller, file: &Path, records: &[PathBuf], setup: &Setup) -> Result<Run> {
    let probes = probes(file)?;
    Run::timed(|run| {
        run.setup = setup.describe(platform);
        run.suites.push(match records {
            [] => of_patients(&name_of(file), Examiner { platform, caller, setup }, probes)?,
            _ => of_records(&name_of(file), platform, setup, probes, records)?,
        });
        Ok(())
    })
}

/// The files `NAME.jsonl` of a folder, or all of them. A set's name gives its format.
pub struct Benchmarks<'a> {
    pub folder: &'a Path,
    pub names: &'a [String],
    /// Holds the folder `X` for the set `X-questions`.
    pub records: Option<&'a Path>,
    pub rerank: bool,
}

impl Benchmarks<'_> {
    pub fn run(&self, platform: &Platform, setup: &Setup) -> Result<Run> {
        let files = match self.names {
            [] => files_in(&[self.folder.into()])?
                .into_iter()
                .filter(|file| file.extension() == Some("jsonl".as_ref()))
                .collect(),
            names => names.iter().map(|name| self.folder.join(format!("{name}.jsonl"))).collect_vec(),
        };
        if files.is_empty() {
            return Err(Error::invalid("the folder holds no .jsonl file").at(self.folder.display()));
        }
        Run::timed(|run| {
            run.setup = setup.describe(platform) + if self.rerank { ", rerank" } else { "" };
            run.suites = files.iter().map(|file| self.set(platform, setup, file)).try_collect()?;
            run.suites.iter_mut().flat_map(|report| &mut report.cases).for_each(|case| case.origin = Origin::File);
            Ok(())
        })
    }

    fn set(&self, platform: &Platform, setup: &Setup, file: &Path) -> Result<Report> {
        let name = &name_of(file);
        if let Some(source) = name.strip_suffix("-questions") {
            let missing =
                || Error::invalid(format!("give --records, a folder that holds the folder `{source}`")).at(name);
            return of_records(name, platform, setup, probes(file)?, &[self.records.ok_or_else(missing)?.join(source)]);
        }
        match name.split('-').next().unwrap_or_default() {
            "phi" => identifiers::score(name, &Sandbox::beside(platform)?, &rows(file)?),
            "link" => codes::linking(name, &platform.ontology, &rows(file)?),
            "negation" => codes::negation(name, &platform.ontology, &rows(file)?),
            "locomo" => conversations::recall(name, platform, setup, &rows(file)?, self.rerank),
            "facts" => conversations::facts(name, platform, setup, &rows(file)?),
            _ => Err(Error::invalid("a set is named X-questions, phi-X, link-X, negation, locomo or facts")
                .at(file.display())),
        }
    }
}

fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn rows<T: DeserializeOwned>(file: &Path) -> Result<Vec<T>> {
    Ok(numbered_rows(file)?.into_iter().map(|(_, row)| row).collect())
}

fn numbered_rows<T: DeserializeOwned>(file: &Path) -> Result<Vec<(usize, T)>> {
    let fault = |problem: &dyn std::fmt::Display| Error::invalid(problem).at(file.display());
    if std::fs::metadata(file).map_err(|error| fault(&error))?.len() > LARGEST_FILE {
        return Err(fault(&format!("a file of cases has at most {} MB", LARGEST_FILE >> 20)));
    }
    let bytes = std::fs::read(file).map_err(|error| fault(&error))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(fault(&"it is not UTF-8: save it as UTF-8"));
    }
    let parse = |(number, line): (usize, &str)| {
        serde_json::from_str(line).map(|row| (number, row)).map_err(|error| {
            // What serde puts between double quotes is the file's own text, which may be about a patient.
            let problem =
                error.to_string().split(" at line ").take(1).flat_map(|words| words.split('"').next()).join("");
            let advice = if error.is_data() { "" } else { "; each line is one JSON object" };
            fault(&format!("line {number}, column {}: {}{advice}", error.column(), problem.trim_end()))
        })
    };
    let rows: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(parse).try_collect()?;
    if rows.is_empty() { Err(fault(&"it holds no case")) } else { Ok(rows) }
}

fn probes(file: &Path) -> Result<Vec<Probe>> {
    let mut lines = HashMap::new();
    let check = |(number, mut probe): (usize, Probe)| {
        let fault = |problem: String| Error::invalid(format!("line {number}: {problem}")).at(file.display());
        if probe.id.is_empty() {
            probe.id = format!("line {number}");
        }
        if probe.expected().is_empty() {
            return Err(fault(
                "any answer would pass: give values, answered, phrases, forbidden, alerts or no_alerts".into(),
            ));
        }
        match lines.insert(probe.id.clone(), number) {
            Some(earlier) => Err(fault(format!("its id is that of line {earlier}"))),
            None => Ok(probe),
        }
    };
    numbered_rows(file)?.into_iter().map(check).collect()
}

fn of_records(
    name: &str,
    platform: &Platform,
    setup: &Setup,
    probes: Vec<Probe>,
    records: &[PathBuf],
) -> Result<Report> {
    let (sandbox, files) = (Sandbox::beside(platform)?, files_in(records)?);
    if let Some(problem) =
        sandbox.ingesting(|ingest| ingest.files(&files, &Options::default(), &|| {}))?.rejected.first()
    {
        return Err(Error::invalid(format!("a record was rejected: {}", problem.reason)).at(&problem.source));
    }
    let mut report =
        of_patients(name, Examiner { platform: &sandbox.platform, caller: &sandbox.caller, setup }, probes)?;
    report.cases.iter_mut().for_each(|case| case.origin = Origin::File);
    Ok(report)
}

fn of_patients(name: &str, examiner: Examiner, probes: Vec<Probe>) -> Result<Report> {
    let mut ids = HashMap::new();
    for probe in probes.iter().unique_by(|probe| &probe.patient) {
        let id =
            examiner.platform.only_patient(examiner.caller, &probe.patient).map_err(|error| error.at(&probe.id))?;
        ids.insert(probe.patient.clone(), id);
    }
    asked(name, examiner, probes.into_iter().map(|probe| (ids[&probe.patient], probe)).collect())
}

/// Each case is marked as its patient's.
pub(crate) fn asked(name: &str, examiner: Examiner, probes: Vec<(PatientId, Probe)>) -> Result<Report> {
    let answers = examiner.answers(&probes)?;
    let (patients, probes): (Vec<_>, Vec<_>) = probes.into_iter().unzip();
    let mut report = suites::scored(name, &probes.into_iter().zip(answers).collect_vec());
    report.cases.iter_mut().zip(patients).for_each(|(case, patient)| case.origin = Origin::Patient(patient));
    Ok(report)
}
