//! Values that are dear to build, kept up to a budget of memory.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

struct Entry<K, V> {
    key: K,
    bytes: usize,
    value: Arc<OnceLock<Arc<V>>>,
}

/// The entry used longest ago goes first.
pub struct Cache<K, V> {
    entries: Mutex<Vec<Entry<K, V>>>,
    /// In bytes.
    budget: usize,
    /// How many entries stay whatever their size.
    least: usize,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        // A few entries always stay, or a large design would rebuild its hops for every batch.
        Self::new(192 << 20, 8)
    }
}

impl<K, V> Cache<K, V> {
    pub fn new(budget: usize, least: usize) -> Self {
        Self { entries: Mutex::default(), budget, least }
    }
}

impl<K: PartialEq, V> Cache<K, V> {
    /// The value for `key`, built once even if several threads ask. `build` must not use rayon:
    /// a thread that waits here could otherwise be waiting for itself.
    pub fn get(&self, key: K, bytes: usize, build: impl FnOnce() -> V) -> Arc<V> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let found = entries.iter().position(|entry| entry.key == key).map(|at| entries.remove(at));
        let entry = found.unwrap_or_else(|| Entry { key, bytes, value: Arc::default() });
        let value = entry.value.clone();
        entries.push(entry);
        while entries.len() > self.least
            && entries.iter().map(|entry| entry.bytes).sum::<usize>() > self.budget
        {
            entries.remove(0);
        }
        drop(entries);
        value.get_or_init(|| Arc::new(build())).clone()
    }
}
