//! Values that are dear to build, kept up to a budget of memory.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// In bytes. The entry used longest ago goes first.
const BUDGET: usize = 192 << 20;

struct Entry<K, V> {
    key: K,
    bytes: usize,
    value: Arc<OnceLock<Arc<V>>>,
}

pub struct Cache<K, V>(Mutex<Vec<Entry<K, V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Cache<K, V> {
    /// The value for `key`, built once even if several threads ask. `build` must not use rayon:
    /// a thread that waits here could otherwise be waiting for itself.
    pub fn get(&self, key: K, bytes: usize, build: impl FnOnce() -> V) -> Arc<V> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = entries.iter().position(|entry| entry.key == key).map(|at| entries.remove(at));
        let entry = found.unwrap_or_else(|| Entry { key, bytes, value: Arc::default() });
        let value = entry.value.clone();
        entries.push(entry);
        // A few entries always stay, or a large design would rebuild its hops for every batch.
        while entries.len() > 8 && entries.iter().map(|entry| entry.bytes).sum::<usize>() > BUDGET {
            entries.remove(0);
        }
        drop(entries);
        value.get_or_init(|| Arc::new(build())).clone()
    }
}
