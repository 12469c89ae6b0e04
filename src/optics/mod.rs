//! Physics with no files and no threads: grids, impulse responses and materials.

mod grid;
mod impulse;
mod material;
mod materials;
mod path;
mod product;

pub use grid::{Shape, Window};
pub use impulse::{Boundary, Impulse, Kernel, Simulator, narrow};
pub use material::{Material, Spectrum, interpolate};
pub use materials::named_materials;
pub use path::{Medium, Path};
pub(crate) use product::product;
