use std::path::PathBuf;

use anamnesis_ontology::{import, knowledge};

use crate::installation::Installation;
use crate::output::{self, DONE, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import, search and translate terminologies
    #[command(subcommand)]
    Ontology(Terminology),
    /// Import a site's rule tables, guidelines and labels
    #[command(subcommand)]
    Knowledge(Knowledge),
}

#[derive(clap::Subcommand)]
pub enum Knowledge {
    /// Load rule tables, and text, Markdown or JSONL passages
    Import {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
}

#[derive(clap::Subcommand)]
pub enum Terminology {
    /// Load releases in their publishers' formats
    Import {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Find concepts by name
    Search {
        #[arg(required = true)]
        text: Vec<String>,
        #[arg(long, default_value_t = 10)]
        limit: usize,
    },
    /// Show a code's counterparts in other systems
    Translate { system: String, code: String },
}

impl Command {
    pub fn run(self, installation: &Installation) -> Exit {
        match self {
            Self::Knowledge(Knowledge::Import { paths }) => {
                let imported = knowledge::import(&paths, &installation.imports_folder()?)?;
                if imported.iter().any(|file| file.kind == knowledge::ImportedKind::Rules) {
                    eprintln!("Restart any server, so that it uses the new rules.");
                }
                imported.iter().try_for_each(|file| say!("{file}"))
            }
            Self::Ontology(Terminology::Import { paths }) => {
                output::json(&import::import(&paths, &installation.imports_folder()?)?)?;
                eprintln!("Restart any server, and run `anamnesis reprocess` to code stored charts again.");
                Ok(())
            }
            Self::Ontology(Terminology::Search { text, limit }) => {
                output::json(&installation.ontology()?.terms.search(&text.join(" "), limit))
            }
            Self::Ontology(Terminology::Translate { system, code }) => {
                output::json(&installation.ontology()?.terms.translate(&system, &code))
            }
        }
        .and(DONE)
    }
}
