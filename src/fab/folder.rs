//! An export replaces the one before it whole, or not at all.

use crate::error::{InFile, Result};
use crate::files::{file_checksum, read_json, write_json};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const MANIFEST: &str = "manifest.json";

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    name: String,
    bytes: u64,
    sha256: String,
}

/// A hidden folder in which an export is put together. It is removed when dropped.
pub struct Staging {
    folder: PathBuf,
    destination: PathBuf,
}

impl Staging {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = destination.join(".partial-export");
        if folder.exists() {
            fs::remove_dir_all(&folder).in_file(&folder)?;
        }
        fs::create_dir_all(&folder).in_file(destination)?;
        Ok(Self { folder, destination: destination.to_owned() })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Lists the files in a manifest, removes those of the last export and moves these in.
    pub fn publish(self) -> Result<()> {
        let names = names_in(&self.folder)?;
        let entry = |name: &String| {
            let path = self.folder.join(name);
            let bytes = fs::metadata(&path).in_file(&path)?.len();
            Ok(Entry { name: name.clone(), bytes, sha256: file_checksum(&path)? })
        };
        let files = names.par_iter().map(entry).collect::<Result<_>>()?;
        write_json(&self.folder.join(MANIFEST), &Manifest { files })?;

        let old: Manifest = read_json(&self.destination.join(MANIFEST)).unwrap_or_default();
        for name in names_in(&self.destination)? {
            if old.files.iter().any(|entry| entry.name == name) {
                let path = self.destination.join(name);
                fs::remove_file(&path).in_file(&path)?;
            }
        }
        // The manifest goes first, so that it lists whatever an interruption leaves behind.
        for name in [MANIFEST].into_iter().chain(names.iter().map(String::as_str)) {
            let path = self.destination.join(name);
            fs::rename(self.folder.join(name), &path).in_file(&path)?;
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // The next export clears whatever cannot be removed now.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// The files of the export in `folder` that are missing or not as its manifest says.
pub fn altered(folder: &Path) -> Vec<String> {
    let Ok(Manifest { files }) = read_json(&folder.join(MANIFEST)) else {
        return vec![MANIFEST.to_owned()];
    };
    let differs = |entry: &Entry| {
        !file_checksum(&folder.join(&entry.name)).is_ok_and(|sum| sum == entry.sha256)
    };
    files.into_par_iter().filter(differs).map(|entry| entry.name).collect()
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    let entries = fs::read_dir(folder).in_file(folder)?.map(|entry| entry.map(name));
    let mut names = entries.collect::<std::io::Result<Vec<_>>>().in_file(folder)?;
    names.sort();
    Ok(names)
}
