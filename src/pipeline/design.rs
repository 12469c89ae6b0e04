//! Training or importing the design, without ever replacing a trained one unasked.

use super::cost::admit;
use super::folder::{Record, Subject};
use super::names::{CHECKPOINT, DESIGN, MASKS};
use super::provenance::{Provenance, listed};
use super::start::{first_parameters, refuse_start};
use super::{Pipeline, once};
use crate::data::Split;
use crate::design::{Archive, Design, Parameters};
use crate::error::{Error, Result};
use crate::import;
use crate::profile::{Change, Reach};
use crate::progress::Silent;
use crate::train::{Checkpoint, Epoch, TrainSettings, Trainer};
use std::path::PathBuf;

/// The record which says that a design is as its import left it.
const IMPORTED: &str = "imported";

/// What to do when the folder holds a trained design and the profile has changed since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Stop if training would now give other masks.
    #[default]
    MustMatch,
    /// Stop only if the masks were trained for another geometry or image set. An export stops for
    /// any change in the training images.
    MustFit,
    /// Use the masks as they are.
    Keep,
    /// Make the design anew, and keep the old one beside it.
    Replace,
}

/// The design in the output folder.
pub struct StoredDesign {
    pub design: Design,
    pub path: PathBuf,
    /// Empty for masks that were only imported.
    pub history: Vec<Epoch>,
    /// [`Archive::identity`], which no later change of the profile alters.
    pub(super) identity: String,
    pub(super) provenance: Provenance,
    /// How the profile differs from what the design was trained for.
    pub(super) changes: Vec<Change>,
    /// What became of imported heights outside one wave.
    pub(super) wrapped: Option<String>,
}

