//! Training or importing the design, without ever replacing a trained one unasked.

use super::start::{first_parameters, refuse_start};
use super::{Pipeline, once};
use crate::data::{self, Images, Source, Split};
use crate::design::{Archive, Design, Parameters};
use crate::error::{Error, InFile, Result};
use crate::files::file_checksum;
use crate::import;
use crate::profile::{Change, Reach};
use crate::train::{Checkpoint, Epoch, TrainSettings, Trainer};
use std::fs;
use std::path::{Path, PathBuf};

const TRAINING_FILES: &str = "training_files";
const CLASSES: &str = "classes";

/// What to do when the folder holds a trained design and the profile has changed since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Stop if training would now give other masks.
    #[default]
    MustMatch,
    /// Stop only if the masks were trained for another geometry.
    MustFit,
    /// Use the masks as they are.
    Keep,
    /// Make the design anew, and keep the old one beside it.
    Replace,
}

/// The design in the output folder.
pub struct Made {
    pub design: Design,
    pub path: PathBuf,
    /// Empty for masks that were only imported.
    pub history: Vec<Epoch>,
    pub(super) checksum: String,
}

pub(super) fn listed(changes: &[&Change]) -> String {
    let shown: Vec<String> = changes.iter().take(4).map(ToString::to_string).collect();
    shown.join(", ") + if changes.len() > 4 { " and more" } else { "" }
}

/// The first `name.N.npz` beside `path` that is free.
fn spare_name(path: &Path) -> PathBuf {
    (1..)
        .map(|number| path.with_extension(format!("{number}.npz")))
        .find(|spare| !spare.exists())
        .unwrap_or_default()
}

