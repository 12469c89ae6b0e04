//! Skipping a stage that is up to date.

use super::Pipeline;
use super::folder::{Record, Subject};
use super::names::SUMMARY;
use crate::design::Network;
use crate::error::Result;
use crate::files::{checksum_of, write_json};
use crate::tolerance::{MODEL, design_checksum};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use std::path::Path;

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
        self.folder.record(stage).is_some()
    }

    /// What the records of this design's files say that they are of.
    pub(super) fn subject(&self) -> Result<Subject> {
        Ok(Subject::Design(self.stored_design()?.identity.clone()))
    }

    /// A checksum of the design in the profile's network, and of a stage's other `inputs`.
    pub(super) fn stage_key(&self, inputs: &impl Serialize) -> Result<String> {
        let design = self.design()?;
        let design = self.design_checksum.get_or_init(|| design_checksum(design));
        Ok(checksum_of(&(env!("CARGO_PKG_VERSION"), MODEL, design, inputs)))
    }

    /// The last result of the stage `name`, if it is for `key` and its files are whole.
    pub(super) fn last_result<T: DeserializeOwned>(&self, name: &str, key: &str) -> Option<T> {
        let holds = |record: &Record| record.key == key && self.folder.changed(record).is_empty();
        serde_json::from_value(self.folder.record(name).filter(holds)?.result).ok()
    }

    pub(super) fn is_up_to_date(&self, name: &str, key: &str) -> bool {
        self.last_result::<IgnoredAny>(name, key).is_some()
    }

    pub(super) fn note_up_to_date(&self, name: &str) {
        if self.mentioned.borrow_mut().insert(name.to_owned()) {
            self.progress.note(&format!("{name}: up to date"));
        }
    }

    /// As [`last_result`](Self::last_result), and says so.
    pub(super) fn reuse<T: DeserializeOwned>(&self, name: &str, key: &str) -> Option<T> {
        self.last_result(name, key).inspect(|_| self.note_up_to_date(name))
    }

    /// Runs `work` in a stand-in for the output folder, and then replaces the stage's last files.
    pub(super) fn publish<T: Serialize>(
        &self,
        name: &str,
        key: &str,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        self.mentioned.borrow_mut().insert(name.to_owned());
        let record = Record { subject: self.subject()?, key: key.to_owned(), ..Record::default() };
        self.folder.publish(name, record, work)
    }

    /// The result of `work`, or the last one if that still holds.
    pub(super) fn stage<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        key: &str,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        if let Some(result) = self.reuse(name, key) {
            return Ok(result);
        }
        // If the work fails, no summary stays to vouch for what has changed.
        self.folder.withdraw(name)?;
        self.publish(name, key, work)
    }

    pub fn to_json(&self, result: &impl Serialize) -> Value {
        to_json(&self.profile.network, result)
    }

    pub(super) fn write_summary(&self, folder: &Path, result: &impl Serialize) -> Result<()> {
        write_json(&folder.join(SUMMARY), &self.to_json(result))
    }
}
