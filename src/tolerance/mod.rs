//! How errors of manufacture and alignment change what a design does.

mod budget;
mod build;
pub mod compare;
mod compensate;
mod identity;
mod ledger;
mod monte_carlo;
mod scans;
mod sensitivity;
mod settings;
mod shard;
mod study;
mod sweep;

pub use budget::Budget;
pub use build::{Build, Outcome};
pub use compensate::{Compensation, Compensators};
pub use identity::Identity;
pub(crate) use identity::MODEL;
pub(crate) use identity::design_checksum;
pub use ledger::Ledger;
pub(crate) use ledger::Trials;
pub use monte_carlo::{MonteCarlo, Travel};
pub(crate) use scans::DIRECTIONS;
pub use sensitivity::{Effect, Sensitivity};
pub use settings::{Depth, Directions, Limits, Sweeping, ToleranceSettings};
pub use shard::{Shard, as_ranges};
pub use study::Study;
pub use sweep::{DirectionSweep, ErrorMap, Point, Sweep};

use crate::error::Result;
use serde::{Deserialize, Serialize};

/// Everything that a profile's `[tolerance]` asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    #[serde(flatten)]
    pub monte_carlo: MonteCarlo,
    /// The images and trials behind each point of the sweeps, the map and the sensitivities.
    pub scan_images: usize,
    pub scan_trials: usize,
    pub sensitivity: Option<Sensitivity>,
    pub sweeps: Vec<Sweep>,
    pub directions: Vec<DirectionSweep>,
    pub map: Option<ErrorMap>,
    pub budget: Option<Budget>,
}

impl Findings {
    /// The middle one of the layers that were moved.
    pub fn middle_sweep(&self) -> Option<&DirectionSweep> {
        self.directions.get(self.directions.len() / 2)
    }

    fn points_mut(&mut self) -> impl Iterator<Item = &mut Point> {
        let moved = self.directions.iter_mut().flat_map(|layer| layer.curves.iter_mut().flatten());
        self.sweeps.iter_mut().flat_map(|sweep| &mut sweep.points).chain(moved)
    }

    /// With the curves of `others`, the same study of other trainings, averaged in. Each band is then
    /// the range of the trainings' means.
    pub(crate) fn pooled_with(&self, others: &[Self]) -> Self {
        let mut pooled = self.clone();
        if others.is_empty() {
            return pooled;
        }
        pooled.points_mut().for_each(|point| point.band = [point.mean_accuracy; 2]);
        for (count, mut other) in (2..).map(f64::from).zip(others.iter().cloned()) {
            let average = |mean: &mut f64, value: f64| *mean += (value - *mean) / count;
            for (point, &mut Point { mean_accuracy, mean_efficiency, .. }) in
                pooled.points_mut().zip(other.points_mut())
            {
                average(&mut point.mean_accuracy, mean_accuracy);
                average(&mut point.mean_efficiency, mean_efficiency);
                point.band = [point.band[0].min(mean_accuracy), point.band[1].max(mean_accuracy)];
            }
            for (layer, other) in pooled.directions.iter_mut().zip(&other.directions) {
                average(&mut layer.flat_accuracy, other.flat_accuracy);
            }
        }
        pooled
    }
}

impl Study<'_> {
    /// Runs every study of the settings, and returns the Monte Carlo trials beside the findings.
    pub fn run(&self) -> Result<(Findings, Vec<Outcome>)> {
        let (monte_carlo, trials) = self.monte_carlo()?;
        let findings = Findings {
            scan_images: self.scan().images,
            scan_trials: self.settings.scan_trials,
            sensitivity: self.sensitivity()?,
            sweeps: self.sweeps()?,
            directions: self.directions()?,
            map: self.map()?,
            budget: self.settings.budget.then(|| self.budget()).transpose()?,
            monte_carlo,
        };
        Ok((findings, trials))
    }
}
