//! `[import]`, apart from `[import.simulator]`.

use super::section::{Section, text};
use crate::error::Result;
use crate::import::ImportSettings;

/// Reads `[import]` without opening its files.
pub fn read(root: &Section) -> Result<Option<ImportSettings>> {
    let section = root.child("import")?;
    if !section.exists() {
        return Ok(None);
    }
    section.allow(&["files", "values", "simulator"])?;
    section.choice("values", &[("radians", ())])?;
    let files = section.list("files", |value| Ok(section.locate("files", text(value)?)))?;
    let files = files.ok_or_else(|| section.missing("files", "[\"masks.npy\"]"))?;
    Ok(Some(ImportSettings { files }))
}
