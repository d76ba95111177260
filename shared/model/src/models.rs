//! The product's models: which they are, and loading each when it is first used.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{panic, thread};

use anamnesis_core::{Deidentified, Embedder, Generator, Reranker, Result, Vector};
use candle_core::Device;
use rayon::prelude::*;

use crate::generator::BuiltIn;
use crate::hub::{self, Hub, Published};
use crate::source::{Once, Source};
use crate::tokens::in_batches;
use crate::train::pairs;
use crate::{
    Arithmetic, Config, CrossEncoder, GeneratorFiles, ModelStatus, Processor, SentenceEncoder, Tokenizer, Tokens,
};

const EMBEDDER: Published = Published {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    weights_sha256: Some("53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
};
const RERANKER: Published = Published {
    name: "cross-encoder/ms-marco-MiniLM-L6-v2",
    weights_sha256: Some("821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"),
};
const JUDGE: Published = Published {
    name: "cross-encoder/nli-MiniLM2-L6-H768",
    weights_sha256: Some("ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35"),
};
const GENERATOR: Published = Published {
    name: "HuggingFaceTB/SmolLM2-135M-Instruct",
    weights_sha256: Some("5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
};
pub(crate) const GATE: Published = Published {
    name: "distilbert/distilbert-base-uncased",
    weights_sha256: Some("5e3f1108e3cb34ee048634875d8482665b65ac713291a7e32396fb18f6ff0063"),
};

#[derive(Debug, Clone, Default)]
pub struct ModelSettings {
    /// A name on the hub, or a folder.
    pub generator: Option<String>,
    /// The same, of a BERT whose tokens are averaged.
    pub embedder: Option<String>,
    pub device: Processor,
    pub training_device: Processor,
}

#[derive(Clone)]
pub struct Models {
    folder: PathBuf,
    embedder: Arc<Lazy<Vector>>,
    reranker: Arc<Lazy<f32>>,
    generator: Arc<BuiltIn>,
    judge: Source,
    gate: Source,
    pub(crate) training_device: Processor,
}

impl Models {
    /// Reads and fetches nothing yet. Each model has a subfolder of its name; `folder` defaults to the user's cache.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let folder = folder.unwrap_or_else(|| dirs::cache_dir().unwrap_or_default().join("anamnesis").join("models"));
        Self::in_folder(folder, ModelSettings::default())
    }

    #[must_use]
    pub fn with(self, settings: ModelSettings) -> Self {
        Self::in_folder(self.folder, settings)
    }

    fn in_folder(folder: PathBuf, settings: ModelSettings) -> Self {
        let ModelSettings { generator, embedder, device, training_device } = settings;
        let chosen = |name: Option<String>, usual: Published<'static>| {
            let other = name.filter(|name| !name.is_empty() && name != usual.name);
            other.map_or_else(|| Source::published(usual, &folder), |name| Source::named(&name, &folder))
        };
        Self {
            embedder: Lazy::new(chosen(embedder, EMBEDDER), 256, device, None),
            reranker: Lazy::new(Source::published(RERANKER, &folder), 512, device, None),
            generator: Arc::new(BuiltIn::new(chosen(generator, GENERATOR), device)),
            judge: Source::published(JUDGE, &folder),
            gate: Source::published(GATE, &folder),
            training_device,
            folder,
        }
    }

    pub fn embedder(&self) -> Arc<dyn Embedder> {
        self.embedder.clone()
    }

    pub fn reranker(&self) -> Arc<dyn Reranker> {
        self.reranker.clone()
    }

    /// Under an adapter of [`pairs::train`], its score is the logit that a query goes with a text. It runs on the CPU.
    pub fn judge(&self, adapter: &'static [u8]) -> Arc<dyn Reranker> {
        Lazy::<f32>::new(self.judge.clone(), pairs::LONGEST, Processor::Cpu, Some(adapter))
    }

    /// Fetched if need be.
    pub fn judge_folder(&self) -> Result<PathBuf> {
        self.judge.load(|| Ok(self.judge.folder.clone()))
    }

    pub fn generator(&self) -> Arc<dyn Generator> {
        self.generator.clone()
    }

    /// What training an adapter of the generator needs.
    pub fn generator_files(&self) -> Result<Arc<GeneratorFiles>> {
        self.generator.files()
    }

    /// Holds the encoder on which a gate may be trained, fetched if need be.
    pub fn gate_folder(&self) -> Result<PathBuf> {
        self.gate.load(|| Ok(self.gate.folder.clone()))
    }

    pub fn training_device(&self) -> Result<Device> {
        self.training_device.open()
    }

    /// Fetches the models that serve, so that the folder needs no network.
    pub fn pull(&self) -> Result<()> {
        self.pull_from(None, false)
    }

    /// Fetches from another machine's models folder if one is given, and the gate's encoder too if asked.
    pub fn pull_from(&self, folder: Option<&Path>, with_gate: bool) -> Result<()> {
        let hub = folder.map_or_else(Hub::from_environment, |folder| Hub::Folder(folder.to_owned()));
        let serving = [&self.embedder.source, &self.reranker.source, &self.generator.source, &self.judge];
        serving.into_iter().chain(with_gate.then_some(&self.gate)).try_for_each(|source| source.fetch(&hub))
    }

    /// Tries the models that are present, one at a time, and fetches none.
    pub fn status(&self) -> impl Iterator<Item = ModelStatus> {
        (0..5).map(|model| match model {
            0 => self.embedder.source.status("embedder", || self.embedder.get().map(drop)),
            1 => self.reranker.source.status("reranker", || self.reranker.get().map(drop)),
            2 => self.generator.source.status("generator", || self.generator.engine().map(drop)),
            3 => self.judge.status("judge", || self.judge.load(|| self.judge.int8().map(drop))),
            _ => self.gate.status("gate", || self.gate.load(|| self.gate.int8().map(drop))),
        })
    }
}

