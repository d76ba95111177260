//! The product's models: where they are kept, and loading each when it is first used.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, panic, thread};

use anamnesis_core::{Deidentified, Embedder, Error, Reranker, Result, Vector};
use rayon::prelude::*;
use serde::Serialize;

use crate::hub::{self, Hub, Published};
use crate::tokens::in_batches;
use crate::{Config, CrossEncoder, Int8, SentenceEncoder, Tokenizer};

const EMBEDDER: Published = Published {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    weights_sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
};
const RERANKER: Published = Published {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    weights_sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
};

#[derive(Clone)]
pub struct Models {
    embedder: Arc<Lazy<SentenceEncoder<Int8>>>,
    reranker: Arc<Lazy<CrossEncoder<Int8>>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ModelStatus {
    /// `embedder` or `reranker`.
    pub role: &'static str,
    pub name: &'static str,
    pub folder: PathBuf,
    /// If not, its first use fetches it.
    pub present: bool,
    /// Why the files that are present do not load.
    pub problem: Option<String>,
}

impl Models {
    /// Reads and fetches nothing yet. Each model has a subfolder of its name; `folder` defaults to the user's cache.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let folder = folder.unwrap_or_else(|| dirs::cache_dir().unwrap_or_default().join("anamnesis").join("models"));
        Self {
            embedder: Lazy::new(EMBEDDER, &folder, 256, SentenceEncoder::load),
            reranker: Lazy::new(RERANKER, &folder, 512, CrossEncoder::load),
        }
    }

    pub fn embedder(&self) -> Arc<dyn Embedder> {
        self.embedder.clone()
    }

    pub fn reranker(&self) -> Arc<dyn Reranker> {
        self.reranker.clone()
    }

    /// Fetches and loads every model, so that the folder serves with no network.
    pub fn pull(&self) -> Result<()> {
        self.embedder.get()?;
        self.reranker.get().map(drop)
    }

    /// Tries the models that are present, and fetches none.
    pub fn status(&self) -> [ModelStatus; 2] {
        [self.embedder.status("embedder"), self.reranker.status("reranker")]
    }
}

struct Lazy<M> {
    published: Published,
    folder: PathBuf,
    /// The most tokens that the model was trained to read.
    longest: usize,
    build: fn(&Int8, &Config) -> candle_core::Result<M>,
    loaded: Mutex<Option<Arc<(Tokenizer, M)>>>,
}

impl<M> Lazy<M> {
    fn new(
        published: Published,
        root: &Path,
        longest: usize,
        build: fn(&Int8, &Config) -> candle_core::Result<M>,
    ) -> Arc<Self> {
        Arc::new(Self { published, folder: root.join(published.name), longest, build, loaded: Mutex::default() })
    }

    /// A failure is not remembered, so the next call tries again.
    fn get(&self) -> Result<Arc<(Tokenizer, M)>> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = &*loaded {
            return Ok(loaded.clone());
        }
        Hub::from_environment().fetch(self.published, &self.folder)?;
        let model = self.load().map_err(|error| {
            Error::configuration(format!("{error}. Delete {} to have the model fetched again", self.folder.display()))
        })?;
        Ok(loaded.insert(Arc::new(model)).clone())
    }

    fn load(&self) -> Result<(Tokenizer, M)> {
        let [config, tokenizer, weights] = hub::FILES.map(|file| self.folder.join(file));
        let config = fs::read(&config)
            .and_then(|json| Ok(serde_json::from_slice(&json)?))
            .map_err(|error| Error::configuration(error).at(config.display()))?;
        // Not rayon: a worker that waits takes other tasks, which may want the lock that it holds.
        thread::scope(|scope| {
            let longest = self.longest;
            let tokenizer = scope.spawn(move || Tokenizer::load(&tokenizer, longest));
            let model = Int8::open(&weights).and_then(|weights| (self.build)(&weights, &config));
            let tokenizer = tokenizer.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            Ok((tokenizer, model.map_err(|error| Error::configuration(error).at(weights.display()))?))
        })
    }

    fn status(&self, role: &'static str) -> ModelStatus {
        let present = hub::is_complete(&self.folder);
        let problem = present.then(|| self.get().err()).flatten().map(|error| error.message);
        ModelStatus { role, name: self.published.name, folder: self.folder.clone(), present, problem }
    }
}

impl Embedder for Lazy<SentenceEncoder<Int8>> {
    fn name(&self) -> &str {
        self.published.name
    }

    fn embed(&self, texts: &[&Deidentified]) -> Result<Vec<Vector>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (tokenizer, model) = &*self.get()?;
        let texts: Vec<_> = texts.par_iter().map(|text| tokenizer.tokens(text.as_str())).collect::<Result<_>>()?;
        in_batches(&texts, |batch| model.vectors(batch))
    }
}

impl Reranker for Lazy<CrossEncoder<Int8>> {
    fn score(&self, query: &Deidentified, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (tokenizer, model) = &*self.get()?;
        let pairs = texts.par_iter().map(|text| tokenizer.tokens((query.as_str(), text.as_str())));
        in_batches(&pairs.collect::<Result<Vec<_>>>()?, |batch| model.forward(batch)?.to_vec1())
    }
}
