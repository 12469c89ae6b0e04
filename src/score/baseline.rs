//! The one perfect build, and every other build beside it on the same images.

use super::{Answers, Score, Scorer};
use crate::data::Images;
use crate::design::Design;
use crate::engine::{Detection, Engine, Route, Scene};
use crate::error::Result;
use crate::objective::{Estimator, lead, scores};
use ndarray::{Array2, Axis};
use std::sync::OnceLock;

/// A design without errors on all its test images.
pub struct Perfect {
    /// `[image, detector]`, as [`Engine::detect`] gives them.
    pub readings: Array2<f32>,
    /// `None` for masks that shape a beam.
    pub answers: Option<Answers>,
    pub score: Score,
}

/// A design and its test. The perfect build is simulated when it is first needed.
pub struct Baseline<'a> {
    engine: &'a Engine,
    design: &'a Design,
    pub scorer: Scorer<'a>,
    perfect: OnceLock<Perfect>,
    /// Made by the first build of a thick design that it would speed up.
    estimator: OnceLock<Estimator>,
}

/// Not `get_or_init` alone: a thread that waits on it could be handed the work that fills it.
fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|value| cell.get_or_init(|| value)), Ok)
}

impl<'a> Baseline<'a> {
    /// `images` is `None` for masks that shape a beam. `readings` are the perfect build's, if they
    /// are known.
    pub fn new(
        engine: &'a Engine,
        design: &'a Design,
        images: Option<&'a Images>,
        readings: Option<Array2<f32>>,
    ) -> Result<Self> {
        let scorer = Scorer::new(engine, design, images, usize::MAX)?;
        let (perfect, estimator) = Default::default();
        let baseline = Self { engine, design, scorer, perfect, estimator };
        if let Some(readings) = readings {
            cached(&baseline.perfect, || baseline.judged(readings))?;
        }
        Ok(baseline)
    }

    /// How many images there are; one for a beam.
    pub fn images(&self) -> usize {
        self.scorer.stimuli().len()
    }

    fn judged(&self, readings: Array2<f32>) -> Result<Perfect> {
        let scene = Scene::nominal(self.design);
        Ok(Perfect {
            answers: self
                .scorer
                .labels()
                .map(|labels| Answers::new(self.design, &readings, labels)),
            score: self.scorer.score_readings(self.engine, &scene, &readings)?,
            readings,
        })
    }

    pub fn perfect(&self) -> Result<&Perfect> {
        let scene = Scene::nominal(self.design);
        cached(&self.perfect, || {
            self.judged(self.engine.try_detect(&scene, self.scorer.stimuli())?)
        })
    }

    /// The images that build `number` is shown, if each gets `count`. Builds take them in turn, so
    /// that between them they use all.
    pub fn turn(&self, number: u64, count: usize) -> Vec<usize> {
        let (all, count) = (self.images(), count.min(self.images()));
        let first = (u128::from(number) * count as u128 % all as u128) as usize;
        (first..first + count).map(|image| image % all).collect()
    }

    fn is_estimated(&self, images: usize) -> bool {
        Estimator::may_pay(&self.design.network, images.min(self.images()))
    }

    /// Whether the next build on so many `images` will do work that the later ones share.
    pub(crate) fn is_unprepared(&self, images: usize) -> bool {
        self.perfect.get().is_none() || self.is_estimated(images) && self.estimator.get().is_none()
    }

    /// `[image, detector]` for the `shown` images, without the detectors' noise. A thick build is
    /// estimated from a few principal images where that is faster, and its closest calls are then
    /// told by what `read` makes of an image's readings.
    pub fn readings(
        &self,
        scene: &Scene,
        shown: &[usize],
        read: impl Fn(usize, &mut [f32]),
    ) -> Result<Array2<f32>> {
        let (stimuli, perfect) = (self.scorer.stimuli(), &self.perfect()?.readings);
        let quiet = Scene { draw: scene.draw.without_noise(), ..scene.clone() };
        let is_own = scene.design == self.design;
        if is_own && quiet.draw.is_perfect(&self.design.network) {
            return Ok(perfect.select(Axis(0), shown));
        }
        let detection = Detection::new(self.engine, &quiet, stimuli)?.only(shown);
        if let Some(labels) =
            self.scorer.labels().filter(|_| is_own && self.is_estimated(shown.len()))
        {
            let estimator = cached(&self.estimator, || {
                Estimator::new(self.engine, self.design, stimuli, perfect)
            })?;
            let lead = |image: usize, mut shares: Vec<f32>| {
                read(image, &mut shares);
                let shares = Vec::from_iter(shares.into_iter().map(f64::from));
                lead(&scores(self.design, &shares), labels[image]).0
            };
            if let Some(shares) = estimator.readings(&detection, lead)? {
                return Ok(shares);
            }
        }
        Ok(detection.shares(detection.powers(Route::Cheapest)?))
    }

    /// The score of a build on all images from its `readings` of the `shown` ones, and the share of
    /// those that only one of it and the perfect build got right.
    pub fn score(
        &self,
        scene: &Scene,
        shown: &[usize],
        readings: &Array2<f32>,
    ) -> Result<(Score, f64)> {
        let Perfect { answers, score, .. } = self.perfect()?;
        let Some((perfect, labels)) = answers.as_ref().zip(self.scorer.labels()) else {
            return Ok((self.scorer.score_readings(self.engine, scene, readings)?, 0.0));
        };
        let labels = Vec::from_iter(shown.iter().map(|&image| labels[image]));
        let own = Answers::new(scene.design, readings, &labels);
        Ok((own.score_beside(perfect, score, shown), own.disagreement(perfect, shown)))
    }
}
