//! Random streams that depend on a seed and a name, and on nothing that ran before.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// The stream for `purpose` at a place given by some numbers, such as a seed, a trial and a layer.
pub fn stream(purpose: &str, place: &[u64]) -> ChaCha8Rng {
    let mut digest = Sha256::new_with_prefix(purpose);
    for number in place {
        digest.update(number.to_le_bytes());
    }
    ChaCha8Rng::from_seed(digest.finalize().into())
}
