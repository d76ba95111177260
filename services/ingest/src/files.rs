//! Ingest from files and folders.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;

use anamnesis_core::{Error, Result};
use walkdir::WalkDir;

use crate::Ingest;
use crate::readers::{self, Input, Options, Read};

/// The files at or below `paths`, without hidden ones. Those named for patients come first, so that little has to wait.
pub fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let is_shown = |name: &str| !name.starts_with(['.', '~']) && name != "__MACOSX";
        let mut found = Vec::new();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_shown(&entry.file_name().to_string_lossy())) {
            let entry = entry.map_err(|error| {
                error.io_error().map_or_else(
                    || Error::invalid(&error),
                    |cause| Error::invalid(cause).at(error.path().unwrap_or(path).display()),
                )
            })?;
            if !entry.file_type().is_dir() {
                found.push(entry.into_path());
            }
        }
        if found.is_empty() {
            return Err(Error::invalid("the folder holds no files").at(path.display()));
        }
        found.sort_by_key(|file| !is_patient_table(file));
        files.extend(found);
    }
    Ok(files)
}

/// `Patient.000.ndjson` or `patients.csv`, but not `patient-7.json`, whose place in the order may matter.
fn is_patient_table(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.contains("patient") && [".ndjson", ".csv"].iter().any(|table| name.contains(table))
}

enum Step {
    Batch(Vec<Read>),
    Finished(String, Result<()>),
}

impl Ingest<'_> {
    /// A file that cannot be read is listed as rejected, and the others are kept. `finished` is called after each file.
    pub fn files(&mut self, files: &[PathBuf], options: &Options, finished: &dyn Fn()) -> Result<()> {
        // The next batch is parsed while this one is written.
        let (sender, steps) = sync_channel(1);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let send = |step| sender.send(step).map_err(|_| Error::internal("the ingest has stopped"));
                files.iter().try_for_each(|file| {
                    let name = file.display().to_string();
                    let outcome = File::open(file).map_err(Error::invalid).and_then(|file| {
                        let input =
                            Input { name: &name, media_type: None, bytes: Box::new(BufReader::new(file)), options };
                        readers::read(input, &mut |batch| send(Step::Batch(batch)))
                    });
                    send(Step::Finished(name, outcome))
                })
            });
            for step in steps {
                match step {
                    Step::Batch(batch) => self.batch(batch)?,
                    Step::Finished(name, outcome) => {
                        if let Err(Error { message, .. }) = outcome {
                            self.tally.reject(&name, message.strip_prefix(&format!("{name}: ")).unwrap_or(&message));
                        }
                        finished();
                    }
                }
            }
            Ok(())
        })
    }
}
