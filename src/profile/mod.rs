//! TOML into the checked settings of the other modules.

pub mod data;
pub mod document;
pub mod import;
pub mod section;
