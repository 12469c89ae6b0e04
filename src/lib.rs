//! Takes a diffractive optical neural network from masks to the workshop.
//!
//! Inside the library lengths are metres and angles radians. Arrays are `[row, column]`, with x
//! along the columns and y along the rows. A wave travels as `exp(+ikz)` and a layer multiplies
//! it by `exp(+iφ)`.

// Each module uses only those above it.
pub mod error;

pub mod files;
pub mod progress;
pub mod random;
pub mod stats;
pub mod table;
pub mod units;

pub mod optics;

pub mod process;

pub mod design;

pub mod engine;

pub mod arrays;

pub mod data;

pub mod import;

pub mod score;

pub mod train;

pub mod tolerance;

pub mod fab;

pub mod verify;

pub mod evaluate;

pub mod report;

pub mod profile;

pub mod pipeline;

pub use error::{Error, Result};