impl Pipeline<'_> {
    /// The design: the one in the folder if it still holds, or else a new one.
    pub fn stored_design(&self) -> Result<&StoredDesign> {
        once(&self.stored_design, || {
            let (archive, changes) = match self.kept_design()? {
                Some(kept) => kept,
                None => (self.make()?, Vec::new()),
            };
            let (identity, network) = (archive.identity(), self.profile.network.clone());
            let parameters = archive.parameters("", &network)?;
            // The design may have been copied here, over another.
            self.clear_for(&identity, false)?;
            let (design, history) = (Design { network, parameters }, Epoch::stored_in(&archive)?);
            let untrained = self.profile.import.as_ref().filter(|_| history.is_empty());
            let wrapped = untrained.and_then(|settings| import::wrap_warning(settings, &design));
            wrapped.iter().for_each(|warning| self.progress.note(warning));
            Ok(StoredDesign {
                design,
                wrapped,
                path: self.folder.path(DESIGN),
                history,
                provenance: Provenance::read(&archive, &self.profile)?,
                identity,
                changes,
            })
        })
    }

    /// The masks of [`stored_design`](Self::stored_design), in the profile's network.
    pub fn design(&self) -> Result<&Design> {
        Ok(&self.stored_design()?.design)
    }

    /// Moves the folder's design, if there is one, to a spare name, so that the next command makes it anew.
    pub fn set_design_aside(&self) -> Result<()> {
        if self.folder.path(DESIGN).exists() {
            let spare = self.folder.renumber(DESIGN)?;
            self.progress.note(&format!("the design that was replaced is now {}", spare.display()));
        }
        Ok(())
    }

    pub(super) fn open_archive(&self, file: &str) -> Result<Option<Archive>> {
        let path = self.folder.path(file);
        path.exists().then(|| Archive::open(&path)).transpose()
    }

    pub(super) fn refuse_changes(&self, changes: &[&Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        Err(Error::Failed(format!(
            "{} was trained before this changed: {}. Add --retrain to make it anew (the old one is kept), --keep-design to use it as it is, or give another --out",
            self.folder.path(DESIGN).display(),
            listed(changes)
        )))
    }

    /// The folder's trained design, and what has changed since. It fails if that is too much.
    fn kept_design(&self) -> Result<Option<(Archive, Vec<Change>)>> {
        let Some(archive) = self.open_archive(DESIGN)? else { return Ok(None) };
        let provenance = Provenance::read(&archive, &self.profile)?;
        if !provenance.is_trained() || self.existing == Existing::Replace {
            return Ok(None);
        }
        let changes = self.changes_since(&provenance)?;
        let stops = |change: &&Change| match self.existing {
            Existing::MustMatch => change.reach != Reach::Process,
            Existing::MustFit => change.reach == Reach::Geometry,
            Existing::Keep | Existing::Replace => false,
        };
        let (stopping, other): (Vec<&Change>, Vec<&Change>) = changes.iter().partition(stops);
        self.refuse_changes(&stopping)?;
        self.progress.note(&match other.is_empty() {
            true => "design: up to date".to_owned(),
            false => format!("design: kept, though it was trained before this changed: {}. --retrain trains for it", listed(&other)),
        });
        Ok(Some((archive, changes)))
    }

    /// Takes away what was made of any design but `identity`. Files without a record go too if
    /// they must be of an earlier one, since this design `is_new`.
    fn clear_for(&self, identity: &str, is_new: bool) -> Result<()> {
        let is_stale = |_: &str, record: &Record| match &record.subject {
            Subject::Design(other) => other != identity,
            Subject::Unknown => is_new,
            Subject::None => false,
        };
        if !self.folder.is_glance() && self.folder.withdraw_if(is_stale)? {
            self.progress.note("removed the results of the earlier design");
        }
        Ok(())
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

    fn make(&self) -> Result<Archive> {
        let Some(settings) = &self.profile.train else { return self.import() };
        admit(&self.profile, &self.engine)?;
        let archive = self.train(settings)?;
        self.store(&archive, true)?;
        self.folder.discard(CHECKPOINT)?;
        Ok(archive)
    }

    fn import(&self) -> Result<Archive> {
        let design = self
            .imported()?
            .ok_or_else(|| Error::Invalid("the profile has neither [train] nor [import]".into()))?;
        let mut archive = Archive::of(&design, &self.profile.resolved()?);
        self.provenance_now(None)?.store(&mut archive);
        if !self.folder.is_glance() {
            // Each shard imports the masks for itself.
            let _turn = self.folder.reserve(DESIGN, &Silent)?;
            self.store(&archive, false)?;
            let subject = Subject::Design(archive.identity());
            self.folder.publish(IMPORTED, Record { subject, ..Record::default() }, |_| Ok(()))?;
        }
        Ok(archive)
    }

    /// Makes `archive` the folder's design. The old one is kept, unless an import gives it again.
    fn store(&self, archive: &Archive, is_trained: bool) -> Result<()> {
        let (old, identity) = (self.open_archive(DESIGN)?, archive.identity());
        if !is_trained && old.as_ref() == Some(archive) {
            return Ok(());
        }
        let old_identity = old.as_ref().map(Archive::identity);
        let is_other = old_identity.as_ref().is_some_and(|old| *old != identity);
        let imported = self.folder.record(IMPORTED).map(|record| record.subject);
        let is_precious = (is_other && imported != old_identity.map(Subject::Design))
            || old.is_some_and(|old| old.has("history"));
        self.clear_for(&identity, is_trained || is_other)?;
        if is_precious {
            self.set_design_aside()?;
        }
        self.folder.replace(DESIGN, |path| archive.save(path))
    }

    pub(super) fn first_parameters(&self, settings: &TrainSettings) -> Result<Parameters> {
        let [start, own] = [settings.start.clone(), Some(self.folder.path(DESIGN))]
            .map(|path| path?.canonicalize().ok());
        if start.is_some() && start == own {
            return Err(refuse_start("this run would replace the file that it starts from"));
        }
        self.folder.refuse_inputs_among(&[DESIGN, CHECKPOINT])?;
        first_parameters(&self.profile, settings)
    }

    /// The checkpoint of this very run, if there is one. Another run's is moved aside.
    fn checkpoint(&self) -> Result<Option<Checkpoint>> {
        let Some(archive) = self.open_archive(CHECKPOINT)? else { return Ok(None) };
        let provenance = Provenance::read(&archive, &self.profile)?;
        let mut changes = self.changes_since(&provenance)?;
        // An upgrade must not throw away a training that version 0.1.0 began.
        changes.retain(|change| {
            provenance.plate.is_some() || !self.profile.is_default_fidelity(change)
        });
        if changes.is_empty() {
            let checkpoint = Checkpoint::from_archive(&archive, &self.profile.network)?;
            self.progress.note(&format!("resuming after epoch {}", checkpoint.history.len()));
            return Ok(Some(checkpoint));
        }
        self.progress.note(&format!(
            "starting afresh because of {}; the old checkpoint is now {}",
            listed(&Vec::from_iter(&changes)),
            self.folder.renumber(CHECKPOINT)?.display()
        ));
        Ok(None)
    }

    fn train(&self, settings: &TrainSettings) -> Result<Archive> {
        let (network, seed) = (&self.profile.network, self.profile.seed);
        let parameters = self.first_parameters(settings)?;
        let resumed = self.checkpoint()?;
        let mut images = self
            .images(Split::Train)?
            .ok_or_else(|| Error::Invalid("training needs [data]".into()))?;
        let provenance = self.provenance_now(Some(&images))?;
        let validation = settings.hold_out(&mut images)?;
        let first = Design { network: network.clone(), parameters };
        let wrapped =
            self.profile.import.as_ref().and_then(|import| import::wrap_warning(import, &first));
        wrapped.iter().for_each(|warning| self.progress.note(warning));
        let start = resumed.unwrap_or_else(|| Checkpoint::new(first));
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
        let finished = trainer.run(start, |state| {
            let mut archive = state.archive(&provenance.profile);
            provenance.store(&mut archive);
            self.folder.replace(CHECKPOINT, |path| archive.save(path))
        })?;
        let mut archive = Archive::of(&finished.design, &provenance.profile);
        Epoch::store(&finished.history, &mut archive);
        provenance.store(&mut archive);
        Ok(archive)
    }

    /// Writes the masks as `.npy`, `.mat` and CSV.
    pub fn masks(&self) -> Result<()> {
        let (design, key) = (self.design()?, self.stage_key(&())?);
        let write =
            || self.publish(MASKS, &key, |out| import::write_masks(design, &out.join(MASKS)));
        self.reuse(MASKS, &key).map_or_else(write, Ok)
    }
}
