//! The loss of a batch of labelled images, and its gradient for every parameter.

use super::classes::{ImageScore, Judged, Loss};
use crate::design::{Parameter, Parameters};
use crate::engine::{Back, Engine, Objective, Scene, Stimuli, add_smoothness, detector_samples};
use crate::error::{Error, Result};
use ndarray::{Array2, Zip};
use std::sync::OnceLock;

/// How a batch did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BatchScore {
    /// The mean over the images, and the term for smoothness.
    pub loss: f64,
    pub images: Vec<ImageScore>,
}

/// Some images to be judged in one scene.
pub struct Batch<'a> {
    pub scene: &'a Scene<'a>,
    pub stimuli: &'a Stimuli<'a>,
    /// For all the stimuli.
    pub labels: &'a [usize],
    pub images: &'a [usize],
    pub loss: &'a Loss,
}

impl Batch<'_> {
    fn check(&self) -> Result<()> {
        let network = &self.scene.design.network;
        let known = |&image: &usize| {
            image < self.stimuli.len()
                && self.labels.get(image).is_some_and(|&label| label < network.readout.classes)
        };
        match !self.images.is_empty() && self.images.iter().all(known) {
            true => self.stimuli.check(network),
            false => Err(Error::Invalid(
                "a batch needs at least one image, and each must be among the stimuli and have the label of a class".into(),
            )),
        }
    }

    /// From an image's powers, the gradient for those powers.
    fn judge(&self, image: usize, powers: &[f32]) -> (Vec<f32>, Judged) {
        let (input, count) = (self.stimuli.power(image), self.images.len() as f64);
        let shares = self.stimuli.readings(&self.scene.draw, image, powers, input);
        let shares = Vec::from_iter(shares.iter().map(|&share| f64::from(share.max(0.0))));
        let (by_share, judged) = self.loss.judge(self.scene.design, &shares, self.labels[image]);
        // Light too faint to normalise has no gradient worth following.
        let lit = shares.iter().sum::<f64>() > 1e-15;
        let by_power =
            |slope: f64| if lit { (slope / (f64::from(input) * count)) as f32 } else { 0.0 };
        (by_share.into_iter().map(by_power).collect(), judged)
    }

    /// The score and the whole gradient. From the objective, `descend` gives the term for smoothness
    /// and the gradient for the optical parameters.
    pub fn run(
        &self,
        descend: impl FnOnce(Objective) -> Result<(f64, Parameters)>,
    ) -> Result<(BatchScore, Parameters)> {
        self.check()?;
        let (design, count) = (self.scene.design, self.images.len() as f64);
        let verdicts = Vec::from_iter(self.images.iter().map(|_| OnceLock::new()));
        let by_powers = |index: usize, powers: &[f32]| {
            let (slopes, judged) = self.judge(self.images[index], powers);
            verdicts[index].get_or_init(|| judged);
            slopes
        };
        let (penalty, mut gradient) =
            descend(Objective::Powers(&detector_samples(&design.network), &by_powers))?;
        let judged = Vec::from_iter(verdicts.into_iter().filter_map(OnceLock::into_inner));

        if let Some(dense) = design.parameters.get(Parameter::Weights) {
            let [mut weights, mut bias] =
                [dense.ncols(), 1].map(|n| Array2::zeros([dense.nrows(), n]));
            for (by_score, inputs) in judged.iter().map(|judged| &judged.dense) {
                Zip::indexed(&mut weights)
                    .for_each(|(c, d), sum| *sum += (by_score[c] * inputs[d] / count) as f32);
                Zip::indexed(&mut bias)
                    .for_each(|(c, _), sum| *sum += (by_score[c] / count) as f32);
            }
            gradient.0.extend([(Parameter::Weights, weights), (Parameter::Bias, bias)]);
        }
        let images = Vec::from_iter(judged.iter().map(|judged| judged.score));
        let loss = images.iter().map(|image| image.loss).sum::<f64>() / count + penalty;
        Ok((BatchScore { loss, images }, gradient))
    }
}

impl Engine {
    /// The mean loss of the images at `batch`, and its gradient for each parameter that is not
    /// frozen. `labels` are for all the stimuli.
    pub fn gradient(
        &self,
        scene: &Scene,
        stimuli: &Stimuli,
        labels: &[usize],
        batch: &[usize],
        loss: &Loss,
    ) -> Result<(BatchScore, Parameters)> {
        let (network, light) = (&scene.design.network, stimuli.light(batch));
        Batch { scene, stimuli, labels, images: batch, loss }.run(|objective| {
            let windows = [light.window(network)?, network.detector_window()];
            let build = self.build(scene, windows, Back::ToParameters)?;
            let (mut gradient, _) = build.gradient(light, objective)?;
            Ok((add_smoothness(scene.design, loss.smoothness, &mut gradient), gradient))
        })
    }
}
