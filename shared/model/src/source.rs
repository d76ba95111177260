//! One model's folder, and loading from it on first use.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anamnesis_core::{Error, Result};
use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use serde::Serialize;

use crate::hub::{self, Hub, Published};
use crate::{Exact, Int8};

#[derive(Debug, Clone, Serialize)]
pub struct ModelStatus {
    /// `embedder`, `reranker`, `generator`, `judge` or `gate`.
    pub role: &'static str,
    pub name: String,
    pub folder: PathBuf,
    /// If not, its first use fetches it.
    pub present: bool,
    /// Why the files that are present do not load, or why the missing ones cannot be fetched.
    pub problem: Option<String>,
}

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub folder: PathBuf,
    origin: Origin,
}

#[derive(Clone, Copy)]
enum Origin {
    Hub {
        weights_sha256: Option<&'static str>,
    },
    /// The operator's own, which is only read.
    Folder,
}

impl Source {
    pub fn published(model: Published<'static>, root: &Path) -> Self {
        let origin = Origin::Hub { weights_sha256: model.weights_sha256 };
        Self { name: model.name.to_owned(), folder: root.join(model.name), origin }
    }

    /// `owner/name` is on the hub, unless it is a folder here. Anything else is a folder.
    pub fn named(name: &str, root: &Path) -> Self {
        let (path, parts) = (Path::new(name), name.split_once('/'));
        if parts.is_some_and(|(owner, model)| hub::is_plain_name(owner) && hub::is_plain_name(model)) && !path.is_dir()
        {
            return Self { name: name.into(), folder: root.join(name), origin: Origin::Hub { weights_sha256: None } };
        }
        Self { name: name.into(), folder: path.to_owned(), origin: Origin::Folder }
    }

    pub fn fetch(&self, hub: &Hub) -> Result<()> {
        match self.origin {
            Origin::Hub { weights_sha256 } => hub.fetch(Published { name: &self.name, weights_sha256 }, &self.folder),
            Origin::Folder => hub::lacking(&self.folder)?.map_or(Ok(()), |file| {
                let folder = self.folder.display();
                Err(Error::configuration(format!("{folder} is neither a model's owner/name nor a folder with {file}")))
            }),
        }
    }

    /// Fetches the files if need be, and says what to do when `load` cannot read them.
    pub fn load<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<T> {
        self.fetch(&Hub::from_environment())?;
        load().map_err(|error| match self.origin {
            Origin::Hub { .. } => Error::configuration(format!(
                "{error}. Delete {} to have the model fetched again",
                self.folder.display()
            )),
            Origin::Folder => error,
        })
    }

    /// Fetches nothing.
    pub fn status(&self, role: &'static str, load: impl FnOnce() -> Result<()>) -> ModelStatus {
        let present = hub::is_complete(&self.folder);
        let problem = (present || matches!(self.origin, Origin::Folder)).then(|| load().err()).flatten();
        let problem = problem.map(|error| error.message);
        ModelStatus { role, name: self.name.clone(), folder: self.folder.clone(), present, problem }
    }

    fn weight_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(hub::weight_files(&self.folder)?.iter().map(|file| self.folder.join(file)).collect())
    }

    pub fn int8(&self) -> Result<Int8> {
        Int8::open_shards(&self.weight_paths()?).map_err(|error| self.wrong_weights(error))
    }

    pub fn exact(&self, device: &Device) -> Result<Exact<'static>> {
        // SAFETY: a model file is put in place by renaming, and never written to afterwards.
        let weights = unsafe { VarBuilder::from_mmaped_safetensors(&self.weight_paths()?, DType::F32, device) };
        weights.map(Exact).map_err(|error| self.wrong_weights(error))
    }

    pub fn wrong_weights(&self, error: candle_core::Error) -> Error {
        Error::configuration(error).at(self.folder.join(hub::WEIGHTS).display())
    }
}

/// A value made on first use. A failure is not remembered, so the next call tries again.
pub struct Once<T: ?Sized>(Mutex<Option<Arc<T>>>);

impl<T: ?Sized> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: ?Sized> Once<T> {
    pub fn get(&self, make: impl FnOnce() -> Result<Arc<T>>) -> Result<Arc<T>> {
        let mut made = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*made {
            Some(made) => Ok(made.clone()),
            None => Ok(made.insert(make()?).clone()),
        }
    }
}
