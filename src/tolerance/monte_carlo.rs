//! Many builds with every error at once.

use super::study::Scope;
use super::{Compensation, Limits, Outcome, Shard, Study};
use crate::design::errors::ErrorSource;
use crate::error::Result;
use crate::score::Score;
use crate::stats::{
    Quantiles, Scatter, accuracy_interval, deviation, mean, mean_interval, quantile,
    ratio_interval, share_interval,
};
use serde::{Deserialize, Serialize};

/// An early stop is considered after every so many trials.
const LOOK_EVERY: usize = 10;

/// The spread of the builds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MonteCarlo {
    pub trials: usize,
    /// Shown to each build, out of so many test images.
    pub images: usize,
    pub test_images: usize,
    pub errors: Vec<ErrorSource>,
    /// With no errors.
    pub nominal: Score,
    pub mean_accuracy: f64,
    /// For builds and images together, as is that of the efficiency. One build of random errors has none.
    pub mean_accuracy_interval: Option<[f64; 2]>,
    pub accuracy_deviation: f64,
    pub accuracy_quantiles: Quantiles,
    /// The interval that so few test images leave around the accuracy with no errors.
    pub image_interval: Option<[f64; 2]>,
    pub mean_efficiency: f64,
    pub mean_efficiency_interval: Option<[f64; 2]>,
    pub efficiency_quantiles: Quantiles,
    pub mean_contrast: f64,
    pub class_accuracy: Vec<Option<f64>>,
    pub limits: Limits,
    /// The share of the builds that met the limits.
    #[serde(rename = "yield")]
    pub good_share: f64,
    /// For the draws of errors alone, and for the images too.
    pub yield_interval: [f64; 2],
    pub yield_interval_with_images: [f64; 2],
    /// With noise among the errors, the weakest source that gives the wanted yield, if any does.
    pub least_beam_power_w: Option<f64>,
    pub worst_trial: usize,
    pub travel: Option<Travel>,
}

/// The range that the compensators need for 95 builds in 100.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Travel {
    pub x_m: f64,
    pub y_m: f64,
    pub z_m: f64,
    /// The largest gain over the smallest.
    pub gain_ratio: f64,
}

impl Travel {
    fn of(compensations: &[&Compensation]) -> Self {
        let most = |value: &dyn Fn(&Compensation) -> f64| {
            quantile(&compensations.iter().map(|c| value(c)).collect::<Vec<_>>(), 0.95)
        };
        let [x_m, y_m, z_m] = [0, 1, 2].map(|axis| most(&|c| c.movement[axis].abs()));
        let extreme = |c: &Compensation, pick: fn(f32, f32) -> f32| {
            f64::from(c.gains.iter().copied().reduce(pick).unwrap_or(1.0))
        };
        Self { x_m, y_m, z_m, gain_ratio: most(&|c| extreme(c, f32::max) / extreme(c, f32::min)) }
    }
}

/// Whether `good` builds of `trials` give the yield to ± `wanted`.
fn is_narrow(good: usize, trials: usize, wanted: f64) -> bool {
    let [low, high] = share_interval(good, trials);
    high - low <= 2.0 * wanted
}

/// The weakest source with which `wanted` of the builds meet the limits.
fn least_power(outcomes: &[Outcome], wanted: f64) -> Option<f64> {
    let mut powers = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.least_power));
    powers.sort_by(f64::total_cmp);
    powers.get(((wanted * outcomes.len() as f64 - 1e-9).ceil() as usize).max(1) - 1).copied()
}

