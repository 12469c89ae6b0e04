//! Physics with no files and no threads: grids, impulse responses and materials.

mod grid;
mod impulse;
mod path;

pub use grid::{Shape, Window};
pub use impulse::{Boundary, Impulse, Kernel, Simulator, narrow};
pub use path::{Medium, Path};
mod material;
mod materials;

pub use grid::{Shape, Window};
pub use material::{Material, Spectrum, interpolate};
pub use materials::named_materials;
