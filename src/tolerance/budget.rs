//! The widest tolerances that still give the wanted yield.
//!
//! Each error first gets the size at which it alone uses an equal share of the margin, over a few
//! builds. All are then scaled together on some pilot builds, and fresh builds must confirm it.

use super::study::Scope;
use super::{Limits, Shard, Study, ToleranceSettings};
use crate::design::errors::{ErrorModel, ErrorSource};
use crate::error::Result;
use crate::score::{Guess, Score};
use crate::stats::{deviation, least_share, mean};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

/// The chance of confirming, in one attempt, a budget that does not give the yield.
const RISK: f64 = 0.05;
/// Each failed confirmation narrows every tolerance by this factor.
const NARROWING: f64 = 0.8;
const ATTEMPTS: u64 = 8;
/// The builds whose mean and spread predict the yield at one scale.
const PILOTS: u64 = 12;
/// About how many builds on all images the search takes.
const SEARCH_BUILDS: usize = 6 * PILOTS as usize;
/// A tolerance stays within this factor of the size in the profile.
const RANGE: f64 = 64.0;
/// The margin of accuracy should be so many of a build's images. Their luck is then about a fifth
/// of it, and costs the tolerances a tenth.
const IMAGES_IN_MARGIN: f64 = 50.0;
const CONFIRMING: &str = "budget: fresh builds";

/// Tolerances, and the evidence for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub limits: Limits,
    /// Empty if even a perfect build misses the limits, or is no better than guessing.
    pub tolerances: Vec<ErrorSource>,
    /// Fresh builds at these tolerances, and how many met the limits.
    pub trials: usize,
    pub passed: usize,
    /// The yield is above this with 95 % confidence.
    pub least_yield: f64,
    pub confirmed: bool,
    /// Shown to each build, and how many the margin of accuracy calls for.
    pub images: usize,
    pub images_wanted: usize,
}

impl Budget {
    /// Whether more test images would widen it much.
    pub fn lacks_images(&self) -> bool {
        self.trials > 0 && 4 * self.images < self.images_wanted
    }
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

/// What a budget must reach, and how that is to be shown.
struct Goal {
    limits: Limits,
    nominal: Score,
    /// For the pilots and the fresh builds.
    scope: Scope,
    /// The fresh builds of one attempt, and how many of them may be bad.
    trials: usize,
    most_bad: usize,
}

impl Goal {
    /// With the loss of soft accuracy, which few builds measure better than a count.
    fn softened(&self, score: &Score) -> Score {
        let lost = self.nominal.soft_accuracy - score.soft_accuracy;
        Score { accuracy: self.nominal.accuracy - lost, ..score.clone() }
    }

    /// The builds of one attempt, from 1, which no other attempt or study has seen.
    fn fresh_builds<'e>(
        &self,
        errors: &'e ErrorModel,
        attempt: u64,
    ) -> impl Iterator<Item = (&'e ErrorModel, u64)> + use<'e> {
        (0..self.trials as u64).map(move |trial| (errors, (attempt << 40) + trial))
    }
}

fn tolerances(allotted: &ErrorModel, scale: f64) -> ErrorModel {
    allotted.with(allotted.scaled(scale).sources.iter().map(ErrorSource::rounded_down))
}

impl ToleranceSettings {
    /// The fresh builds that confirm a budget, and how many of them may be bad: the study's trials,
    /// or the fewest that confirm the yield with one bad build among them.
    fn confirming_builds(&self) -> (usize, usize) {
        let confirms = |bad: usize, trials: usize| {
            least_share(trials - bad, trials, RISK) >= self.limits.wanted_yield
        };
        let fewest = (2..).find(|&trials| confirms(1, trials)).unwrap_or(usize::MAX);
        let trials = fewest.max(if self.interval.is_some() { 0 } else { self.trials });
        (trials, (1..trials).take_while(|&bad| confirms(bad, trials)).count())
    }

    /// The images that each build of a budget needs, where it may lose `margin` of accuracy.
    pub(crate) fn images_for(margin: f64) -> usize {
        (IMAGES_IN_MARGIN / margin.max(1e-3)).round() as usize
    }

    /// About how many builds a budget takes: on all its images, and on a share of them.
    pub(crate) fn budget_builds(&self) -> [usize; 2] {
        let scans = 4 * self.errors.sources.len() * self.scan_trials;
        if self.budget { [SEARCH_BUILDS + self.confirming_builds().0, scans] } else { [0; 2] }
    }
}

impl Study<'_> {
    fn images_wanted(&self) -> Result<usize> {
        let nominal = self.nominal()?;
        let margin = self.settings.limits.around(nominal).margins(nominal).next().unwrap_or(1.0);
        Ok(self.baseline.scorer.labels().map_or(1, |_| ToleranceSettings::images_for(margin)))
    }

