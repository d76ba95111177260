use std::path::PathBuf;
use std::process::ExitCode;

use anamnesis_core::{Error, Result};
use anamnesis_model::ModelStatus;
use anamnesis_store::Database;

use crate::installation::Installation;
use crate::output::Exit;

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
    /// Download the embedder, reranker, generator and judge, so that no network is needed later
    Pull {
        /// Also the encoder on which a gate can be trained
        #[arg(long)]
        gate: bool,
        /// Copy them from another machine's models folder, checking them as a download is
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        let models = installation.models();
        let findings: Vec<_> = match self {
            Self::Models(Models::Pull { gate, from }) => {
                models.pull_from(from.as_deref(), gate)?;
                models.status().filter(|model| model.present).map(model).collect()
            }
            Self::Doctor => {
                let findings = [
                    ("database", database(installation)),
                    ("root key", root_key(installation)),
                    ("ontology", installation.ontology().map(|_| "opens".into())),
                ];
                findings.into_iter().chain(models.status().map(model)).collect()
            }
        };
        for (part, finding) in &findings {
            match finding {
                Ok(state) => say!("ok     {part}: {state}"),
                Err(problem) => say!("wrong  {part}: {problem}"),
            }?;
        }
        Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn model(model: ModelStatus) -> (&'static str, Result<String>) {
    let finding = match (model.problem, model.present) {
        (Some(problem), _) => Err(Error::configuration(problem)),
        (None, true) => Ok(format!("{} in {}", model.name, model.folder.display())),
        (None, false) => {
            let option = if model.role == "gate" { " --gate" } else { "" };
            Ok(format!("{} will be downloaded on first use, or by `anamnesis models pull{option}`", model.name))
        }
    };
    (model.role, finding)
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