impl Study<'_> {
    fn trial_scope(&self) -> Result<Scope> {
        let limits = || Ok(self.settings.limits.around(self.nominal()?));
        let power_for = self.settings.errors.has_noise().then(limits).transpose();
        power_for.map(|power_for| Scope { power_for, ..self.scope(self.trial_images()) })
    }

    /// From the builds that would meet `limits` on almost any other test images, to those that
    /// might. `light` is what the images leave open of the efficiency.
    fn yield_with_images(
        &self,
        outcomes: &[Outcome],
        limits: &Limits,
        light: &[Scatter],
    ) -> [f64; 2] {
        let passing = |side: usize| {
            let passes = |Outcome { score, disagreement, .. }: &&Outcome| {
                // The luck of the images moves a build and the perfect one alike, except where they differ.
                let open = if self.settings.limits.accuracy.is_some() {
                    score.accuracy
                } else {
                    disagreement.min(0.5)
                };
                let open = self
                    .design
                    .network
                    .classifies()
                    .then(|| Scatter::of_share(open, self.baseline.images()));
                limits.met_by(&Score {
                    accuracy: score.accuracy + [-1.0, 1.0][side] * Scatter::reach(open.as_slice()),
                    efficiency: ratio_interval(score.efficiency, light)[side],
                    contrast: score.contrast,
                    ..Score::default()
                })
            };
            share_interval(outcomes.iter().filter(passes).count(), outcomes.len())[side]
        };
        [0, 1].map(passing)
    }

    /// A shard cannot know where the whole study stops early. It stops once that is likely even at
    /// the least favourable yield that its own builds allow, and the merge runs any that lack.
    pub(super) fn monte_carlo_shard(&self, shard: Shard) -> Result<()> {
        let settings = self.settings;
        let own = shard.share(0..settings.trials as u64);
        let builds: Vec<_> = own.map(|trial| (&settings.errors, trial)).collect();
        let Some(wanted) = settings.interval else {
            return self.run_all("trials", self.trial_scope()?, builds).map(drop);
        };
        let limits = settings.limits.around(self.nominal()?);
        let (total, mut good) = (builds.len() as u64, 0);
        for (done, outcome) in (1..).zip(self.outcomes(self.trial_scope()?, builds.into_iter())) {
            self.progress.advance("trials", done as u64, total);
            good += usize::from(limits.met_by(&outcome?.score));
            let [low, high] = share_interval(good, done);
            let all = done * usize::from(shard.count()) / LOOK_EVERY * LOOK_EVERY;
            if all > 0 && is_narrow((0.5f64.clamp(low, high) * all as f64) as usize, all, wanted) {
                break;
            }
        }
        self.progress.advance("trials", total, total);
        Ok(())
    }

    pub fn monte_carlo(&self) -> Result<(MonteCarlo, Vec<Outcome>)> {
        let (settings, nominal) = (self.settings, self.nominal()?.clone());
        let limits = settings.limits.around(&nominal);
        let (mut outcomes, mut good) = (Vec::new(), 0);
        let builds = (0..settings.trials as u64).map(|trial| (&settings.errors, trial));
        self.progress.advance("trials", 0, settings.trials as u64);
        for outcome in self.outcomes(self.trial_scope()?, builds) {
            let outcome = outcome?;
            good += usize::from(limits.met_by(&outcome.score));
            outcomes.push(outcome);
            self.progress.advance("trials", outcomes.len() as u64, settings.trials as u64);
            let narrow = |wanted: f64| is_narrow(good, outcomes.len(), wanted);
            if outcomes.len() % LOOK_EVERY == 0 && settings.interval.is_some_and(narrow) {
                break;
            }
        }
        self.progress.advance("trials", outcomes.len() as u64, outcomes.len() as u64);

        let column = |value: fn(&Score) -> f64| {
            outcomes.iter().map(|outcome| value(&outcome.score)).collect::<Vec<_>>()
        };
        let (accuracies, efficiencies) =
            (column(|score| score.accuracy), column(|score| score.efficiency));
        let of_class = |(class, nominal): (usize, &Option<f64>)| {
            let shown =
                Vec::from_iter(outcomes.iter().filter_map(|o| o.score.class_accuracy[class]));
            nominal.filter(|_| !shown.is_empty()).map(|_| mean(shown))
        };
        let compensations: Vec<_> =
            outcomes.iter().filter_map(|outcome| outcome.compensation.as_ref()).collect();
        let (test_images, answers) = (self.baseline.images(), &self.baseline.perfect()?.answers);
        let light =
            Vec::from_iter(answers.iter().filter_map(|answers| answers.efficiency_scatter()));
        // Errors that are the same in every build leave nothing open, even after one.
        let copies =
            if settings.errors.sources.iter().any(ErrorSource::is_random) || outcomes.len() > 1 {
                1
            } else {
                2
            };
        let mean_efficiency = mean(efficiencies.iter().copied());
        let summary = MonteCarlo {
            trials: outcomes.len(),
            images: self.trial_images(),
            test_images,
            errors: settings.errors.sources.clone(),
            mean_accuracy: mean(accuracies.iter().copied()),
            mean_accuracy_interval: match answers {
                Some(_) => accuracy_interval(&accuracies.repeat(copies), test_images),
                None => mean_interval(&accuracies.repeat(copies))
                    .map(|ends| ends.map(|end| end.clamp(0.0, 1.0))),
            },
            accuracy_deviation: deviation(&accuracies),
            accuracy_quantiles: Quantiles::of(&accuracies),
            image_interval: answers.as_ref().map(|_| nominal.accuracy_interval(test_images)),
            mean_efficiency,
            mean_efficiency_interval: Scatter::of_relative_mean(&efficiencies.repeat(copies))
                .map(|builds| ratio_interval(mean_efficiency, &[&light[..], &[builds]].concat())),
            efficiency_quantiles: Quantiles::of(&efficiencies),
            mean_contrast: mean(column(|score| score.contrast)),
            class_accuracy: nominal.class_accuracy.iter().enumerate().map(of_class).collect(),
            limits,
            good_share: good as f64 / outcomes.len() as f64,
            yield_interval: share_interval(good, outcomes.len()),
            yield_interval_with_images: self.yield_with_images(&outcomes, &limits, &light),
            least_beam_power_w: least_power(&outcomes, limits.wanted_yield),
            worst_trial: (0..outcomes.len())
                .min_by(|&a, &b| accuracies[a].total_cmp(&accuracies[b]))
                .unwrap_or(0),
            travel: (!compensations.is_empty()).then(|| Travel::of(&compensations)),
            nominal,
        };
        Ok((summary, outcomes))
    }
}
