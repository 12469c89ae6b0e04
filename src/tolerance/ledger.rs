//! Every trial that has run, kept so that none runs twice.

use super::Outcome;
use crate::error::{InFile, Result};
use crate::files::read_text;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Outcomes by a checksum of all that they depend on. On disk it is one line for each, appended as
/// it ends, so a kill loses only the trial that was running and more trials extend a study.
#[derive(Default)]
pub struct Ledger {
    known: Mutex<HashMap<String, Outcome>>,
    file: Option<(File, PathBuf)>,
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).in_file(path)?;
        let mut file = File::options().create(true).append(true).open(path).in_file(path)?;
        let text = read_text(path)?;
        // A line that a kill cut short does not parse, and must not swallow the next one.
        if !text.is_empty() && !text.ends_with('\n') {
            file.write_all(b"\n").in_file(path)?;
        }
        let known = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        Ok(Self { known: Mutex::new(known), file: Some((file, path.to_owned())) })
    }

    /// The outcome under `key`, from `run` if it is not known.
    pub fn outcome(&self, key: String, run: impl FnOnce() -> Outcome) -> Result<Outcome> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = known().get(&key) {
            return Ok(outcome.clone());
        }
        let outcome = run();
        if let Some((file, path)) = &self.file {
            let line = serde_json::to_string(&(&key, &outcome)).in_file(path)? + "\n";
            (&*file).write_all(line.as_bytes()).in_file(path)?;
        }
        known().insert(key, outcome.clone());
        Ok(outcome)
    }
}
