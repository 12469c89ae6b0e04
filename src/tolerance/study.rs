//! One design on the bench: what every kind of study runs its trials through.

use super::{Compensation, Ledger, ToleranceSettings};
use crate::data::Images;
use crate::design::Design;
use crate::design::errors::{Draw, ErrorModel, Spread};
use crate::engine::{Engine, Scene};
use crate::error::{Error, Result};
use crate::files::checksum;
use crate::progress::{Progress, Silent};
use crate::score::{Exam, Score};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What one build did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub score: Score,
    pub compensation: Option<Compensation>,
}

/// A design, its test and its errors.
pub struct Study<'a> {
    pub engine: &'a Engine,
    pub design: &'a Design,
    pub settings: &'a ToleranceSettings,
    /// For the Monte Carlo trials.
    pub full: Exam<'a>,
    /// Fewer images, for the studies with many points.
    pub(super) scan: Exam<'a>,
    calibration: Option<Exam<'a>>,
    /// A checksum of the design, the images and the compensators.
    identity: String,
    ledger: Ledger,
    pub(super) progress: &'a dyn Progress,
}

impl<'a> Study<'a> {
    /// `test` is `None` for masks that shape a beam. Compensators are chosen on `calibration`,
    /// which must not hold test images.
    pub fn new(
        engine: &'a Engine,
        design: &'a Design,
        settings: &'a ToleranceSettings,
        test: Option<&'a Images>,
        calibration: Option<&'a Images>,
    ) -> Result<Self> {
        let network = &design.network;
        settings
            .errors
            .check(network)
            .map_err(|(kind, why)| Error::Invalid(format!("{}: {why}", kind.name())))?;
        if settings.compensators.any() && calibration.is_none() {
            return Err(Error::Invalid("compensators need calibration images".into()));
        }
        let calibration = calibration.filter(|_| settings.compensators.any());
        let (version, values) = (env!("CARGO_PKG_VERSION"), design.parameters.checksum());
        let identity = format!("{version} {network:?} {values} {:?}", settings.compensators);
        let images = settings.images.unwrap_or(network.usual_images());
        Ok(Self {
            full: Exam::new(engine, design, test, images),
            scan: Exam::new(engine, design, test, settings.scan_images.min(images)),
            calibration: calibration
                .map(|images| Exam::classify(network, images, settings.compensators.images)),
            identity: checksum(format!(
                "{identity} {:?}",
                [test, calibration].map(|set| set.map(Images::checksum))
            )),
            ledger: Ledger::default(),
            progress: &Silent,
            engine,
            design,
            settings,
        })
    }

    /// Keeps trials in `ledger` and reports to `progress`.
    pub fn recorded(self, ledger: Ledger, progress: &'a dyn Progress) -> Self {
        Self { ledger, progress, ..self }
    }

    /// The draw of Monte Carlo trial number `trial`.
    pub fn draw(&self, trial: u64) -> Draw {
        self.settings.errors.draw(&self.design.network, self.settings.seed, trial)
    }

    /// One build after its compensators, with the detectors' readings and the outcome.
    pub fn build(&self, exam: &Exam, draw: Draw) -> (Scene<'a>, Array2<f32>, Outcome) {
        let mut scene = Scene::with(self.design, draw);
        let compensation = self
            .calibration
            .as_ref()
            .map(|images| self.settings.compensators.adjust(self.engine, &mut scene, images));
        let mut shares = self.engine.detect(&scene, exam.stimuli());
        let mut score = exam.score_readings(self.engine, &scene, &shares);
        if let Some(compensation) = &compensation {
            // Gain is electronic: it changes the answers, not the light.
            shares *= &ndarray::aview1(&compensation.gains);
            score = Score {
                efficiency: score.efficiency,
                ..exam.score_readings(self.engine, &scene, &shares)
            };
        }
        (scene, shares, Outcome { score, compensation })
    }

    pub(super) fn trial(&self, exam: &Exam, errors: &ErrorModel, trial: u64) -> Result<Outcome> {
        let seed = self.settings.seed;
        let key = checksum(format!(
            "{} {} {errors:?} {seed} {trial}",
            self.identity,
            exam.stimuli().len()
        ));
        self.ledger.outcome(key[..24].to_owned(), || {
            self.build(exam, errors.draw(&self.design.network, seed, trial)).2
        })
    }

    /// The score with no errors.
    pub(super) fn nominal(&self, exam: &Exam) -> Result<Score> {
        Ok(self.trial(exam, &ErrorModel::default(), 0)?.score)
    }

    pub(super) fn scores(
        &self,
        exam: &Exam,
        errors: &ErrorModel,
        trials: Range<u64>,
    ) -> Result<Vec<Score>> {
        trials.map(|trial| Ok(self.trial(exam, errors, trial)?.score)).collect()
    }

    /// The scores behind one point of a curve. Every point has the same draws, scaled.
    pub(super) fn scan_scores(&self, errors: &ErrorModel) -> Result<Vec<Score>> {
        let errors =
            errors.with(errors.sources.iter().filter(|source| source.size != 0.0).cloned());
        if errors.is_empty() {
            return Ok(vec![self.nominal(&self.scan)?]);
        }
        let random = errors
            .sources
            .iter()
            .any(|source| source.spread != Spread::Fixed || source.kind.is_random());
        self.scores(
            &self.scan,
            &errors,
            0..if random { self.settings.scan_trials as u64 } else { 1 },
        )
    }

    /// `work` for each item, with progress under the name `task`.
    pub(super) fn each<T, U>(
        &self,
        task: &str,
        items: Vec<T>,
        work: impl Fn(T) -> Result<U>,
    ) -> Result<Vec<U>> {
        let total = items.len() as u64;
        let one = |(done, item): (u64, T)| {
            self.progress.advance(task, done, total);
            let result = work(item);
            self.progress.advance(task, done + 1, total);
            result
        };
        (0..).zip(items).map(one).collect()
    }
}
