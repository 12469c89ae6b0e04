//! What the detectors add to the light that they read.

use super::Stimuli;
use crate::design::errors::Draw;
use crate::random::stream;
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};

/// An object is taken to pass at least this share, so that its noise can be told as a share of that.
const DARKEST: f64 = 1e-12;

impl Stimuli<'_> {
    /// Adds the noise of `draw` to one image's `shares` of the power that leaves the input plane.
    pub(crate) fn add_noise(&self, draw: &Draw, image: usize, shares: &mut [f32]) {
        if !draw.has_noise() {
            return;
        }
        let passed = self.passed(image).max(DARKEST);
        let (photon, floor) = (draw.photon / passed, draw.detector_noise / passed);
        let mut random = stream("reading", &[draw.noise_seed, image as u64]);
        for share in shares {
            // A count too large for the distribution has no noise that single precision could hold.
            let photons = Poisson::new(f64::from(*share) / photon);
            let counted = photons.map_or((*share).into(), |count| random.sample(count) * photon);
            *share = (counted + floor * random.sample::<f64, _>(StandardNormal)) as f32;
        }
    }

    /// One image's `powers` as shares of the power that leaves the input plane, with noise.
    pub(crate) fn readings(
        &self,
        draw: &Draw,
        image: usize,
        powers: &[f32],
        input: f32,
    ) -> Vec<f32> {
        let share = |power: &f32| if input > 0.0 { power / input } else { 0.0 };
        let mut shares = Vec::from_iter(powers.iter().map(share));
        self.add_noise(draw, image, &mut shares);
        shares
    }
}