impl Pipeline<'_> {
    /// The design: the one in the folder if it still holds, or else a new one.
    pub fn made(&self) -> Result<&Made> {
        once(&self.made, || {
            let path = self.design_path();
            let trained = path.exists() && self.is_trained(&path)?;
            if !trained || self.existing == Existing::Replace {
                let (archive, checkpoint) = (self.make()?, self.checkpoint_path());
                if trained {
                    self.set_design_aside()?;
                }
                archive.save(&path)?;
                if self.profile.train.is_some() {
                    fs::remove_file(&checkpoint).in_file(&checkpoint)?;
                }
            }
            let (archive, network) = (Archive::open(&path)?, self.profile.network.clone());
            let parameters = archive.parameters("", &network)?;
            let checksum = parameters.checksum();
            Ok(Made {
                history: Epoch::stored_in(&archive)?,
                design: Design { network, parameters },
                checksum,
                path,
            })
        })
    }

    /// Moves the folder's design, if there is one, to a spare name, so that the next command makes it anew.
    pub fn set_design_aside(&self) -> Result<()> {
        let path = self.design_path();
        if path.exists() {
            let spare = spare_name(&path);
            fs::rename(&path, &spare).in_file(&spare)?;
            self.progress.note(&format!("the design that was replaced is now {}", spare.display()));
        }
        Ok(())
    }

    /// The masks of [`made`](Self::made), in the profile's network.
    pub fn design(&self) -> Result<&Design> {
        Ok(&self.made()?.design)
    }

    /// Whether the design at `path` was trained. It fails if so and the profile has changed too much.
    fn is_trained(&self, path: &Path) -> Result<bool> {
        let archive = Archive::open(path)?;
        let (mut changes, trained) = self.profile.changes_since(&archive.text("profile")?, path)?;
        changes.extend(self.changed_classes(&archive)?);
        if trained && self.existing == Existing::MustMatch {
            let images = if self.has_own_images() { self.images(Split::Train)? } else { None };
            changes.extend(self.changed_files(&archive, &self.training_files(images.as_ref()))?);
        }
        let stops = |change: &&Change| match self.existing {
            Existing::MustMatch => change.reach != Reach::Process,
            Existing::MustFit => change.reach == Reach::Geometry,
            Existing::Keep | Existing::Replace => false,
        };
        let (stopping, other): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(stops);
        if trained && !stopping.is_empty() {
            return Err(Error::Failed(format!(
                "{} was trained before this changed: {}. Add --retrain to make it anew (the old one is kept), --keep-design to use it as it is, or give another --out",
                path.display(),
                listed(&stopping)
            )));
        }
        if trained && self.existing != Existing::Replace {
            self.progress.note(&match other.is_empty() {
                true => "design: up to date".to_owned(),
                false => format!("design: kept, though it was trained before these keys changed: {}. --retrain trains for them", listed(&other)),
            });
        }
        Ok(trained)
    }

    /// The masks of `[import]`, before any repair.
    pub(super) fn imported(&self) -> Result<Option<Design>> {
        let network = &self.profile.network;
        let design = |settings| {
            Ok(Design {
                parameters: import::parameters(settings, network)?,
                network: network.clone(),
            })
        };
        self.profile.import.as_ref().map(design).transpose()
    }

    /// Changes when the files of `[import]` do.
    pub(super) fn import_identity(&self) -> String {
        let files = self.profile.import.iter().flat_map(|import| import.all_files());
        files.map(|file| file_checksum(&file).unwrap_or_default()).collect()
    }

    fn has_own_images(&self) -> bool {
        self.profile.data.as_ref().is_some_and(|data| matches!(data.source, Source::Path(_)))
    }

    /// A checksum of the training images, if they are the user's own, and of the first masks.
    fn training_files(&self, images: Option<&Images>) -> String {
        let own = images.filter(|_| self.has_own_images());
        let start = self.profile.train.as_ref().and_then(|train| train.start.as_ref());
        own.map_or(String::new(), Images::checksum)
            + &self.import_identity()
            + &start.and_then(|file| file_checksum(file).ok()).unwrap_or_default()
    }

    fn changed_files(&self, archive: &Archive, files: &str) -> Result<Option<Change>> {
        let starts = self.profile.train.as_ref().is_some_and(|train| train.start.is_some());
        let keys = [
            (self.has_own_images(), "data.source"),
            (self.profile.import.is_some(), "import.files"),
            (starts, "train.start"),
        ];
        let keys: Vec<&str> = keys.iter().filter(|key| key.0).map(|key| key.1).collect();
        let key = format!("the files of {}, which are altered or gone", keys.join(" or "));
        let change = Change { key, was: None, now: None, reach: Reach::Training };
        Ok((!keys.is_empty() && archive.text(TRAINING_FILES)? != files).then_some(change))
    }

    /// The user's own classes in the order of their detectors, which a renamed folder can change.
    fn own_classes(&self) -> Result<Option<String>> {
        let own = self.profile.data.as_ref().filter(|_| self.has_own_images());
        own.map(|data| Ok(serde_json::json!(data::class_names(data)?).to_string())).transpose()
    }

    fn changed_classes(&self, archive: &Archive) -> Result<Option<Change>> {
        if !archive.has(CLASSES) {
            return Ok(None);
        }
        let (was, now) = (Some(archive.text(CLASSES)?), self.own_classes()?);
        let key = "the names or the order of the classes".to_owned();
        Ok((now.is_some() && now != was).then_some(Change {
            key,
            was,
            now,
            reach: Reach::Geometry,
        }))
    }

    fn make(&self) -> Result<Archive> {
        let resolved = self.profile.resolved()?;
        if let Some(settings) = &self.profile.train {
            return self.train(settings, &resolved);
        }
        let design = self
            .imported()?
            .ok_or_else(|| Error::Invalid("the profile has neither [train] nor [import]".into()))?;
        Ok(Archive::of(&design, &resolved))
    }

    pub(super) fn first_parameters(&self, settings: &TrainSettings) -> Result<Parameters> {
        let [start, own] = [settings.start.clone(), Some(self.design_path())]
            .map(|path| path?.canonicalize().ok());
        if start.is_some() && start == own {
            return Err(refuse_start("this run would replace the file that it starts from"));
        }
        first_parameters(&self.profile, settings)
    }

    pub(super) fn design_path(&self) -> PathBuf {
        self.out.join("design.npz")
    }

    fn checkpoint_path(&self) -> PathBuf {
        self.out.join("checkpoint.npz")
    }

    /// The checkpoint of this very run, if there is one. Another run's is moved aside.
    fn checkpoint(&self, files: &str) -> Result<Option<Checkpoint>> {
        let path = self.checkpoint_path();
        if !path.exists() {
            return Ok(None);
        }
        let archive = Archive::open(&path)?;
        let (mut changes, _) = self.profile.changes_since(&archive.text("profile")?, &path)?;
        changes.extend(self.changed_files(&archive, files)?);
        if changes.is_empty() {
            let checkpoint = Checkpoint::from_archive(&archive, &self.profile.network)?;
            self.progress.note(&format!("resuming after epoch {}", checkpoint.history.len()));
            return Ok(Some(checkpoint));
        }
        let spare = spare_name(&path);
        fs::rename(&path, &spare).in_file(&path)?;
        let changes = listed(&changes.iter().collect::<Vec<_>>());
        self.progress.note(&format!(
            "starting afresh because of {changes}; the old checkpoint is now {}",
            spare.display()
        ));
        Ok(None)
    }

    fn train(&self, settings: &TrainSettings, resolved: &str) -> Result<Archive> {
        let (network, seed) = (&self.profile.network, self.profile.seed);
        let parameters = self.first_parameters(settings)?;
        let mut images = self
            .images(Split::Train)?
            .ok_or_else(|| Error::Invalid("training needs [data]".into()))?;
        let files = self.training_files(Some(&images));
        let validation = settings.hold_out(&mut images)?;
        let start = self
            .checkpoint(&files)?
            .unwrap_or_else(|| Checkpoint::new(Design { network: network.clone(), parameters }));
        self.progress.note(&format!(
            "training on {} images, with {} held out for validation",
            images.len(),
            validation.len()
        ));
        let trainer = Trainer {
            engine: &self.engine,
            settings,
            seed,
            images: &images,
            validation: &validation,
            progress: self.progress,
        };
        let stamped = |mut archive: Archive| {
            archive.put_text(TRAINING_FILES, &files);
            archive
        };
        let finished = trainer
            .run(start, |state| stamped(state.archive(resolved)).save(&self.checkpoint_path()))?;
        let mut archive = Archive::of(&finished.design, resolved);
        Epoch::store(&finished.history, &mut archive);
        self.own_classes()?.inspect(|classes| archive.put_text(CLASSES, classes));
        Ok(stamped(archive))
    }

    /// Writes the masks as `.npy`, `.mat` and CSV.
    pub fn masks(&self) -> Result<()> {
        self.stage("masks", "", super::stage::Redo::IfFilesAreMissing, |folder| {
            import::write_masks(self.design()?, folder)
        })
    }
}
