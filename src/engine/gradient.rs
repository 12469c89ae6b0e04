//! The loss of a batch and its gradient for every parameter.

use super::backend::on_backend;
use super::graph::{Graph, Mask};
use super::loss::{ImageScore, Judged, Loss};
use super::surface::sum_blocks;
use super::{Engine, Scene, Stimuli, detector_plane, readings};
use crate::design::{Parameter, Parameters};
use ndarray::{Array2, Axis, Zip};
use rayon::prelude::*;

/// How a batch did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BatchScore {
    /// The mean over the images, and the term for smoothness.
    pub loss: f64,
    pub images: Vec<ImageScore>,
}

/// Some images to be judged in one scene.
pub struct Batch<'a, 's> {
    pub scene: &'a Scene<'a>,
    pub stimuli: &'a Stimuli<'s>,
    /// For all the stimuli.
    pub labels: &'a [usize],
    pub images: &'a [usize],
    pub loss: &'a Loss,
}

impl Batch<'_, '_> {
    /// From a place in the batch and that image's powers, the gradient for those powers.
    pub(super) fn judge(&self, index: usize, powers: &[f32]) -> (Vec<f32>, Judged) {
        let Self { scene, stimuli, labels, images, loss } = *self;
        let (design, count) = (scene.design, images.len() as f64);
        let (image, input) = (images[index], stimuli.power(images[index]));
        let shares: Vec<f64> = readings(&scene.draw, image, powers, input)
            .iter()
            .map(|&s| s.max(0.0).into())
            .collect();
        let (by_share, judged) = loss.judge(design, &shares, labels[image]);
        // Light too faint to normalise has no gradient worth following.
        let lit = shares.iter().sum::<f64>() > 1e-15;
        let by_power = |slope: f64| {
            if lit { (slope / (f64::from(input) * count)) as f32 } else { 0.0 }
        };
        (by_share.into_iter().map(by_power).collect(), judged)
    }

    /// The score without the term for smoothness, and the gradient for all but the pixels.
    /// `numbers` are by step of `graph`.
    pub(super) fn sum_up(
        &self,
        graph: &Graph,
        numbers: Vec<f32>,
        losses: &[Judged],
    ) -> (BatchScore, Parameters) {
        let count = self.images.len() as f64;
        let mut gradient = self.scene.design.parameters.zeros_like();
        for (step, number) in graph.steps.iter().zip(numbers) {
            if let Some(name @ (Parameter::Activation(_) | Parameter::Split(_))) =
                graph.trains(step)
            {
                gradient[name] += number;
            }
        }
        for (by_score, inputs) in
            losses.iter().map(|judged| &judged.dense).filter(|dense| !dense.1.is_empty())
        {
            Zip::indexed(&mut gradient[Parameter::Weights])
                .for_each(|(c, d), sum| *sum += (by_score[c] * inputs[d] / count) as f32);
            Zip::indexed(&mut gradient[Parameter::Bias])
                .for_each(|(c, _), sum| *sum += (by_score[c] / count) as f32);
        }
        let loss = losses.iter().map(|judged| judged.score.loss).sum::<f64>() / count;
        (BatchScore { loss, images: losses.iter().map(|judged| judged.score).collect() }, gradient)
    }

    /// The weight in the loss of each pair of neighbours in a layer of `pixels`.
    pub(super) fn smoothness(&self, pixels: usize) -> f64 {
        self.loss.smoothness / self.scene.design.network.layers.len() as f64 / (2 * pixels) as f64
    }
}

impl Engine {
    /// The mean loss of the images at `batch`, and its gradient. `labels` are for all the stimuli.
    pub fn gradient(
        &self,
        scene: &Scene,
        stimuli: &Stimuli,
        labels: &[usize],
        batch: &[usize],
        loss: &Loss,
    ) -> (BatchScore, Parameters) {
        let (design, batch) = (scene.design, Batch { scene, stimuli, labels, images: batch, loss });
        let (window, detectors) = detector_plane(&design.network);
        let surfaces = scene.surfaces();
        let graph = scene.graph(&surfaces, window);
        let judge = |index: usize, powers: &[f32]| batch.judge(index, powers);
        let found = on_backend!(self, gradients(&graph, stimuli, batch.images, &detectors, judge));

        let pull_back =
            |(mask, gradient): (&Mask, Option<Array2<_>>)| match mask.trains.zip(gradient) {
                Some((Parameter::Phase(layer), gradient)) => {
                    let [phase, amplitude] = surfaces[layer].pull_back(gradient);
                    vec![(Parameter::Phase(layer), phase), (Parameter::Amplitude(layer), amplitude)]
                }
                Some((name, gradient)) => {
                    let samples = gradient.nrows() / design.parameters[name].nrows();
                    vec![(name, sum_blocks(gradient.mapv(|value| value.re), samples))]
                }
                None => Vec::new(),
            };
        let arrays: Vec<_> =
            graph.masks.par_iter().zip(found.masks).flat_map_iter(pull_back).collect();
        let (mut score, mut gradient) = batch.sum_up(&graph, found.numbers, &found.losses);
        for (name, array) in
            arrays.into_iter().filter(|(name, _)| design.parameters.get(*name).is_some())
        {
            gradient[name] += &array;
        }
        for layer in (0..surfaces.len()).filter(|_| loss.smoothness > 0.0) {
            let (phase, gradient) = (design.phase(layer), &mut gradient[Parameter::Phase(layer)]);
            score.loss += add_bends(phase, batch.smoothness(phase.len()), gradient);
        }
        (score, gradient)
    }
}

/// Returns `each` times the sum of 1 − cos(Δφ) over neighbours, and adds its gradient.
fn add_bends(phase: &Array2<f32>, each: f64, gradient: &mut Array2<f32>) -> f64 {
    let mut sum = 0.0;
    for axis in [Axis(0), Axis(1)] {
        for (phase, mut gradient) in phase.lanes(axis).into_iter().zip(gradient.lanes_mut(axis)) {
            for next in 1..phase.len() {
                let (sin, cos) = (phase[next] - phase[next - 1]).sin_cos();
                sum += f64::from(1.0 - cos);
                gradient[next] += each as f32 * sin;
                gradient[next - 1] -= each as f32 * sin;
            }
        }
    }
    each * sum
}
