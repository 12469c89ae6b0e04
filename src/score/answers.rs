//! What a classifier made of each image.

use super::Score;
use crate::design::Design;
use crate::objective::{lead, scores, winner};
use crate::stats::{Scatter, mean};
use ndarray::Array2;

/// More classes than this get no table of confusion, which grows as their square.
const MOST_CONFUSED: usize = 500;
/// The contrast within which an answer is a close call.
const CLOSE_CALL: f64 = 0.05;

/// What a classifier made of each image.
pub struct Answers {
    labels: Vec<usize>,
    classes: usize,
    pub predictions: Vec<usize>,
    pub contrasts: Vec<f64>,
    /// The share of the input power on the true class's detector.
    pub(crate) delivered: Vec<f64>,
}

fn softened(contrast: f64) -> f64 {
    (1.0 + (contrast / CLOSE_CALL).tanh()) / 2.0
}

/// Counts of images, by whether the perfect build is right and then by whether another is.
#[derive(Clone, Copy, Default)]
struct Agreement([[u32; 2]; 2]);

impl Agreement {
    /// The other build's accuracy where the perfect one has `accuracy`, if it keeps as many of the
    /// right answers and mends as many of the wrong ones as here.
    fn carried_to(self, accuracy: f64) -> f64 {
        let right = |[wrong, right]: [u32; 2]| {
            (wrong + right > 0).then(|| f64::from(right) / f64::from(wrong + right))
        };
        let [mended, kept] = self.0.map(right);
        accuracy * kept.unwrap_or(1.0) + (1.0 - accuracy) * mended.unwrap_or(0.0)
    }
}

impl Answers {
    pub fn new(design: &Design, shares: &Array2<f32>, labels: &[usize]) -> Self {
        let readout = &design.network.readout;
        let answer = |(row, &label): (ndarray::ArrayView1<f32>, &usize)| {
            let scores =
                scores(design, &row.iter().map(|&share| share.into()).collect::<Vec<f64>>());
            let (lead, rival) = lead(&scores, label);
            (winner(&scores), lead / (scores[label].abs() + rival.abs()).max(f64::MIN_POSITIVE))
        };
        let (predictions, contrasts) = shares.rows().into_iter().zip(labels).map(answer).unzip();
        let delivered = |(image, &label): (usize, &usize)| {
            readout.detectors_of(label).map(|d| f64::from(shares[[image, d]])).sum()
        };
        let delivered = labels.iter().enumerate().map(delivered).collect();
        Self {
            labels: labels.to_vec(),
            classes: readout.classes,
            predictions,
            contrasts,
            delivered,
        }
    }

    fn is_right(&self, image: usize) -> bool {
        self.labels[image] == self.predictions[image]
    }

    /// Counts by true class and then by answer; empty for very many classes.
    pub fn confusion(&self) -> Vec<Vec<usize>> {
        if self.classes > MOST_CONFUSED {
            return Vec::new();
        }
        let mut counts = vec![vec![0; self.classes]; self.classes];
        self.labels
            .iter()
            .zip(&self.predictions)
            .for_each(|(&label, &answer)| counts[label][answer] += 1);
        counts
    }

    pub fn score(&self) -> Score {
        let mut counts = vec![[0; 2]; self.classes];
        for (image, &label) in self.labels.iter().enumerate() {
            counts[label][usize::from(self.is_right(image))] += 1;
        }
        let of_class = |[wrong, right]: [u32; 2]| {
            (wrong + right > 0).then(|| f64::from(right) / f64::from(wrong + right))
        };
        Score {
            accuracy: mean((0..self.labels.len()).map(|image| f64::from(self.is_right(image)))),
            soft_accuracy: mean(self.contrasts.iter().copied().map(softened)),
            efficiency: mean(self.delivered.iter().copied()),
            contrast: mean(self.contrasts.iter().copied()),
            class_accuracy: counts.into_iter().map(of_class).collect(),
        }
    }

    /// What the choice of images leaves open of the efficiency, as a share of it.
    pub(crate) fn efficiency_scatter(&self) -> Option<Scatter> {
        Scatter::of_relative_mean(&self.delivered)
    }

    /// The share of these images, which are the `shown` ones of `perfect`, that only one got right.
    pub(super) fn disagreement(&self, perfect: &Self, shown: &[usize]) -> f64 {
        let differs = |(own, &image)| f64::from(self.is_right(own) != perfect.is_right(image));
        mean(shown.iter().enumerate().map(differs))
    }

    /// The score on all the images of `perfect`, which scores `whole`, from how these answers differ
    /// from its answers to the `shown` ones. The luck of those few then cancels.
    pub(crate) fn score_beside(&self, perfect: &Self, whole: &Score, shown: &[usize]) -> Score {
        let own = self.score();
        if shown.len() == perfect.labels.len() {
            return own;
        }
        let (mut all, mut by_class) =
            (Agreement::default(), vec![Agreement::default(); self.classes]);
        for (place, &image) in shown.iter().enumerate() {
            let [was, is] = [perfect.is_right(image), self.is_right(place)].map(usize::from);
            all.0[was][is] += 1;
            by_class[self.labels[place]].0[was][is] += 1;
        }
        let of_class = |(agreement, accuracy): (&Agreement, &Option<f64>)| {
            accuracy.filter(|_| agreement.0 != [[0; 2]; 2]).map(|own| agreement.carried_to(own))
        };
        let contrasts = || shown.iter().map(|&image| perfect.contrasts[image]);
        let delivered = mean(shown.iter().map(|&image| perfect.delivered[image]));
        Score {
            accuracy: all.carried_to(whole.accuracy),
            soft_accuracy: whole.soft_accuracy
                + (own.soft_accuracy - mean(contrasts().map(softened))),
            efficiency: whole.efficiency * (own.efficiency / delivered.max(f64::MIN_POSITIVE)),
            contrast: whole.contrast + (own.contrast - mean(contrasts())),
            class_accuracy: by_class.iter().zip(&whole.class_accuracy).map(of_class).collect(),
        }
    }
}
