use std::path::PathBuf;

use anamnesis_core::{Error, Result};
use anamnesis_ontology::prose;

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mask the identifiers in a text
    Deidentify {
        #[command(flatten)]
        text: Text,
        /// Print the spans too
        #[arg(long)]
        json: bool,
    },
    /// Find and code what a text mentions
    Code(Text),
}

#[derive(clap::Args)]
pub struct Text {
    /// A UTF-8 file [default: standard input]
    file: Option<PathBuf>,
}

impl Text {
    fn read(&self) -> Result<String> {
        match &self.file {
            Some(file) => std::fs::read_to_string(file).map_err(|error| Error::invalid(error).at(file.display())),
            None => std::io::read_to_string(std::io::stdin()).map_err(Error::invalid),
        }
    }
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        match self {
            Self::Deidentify { text, json } => {
                let report = installation.platform()?.deidentify(&installation.operator(), &text.read()?)?;
                if json { output::json(&report) } else { output::line(report.text.trim_end()) }
            }
            Self::Code(text) => output::json(&prose::code(&installation.ontology()?, &text.read()?, None)?),
        }
        .and(DONE)
    }
}
