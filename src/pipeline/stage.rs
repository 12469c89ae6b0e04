//! Skipping a stage that is up to date.

use super::Pipeline;
use crate::design::Network;
use crate::error::{InFile, Result};
use crate::files::{checksum, read_json, write_json};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fs;
use std::path::Path;

/// Written last in a stage's folder, so it is there only if everything else is.
const STAMP: &str = ".stage.json";
pub(super) const SUMMARY: &str = "summary.json";

#[derive(Serialize, Deserialize)]
struct Stamp<T> {
    /// A checksum of everything that the stage depends on.
    key: String,
    files: Vec<String>,
    result: T,
}

/// What, besides a changed input, makes a stage run again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Redo {
    Never,
    IfFilesAreMissing,
    Always,
}

/// The names of the visible files in `folder`, sorted.
pub(super) fn files_in(folder: &Path) -> Vec<String> {
    let entries =
        fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().is_file());
    let mut names: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| !name.starts_with('.'))
        .collect();
    names.sort();
    names
}

/// Removes those of `names` that are in `folder`.
pub(super) fn remove_stale(folder: &Path, names: &[&str]) -> Result<()> {
    let mut stale = names.iter().map(|name| folder.join(name)).filter(|file| file.exists());
    stale.try_for_each(|file| fs::remove_file(&file).in_file(&file))
}

fn rename_accuracy(value: Value) -> Value {
    match value {
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key.replace("accuracy", "overlap"), rename_accuracy(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(rename_accuracy).collect(),
        other => other,
    }
}

/// A result as users' scripts read it. Masks that shape a beam have an overlap, not an accuracy.
pub fn to_json(network: &Network, result: &impl Serialize) -> Value {
    let value = serde_json::json!(result);
    if network.classifies() { value } else { rename_accuracy(value) }
}

impl Pipeline<'_> {
    pub(super) fn has_run(&self, stage: &str) -> bool {
        self.out.join(stage).join(STAMP).exists()
    }

    fn stage_key(&self, inputs: &str) -> Result<String> {
        let (version, network) = (env!("CARGO_PKG_VERSION"), &self.profile.network);
        Ok(checksum(format!("{version} {} {network:?} {inputs}", self.made()?.checksum)))
    }

    /// Whether the stage `name` has finished for this design and `inputs`.
    pub(super) fn is_up_to_date(&self, name: &str, inputs: &str) -> Result<bool> {
        Ok(self.stored::<IgnoredAny>(name, inputs, Redo::Never)?.is_some())
    }

    /// The last result of the stage `name`, unless it has to run again.
    pub(super) fn stored<T: DeserializeOwned>(
        &self,
        name: &str,
        inputs: &str,
        redo: Redo,
    ) -> Result<Option<T>> {
        let (folder, key) = (self.out.join(name), self.stage_key(inputs)?);
        let whole = |stamp: &Stamp<T>| match redo {
            Redo::Never => true,
            Redo::IfFilesAreMissing => stamp.files.iter().all(|file| folder.join(file).exists()),
            Redo::Always => false,
        };
        let stamp = read_json(&folder.join(STAMP)).ok();
        Ok(stamp.filter(|stamp| whole(stamp) && stamp.key == key).map(|stamp| stamp.result))
    }

    /// If a stage's work then fails, no summary stays to vouch for what has changed.
    pub(super) fn withdraw(&self, name: &str) -> Result<()> {
        remove_stale(&self.out.join(name), &[STAMP, SUMMARY])
    }

    /// The result of `work` in the folder `name`, or the last one if the design and `inputs` are the same.
    pub(super) fn stage<T: Serialize + DeserializeOwned>(
        &self,
        name: &'static str,
        inputs: &str,
        redo: Redo,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        if let Some(result) = self.stored(name, inputs, redo)? {
            if self.seen.borrow_mut().insert(name) {
                self.progress.note(&format!("{name}: up to date"));
            }
            return Ok(result);
        }
        let (folder, key) = (self.out.join(name), self.stage_key(inputs)?);
        self.withdraw(name)?;
        self.seen.borrow_mut().insert(name);
        let result = work(&folder)?;
        let stamp = Stamp { key, files: files_in(&folder), result };
        write_json(&folder.join(STAMP), &stamp)?;
        Ok(stamp.result)
    }

    pub fn to_json(&self, result: &impl Serialize) -> Value {
        to_json(&self.profile.network, result)
    }

    pub(super) fn write_summary(&self, folder: &Path, result: &impl Serialize) -> Result<()> {
        write_json(&folder.join(SUMMARY), &self.to_json(result))
    }
}
