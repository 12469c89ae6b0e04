//! The widest tolerances that still give the wanted yield.
//!
//! Each error first gets the size at which it alone uses an equal share of the margin. All are
//! then scaled together on the scan images, and the result is tried on fresh builds with all images.

use super::{Limits, Study};
use crate::design::errors::{ErrorModel, ErrorSource};
use crate::error::Result;
use crate::score::Score;
use crate::stats::{least_share, mean};
use crate::units::significant;
use serde::{Deserialize, Serialize};

/// The chance of confirming, in one attempt, a budget that does not give the yield.
const RISK: f64 = 0.05;
/// Each failed confirmation narrows every tolerance by this factor.
const NARROWING: f64 = 0.75;
const ATTEMPTS: u64 = 6;
/// A tolerance stays within this factor of the size in the profile.
const RANGE: f64 = 64.0;

/// Tolerances, and the evidence for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub limits: Limits,
    /// Empty if even a perfect build misses the limits.
    pub tolerances: Vec<ErrorSource>,
    /// Fresh builds at these tolerances, and how many met the limits.
    pub trials: usize,
    pub passed: usize,
    /// The yield is above this with 95 % confidence.
    pub least_yield: f64,
    pub confirmed: bool,
}

/// The largest scale from 1 / `RANGE` to `most` that `passes`: by doubling, then by `halvings`.
fn widest(most: f64, halvings: usize, passes: impl Fn(f64) -> Result<bool>) -> Result<f64> {
    let mut low = most.min(1.0);
    if passes(low)? {
        while low < most && passes((2.0 * low).min(most))? {
            low = (2.0 * low).min(most);
        }
    } else {
        low /= 2.0;
        while low > 1.0 / RANGE && !passes(low)? {
            low /= 2.0;
        }
    }
    let mut high = (2.0 * low).min(most);
    for _ in 0..halvings {
        match (low * high).sqrt() {
            middle if middle > low && passes(middle)? => low = middle,
            middle => high = middle,
        }
    }
    Ok(low)
}

/// The size cut to two figures, as a drawing would give it.
fn rounded_down(source: &ErrorSource) -> ErrorSource {
    let unit = 10f64.powf(source.size.abs().log10().floor() - 1.0);
    let size =
        significant((source.size / unit * (1.0 + 1e-12)).trunc() * unit, 2).parse().unwrap_or(0.0);
    ErrorSource { size, ..source.clone() }
}

impl Study<'_> {
    pub fn budget(&self) -> Result<Budget> {
        let (network, errors) = (&self.design.network, &self.settings.errors);
        let (nominal, scan_nominal) = (self.nominal(&self.full)?, self.nominal(&self.scan)?);
        let limits = self.settings.limits.around(&nominal);
        let mut budget = Budget {
            limits,
            tolerances: Vec::new(),
            trials: 0,
            passed: 0,
            least_yield: 0.0,
            confirmed: false,
        };
        if !limits.met_by(&nominal) {
            return Ok(budget);
        }
        // The fewest trials that confirm the yield even with one bad build among them.
        let confirms =
            |passed: usize, trials: usize| least_share(passed, trials, RISK) >= limits.wanted_yield;
        budget.trials = (2..).find(|&trials| confirms(trials - 1, trials)).unwrap_or(usize::MAX);

        // A score on all images, from how much the scan images lose.
        let estimate = |scan: &Score| Score {
            accuracy: nominal.accuracy + scan.accuracy - scan_nominal.accuracy,
            efficiency: nominal.efficiency + scan.efficiency - scan_nominal.efficiency,
            contrast: nominal.contrast + scan.contrast - scan_nominal.contrast,
            class_accuracy: Vec::new(),
        };
        let sources: Vec<ErrorSource> =
            errors.sources.iter().filter(|source| source.size != 0.0).cloned().collect();
        let share = 1.0 / sources.len() as f64;
        let allotted = errors.with(self.each("budget: each error", sources, |source| {
            let alone = errors.with([source.clone()]);
            let scale = widest(alone.largest_scale(network, RANGE), 1, |scale| {
                let scores = self.scan_scores(&alone.scaled(scale))?;
                let margins: Vec<Vec<f64>> =
                    scores.iter().map(|score| limits.margins(&estimate(score)).collect()).collect();
                let kept = |(limit, whole): (usize, f64)| {
                    mean(margins.iter().map(|m| m[limit])) >= (1.0 - share) * whole - 1e-12
                };
                Ok(limits.margins(&nominal).enumerate().all(kept))
            })?;
            Ok(source.scaled(scale))
        })?);

        self.progress.note("budget: scaling all errors together");
        let mut scale = widest(allotted.largest_scale(network, RANGE), 3, |scale| {
            let trials = 0..budget.trials as u64;
            Ok(self
                .count_good(&allotted.scaled(scale), trials, |errors, trial| {
                    Ok(limits.met_by(&estimate(&self.trial(&self.scan, errors, trial)?.score)))
                })?
                .is_some())
        })?;
        for attempt in 1..=ATTEMPTS {
            let tolerances = errors.with(allotted.scaled(scale).sources.iter().map(rounded_down));
            let first = attempt << 40;
            let passed = self.count_good(
                &tolerances,
                first..first + budget.trials as u64,
                |errors, trial| {
                    self.progress.advance(
                        "budget: fresh builds",
                        trial - first,
                        budget.trials as u64,
                    );
                    Ok(limits.met_by(&self.trial(&self.full, errors, trial)?.score))
                },
            )?;
            self.progress.advance(
                "budget: fresh builds",
                budget.trials as u64,
                budget.trials as u64,
            );
            budget.tolerances = tolerances.sources;
            if let Some(passed) = passed {
                return Ok(Budget {
                    passed,
                    least_yield: least_share(passed, budget.trials, RISK),
                    confirmed: true,
                    ..budget
                });
            }
            scale *= NARROWING;
        }
        Ok(budget)
    }

    /// How many of the builds are good; `None` as soon as two are not.
    fn count_good(
        &self,
        errors: &ErrorModel,
        trials: std::ops::Range<u64>,
        good: impl Fn(&ErrorModel, u64) -> Result<bool>,
    ) -> Result<Option<usize>> {
        let (mut passed, mut failed) = (0, 0);
        for trial in trials {
            *if good(errors, trial)? { &mut passed } else { &mut failed } += 1;
            if failed > 1 {
                return Ok(None);
            }
        }
        Ok(Some(passed))
    }
}
