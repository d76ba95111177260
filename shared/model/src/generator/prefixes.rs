//! System prompts that have been read already. They are all that one request leaves for another.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::{DecoderArithmetic, Lora, Past};

const KEPT: usize = 8;
/// A longer system prompt is read anew each time, so that what is kept stays small.
const LONGEST: usize = 2048;

/// An adapter in use. What was computed with it goes when it does.
pub struct Loaded {
    pub lora: Arc<Lora>,
    number: u64,
    prefixes: Weak<dyn Forget>,
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(prefixes) = self.prefixes.upgrade() {
            prefixes.forget(self.number);
        }
    }
}

trait Forget: Send + Sync {
    fn forget(&self, adapter: u64);
}

pub struct Prefixes<A: DecoderArithmetic> {
    /// The last used is last.
    kept: Mutex<VecDeque<Prefix<A>>>,
    adapters: AtomicU64,
}

struct Prefix<A: DecoderArithmetic> {
    tokens: Vec<u32>,
    adapters: Vec<u64>,
    past: Past<A>,
}

fn numbers(adapters: &[Arc<Loaded>]) -> Vec<u64> {
    adapters.iter().map(|adapter| adapter.number).collect()
}

impl<A: DecoderArithmetic + 'static> Prefixes<A> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { kept: Mutex::default(), adapters: AtomicU64::new(0) })
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Prefix<A>>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn adopt(self: &Arc<Self>, lora: Lora) -> Loaded {
        let number = self.adapters.fetch_add(1, Ordering::Relaxed);
        Loaded { lora: Arc::new(lora), number, prefixes: Arc::<Self>::downgrade(self) }
    }

    pub fn owns(&self, adapter: &Loaded) -> bool {
        std::ptr::addr_eq(adapter.prefixes.as_ptr(), self)
    }

    /// A copy, which the caller may extend.
    pub fn find(&self, tokens: &[u32], adapters: &[Arc<Loaded>]) -> Option<Past<A>> {
        let (mut kept, adapters) = (self.lock(), numbers(adapters));
        let at = kept.iter().position(|prefix| prefix.tokens == tokens && prefix.adapters == adapters)?;
        let prefix = kept.remove(at)?;
        kept.push_back(prefix);
        kept.back().map(|prefix| prefix.past.clone())
    }

    pub fn keep(&self, tokens: &[u32], adapters: &[Arc<Loaded>], past: &Past<A>) {
        if tokens.len() > LONGEST {
            return;
        }
        let (mut kept, adapters) = (self.lock(), numbers(adapters));
        kept.retain(|prefix| prefix.tokens != tokens || prefix.adapters != adapters);
        if kept.len() == KEPT {
            kept.pop_front();
        }
        kept.push_back(Prefix { tokens: tokens.to_vec(), adapters, past: past.clone() });
    }
}

impl<A: DecoderArithmetic + 'static> Forget for Prefixes<A> {
    fn forget(&self, adapter: u64) {
        self.lock().retain(|prefix| !prefix.adapters.contains(&adapter));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Int8;

    #[test]
    fn a_prefix_serves_only_its_own_adapters_and_goes_with_them() {
        let prefixes = Prefixes::<Int8>::new();
        let [mine, yours] = [(); 2].map(|()| [Arc::new(prefixes.adopt(Lora { scale: 1.0, pairs: [].into() }))]);
        prefixes.keep(&[1, 2], &mine, &Past::default());
        assert!(prefixes.find(&[1, 2], &mine).is_some());
        assert!(prefixes.find(&[1, 3], &mine).is_none());
        assert!(prefixes.find(&[1, 2], &yours).is_none() && prefixes.find(&[1, 2], &[]).is_none());
        drop(mine);
        assert!(prefixes.lock().is_empty());
    }
}
