//! A slow model in double precision, written from the equations.

mod bench;
mod hop;
mod loss;

pub use bench::{Bench, Method};
pub use hop::{Hop, filtered, wavelet};
