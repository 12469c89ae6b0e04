//! Image sets.

mod idx;
mod images;
mod sample;
mod settings;

pub use images::Images;
pub use settings::{DataSettings, Known, Source, Split};

use crate::error::{Error, Result};
use crate::progress::Progress;
use std::path::PathBuf;

/// The first images of one split, as many as `settings` asks for or as there are.
pub fn load(settings: &DataSettings, split: Split, _progress: &dyn Progress) -> Result<Images> {
    let count = settings.count(split);
    match &settings.source {
        Source::Sample => sample::load(split, count),
        Source::Known(known) => idx::load(&installed(*known)?, split, count),
        Source::Path(folder) => idx::load(folder, split, count),
    }
}

fn installed(known: Known) -> Result<PathBuf> {
    Some(PathBuf::from("/usr/share/datasets").join(known.name()))
        .filter(|folder| folder.exists())
        .ok_or_else(|| Error::Failed(format!("{} is not installed; name its folder", known.name())))
}

/// How many classes there are. Only a path is opened to find out.
pub fn class_count(settings: &DataSettings) -> Result<usize> {
    match &settings.source {
        Source::Sample | Source::Known(_) => Ok(10),
        Source::Path(folder) => Ok(idx::load(folder, Split::Test, 1)?.class_names.len()),
    }
}

/// Changes when the user's files do, judged by their names, sizes and times.
pub fn fingerprint(settings: &DataSettings) -> String {
    let Source::Path(folder) = &settings.source else {
        return settings.source.to_string();
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut lines: Vec<String> = entries
        .filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?)))
        .map(|(name, about)| format!("{name:?} {} {:?}", about.len(), about.modified().ok()))
        .collect();
    lines.sort();
    crate::files::checksum(lines.join("\n"))
}
