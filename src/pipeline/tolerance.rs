//! The `tolerance` stage, and the replay of one trial.

use super::Pipeline;
use super::evaluate::read_plane;
use super::names::{self, LEDGER, TOLERANCE, TRIALS};
use crate::data::{Images, Split};
use crate::design::Network;
use crate::error::{Error, Result};
use crate::evaluate::Evaluation;
use crate::files::write_csv;
use crate::report::write_trial;
use crate::score::Score;
use crate::table::facts;
use crate::tolerance::{Build, Compensation, Findings, Ledger, Outcome, Study, ToleranceSettings};
use crate::units::significant;
use serde::Serialize;
use std::path::Path;

/// One Monte Carlo trial, run again and written out like an evaluation.
#[derive(Clone, Debug, Serialize)]
pub struct Replay {
    pub trial: usize,
    /// Its images start at this one, from 0, and go on from the first after the last.
    pub first_image: usize,
    #[serde(flatten)]
    pub evaluation: Evaluation,
    pub draws: serde_json::Map<String, serde_json::Value>,
    pub compensation: Option<Compensation>,
    pub folder: String,
}

/// A row for each trial, with its score and its draws.
pub(super) fn write_trials(
    path: &Path,
    network: &Network,
    settings: &ToleranceSettings,
    outcomes: &[Outcome],
) -> Result<()> {
    let columns = |(trial, outcome): (u64, &Outcome)| {
        let score = &outcome.score;
        let mut columns = vec![
            ("trial".to_owned(), trial as f64),
            (network.merit().to_owned(), score.accuracy),
            ("efficiency".to_owned(), score.efficiency),
        ];
        columns.extend(network.classifies().then(|| ("contrast".to_owned(), score.contrast)));
        columns.extend(settings.draw(network, trial).columns());
        if let Some(compensation) = &outcome.compensation {
            columns.extend(
                ["x", "y", "z"]
                    .iter()
                    .map(|axis| format!("compensator_{axis}_m"))
                    .zip(compensation.movement),
            );
            columns.extend(
                compensation
                    .gains
                    .iter()
                    .enumerate()
                    .map(|(detector, &gain)| (format!("gain{}", detector + 1), gain.into())),
            );
        }
        columns
    };
    let header = outcomes
        .first()
        .map(|first| columns((0, first)).into_iter().map(|column| column.0).collect());
    let rows = (0..)
        .zip(outcomes)
        .map(|trial| columns(trial).into_iter().map(|column| column.1.to_string()).collect());
    write_csv(path, header.into_iter().chain(rows))
}

impl Pipeline<'_> {
    /// The last training images, which are the validation images as far as those go.
    fn calibration_images(&self, settings: &ToleranceSettings) -> Result<Option<Images>> {
        let images = if settings.compensators.any() { self.images(Split::Train)? } else { None };
        Ok(images.map(|images| {
            images.select(images.len().saturating_sub(settings.compensators.images)..images.len())
        }))
    }

    /// Opens a file of trials. One with any of another model of the physics is first set aside.
    pub(super) fn ledger(&self, file: &str) -> Result<Ledger> {
        let (trials, other_models) = Ledger::read(&self.folder.path(file))?;
        if other_models > 0 && self.folder.withdraw(file)? {
            self.progress.note(&format!(
                "{other_models} trials were run under another model of the physics, and are not counted"
            ));
        }
        let ledger = Ledger::open(&self.folder.journal(file, self.subject()?)?)?;
        ledger.add(trials).map(|()| ledger)
    }

    /// Gives `work` a study that keeps nothing on disk.
    pub(super) fn unrecorded_study<T>(
        &self,
        settings: &ToleranceSettings,
        work: impl FnOnce(Study) -> Result<T>,
    ) -> Result<T> {
        let calibration = self.calibration_images(settings)?;
        let (design, test) = (self.design()?, self.test_images()?);
        let perfect = self.perfect_readings()?;
        let study =
            Study::new(&self.engine, design, settings, test, calibration.as_ref(), perfect)?;
        work(study.recorded(Ledger::default(), self.progress))
    }

    /// Gives `work` a study whose trials are kept in the output folder.
    pub(super) fn study<T>(
        &self,
        settings: &ToleranceSettings,
        work: impl FnOnce(&Study) -> Result<T>,
    ) -> Result<T> {
        self.unrecorded_study(settings, |mut study| {
            study.ledger = self.ledger(LEDGER)?;
            work(&study)
        })
    }

    pub(super) fn study_key(&self, settings: &ToleranceSettings) -> Result<String> {
        let test = &self.test_set()?.checksum;
        let calibration = self.calibration_images(settings)?.map(|images| images.checksum());
        self.stage_key(&(test, calibration, settings))
    }

    /// The studies that the profile's `[tolerance]` asks for.
    pub fn tolerance(&self) -> Result<Findings> {
        let settings = &self.profile.tolerance;
        let key = self.study_key(settings)?;
        self.stage(TOLERANCE, &key, |out| {
            self.evaluate()?;
            self.folder.withdraw_if(|name, last| names::is_replay(name) && last.key != key)?;
            self.study(settings, |study| {
                let (findings, outcomes) = study.run()?;
                write_trials(&out.join(TRIALS), &self.profile.network, settings, &outcomes)?;
                self.write_summary(&out.join(TOLERANCE), &findings)?;
                Ok(findings)
            })
        })
    }

    /// The Monte Carlo trials, which come from the ledger once they have run.
    pub(super) fn trial_scores(&self) -> Result<Vec<Score>> {
        let (_, outcomes) = self.study(&self.profile.tolerance, |study| study.monte_carlo())?;
        Ok(outcomes.into_iter().map(|outcome| outcome.score).collect())
    }

    /// Runs trial number `trial` again, or the worst one for `None`.
    pub fn replay(&self, trial: Option<usize>) -> Result<Replay> {
        let trial =
            trial.map_or_else(|| Ok::<_, Error>(self.tolerance()?.monte_carlo.worst_trial), Ok)?;
        let (name, images) = (names::replay(trial), self.test_images()?);
        let settings = &self.profile.tolerance;
        let replay = |out: &Path, study: Study| {
            let folder = out.join(&name);
            let draw = study.draw(trial as u64);
            let columns = draw.columns();
            let shown = study.baseline.turn(trial as u64, study.trial_images());
            let Build { scene, readings, outcome } = study.build(draw, &shown, None)?;
            let own = images.map(|images| images.select(shown.iter().copied()));
            let evaluation = Evaluation::new(&scene, outcome.score, &readings, own.as_ref());
            self.write_build(&folder, &scene, &readings, images)?;
            let drew = columns.iter().map(|(name, value)| (name.as_str(), significant(*value, 4)));
            let (title, plane) =
                (format!("{}, trial {trial}", self.profile.name), read_plane(&folder)?);
            write_trial(
                &title,
                scene.design,
                &evaluation,
                &plane,
                facts("As drawn", drew),
                self.provenance_warnings()?,
                &folder,
            )?;
            let replay = Replay {
                trial,
                first_image: shown[0],
                evaluation,
                draws: columns.into_iter().map(|(name, value)| (name, value.into())).collect(),
                compensation: outcome.compensation,
                folder: self.folder.path(&name).display().to_string(),
            };
            self.write_summary(&folder, &replay)?;
            Ok(replay)
        };
        self.publish(&name, &self.study_key(settings)?, |out| {
            self.unrecorded_study(settings, |study| replay(out, study))
        })
    }
}
