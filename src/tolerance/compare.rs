//! Several designs under the same draws.

use super::{Findings, MonteCarlo, Outcome};
use crate::objective::winner;
use crate::stats::{Scatter, deviation, mean, mean_interval, welch};
use serde::{Deserialize, Serialize};

/// One design in a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub wavelength_m: f64,
    pub layers: usize,
    pub parameters: usize,
    /// The share of the power that each splitter keeps on the main path.
    pub splits: Vec<f32>,
    /// The test accuracy of each seed's design.
    pub seed_accuracies: Vec<f64>,
    pub seed_mean: f64,
    pub seed_deviation: f64,
    /// Against the first entry; `None` for that one.
    pub difference: Option<Difference>,
    /// Of the first seed, and of the others.
    pub study: Findings,
    pub other_studies: Vec<Findings>,
    /// The mean accuracy with errors over all seeds, and its interval for them, builds and images.
    pub mean_accuracy: f64,
    pub mean_accuracy_interval: Option<[f64; 2]>,
    /// The profile that it is a variant of.
    pub profile: String,
    /// The keys that make it a variant, with their values.
    pub varied: Vec<(String, String)>,
}

/// By how much a design beats the first one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// In accuracy with errors, over all seeds and builds.
    pub mean: f64,
    /// For trainings, builds and images together. Single trainings have none.
    pub interval: Option<[f64; 2]>,
    /// Between the first seeds' designs: the mean difference under the same draw, and what the draws
    /// alone leave open of it.
    pub paired_mean: f64,
    pub paired_interval: Option<[f64; 2]>,
    /// The share of the draws in which it did better.
    pub wins: f64,
    /// Welch's test on the seeds' accuracies without errors.
    pub seed_p_value: Option<f64>,
}

/// The designs' answers put to a weighted vote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub weights: Vec<f64>,
    pub accuracy: f64,
}

/// The designs in the order given, and their vote if one was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub designs: Vec<Entry>,
    pub vote: Option<Vote>,
}

/// `[seed][trial]`.
pub type Runs = [Vec<Outcome>];

/// The mean accuracy of each seed's builds.
fn by_seed(runs: &Runs) -> Vec<f64> {
    runs.iter().map(|trials| mean(trials.iter().map(|outcome| outcome.score.accuracy))).collect()
}

/// The mean accuracy over the seeds of each draw that all have met.
fn by_draw(runs: &Runs) -> Vec<f64> {
    let draws = 0..runs.iter().map(Vec::len).min().unwrap_or(0);
    draws.map(|draw| mean(runs.iter().map(|trials| trials[draw].score.accuracy))).collect()
}

fn gains(first: &[f64], other: &[f64]) -> Vec<f64> {
    other.iter().zip(first).map(|(other, first)| other - first).collect()
}

/// What the test images of `study` leave open of an `accuracy`; nothing for a beam.
fn by_images(study: &Findings, accuracy: f64) -> Option<Scatter> {
    let study = &study.monte_carlo;
    study.image_interval.map(|_| Scatter::of_share(accuracy, study.test_images))
}

impl Entry {
    /// `studies` and `runs` hold each seed's, and `design` is the first's.
    pub fn new(
        name: String,
        design: &crate::design::Design,
        mut studies: Vec<Findings>,
        runs: &Runs,
    ) -> Self {
        let seed_accuracies =
            Vec::from_iter(studies.iter().map(|one| one.monte_carlo.nominal.accuracy));
        let (study, mean_accuracy) = (studies.remove(0), mean(by_seed(runs)));
        let over_seeds = Scatter::of_mean(&by_seed(runs)).map(|seeds| {
            let parts =
                [Some(seeds), Scatter::of_mean(&by_draw(runs)), by_images(&study, mean_accuracy)];
            let reach = Scatter::reach(&Vec::from_iter(parts.into_iter().flatten()));
            [-reach, reach].map(|by| (mean_accuracy + by).clamp(0.0, 1.0))
        });
        Self {
            profile: name.clone(),
            name,
            wavelength_m: design.network.wavelength(),
            layers: design.network.layers.len(),
            parameters: design.parameters.count(),
            splits: design.splits(),
            seed_mean: mean(seed_accuracies.iter().copied()),
            seed_deviation: deviation(&seed_accuracies),
            seed_accuracies,
            difference: None,
            mean_accuracy,
            mean_accuracy_interval: over_seeds.or(study.monte_carlo.mean_accuracy_interval),
            study,
            other_studies: studies,
            varied: Vec::new(),
        }
    }

    /// The mean over the seeds of one figure of their studies.
    pub fn over_seeds(&self, figure: impl Fn(&MonteCarlo) -> f64) -> f64 {
        mean(self.other_studies.iter().chain([&self.study]).map(|one| figure(&one.monte_carlo)))
    }
}

impl Difference {
    /// Each array holds the first design's and then this one's.
    pub fn new(entries: [&Entry; 2], runs: [&Runs; 2]) -> Self {
        let first_seeds = runs.map(|runs| by_draw(&runs[..1]));
        let paired = gains(&first_seeds[0], &first_seeds[1]);
        let difference = entries[1].mean_accuracy - entries[0].mean_accuracy;
        let [first, other] = runs.map(|runs| Scatter::of_mean(&by_seed(runs)));
        let interval = first.zip(other).map(|(first, other)| {
            let mut parts = vec![first, other];
            parts.extend(Scatter::of_mean(&gains(&by_draw(runs[0]), &by_draw(runs[1]))));
            parts.extend(
                entries.iter().filter_map(|entry| by_images(&entry.study, entry.mean_accuracy)),
            );
            [-1.0, 1.0].map(|side| difference + side * Scatter::reach(&parts))
        });
        Self {
            mean: difference,
            interval,
            paired_mean: mean(paired.iter().copied()),
            paired_interval: mean_interval(&paired),
            wins: mean(paired.iter().map(|&gain| f64::from(gain > 0.0))),
            seed_p_value: welch(&entries[0].seed_accuracies, &entries[1].seed_accuracies),
        }
    }
}

impl Vote {
    /// Each design votes for its answer with the log-odds of its validation accuracy, which is the
    /// best weight for voters that err independently (Nitzan and Paroush 1982).
    pub fn new(
        answers: &[Vec<usize>],
        validation_accuracies: &[f64],
        labels: &[usize],
        classes: usize,
    ) -> Self {
        let odds = |accuracy: &f64| {
            (classes - 1) as f64 * accuracy.min(1.0 - 1e-4) / (1.0 - accuracy).max(1e-4)
        };
        let weights: Vec<f64> =
            validation_accuracies.iter().map(|accuracy| odds(accuracy).max(1.0).ln()).collect();
        let right = |(image, &label): (usize, &usize)| {
            let mut votes = vec![0.0; classes];
            answers
                .iter()
                .zip(&weights)
                .for_each(|(answers, weight)| votes[answers[image]] += weight);
            f64::from(winner(&votes) == label)
        };
        Self { accuracy: mean(labels.iter().enumerate().map(right)), weights }
    }
}
