//! Teaches the decoder an adapter.

use std::sync::Arc;
use std::{panic, thread};

use anamnesis_core::{Error, Result};
use candle_core::{Device, Tensor, Var};
use rayon::{ThreadPool, ThreadPoolBuilder};
use sha2::{Digest, Sha256};

use super::fast::Fast;
use super::student::Student;
use super::tree::{Encoded, packs};
use super::{Example, LoraSize, Outcome, Schedule, Task, Watch, gradients_of, lora, peft_config, run};
use crate::{Decoder, GeneratorFiles, Lora, Models, Processor};

pub struct Tutor {
    files: Arc<GeneratorFiles>,
    student: Student,
    device: Device,
    /// Of one thread each: a core keeps to its own examples, and the threads that serve requests stay free.
    workers: Vec<ThreadPool>,
}

#[derive(Clone, Copy, Default)]
pub struct Course<'a> {
    /// A lesson's examples go into one step, where the beginning that they share is computed once.
    pub lessons: &'a [Vec<Example>],
    pub validation: &'a [Example],
    /// Adapters that stay as they are. The new one is to be used together with them.
    pub beneath: &'a [&'a [u8]],
    /// An adapter to go on from, whose size then holds.
    pub start: Option<&'a [u8]>,
    pub lora: LoraSize,
    pub schedule: Schedule,
}

pub struct Trained {
    pub safetensors: Vec<u8>,
    /// Its `adapter_config.json`.
    pub config: String,
    pub outcome: Outcome,
}

impl Models {
    /// Loads the generator for training, apart from the copy that serves.
    pub fn tutor(&self) -> Result<Tutor> {
        Tutor::new(self.generator_files()?, self.training_device)
    }
}

impl Tutor {
    fn new(files: Arc<GeneratorFiles>, processor: Processor) -> Result<Self> {
        let (device, config) = (processor.open()?, &files.config);
        let student = match processor {
            Processor::Cpu => Decoder::load(&Fast(files.int8()?), config)
                .map(|decoder| Student::Fast(decoder, config.num_hidden_layers)),
            _ => Decoder::load(&files.exact(&device)?, config).map(Student::Exact),
        };
        let cores = if device.is_cpu() { rayon::current_num_threads() } else { 1 };
        let workers = (0..cores).map(|_| ThreadPoolBuilder::new().num_threads(1).stack_size(STACK).build());
        let workers = workers.collect::<Result<_, _>>().map_err(Error::internal)?;
        let student = student.map_err(|error| Error::configuration(error).at(&files.name))?;
        Ok(Self { files, student, device, workers })
    }

    /// Of the model that it teaches.
    pub fn name(&self) -> &str {
        &self.files.name
    }

    pub fn train(&self, course: &Course, resume: Option<&[u8]>, watch: Watch) -> Result<Trained> {
        let class = self.class(course)?;
        let outcome = run(&class, &course.schedule, resume, watch)?;
        let safetensors = class.adapter.to_safetensors().map_err(Error::internal)?;
        Ok(Trained { config: peft_config(self.name(), &safetensors)?, safetensors, outcome })
    }

    /// Of the answers, with their weights.
    pub fn perplexity(&self, examples: &[Example], adapters: &[&[u8]]) -> Result<f32> {
        if examples.is_empty() {
            return Err(Error::invalid("there are no examples to measure on"));
        }
        self.mean_loss(&self.encode(examples)?, &self.adapters(adapters)?).map(f32::exp).map_err(Error::internal)
    }

    /// A course as the loop sees it: its variables, and their gradients.
    pub fn task(&self, course: &Course) -> Result<impl Task> {
        self.class(course)
    }

