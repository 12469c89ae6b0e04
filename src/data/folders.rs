//! A folder of pictures for each class.

use super::Split;
use super::catalogue::Catalogue;
use super::labels::Label;
use super::layout::{listing, name};
use super::pictures::Pictures;
use crate::arrays::Fallible;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 6] = ["png", "bmp", "tif", "tiff", "jpg", "jpeg"];

/// The pictures in the folders inside `folder`.
pub(super) fn pictures(folder: &Path) -> Vec<PathBuf> {
    let is_picture = |path: &PathBuf| {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    listing(folder).iter().flat_map(|class| listing(class)).filter(is_picture).collect()
}

/// `parts` are the pictures of one part, or of the training and the test part; none is empty.
pub(super) fn catalogue(parts: Vec<Vec<PathBuf>>, split: Split) -> Fallible<Catalogue> {
    let first = parts[0][0].clone();
    let class = |path: &PathBuf| Label::Name(name(path.parent().unwrap_or(path)));
    let part = |paths: Vec<PathBuf>| {
        (paths.iter().map(class).collect(), Pictures::Files(paths, first.clone()))
    };
    Catalogue::new(parts.into_iter().map(part).collect(), split)
}