/// An encoder and its head, whatever their arithmetic.
type Head<T> = Box<dyn Fn(&[Tokens]) -> candle_core::Result<Vec<T>> + Send + Sync>;

/// What a head gives for a text.
trait Output: Sized {
    fn head<A: Arithmetic + 'static>(weights: &A, config: &Config) -> candle_core::Result<Head<Self>>;
}

impl Output for Vector {
    fn head<A: Arithmetic + 'static>(weights: &A, config: &Config) -> candle_core::Result<Head<Self>> {
        let model = SentenceEncoder::load(weights, config)?;
        Ok(Box::new(move |texts| model.vectors(texts)))
    }
}

impl Output for f32 {
    fn head<A: Arithmetic + 'static>(weights: &A, config: &Config) -> candle_core::Result<Head<Self>> {
        let model = CrossEncoder::load(weights, config)?;
        Ok(Box::new(move |pairs| model.forward(pairs)?.to_vec1()))
    }
}

struct Lazy<T> {
    source: Source,
    /// The most tokens that the model was trained to read.
    longest: usize,
    device: Processor,
    adapter: Option<&'static [u8]>,
    loaded: Once<(Tokenizer, Head<T>)>,
}

impl<T: Output> Lazy<T> {
    fn new(source: Source, longest: usize, device: Processor, adapter: Option<&'static [u8]>) -> Arc<Self> {
        Arc::new(Self { source, longest, device, adapter, loaded: Once::default() })
    }

    fn get(&self) -> Result<Arc<(Tokenizer, Head<T>)>> {
        self.loaded.get(|| {
            let device = self.device.open()?;
            self.source.load(|| self.load(&device)).map(Arc::new)
        })
    }

    fn load(&self, device: &Device) -> Result<(Tokenizer, Head<T>)> {
        let config: Config = hub::read_json(&self.source.folder.join(hub::CONFIG))?;
        let (source, longest) = (&self.source, self.longest.min(config.max_position_embeddings));
        // Not rayon: a worker that waits takes other tasks, which may want the lock that it holds.
        thread::scope(|scope| {
            let tokenizer = scope.spawn(move || Tokenizer::load(&source.folder.join(hub::TOKENIZER), longest));
            let head = match (self.adapter, self.device) {
                (Some(adapter), _) => source.int8().map(|base| T::head(&pairs::tuned(base, adapter)?, &config)),
                (None, Processor::Cpu) => source.int8().map(|weights| T::head(&weights, &config)),
                _ => source.exact(device).map(|weights| T::head(&weights, &config)),
            };
            let tokenizer = tokenizer.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            Ok((tokenizer, head?.map_err(|error| source.wrong_weights(error))?))
        })
    }
}

impl Embedder for Lazy<Vector> {
    fn name(&self) -> &str {
        &self.source.name
    }

    fn embed(&self, texts: &[&Deidentified]) -> Result<Vec<Vector>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (tokenizer, head) = &*self.get()?;
        let texts: Vec<_> = texts.par_iter().map(|text| tokenizer.tokens(text.as_str())).collect::<Result<_>>()?;
        in_batches(&texts, head)
    }
}

impl Reranker for Lazy<f32> {
    fn score(&self, query: &Deidentified, texts: &[&Deidentified]) -> Result<Vec<f32>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let (tokenizer, head) = &*self.get()?;
        let pairs = texts.par_iter().map(|text| match self.adapter {
            // A judge reads the premise first.
            Some(_) => tokenizer.tokens((text.as_str(), query.as_str())),
            None => tokenizer.tokens((query.as_str(), text.as_str())),
        });
        in_batches(&pairs.collect::<Result<Vec<_>>>()?, head)
    }
}
