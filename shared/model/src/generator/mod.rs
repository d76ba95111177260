//! The built-in generator. Callers tokenise and listen on their own threads; one engine steps all their prompts together.

mod batch;
mod engine;
mod prefixes;

use std::sync::{Arc, mpsc};
use std::{panic, thread};

use anamnesis_core::{Adapter, Code, Deidentified, Error, Generated, Generator, Listener, Prompt, Result};
use candle_core::Device;

use crate::source::{Once, Source};
use crate::{Chat, DecoderConfig, Exact, Int8, Lora, Processor, hub};
use batch::{Event, Request};
use engine::{Engine, Serving};
use prefixes::Loaded;

/// The most tokens in a prompt and its answer, whatever the model allows: attention's time grows with their square.
const LONGEST: usize = 8192;
/// Text with more bytes than this to a token is not language, and is refused before it is tokenised.
const TOKEN_BYTES: usize = 32;

pub struct GeneratorFiles {
    pub name: String,
    pub config: DecoderConfig,
    pub chat: Chat,
    source: Source,
}

impl GeneratorFiles {
    pub fn exact(&self, device: &Device) -> Result<Exact<'static>> {
        self.source.exact(device)
    }

    pub fn int8(&self) -> Result<Int8> {
        self.source.int8()
    }
}

pub struct BuiltIn {
    pub source: Source,
    device: Processor,
    files: Once<GeneratorFiles>,
    engine: Once<dyn Serving>,
}

impl BuiltIn {
    pub fn new(source: Source, device: Processor) -> Self {
        Self { source, device, files: Once::default(), engine: Once::default() }
    }

    pub fn files(&self) -> Result<Arc<GeneratorFiles>> {
        self.files.get(|| {
            self.source.load(|| {
                let config = hub::read_json(&self.source.folder.join(hub::CONFIG))?;
                let chat = Chat::load(&self.source.folder.join(hub::TOKENIZER))?;
                Ok(Arc::new(GeneratorFiles {
                    name: self.source.name.clone(),
                    config,
                    chat,
                    source: self.source.clone(),
                }))
            })
        })
    }

    pub fn engine(&self) -> Result<Arc<dyn Serving>> {
        self.engine.get(|| {
            let (files, device) = (self.files()?, self.device.open()?);
            let start = || match self.device {
                Processor::Cpu => Engine::start(&files, &files.int8()?, device),
                _ => Engine::start(&files, &files.exact(&device)?, device),
            };
            // On its own thread: a rayon worker that waits takes other tasks, which may want the lock that it holds.
            let started = thread::scope(|scope| scope.spawn(|| self.source.load(start)).join());
            started.unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }
}

impl Generator for BuiltIn {
    fn name(&self) -> &str {
        &self.source.name
    }

    fn count_tokens(&self, text: &Deidentified) -> Result<usize> {
        Ok(self.files()?.chat.text(text.as_str())?.len())
    }

    fn generate(&self, prompt: &Prompt, listener: Listener<'_>) -> Result<Generated> {
        let GeneratorFiles { chat, config, .. } = &*self.files()?;
        let longest = config.max_position_embeddings.min(LONGEST);
        let too_long = || Error::new(Code::TooLarge, format!("the prompt does not fit the model's {longest} tokens"));
        if prompt.system.as_str().len() + prompt.user.as_str().len() > longest * TOKEN_BYTES {
            return Err(too_long());
        }
        let mut tokens = chat.system(prompt.system.as_str())?;
        let shared = tokens.len();
        tokens.extend(chat.user(prompt.user.as_str())?);
        if tokens.len() >= longest {
            return Err(too_long());
        }
        let mut generated = Generated { prompt_tokens: tokens.len(), ..Generated::default() };
        let limit = prompt.limit.min(longest - tokens.len());
        if limit == 0 {
            return Ok(generated);
        }

        let engine = self.engine()?;
        let adapters = prompt.adapters.iter().map(|adapter| {
            let loaded = adapter.weights.clone().downcast::<Loaded>().ok().filter(|loaded| engine.owns(loaded));
            loaded.ok_or_else(|| Error::invalid("an adapter was loaded by another generator"))
        });
        let (adapters, (events, written)) = (adapters.collect::<Result<_>>()?, mpsc::channel());
        engine.submit(Request { tokens, shared, limit, adapters, events }, prompt.is_background)?;

        // Returning drops `written`, which tells the engine to stop.
        let (mut text, mut piece_of) = (String::new(), chat.pieces());
        while generated.written_tokens < limit {
            let event = written.recv().map_err(|_| Error::internal("the generator stopped"))?;
            let Event::Token { token, chance } = event? else {
                generated.is_complete = true;
                break;
            };
            generated.written_tokens += 1;
            generated.confidence = Some(generated.confidence.map_or(chance, |least| least.min(chance)));
            if let Some(piece) = piece_of(token)? {
                text += &piece;
                if listener(&piece).is_break() {
                    break;
                }
            }
        }
        // The model has seen nothing but de-identified text.
        Ok(Generated { text: Deidentified::vouch(text), ..generated })
    }

    fn load_adapter(&self, name: &str, safetensors: &[u8]) -> Result<Adapter> {
        let engine = self.engine()?;
        let lora = Lora::from_safetensors(safetensors, &self.files()?.config, engine.device())
            .map_err(|error| Error::invalid(error).at(format!("not an adapter of {}", self.source.name)))?;
        Ok(Adapter { name: name.into(), weights: Arc::new(engine.adopt(lora)) })
    }
}
