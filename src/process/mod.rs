//! What a shop can make: the one way from phase to height, and the processes with their rules.

mod plate;

pub use plate::{Body, Plate, Steps, Substance};
