//! `[data]`.

use super::section::Section;
use crate::data::{DataSettings, Source};
use crate::error::Result;

/// Reads `[data]` without opening the source.
pub fn read(root: &Section) -> Result<Option<DataSettings>> {
    let section = root.child("data")?;
    if !section.exists() {
        return Ok(None);
    }
    section.allow(&["source", "train_images", "test_images"])?;
    let written =
        section.text("source")?.ok_or_else(|| section.missing("source", "\"mnist-sample\""))?;
    let source =
        Source::named(written).unwrap_or_else(|| Source::Path(section.locate("source", written)));
    Ok(Some(DataSettings {
        train_images: section.count("train_images", 1..=1_000_000_000)?,
        test_images: section.count("test_images", 1..=1_000_000_000)?,
        ..DataSettings::new(source)
    }))
}
