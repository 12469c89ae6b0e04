//! The loss of a batch, from its definition.

use super::Bench;
use d2fab::data::Images;
use d2fab::design::{Parameter, Scheme};
use d2fab::objective::Loss;
use ndarray::{Axis, s};

impl Bench {
    fn logits(&self, shares: &[f64], temperature: f64) -> Vec<f64> {
        let classes = self.network.readout.classes;
        let logit = |class: usize| match self.network.readout.scheme {
            Scheme::Conventional => {
                shares[class] / shares.iter().copied().fold(0.0, f64::max) / temperature
            }
            Scheme::Differential => {
                let (plus, minus) = (shares[class], shares[classes + class]);
                (plus - minus) / (plus + minus) / temperature
            }
            Scheme::Hybrid => {
                let mean = shares.iter().sum::<f64>() / shares.len() as f64;
                let weights = self.values[&Parameter::Weights].row(class);
                self.values[&Parameter::Bias][[class, 0]]
                    + weights.iter().zip(shares).map(|(w, share)| w * share / mean).sum::<f64>()
            }
        };
        (0..classes).map(logit).collect()
    }

    /// 1 − cos Δφ, summed over neighbours, for each of a pixel's two directions.
    fn roughness(&self, layer: usize) -> f64 {
        let phase = &self.values[&Parameter::Phase(layer)];
        let down = &phase.slice(s![1.., ..]) - &phase.slice(s![..-1, ..]);
        let across = &phase.slice(s![.., 1..]) - &phase.slice(s![.., ..-1]);
        down.iter().chain(&across).map(|step| 1.0 - step.cos()).sum::<f64>()
            / (2 * phase.len()) as f64
    }

    pub fn loss(&self, images: &Images, batch: &[usize], loss: &Loss) -> f64 {
        let of_image = |&image: &usize| {
            let label = images.labels[image];
            let shares = self.shares(images.pixels.index_axis(Axis(0), image));
            let logits = self.logits(&shares, loss.temperature);
            let entropy = logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[label];
            let misses = shares.iter().enumerate().map(|(d, share)| share - f64::from(d == label));
            let delivered = match self.network.readout.scheme {
                Scheme::Hybrid => shares.iter().sum(),
                _ => shares[label],
            };
            loss.cross_entropy * entropy
                + loss.mse * misses.map(|miss| miss * miss).sum::<f64>()
                + loss.efficiency * (loss.efficiency_goal / delivered).ln().max(0.0)
        };
        let layers = self.network.layers.len();
        let roughness = (0..layers).map(|layer| self.roughness(layer)).sum::<f64>() / layers as f64;
        batch.iter().map(of_image).sum::<f64>() / batch.len() as f64 + loss.smoothness * roughness
    }
}