    fn class(&self, course: &Course) -> Result<Class<'_>> {
        let mut adapter = match course.start {
            Some(start) => self.adapter(start)?,
            None => course.lora.blank(&self.files.config, course.schedule.seed, &self.device)?,
        };
        let variables = lora::loosen(&mut adapter).map_err(Error::internal)?;
        let lessons = course.lessons.iter().filter(|lesson| !lesson.is_empty()).map(|lesson| self.encode(lesson));
        let (lessons, validation) = (lessons.collect::<Result<Vec<_>>>()?, self.encode(course.validation)?);
        let mut digest = Sha256::new_with_prefix(format!("{} {:?}", self.name(), course.lora));
        for Encoded { tokens, weights } in lessons.iter().flatten().chain(&validation) {
            let numbers = tokens.iter().copied().chain(weights.iter().map(|weight| weight.to_bits()));
            digest.update(Vec::from_iter(numbers.flat_map(u32::to_le_bytes)));
        }
        course.beneath.iter().chain(&course.start).for_each(|adapter| digest.update(adapter));
        let (beneath, fingerprint) = (self.adapters(course.beneath)?, hex::encode(digest.finalize()));
        Ok(Class { tutor: self, lessons, validation, beneath, adapter: Arc::new(adapter), variables, fingerprint })
    }

    fn encode(&self, examples: &[Example]) -> Result<Vec<Encoded>> {
        let GeneratorFiles { chat, config, .. } = &*self.files;
        examples.iter().map(|example| example.encode(chat, config.max_position_embeddings)).collect()
    }

    fn adapter(&self, safetensors: &[u8]) -> Result<Lora> {
        let adapter = Lora::from_safetensors(safetensors, &self.files.config, &self.device);
        adapter.map_err(|error| Error::invalid(error).at("the adapter"))
    }

    fn adapters(&self, adapters: &[&[u8]]) -> Result<Vec<Arc<Lora>>> {
        adapters.iter().map(|adapter| self.adapter(adapter).map(Arc::new)).collect()
    }

    fn mean_loss(&self, examples: &[Encoded], adapters: &[Arc<Lora>]) -> candle_core::Result<f32> {
        let losses = self.share(examples.iter().collect(), adapters, |loss| loss.to_scalar::<f32>())?;
        Ok(losses.into_iter().sum())
    }

    /// Shares the examples among the cores. `finish` gets each pack's part of their mean loss; its results keep their order.
    fn share<T: Send>(
        &self,
        mut examples: Vec<&Encoded>,
        adapters: &[Arc<Lora>],
        finish: impl Fn(Tensor) -> candle_core::Result<T> + Sync,
    ) -> candle_core::Result<Vec<T>> {
        examples.sort_by_key(|example| &example.tokens);
        let (packs, weight) = (packs(&examples), examples.iter().flat_map(|example| &example.weights).sum::<f32>());
        let work = |pack: &std::ops::Range<usize>| {
            finish((self.student.loss(&examples[pack.clone()], adapters)? / f64::from(weight))?)
        };
        thread::scope(|scope| {
            let shares = packs.chunks(packs.len().div_ceil(self.workers.len()).max(1)).zip(&self.workers);
            let start =
                |(packs, worker): (_, &ThreadPool)| worker.install(|| Vec::from_iter(<[_]>::iter(packs).map(&work)));
            let threads: Vec<_> = shares.map(|share| scope.spawn(move || start(share))).collect();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        })
    }
}

/// candle walks a graph, and drops it, by recursion.
const STACK: usize = 64 << 20;

/// A course under way.
struct Class<'a> {
    tutor: &'a Tutor,
    lessons: Vec<Vec<Encoded>>,
    validation: Vec<Encoded>,
    beneath: Vec<Arc<Lora>>,
    adapter: Arc<Lora>,
    variables: Vec<(String, Var)>,
    fingerprint: String,
}

impl Task for Class<'_> {
    fn variables(&self) -> &[(String, Var)] {
        &self.variables
    }

    fn lessons(&self) -> usize {
        self.lessons.len()
    }

    fn gradients(&self, batch: &[usize]) -> candle_core::Result<(f32, Vec<Tensor>)> {
        let examples = batch.iter().flat_map(|&lesson| &self.lessons[lesson]).collect();
        let adapters = [&self.beneath[..], std::slice::from_ref(&self.adapter)].concat();
        let mut packs = self.tutor.share(examples, &adapters, |loss| gradients_of(&loss, &self.variables))?.into_iter();
        let first = packs.next().unwrap_or_default();
        packs.try_fold(first, |(sum, sums), (loss, gradients)| {
            let sums = sums.iter().zip(gradients).map(|(sum, gradient)| sum + gradient);
            Ok((sum + loss, sums.collect::<candle_core::Result<_>>()?))
        })
    }

    fn validation_loss(&self) -> candle_core::Result<Option<f32>> {
        let adapters = [&self.beneath[..], &[Arc::new(lora::detached(&self.adapter))]].concat();
        (!self.validation.is_empty()).then(|| self.tutor.mean_loss(&self.validation, &adapters)).transpose()
    }

    fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }
}
