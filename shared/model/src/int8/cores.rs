//! When one step is shared among the cores.
//!
//! A decoder's always is, inside a pool: from outside, each hand-over would put the caller to sleep. An encoder's
//! batches are shared out whole, unless there are too few to go round.

use std::cell::Cell;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::linear::Model;

thread_local!(static IS_SHARING: Cell<bool> = const { Cell::new(false) });

/// Apart from the common pool, where a question would wait until an ingest had finished.
static SHARING: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().start_handler(|_| IS_SHARING.set(true)).build().ok());

/// Runs `work` so that each step of an encoder is shared. A worker of another pool has its share already.
pub fn sharing<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match rayon::current_thread_index().map_or_else(|| SHARING.as_ref(), |_| None) {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

impl Model {
    pub fn cores(self) -> usize {
        let is_shared = match self {
            Self::Encoder => IS_SHARING.get(),
            Self::Decoder => rayon::current_thread_index().is_some(),
        };
        if is_shared { rayon::current_num_threads() } else { 1 }
    }

    /// The fewest rows that are worth handing to another core. Work that rayon does not split stays on its thread.
    pub fn task_rows(self) -> usize {
        if self.cores() > 1 { 16 } else { usize::MAX }
    }
}
