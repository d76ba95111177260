//! The queue of requests, and the loop that steps them. Requests join and leave between any two steps.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anamnesis_core::{Error, Result};
use candle_core::Device;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::GeneratorFiles;
use super::batch::{Request, Slot, Stepper};
use super::prefixes::{Loaded, Prefixes};
use crate::{Decoder, DecoderArithmetic, Lora};

/// Requests that are stepped together. Interactive and background ones each have as many, and their own queue.
const SLOTS: usize = 12;
const WAITING: usize = 64;
/// Prompt tokens in a step, interactive and background. A clinician may have to wait for one background step.
const BUDGETS: [usize; 2] = [128, 96];

/// An engine, whatever its arithmetic.
pub trait Serving: Send + Sync {
    fn submit(self: Arc<Self>, request: Request, is_background: bool) -> Result<()>;

    fn device(&self) -> &Device;

    fn adopt(&self, lora: Lora) -> Loaded;

    fn owns(&self, adapter: &Loaded) -> bool;
}

pub struct Engine<A: DecoderArithmetic> {
    stepper: Stepper<A>,
    device: Device,
    /// Its own, so that a step never waits behind a batch of embeddings.
    threads: ThreadPool,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// Interactive, then background.
    waiting: [VecDeque<Request>; 2],
    is_running: bool,
}

impl<A: DecoderArithmetic + Sync + 'static> Engine<A> {
    pub fn start(files: &GeneratorFiles, weights: &A, device: Device) -> Result<Arc<dyn Serving>> {
        let threads = ThreadPoolBuilder::new().thread_name(|_| "generator".into()).build().map_err(Error::internal)?;
        let decoder = threads.install(|| Decoder::load(weights, &files.config));
        let decoder = decoder.map_err(|error| Error::configuration(error).at(files.source.folder.display()))?;
        let stepper = Stepper { decoder, prefixes: Prefixes::new(), stops: files.chat.stops().to_vec() };
        Ok(Arc::new(Self { stepper, device, threads, queue: Mutex::default() }))
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self) {
        let mut slots = [Vec::new(), Vec::new()];
        while let Some(kind) = self.admit(&mut slots) {
            let error = match catch_unwind(AssertUnwindSafe(|| self.stepper.step(&mut slots[kind], BUDGETS[kind]))) {
                Ok(Ok(())) => continue,
                Ok(Err(error)) => Error::internal(error),
                Err(_) => Error::internal("the generator failed"),
            };
            // Their caches may be half written.
            slots[kind].drain(..).for_each(|slot| slot.fail(&error));
        }
    }

    /// Fills the free slots, and tells which kind to step: background work only when there is no other.
    fn admit(&self, slots: &mut [Vec<Slot<A>>; 2]) -> Option<usize> {
        let mut queue = self.lock();
        for (slots, waiting) in slots.iter_mut().zip(&mut queue.waiting) {
            slots.extend(waiting.drain(..waiting.len().min(SLOTS - slots.len())).map(Slot::new));
        }
        let kind = slots.iter().position(|slots| !slots.is_empty());
        queue.is_running = kind.is_some();
        kind
    }
}

impl<A: DecoderArithmetic + Sync + 'static> Serving for Engine<A> {
    fn submit(self: Arc<Self>, request: Request, is_background: bool) -> Result<()> {
        let mut queue = self.lock();
        let waiting = &mut queue.waiting[usize::from(is_background)];
        if waiting.len() == WAITING {
            return Err(Error::unavailable(format!(
                "the generator is busy, with {WAITING} requests waiting: try again"
            )));
        }
        waiting.push_back(request);
        if !std::mem::replace(&mut queue.is_running, true) {
            let engine = self.clone();
            self.threads.spawn(move || engine.run());
        }
        Ok(())
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn adopt(&self, lora: Lora) -> Loaded {
        self.stepper.prefixes.adopt(lora)
    }

    fn owns(&self, adapter: &Loaded) -> bool {
        self.stepper.prefixes.owns(adapter)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, channel};

    use anamnesis_core::Code;
    use candle_core::DType;
    use candle_nn::VarBuilder;

    use super::super::batch::Event;
    use super::*;
    use crate::Exact;

    type Idle = Arc<Engine<Exact<'static>>>;

    /// Believes that its loop is running, so it steps only when the test does.
    fn engine() -> Idle {
        let config = serde_json::json!({
            "model_type": "llama", "vocab_size": 4, "max_position_embeddings": 64, "hidden_size": 4,
            "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1, "rms_norm_eps": 1e-5,
        });
        let weights = Exact(VarBuilder::zeros(DType::F32, &Device::Cpu));
        let decoder = Decoder::load(&weights, &serde_json::from_value(config).unwrap()).unwrap();
        Arc::new(Engine {
            stepper: Stepper { decoder, prefixes: Prefixes::new(), stops: Vec::new() },
            device: Device::Cpu,
            threads: ThreadPoolBuilder::new().num_threads(1).build().unwrap(),
            queue: Mutex::new(Queue { is_running: true, ..Queue::default() }),
        })
    }

    fn ask(engine: &Idle, limit: usize, is_background: bool) -> Result<Receiver<Result<Event>>> {
        let (events, written) = channel();
        let request = Request { tokens: vec![1, 2], shared: 0, limit, adapters: Vec::new(), events };
        engine.clone().submit(request, is_background).map(|()| written)
    }

    #[test]
    fn a_full_queue_refuses_at_once_and_a_job_cannot_fill_the_clinicians() {
        let engine = engine();
        let waiting: Vec<_> = (0..WAITING).map(|_| ask(&engine, 2, true).unwrap()).collect();
        assert_eq!(ask(&engine, 2, true).err().map(|error| error.code), Some(Code::Unavailable));
        assert!(ask(&engine, 2, false).is_ok());
        engine.run();
        assert!(waiting.iter().all(|written| written.iter().count() == 2));
    }

    #[test]
    fn background_work_pauses_for_a_clinician_and_a_listener_that_leaves_frees_its_slot() {
        let (engine, mut slots) = (engine(), [Vec::new(), Vec::new()]);
        let mut step = || engine.admit(&mut slots).inspect(|&kind| engine.stepper.step(&mut slots[kind], 8).unwrap());
        let job = ask(&engine, 50, true).unwrap();
        assert_eq!(step(), Some(1));
        let clinician = ask(&engine, 2, false).unwrap();
        assert_eq!([step(), step(), step()], [Some(0), Some(0), Some(1)]);
        assert_eq!((job.try_iter().count(), clinician.iter().count()), (2, 2));
        drop(job);
        assert_eq!([step(), step()], [Some(1), None]);
    }
}
