//! `[data]`.

use super::section::{Section, text};
use crate::data::{DataSettings, End, Source};
use crate::error::Result;

/// Reads `[data]` without opening the source.
pub fn read(root: &Section) -> Result<Option<DataSettings>> {
    let section = root.child("data")?;
    if !section.exists() {
        return Ok(None);
    }
    section.allow(&[
        "source",
        "train_images",
        "test_images",
        "classes",
        "test_share",
        "image_size",
        "white",
        "label_column",
    ])?;
    let written =
        section.text("source")?.ok_or_else(|| section.missing("source", "\"mnist-sample\""))?;
    let source =
        Source::named(written).unwrap_or_else(|| Source::Path(section.locate("source", written)));
    let defaults = DataSettings::new(source);
    let ends = [("first", End::First), ("last", End::Last)];
    Ok(Some(DataSettings {
        train_images: section.count("train_images", 1..=1_000_000_000)?,
        test_images: section.count("test_images", 1..=1_000_000_000)?,
        classes: classes(&section)?,
        test_share: section.number("test_share", 0.01..=1.0)?.unwrap_or(defaults.test_share),
        image_size: section.shape("image_size", 1..=16_384)?,
        white: section.number("white", 1e-30..=1e30)?,
        label_column: section.choice("label_column", &ends)?,
        ..defaults
    }))
}

fn classes(section: &Section) -> Result<Vec<String>> {
    let classes = section.list("classes", |class| match class.as_integer() {
        Some(number) => Ok(number.to_string()),
        None => text(class).map(String::from),
    });
    match classes? {
        Some(classes) if classes.len() < 2 => {
            Err(section
                .refuse("classes", "list at least two, such as [0, 1] or [\"cat\", \"dog\"]"))
        }
        Some(classes) if (1..classes.len()).any(|at| classes[..at].contains(&classes[at])) => {
            Err(section.refuse("classes", "names a class twice; remove one"))
        }
        classes => Ok(classes.unwrap_or_default()),
    }
}
