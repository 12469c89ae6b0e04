//! The files in `tolerance/shards`. A finished shard is one file, written whole or not at all.

use crate::error::{Error, InFile, Result};
use crate::files::{checksum, read_json, write_atomically};
use crate::tolerance::{Identity, Shard, Trials};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub(super) struct Finished {
    pub study: Identity,
    pub shard: Shard,
    pub trials: Trials,
}

/// With a checksum, since shards are copied between machines.
#[derive(Serialize, Deserialize)]
struct Sealed<T> {
    sha256: String,
    contents: T,
}

pub(super) struct ShardFiles {
    pub folder: PathBuf,
}

/// The name of a shard's files without their ending.
pub(super) fn stem(shard: Shard) -> String {
    shard.to_string().replace('/', "-of-")
}

impl Finished {
    fn checksum(&self) -> String {
        checksum(serde_json::to_string(self).unwrap_or_default())
    }
}

impl ShardFiles {
    pub fn in_output(out: &Path) -> Self {
        Self { folder: out.join("tolerance/shards") }
    }

    pub fn path(&self, shard: Shard) -> PathBuf {
        self.folder.join(stem(shard) + ".json")
    }

    /// Where a shard keeps its trials until it has all of them.
    pub fn ledger_path(&self, shard: Shard) -> PathBuf {
        self.folder.join(stem(shard) + ".unfinished.jsonl")
    }

    /// The shards that have a file, by its name.
    pub fn listed(&self) -> Vec<Shard> {
        let shard = |name: &String| name.strip_suffix(".json")?.replace("-of-", "/").parse().ok();
        super::stage::files_in(&self.folder).iter().filter_map(shard).collect()
    }

    /// Fails if there are shards of a split into any number but `count`.
    pub fn refuse_other_splits(&self, count: u16) -> Result<()> {
        match self.listed().iter().map(|shard| shard.count()).find(|&other| other != count) {
            None => Ok(()),
            Some(other) => Err(Error::file(
                &self.folder,
                format!(
                    "shards of a split into {other} do not go with a split into {count}; keep to one number, and remove *-of-{other}.json or *-of-{count}.json"
                ),
            )),
        }
    }

    pub fn write(&self, finished: &Finished) -> Result<()> {
        let sealed = Sealed { sha256: finished.checksum(), contents: finished };
        write_atomically(&self.path(finished.shard), |out| Ok(serde_json::to_writer(out, &sealed)?))
    }

    /// The file of `shard`, whichever study it is of.
    pub fn read(&self, shard: Shard) -> Result<Finished> {
        let path = self.path(shard);
        std::fs::File::open(&path).in_file(&path)?;
        let sealed = read_json::<Sealed<Finished>>(&path).ok();
        match sealed.filter(|sealed| sealed.sha256 == sealed.contents.checksum()) {
            None => Err(Error::file(&path, "is cut short or damaged")),
            Some(Sealed { contents, .. }) if contents.shard != shard => {
                Err(Error::file(&path, format!("holds shard {}", contents.shard)))
            }
            Some(sealed) => Ok(sealed.contents),
        }
    }

    /// The trials of `shard`, if it has finished for `study`.
    pub fn trials(&self, shard: Shard, study: &Identity) -> Result<Trials> {
        let finished = self.read(shard)?;
        match study.difference(&finished.study) {
            None => Ok(finished.trials),
            Some(other) => Err(Error::file(
                &self.path(shard),
                format!("is of a different study, with {other}"),
            )),
        }
    }
}
