//! The `tolerance` stage, and the replay of one trial.

use super::Pipeline;
use super::evaluate::read_plane;
use super::stage::Redo;
use crate::data::{Images, Split};
use crate::error::{Error, Result};
use crate::evaluate::Evaluation;
use crate::files::write_csv;
use crate::report::write_trial;
use crate::score::Score;
use crate::table::facts;
use crate::tolerance::{Compensation, Findings, Ledger, Outcome, Study, ToleranceSettings};
use crate::units::significant;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// One Monte Carlo trial, run again and written out like an evaluation.
#[derive(Clone, Debug, Serialize)]
pub struct Replay {
    pub trial: usize,
    #[serde(flatten)]
    pub evaluation: Evaluation,
    pub draws: serde_json::Map<String, serde_json::Value>,
    pub compensation: Option<Compensation>,
    pub folder: String,
}

impl Pipeline<'_> {
    /// The last training images, which are the validation images as far as those go.
    fn calibration_images(&self, settings: &ToleranceSettings) -> Result<Option<Images>> {
        let images = if settings.compensators.any() { self.images(Split::Train)? } else { None };
        Ok(images.map(|images| {
            images.select(images.len().saturating_sub(settings.compensators.images)..images.len())
        }))
    }

    pub(super) fn ledger_path(&self) -> PathBuf {
        self.out.join("tolerance/ledger.jsonl")
    }

    /// Gives `work` a study that keeps nothing on disk.
    pub(super) fn unrecorded_study<T>(
        &self,
        settings: &ToleranceSettings,
        work: impl FnOnce(Study) -> Result<T>,
    ) -> Result<T> {
        let calibration = self.calibration_images(settings)?;
        let (design, test) = (self.design()?, self.test_images()?);
        let study = Study::new(&self.engine, design, settings, test, calibration.as_ref())?;
        work(study.recorded(Ledger::default(), self.progress))
    }

    /// Gives `work` a study whose trials are kept in the output folder.
    pub(super) fn study<T>(
        &self,
        settings: &ToleranceSettings,
        work: impl FnOnce(&Study) -> Result<T>,
    ) -> Result<T> {
        self.unrecorded_study(settings, |mut study| {
            study.ledger = Ledger::open(&self.ledger_path())?;
            work(&study)
        })
    }

    pub(super) fn study_inputs(&self, settings: &ToleranceSettings) -> String {
        format!("{} {settings:?}", self.test_identity())
    }

    /// The studies that the profile's `[tolerance]` asks for.
    pub fn tolerance(&self) -> Result<Findings> {
        let settings = &self.profile.tolerance;
        self.stage("tolerance", &self.study_inputs(settings), Redo::IfFilesAreMissing, |folder| {
            self.study(settings, |study| {
                let (findings, outcomes) = study.run()?;
                self.write_trials(&folder.join("trials.csv"), settings, &outcomes)?;
                self.write_summary(folder, &findings)?;
                Ok(findings)
            })
        })
    }

    /// The Monte Carlo trials, which come from the ledger once they have run.
    pub(super) fn trial_scores(&self) -> Result<Vec<Score>> {
        let (_, outcomes) = self.study(&self.profile.tolerance, |study| study.monte_carlo())?;
        Ok(outcomes.into_iter().map(|outcome| outcome.score).collect())
    }

    pub(super) fn write_trials(
        &self,
        path: &Path,
        settings: &ToleranceSettings,
        outcomes: &[Outcome],
    ) -> Result<()> {
        let columns = |(trial, outcome): (u64, &Outcome)| {
            let score = &outcome.score;
            let mut columns = vec![
                ("trial".to_owned(), trial as f64),
                (self.profile.network.merit().to_owned(), score.accuracy),
                ("efficiency".to_owned(), score.efficiency),
            ];
            columns.extend(
                self.profile.network.classifies().then(|| ("contrast".to_owned(), score.contrast)),
            );
            columns.extend(settings.draw(&self.profile.network, trial).columns());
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

    /// Runs trial number `trial` again, or the worst one for `None`.
    pub fn replay(&self, trial: Option<usize>) -> Result<Replay> {
        let trial =
            trial.map_or_else(|| Ok::<_, Error>(self.tolerance()?.monte_carlo.worst_trial), Ok)?;
        let (folder, images) =
            (self.out.join(format!("tolerance/trial-{trial}")), self.test_images()?);
        self.study(&self.profile.tolerance, |study| {
            let draw = study.draw(trial as u64);
            let columns = draw.columns();
            let (scene, shares, outcome) = study.build(&study.full, draw);
            let evaluation = Evaluation {
                score: outcome.score,
                ..Evaluation::new(&self.engine, &scene, &study.full, &shares, images)
            };
            self.write_build(&folder, &scene, &shares, images)?;
            let drew = columns.iter().map(|(name, value)| (name.as_str(), significant(*value, 4)));
            let (title, plane) =
                (format!("{}, trial {trial}", self.profile.name), read_plane(&folder)?);
            write_trial(
                &title,
                scene.design,
                &evaluation,
                &plane,
                facts("As drawn", drew),
                &folder,
            )?;
            let replay = Replay {
                trial,
                evaluation,
                draws: columns.into_iter().map(|(name, value)| (name, value.into())).collect(),
                compensation: outcome.compensation,
                folder: folder.display().to_string(),
            };
            self.write_summary(&folder, &replay)?;
            Ok(replay)
        })
    }
}
