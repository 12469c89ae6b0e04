//! Stages, what is out of date, and the output folder. A stage first runs the stages that it needs.

mod check;
mod common_ground;
mod compare;
mod cost;
mod design;
mod evaluate;
mod lock;
mod report;
mod shard_files;
mod shards;
mod shop;
mod stage;
mod start;
mod tolerance;

pub use check::{Check, Gap, check};
pub use compare::{Contender, Contest};
pub use cost::Cost;
pub use design::{Existing, Made};
pub use lock::Access;
pub use stage::to_json;
pub use tolerance::Replay;

use crate::data::{self, Images, Split};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::progress::Progress;
use std::cell::{OnceCell, RefCell};
use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

/// One profile and its output folder.
pub struct Pipeline<'a> {
    pub profile: Profile,
    out: PathBuf,
    existing: Existing,
    progress: &'a dyn Progress,
    engine: Engine,
    made: OnceCell<Made>,
    test_images: OnceCell<Option<Images>>,
    /// The stages that this run has done or reported on.
    seen: RefCell<HashSet<&'static str>>,
    _lock: Option<File>,
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl<'a> Pipeline<'a> {
    /// Takes the folder `out` for itself. `existing` says what becomes of a design that is there.
    pub fn new(
        profile: Profile,
        out: &Path,
        existing: Existing,
        engine: Engine,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        Self::open(profile, out, existing, Access::Alone, engine, progress)
    }

    /// As [`new`](Self::new), for commands that share a folder.
    pub fn open(
        profile: Profile,
        out: &Path,
        existing: Existing,
        access: Access,
        engine: Engine,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let lock = lock::lock(out, ".lock", access, progress)?;
        let (made, test_images) = (OnceCell::new(), OnceCell::new());
        Ok(Self {
            profile,
            out: out.to_owned(),
            existing,
            progress,
            engine,
            made,
            test_images,
            seen: RefCell::default(),
            _lock: lock,
        })
    }

    /// The output folder.
    pub fn out(&self) -> &Path {
        &self.out
    }

    /// `None` for masks that shape a beam.
    fn images(&self, split: Split) -> Result<Option<Images>> {
        let Some(settings) = &self.profile.data else { return Ok(None) };
        let images = data::load(settings, split, self.progress)?;
        let classes = self.profile.network.readout.classes;
        if images.class_names.len() != classes {
            let (source, found) = (&settings.source, images.class_names.len());
            return Err(Error::Invalid(format!(
                "detectors.corners: places detectors for {classes} classes but {source} has {found}; give each class its own, or leave corners out"
            )));
        }
        Ok(Some(images))
    }

    fn test_images(&self) -> Result<Option<&Images>> {
        Ok(once(&self.test_images, || self.images(Split::Test))?.as_ref())
    }

    /// What the results on test images depend on, beside the design.
    fn test_identity(&self) -> String {
        self.profile
            .data
            .as_ref()
            .map_or(String::new(), |data| format!("{data:?} {}", data::fingerprint(data)))
    }
}
