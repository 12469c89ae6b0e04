//! TOML into the checked settings of the other modules.

pub mod document;
pub mod fabrication;
mod material;
pub mod section;
