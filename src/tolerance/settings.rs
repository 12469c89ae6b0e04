//! The `[tolerance]` section of a profile.

use super::Compensators;
use crate::design::Network;
use crate::design::errors::{Draw, ErrorKind, ErrorModel};
use crate::score::Score;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToleranceSettings {
    pub seed: u64,
    pub errors: ErrorModel,
    /// With `interval`, the most that may run.
    pub trials: usize,
    /// Stops the trials once the yield is known to ± this share.
    pub interval: Option<f64>,
    /// Without it, all test images for a design with a transfer matrix and 1,000 for the others.
    pub images: Option<usize>,
    /// The images and trials for each point of a sweep, a map, a sensitivity or a budget's search.
    pub scan_images: usize,
    pub scan_trials: usize,
    pub limits: Limits,
    pub sensitivity: Depth,
    pub sweeps: Sweeping,
    pub directions: Option<Directions>,
    /// Two errors, each with its sizes.
    pub map: Option<[(ErrorKind, Vec<f64>); 2]>,
    pub budget: bool,
    pub compensators: Compensators,
}

/// What a build must reach to count as good.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Without it, two points under the accuracy with no errors.
    pub accuracy: Option<f64>,
    pub efficiency: Option<f64>,
    pub contrast: Option<f64>,
    /// The share of the builds that a budget must make good.
    #[serde(rename = "yield")]
    pub wanted_yield: f64,
}

/// How finely errors are ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Depth {
    None,
    Errors,
    Layers,
}

/// Which errors are swept.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Sweeping {
    /// Every error of the study, from half its size to eight times.
    All,
    Listed(Vec<(ErrorKind, Vec<f64>)>),
}

/// Layers to move one at a time: up, down, left and right.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Directions {
    pub layers: Vec<usize>,
    pub distances: Vec<f64>,
}

impl ToleranceSettings {
    pub fn new(seed: u64, errors: ErrorModel) -> Self {
        Self {
            seed,
            errors,
            trials: 100,
            interval: None,
            images: None,
            scan_images: 250,
            scan_trials: 6,
            limits: Limits { accuracy: None, efficiency: None, contrast: None, wanted_yield: 0.9 },
            sensitivity: Depth::Errors,
            sweeps: Sweeping::Listed(Vec::new()),
            directions: None,
            map: None,
            budget: false,
            compensators: Compensators::default(),
        }
    }

    /// The draw of Monte Carlo trial number `trial`.
    pub fn draw(&self, network: &Network, trial: u64) -> Draw {
        self.errors.draw(network, self.seed, trial)
    }
}

impl Limits {
    /// The accuracy that a build may lose where no limit is set.
    pub const USUAL_LOSS: f64 = 0.02;

    /// With the accuracy filled in.
    pub fn around(self, nominal: &Score) -> Self {
        Self {
            accuracy: self.accuracy.or(Some((nominal.accuracy - Self::USUAL_LOSS).max(0.0))),
            ..self
        }
    }

    /// By how much `score` beats each limit that is set.
    pub fn margins(&self, score: &Score) -> impl Iterator<Item = f64> + use<> {
        let pairs = [
            (self.accuracy, score.accuracy),
            (self.efficiency, score.efficiency),
            (self.contrast, score.contrast),
        ];
        pairs.into_iter().filter_map(|(limit, value)| Some(value - limit?))
    }

    pub(crate) fn met_by(&self, score: &Score) -> bool {
        // 950 of 1,000 images meets 95 % however the two were rounded.
        self.margins(score).all(|margin| margin >= -1e-12)
    }
}
