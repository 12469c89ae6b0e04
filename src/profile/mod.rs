//! TOML into the checked settings of the other modules.

pub mod document;
pub mod section;
