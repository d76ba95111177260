//! Where this installation keeps its data, key and models.

use std::path::PathBuf;
use std::sync::Arc;

use anamnesis_core::{Error, Result};
use anamnesis_memory::Platform;
use anamnesis_model::{ModelSettings, Models, Processor};
use anamnesis_ontology::Ontology;
use anamnesis_store::{Caller, DEFAULT_TENANT, Database, Role, Store};

use crate::commands::reindex::QdrantSettings;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct Installation {
    #[arg(long, global = true, env = "ANAMNESIS_TENANT", default_value = DEFAULT_TENANT, value_name = "NAME")]
    pub tenant: String,
    /// The data folder [default: anamnesis in the user's data folder]
    #[arg(long, global = true, env = "ANAMNESIS_DATA", value_name = "FOLDER")]
    pub data: Option<PathBuf>,
    /// The root key [default: ~/.anamnesis/root.key]
    #[arg(long, global = true, env = "ANAMNESIS_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// postgres://...; unset means SQLite in the data folder
    #[arg(long, global = true, env = "ANAMNESIS_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,
    /// Where models are kept [default: anamnesis/models in the user's cache folder]
    #[arg(long, global = true, env = "ANAMNESIS_MODELS", value_name = "FOLDER")]
    pub models_folder: Option<PathBuf>,
    /// The built-in generator: owner/name on Hugging Face, or a folder [default: HuggingFaceTB/SmolLM2-135M-Instruct]
    #[arg(long, global = true, env = "ANAMNESIS_GENERATOR_MODEL", value_name = "MODEL")]
    pub generator_model: Option<String>,
    /// A JSON file of further generators, among which a tenant may choose
    #[arg(long, global = true, env = "ANAMNESIS_GENERATOR_PROFILES", value_name = "FILE")]
    pub generator_profiles: Option<PathBuf>,
    /// The embedder: owner/name or a folder. Reindex after a change [default: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, global = true, env = "ANAMNESIS_EMBEDDER_MODEL", value_name = "MODEL")]
    pub embedder_model: Option<String>,
    /// Where models answer: cpu, cpu-f32, cuda or cuda:NUMBER
    #[arg(long, global = true, env = "ANAMNESIS_DEVICE", default_value = "cpu", value_name = "DEVICE")]
    pub device: Processor,
    /// Where adapters are trained
    #[arg(long, global = true, env = "ANAMNESIS_TRAINING_DEVICE", default_value = "cpu", value_name = "DEVICE")]
    pub training_device: Processor,
    #[command(flatten)]
    pub qdrant: QdrantSettings,
}

fn given_or(given: Option<&PathBuf>, default: Option<PathBuf>, variable: &str) -> Result<PathBuf> {
    given.cloned().or(default).ok_or_else(|| Error::configuration(format!("there is no home folder: set {variable}")))
}

impl Installation {
    pub fn data_folder(&self) -> Result<PathBuf> {
        given_or(self.data.as_ref(), dirs::data_local_dir().map(|folder| folder.join("anamnesis")), "ANAMNESIS_DATA")
    }

    pub fn key_file(&self) -> Result<PathBuf> {
        given_or(
            self.key_file.as_ref(),
            dirs::home_dir().map(|home| home.join(".anamnesis/root.key")),
            "ANAMNESIS_KEY_FILE",
        )
    }

    /// Holds the site's terminologies, rules and guidelines.
    pub fn imports_folder(&self) -> Result<PathBuf> {
        Ok(self.data_folder()?.join("ontology"))
    }

    pub fn database(&self) -> Result<Database> {
        match self.database_url.as_deref() {
            None | Some("") => self.data_folder().map(Database::Sqlite),
            Some(url) => Database::from_url(url),
        }
    }

    pub fn store(&self) -> Result<Store> {
        Store::open(&self.database()?, &self.key_file()?)
    }

    /// For a command that would do harm with a new, empty one.
    pub fn existing_store(&self) -> Result<Store> {
        match self.database()? {
            Database::Sqlite(folder) if !folder.join("anamnesis.db").exists() => {
                Err(Error::configuration(format!("there is no store in {}: check ANAMNESIS_DATA", folder.display())))
            }
            _ => self.store(),
        }
    }

    pub fn ontology(&self) -> Result<Ontology> {
        Ontology::open(Some(&self.imports_folder()?))
    }

    pub fn models(&self) -> Models {
        Models::new(self.models_folder.clone()).with(ModelSettings {
            generator: self.generator_model.clone(),
            embedder: self.embedder_model.clone(),
            device: self.device,
            training_device: self.training_device,
        })
    }

    pub fn platform(&self) -> Result<Platform> {
        let models = self.models();
        let mut platform = Platform::new(self.store()?, self.ontology()?, models.embedder(), models.reranker());
        platform.generator = Some(models.generator());
        platform.judges = Some(anamnesis_conversation::narrative::judges(|adapter| models.judge(adapter)));
        platform.classifiers = Some(Arc::new(models.classifiers()));
        if let Some(file) = &self.generator_profiles {
            let local = |model: &str| Self { generator_model: Some(model.into()), ..self.clone() }.models().generator();
            platform.generator_profiles = anamnesis_conversation::narrative::profiles::load(file, local)?;
        }
        Ok(platform.with_qdrant(self.qdrant.qdrant()?))
    }

    /// Whoever can read the root key has every role. The audit log names their account.
    pub fn operator(&self) -> Caller {
        let account = ["USER", "USERNAME"].into_iter().find_map(|variable| std::env::var(variable).ok());
        let subject = account.unwrap_or_else(|| "operator".into());
        Caller {
            tenant: self.tenant.clone(),
            subject,
            roles: Role::ALL.into(),
            client: "cli".into(),
            ..Caller::default()
        }
    }
}
