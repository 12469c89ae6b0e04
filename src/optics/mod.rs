//! Physics with no files and no threads: grids, impulse responses and materials.

mod grid;

pub use grid::{Shape, Window};
