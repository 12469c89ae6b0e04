//! One design on the bench: what every kind of study runs its trials through.

use super::scans::Scans;
use super::{Identity, Ledger, Limits, MODEL, Outcome, ToleranceSettings, design_checksum, ledger};
use crate::data::Images;
use crate::design::Design;
use crate::design::errors::{Draw, ErrorModel};
use crate::engine::{Engine, Scene};
use crate::error::{Error, Result};
use crate::files::checksum_of;
use crate::progress::{Progress, Silent};
use crate::score::{Baseline, Score, Scorer};
use ndarray::Array2;
use rayon::prelude::*;

/// What is measured of each of some builds.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub images: usize,
    /// The limits for which each finds its least power.
    pub power_for: Option<Limits>,
}

/// A design, its test and its errors.
pub struct Study<'a> {
    pub engine: &'a Engine,
    pub design: &'a Design,
    pub settings: &'a ToleranceSettings,
    pub baseline: Baseline<'a>,
    pub(super) calibration: Option<Scorer<'a>>,
    pub(super) scans: Scans,
    identity: Identity,
    /// How many trials run side by side.
    batch: usize,
    pub(crate) ledger: Ledger,
    pub(super) progress: &'a dyn Progress,
}

impl<'a> Study<'a> {
    /// `test` is `None` for masks that shape a beam. Compensators are chosen on `calibration`,
    /// which must not hold test images. `perfect` holds the readings without errors, if they are known.
    pub fn new(
        engine: &'a Engine,
        design: &'a Design,
        settings: &'a ToleranceSettings,
        test: Option<&'a Images>,
        calibration: Option<&'a Images>,
        perfect: Option<Array2<f32>>,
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
        let identity = Identity {
            version: env!("CARGO_PKG_VERSION").into(),
            model: Some(MODEL),
            design: design_checksum(design),
            images: checksum_of(&[test, calibration].map(|set| set.map(Images::checksum))),
            settings: checksum_of(settings),
        };
        let sources = test.map_or(1, |images| images.pixels.len() / images.len().max(1));
        Ok(Self {
            baseline: Baseline::new(engine, design, test, perfect)?,
            calibration: calibration
                .map(|images| Scorer::classify(network, images, settings.compensators.images)),
            scans: Scans::new(settings, network),
            identity,
            batch: engine.side_by_side(&Scene::with(design, settings.draw(network, 0)), sources),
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

    pub(crate) fn identity(&self) -> Identity {
        self.identity.clone()
    }

    /// The draw of Monte Carlo trial number `trial`.
    pub fn draw(&self, trial: u64) -> Draw {
        self.settings.draw(&self.design.network, trial)
    }

    /// So many images, as far as there are any.
    pub(super) fn scope(&self, images: usize) -> Scope {
        Scope { images: images.min(self.baseline.images()), power_for: None }
    }

    /// How many images each Monte Carlo trial is shown.
    pub fn trial_images(&self) -> usize {
        self.scope(self.settings.images.unwrap_or(self.design.network.usual_images())).images
    }

    /// For the studies with many points.
    pub(super) fn scan(&self) -> Scope {
        self.scope(self.settings.scan_images.min(self.trial_images()))
    }

    fn trial(&self, scope: Scope, errors: &ErrorModel, trial: u64) -> Result<Outcome> {
        let (Identity { design, images, .. }, seed) = (&self.identity, self.settings.seed);
        let bench = (design, images, self.settings.compensators, scope.images, scope.power_for);
        let power = errors.beam_power.filter(|_| errors.has_noise());
        self.ledger.outcome(ledger::key(&(bench, &errors.sources, power, seed, trial)), || {
            let draw = errors.draw(&self.design.network, seed, trial);
            Ok(self.build(draw, &self.baseline.turn(trial, scope.images), scope.power_for)?.outcome)
        })
    }

    /// The score with no errors.
    pub(super) fn nominal(&self) -> Result<&Score> {
        Ok(&self.baseline.perfect()?.score)
    }

    /// The outcome of each of `builds`, which are errors and a trial's number, in their order. They
    /// run a batch at a time as they are asked for.
    pub(super) fn outcomes<'s>(
        &'s self,
        scope: Scope,
        mut builds: impl Iterator<Item = (&'s ErrorModel, u64)> + 's,
    ) -> impl Iterator<Item = Result<Outcome>> + 's {
        let next_batch = move || {
            let count = if self.baseline.is_unprepared(scope.images) { 1 } else { self.batch };
            let batch: Vec<_> = builds.by_ref().take(count).collect();
            let run = batch.par_iter().map(|&(errors, trial)| self.trial(scope, errors, trial));
            (!batch.is_empty()).then(|| run.collect::<Vec<_>>())
        };
        std::iter::from_fn(next_batch).flatten()
    }

    /// The scores of all `builds`, with progress under the name `task`.
    pub(super) fn run_all(
        &self,
        task: &str,
        scope: Scope,
        builds: Vec<(&ErrorModel, u64)>,
    ) -> Result<Vec<Score>> {
        let total = builds.len() as u64;
        let counted = |(done, outcome): (u64, Result<Outcome>)| {
            self.progress.advance(task, done, total);
            Ok(outcome?.score)
        };
        (1..).zip(self.outcomes(scope, builds.into_iter())).map(counted).collect()
    }

    /// The scores behind one point of a curve. Every point has the same draws, scaled.
    pub(super) fn scan_scores(&self, scope: Scope, errors: &ErrorModel) -> Result<Vec<Score>> {
        let (errors, trials) = self.settings.scan_builds(errors);
        if errors.is_empty() {
            return Ok(vec![self.nominal()?.clone()]);
        }
        let outcomes = self.outcomes(scope, (0..trials).map(|trial| (&errors, trial)));
        outcomes.map(|outcome| Ok(outcome?.score)).collect()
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
