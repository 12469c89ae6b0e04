//! The widest tolerances that still give the wanted yield.
//!
//! Each error first gets the size at which it alone uses an equal share of the margin, on the scan
//! images. All are then scaled together on a few pilot builds, and fresh builds must confirm it.

use super::{Limits, Study};
use crate::design::errors::{ErrorModel, ErrorSource};
use crate::error::Result;
use crate::score::Score;
use crate::stats::{deviation, least_share, mean};
use crate::units::significant;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

/// The chance of confirming, in one attempt, a budget that does not give the yield.
const RISK: f64 = 0.05;
/// Each failed confirmation narrows every tolerance by this factor.
const NARROWING: f64 = 0.8;
const ATTEMPTS: u64 = 8;
/// The builds whose mean and spread predict the yield at one scale.
const PILOTS: u64 = 12;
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
        // The study's trials, or the fewest that confirm the yield with one bad build among them.
        let confirms = |bad: usize, trials: usize| {
            least_share(trials - bad, trials, RISK) >= limits.wanted_yield
        };
        let fewest = (2..).find(|&trials| confirms(1, trials)).unwrap_or(usize::MAX);
        budget.trials =
            fewest.max(if self.settings.interval.is_some() { 0 } else { self.settings.trials });
        let most_bad = (1..budget.trials).take_while(|&bad| confirms(bad, budget.trials)).count();

        // A score on all images, from how much the scan images lose.
        let estimate = |scan: &Score| Score {
            accuracy: nominal.accuracy + scan.soft_accuracy - scan_nominal.soft_accuracy,
            efficiency: nominal.efficiency + scan.efficiency - scan_nominal.efficiency,
            contrast: nominal.contrast + scan.contrast - scan_nominal.contrast,
            ..Score::default()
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

        // Aiming at somewhat fewer bad builds than are allowed lets most confirmations pass.
        let aim = 0.7 * most_bad as f64 / budget.trials as f64;
        let deviations = Normal::standard().inverse_cdf(1.0 - aim);
        let mut scale = widest(allotted.largest_scale(network, RANGE), 3, |scale| {
            let errors = allotted.scaled(scale);
            let scores = self.each("budget: all errors", Vec::from_iter(0..PILOTS), |trial| {
                Ok(self.trial(&self.full, &errors, trial)?.score)
            })?;
            Ok((0..limits.margins(&nominal).count()).all(|limit| {
                let margins: Vec<f64> =
                    scores.iter().filter_map(|score| limits.margins(score).nth(limit)).collect();
                mean(margins.iter().copied()) - deviations * deviation(&margins) >= -1e-12
            }))
        })?;
        for attempt in 1..=ATTEMPTS {
            let tolerances = errors.with(allotted.scaled(scale).sources.iter().map(rounded_down));
            let passed =
                self.confirm(&tolerances, &limits, attempt << 40, budget.trials, most_bad)?;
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

    /// How many of the builds numbered from `first` are good; `None` as soon as too many are not.
    fn confirm(
        &self,
        errors: &ErrorModel,
        limits: &Limits,
        first: u64,
        trials: usize,
        most_bad: usize,
    ) -> Result<Option<usize>> {
        let (task, total, mut bad) = ("budget: fresh builds", trials as u64, 0);
        for trial in 0..total {
            self.progress.advance(task, trial, total);
            bad +=
                usize::from(!limits.met_by(&self.trial(&self.full, errors, first + trial)?.score));
            if bad > most_bad {
                break;
            }
        }
        self.progress.advance(task, total, total);
        Ok((bad <= most_bad).then_some(trials - bad))
    }
}