    /// `None` if even a perfect build misses the limits, or has nothing to lose.
    fn goal(&self) -> Result<Option<Goal>> {
        let nominal = self.nominal()?.clone();
        let limits = self.settings.limits.around(&nominal);
        let (trials, most_bad) = self.settings.confirming_builds();
        let scope = self.scope(self.images_wanted()?.max(self.trial_images()));
        let guess = self.baseline.scorer.labels().map(Guess::new);
        let reachable = limits.met_by(&nominal)
            && guess.is_none_or(|guess| guess.is_beaten_by(nominal.accuracy));
        Ok(reachable.then_some(Goal { limits, nominal, scope, trials, most_bad }))
    }

    fn budgeted_errors(&self) -> Vec<ErrorSource> {
        self.settings.errors.sources.iter().filter(|source| source.size != 0.0).cloned().collect()
    }

    /// Each of `sources` at the size at which it alone uses its share of the margin.
    fn allot(&self, goal: &Goal, sources: Vec<ErrorSource>) -> Result<ErrorModel> {
        let (errors, limits) = (&self.settings.errors, &goal.limits);
        let share = 1.0 / self.budgeted_errors().len() as f64;
        let scope =
            self.scope(self.scan().images.max(goal.scope.images / self.settings.scan_trials));
        Ok(errors.with(self.each("budget: each error", sources, |source| {
            let alone = errors.with([source.clone()]);
            let scale = widest(alone.largest_scale(&self.design.network, RANGE), 1, |scale| {
                let scores = self.scan_scores(scope, &alone.scaled(scale))?;
                let margins: Vec<Vec<f64>> = scores
                    .iter()
                    .map(|score| limits.margins(&goal.softened(score)).collect())
                    .collect();
                let kept = |(limit, whole): (usize, f64)| {
                    mean(margins.iter().map(|m| m[limit])) >= (1.0 - share) * whole - 1e-12
                };
                Ok(limits.margins(&goal.nominal).enumerate().all(kept))
            })?;
            Ok(source.scaled(scale))
        })?))
    }

    /// The allotted errors, and the scale of them all at which the pilots predict the yield.
    fn search(&self, goal: &Goal) -> Result<(ErrorModel, f64)> {
        let (allotted, limits) = (self.allot(goal, self.budgeted_errors())?, &goal.limits);
        // Aiming at somewhat fewer bad builds than are allowed lets most confirmations pass.
        let aim = 0.7 * goal.most_bad as f64 / goal.trials as f64;
        let deviations = Normal::standard().inverse_cdf(1.0 - aim);
        let scale = widest(allotted.largest_scale(&self.design.network, RANGE), 3, |scale| {
            let errors = allotted.scaled(scale);
            let pilots = (0..PILOTS).map(|trial| (&errors, trial)).collect();
            let scores = self.run_all("budget: all errors", goal.scope, pilots)?;
            Ok((0..limits.margins(&goal.nominal).count()).all(|limit| {
                let margins: Vec<f64> =
                    scores.iter().filter_map(|score| limits.margins(score).nth(limit)).collect();
                mean(margins.iter().copied()) - deviations * deviation(&margins) >= -1e-12
            }))
        })?;
        Ok((allotted, scale))
    }

    pub fn budget(&self) -> Result<Budget> {
        let mut budget = Budget {
            limits: self.settings.limits.around(self.nominal()?),
            tolerances: Vec::new(),
            trials: 0,
            passed: 0,
            least_yield: 0.0,
            confirmed: false,
            images: 0,
            images_wanted: self.images_wanted()?,
        };
        let Some(goal) = self.goal()? else { return Ok(budget) };
        (budget.trials, budget.images) = (goal.trials, goal.scope.images);
        let (allotted, mut scale) = self.search(&goal)?;
        for attempt in 1..=ATTEMPTS {
            let tolerances = tolerances(&allotted, scale);
            let passed = self.confirm(&goal, &tolerances, attempt)?;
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

    /// Shards share out the errors of the first step. Where the fresh builds outweigh the search,
    /// each instead repeats all of it, to learn the sizes for its share of the first attempt.
    pub(super) fn budget_shard(&self, shard: Shard) -> Result<()> {
        let Some(goal) = self.goal()? else { return Ok(()) };
        if goal.trials / usize::from(shard.count()) < SEARCH_BUILDS {
            return self.allot(&goal, shard.share(self.budgeted_errors()).collect()).map(drop);
        }
        let (allotted, scale) = self.search(&goal)?;
        let tolerances = tolerances(&allotted, scale);
        let builds = shard.share(goal.fresh_builds(&tolerances, 1)).collect();
        self.run_all(CONFIRMING, goal.scope, builds).map(drop)
    }

    /// How many of an attempt's builds are good; `None` as soon as too many are not.
    fn confirm(&self, goal: &Goal, errors: &ErrorModel, attempt: u64) -> Result<Option<usize>> {
        let (total, mut bad) = (goal.trials as u64, 0);
        for (done, outcome) in
            (1..).zip(self.outcomes(goal.scope, goal.fresh_builds(errors, attempt)))
        {
            self.progress.advance(CONFIRMING, done, total);
            bad += usize::from(!goal.limits.met_by(&outcome?.score));
            if bad > goal.most_bad {
                break;
            }
        }
        self.progress.advance(CONFIRMING, total, total);
        Ok((bad <= goal.most_bad).then_some(goal.trials - bad))
    }
}
