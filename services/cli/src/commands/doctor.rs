use std::process::ExitCode;

use anamnesis_core::{Error, Result};
use anamnesis_store::Database;

use crate::installation::Installation;
use crate::output::{DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check the settings, key, database and models, and name what is wrong
    Doctor,
    /// Manage the downloaded models
    #[command(subcommand)]
    Models(Models),
}

#[derive(clap::Subcommand)]
pub enum Models {
    /// Download every model, so that no network is needed later
    Pull,
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        if let Self::Models(Models::Pull) = self {
            return installation.models().pull().and(DONE);
        }
        let mut findings = vec![
            ("database", database(installation)),
            ("root key", root_key(installation)),
            ("ontology", installation.ontology().map(|_| "opens".into())),
        ];
        findings.extend(installation.models().status().map(|model| {
            let finding = match (model.problem, model.present) {
                (Some(problem), true) => Err(Error::configuration(problem)),
                (_, true) => Ok(format!("{} in {}", model.name, model.folder.display())),
                (_, false) => {
                    Ok(format!("{} will be downloaded on first use, or by `anamnesis models pull`", model.name))
                }
            };
            (model.role, finding)
        }));
        for (part, finding) in &findings {
            match finding {
                Ok(state) => say!("ok     {part}: {state}"),
                Err(problem) => say!("wrong  {part}: {problem}"),
            }?;
        }
        Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn database(installation: &Installation) -> Result<String> {
    installation.store()?.tenant(&installation.tenant)?;
    Ok(match installation.database()? {
        Database::Sqlite(folder) => format!("SQLite in {}, and the root key opens it", folder.display()),
        Database::Postgres(_) => "PostgreSQL, and the root key opens it".into(),
    })
}

fn root_key(installation: &Installation) -> Result<String> {
    let file = installation.key_file()?;
    let wrong = |problem: &dyn std::fmt::Display| Error::configuration(problem).at(file.display());
    let file = file.canonicalize().map_err(|error| wrong(&error))?;
    anamnesis_crypto::root::read(&file)?;
    if installation.data_folder()?.canonicalize().is_ok_and(|data| file.starts_with(data)) {
        return Err(wrong(&"it lies in the data folder, so a copy of the data can be read: move it"));
    }
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&file.metadata()?.permissions()) & 0o077 != 0 {
        return Err(wrong(&"other users can read it: chmod 600"));
    }
    Ok(file.display().to_string())
}
