//! What changes from step to step: the learning rate and the sampling.

use super::TrainSettings;
use crate::design::Network;

/// The share of the steps over which the rate rises.
const WARM_UP: f64 = 0.02;
/// The last share of the steps sees flat pixels, which cost over four times as much.
const FINE: f64 = 0.1;

pub struct Schedule {
    pub steps: u64,
    peak: f64,
    /// Samples a pixel before and from `first_fine`.
    samples: [usize; 2],
    first_fine: u64,
}

impl Schedule {
    pub fn new(settings: &TrainSettings, network: &Network, images: usize) -> Self {
        let steps = (settings.epochs * images.div_ceil(settings.batch)) as u64;
        Self {
            steps,
            peak: settings.learning_rate,
            samples: settings
                .samples_per_pixel
                .map_or([1, network.samples_per_pixel], |fixed| [fixed; 2]),
            first_fine: ((1.0 - FINE) * steps as f64) as u64,
        }
    }

    /// A short ramp, then a straight fall to zero, which leaves the last, finely sampled steps
    /// four times the rate that a cosine would.
    pub fn rate(&self, step: u64) -> f64 {
        let done = (step as f64 + 0.5) / self.steps as f64;
        self.peak * (done / WARM_UP).min(1.0) * (1.0 - done)
    }

    pub fn samples_per_pixel(&self, step: u64) -> usize {
        self.samples[usize::from(step >= self.first_fine)]
    }

    /// The work in the first `steps` steps, in proportion to their time.
    pub fn work(&self, steps: u64) -> u64 {
        let [coarse, fine] = self.samples.map(|samples| (samples * samples) as u64);
        coarse * steps.min(self.first_fine) + fine * steps.saturating_sub(self.first_fine)
    }
}
