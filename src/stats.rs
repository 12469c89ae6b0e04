//! Quantiles, confidence intervals and tests of significance. Intervals are at 95 %.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

/// The mean; zero for no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

/// The sample standard deviation; zero for fewer than two values.
pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / values.len().saturating_sub(1).max(1) as f64).sqrt()
}

/// The value below which `share` of the values lie, interpolated as NumPy does.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

/// Where some values lie.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantiles {
    pub min: f64,
    pub p5: f64,
    pub p10: f64,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub max: f64,
}

impl Quantiles {
    pub fn of(values: &[f64]) -> Self {
        let [min, p5, p10, p50, p90, p95, max] =
            [0.0, 0.05, 0.1, 0.5, 0.9, 0.95, 1.0].map(|share| quantile(values, share));
        Self { min, p5, p10, p50, p90, p95, max }
    }
}

/// The share that a true one exceeds except with probability `risk` (Clopper and Pearson 1934).
pub(crate) fn least_share(passed: usize, trials: usize, risk: f64) -> f64 {
    least_of(passed as f64, trials as f64, risk)
}

fn least_of(passed: f64, trials: f64, risk: f64) -> f64 {
    Beta::new(passed, trials - passed + 1.0).map_or(0.0, |beta| beta.inverse_cdf(risk))
}

/// The exact interval of a share. It covers the truth at least 95 times in 100.
pub fn share_interval(passed: usize, trials: usize) -> [f64; 2] {
    [least_share(passed, trials, 0.025), 1.0 - least_share(trials - passed, trials, 0.025)]
}

/// What one kind of chance adds to the variance of an estimate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scatter {
    variance: f64,
    freedom: f64,
}

impl Scatter {
    /// Of the mean of `values`; `None` for one value.
    pub fn of_mean(values: &[f64]) -> Option<Self> {
        let count = values.len() as f64;
        (count > 1.0)
            .then(|| Self { variance: deviation(values).powi(2) / count, freedom: count - 1.0 })
    }

    /// The same as a share of that mean.
    pub fn of_relative_mean(values: &[f64]) -> Option<Self> {
        let (own, size) = (Self::of_mean(values)?, mean(values.iter().copied()).powi(2));
        Some(Self { variance: if size > 0.0 { own.variance / size } else { 0.0 }, ..own })
    }

    /// Of a mean of `count` values between 0 and 1, at most, if it is `share`.
    pub fn of_share(share: f64, count: usize) -> Self {
        Self { variance: share * (1.0 - share) / count as f64, freedom: f64::INFINITY }
    }

    /// Of independent `parts` together (Satterthwaite 1946).
    fn sum(parts: &[Self]) -> Self {
        let variance: f64 = parts.iter().map(|part| part.variance).sum();
        let doubt: f64 = parts.iter().map(|part| part.variance.powi(2) / part.freedom).sum();
        Self { variance, freedom: variance.powi(2) / doubt }
    }

    /// With over a thousand degrees of freedom it is the normal distribution to three figures.
    fn student(self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom.min(1e4)).ok()
    }

    /// Half the width of the interval that `parts` leave.
    pub fn reach(parts: &[Self]) -> f64 {
        let sum = Self::sum(parts);
        sum.student().map_or(0.0, |student| student.inverse_cdf(0.975) * sum.variance.sqrt())
    }
}

/// Student's interval of the mean; `None` for one value.
pub(crate) fn mean_interval(values: &[f64]) -> Option<[f64; 2]> {
    let (centre, reach) =
        (mean(values.iter().copied()), Scatter::reach(&[Scatter::of_mean(values)?]));
    Some([centre - reach, centre + reach])
}

/// The interval of a positive `share` whose scatter, as a share of it, has these `parts`.
pub(crate) fn ratio_interval(share: f64, parts: &[Scatter]) -> [f64; 2] {
    let factor = Scatter::reach(parts).exp();
    [share / factor, (share * factor).min(share.max(1.0))]
}

/// The interval of the mean accuracy over all builds and all images, from the `accuracies` of some
/// builds on so many `images`; `None` for one build.
///
/// It is the exact interval for the number of images that would alone give the variance of both
/// (Korn and Graubard 1998), so it stays between 0 and 1. A few builds seldom hold one of the rare
/// bad ones, so the lower end counts the worst twice (after Fay and Feuer 1997).
pub fn accuracy_interval(accuracies: &[f64], images: usize) -> Option<[f64; 2]> {
    let lower_end = |shares: &[f64]| {
        let share = mean(shares.iter().copied());
        let by_images = Scatter::of_share(share, images);
        let widening =
            Scatter::reach(&[Scatter::of_mean(shares)?, by_images]) / Scatter::reach(&[by_images]);
        let count = images as f64 / widening.max(1.0).powi(2);
        Some(least_of(share * count, count, 0.025))
    };
    let high = 1.0 - lower_end(&Vec::from_iter(accuracies.iter().map(|share| 1.0 - share)))?;
    Some([lower_end(&[accuracies, &[quantile(accuracies, 0.0)]].concat())?, high])
}

/// The two-sided p-value of Welch's test that two means are equal; `None` without any scatter.
pub(crate) fn welch(first: &[f64], second: &[f64]) -> Option<f64> {
    let sum = Scatter::sum(&[Scatter::of_mean(first)?, Scatter::of_mean(second)?]);
    let difference = mean(first.iter().copied()) - mean(second.iter().copied());
    let student = sum.student().filter(|_| sum.variance > 0.0)?;
    Some(2.0 * student.sf(difference.abs() / sum.variance.sqrt()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;
    use rand::RngExt;

    #[test]
    fn quantiles_interpolate_between_order_statistics() {
        assert_eq!(quantile(&[4.0, 1.0, 2.0, 8.0], 0.5), 3.0);
        assert_eq!(quantile(&[4.0, 1.0, 2.0, 8.0], 1.0), 8.0);
    }

    #[test]
    fn the_interval_of_a_share_covers_every_binomial() {
        for (trials, truth) in [(10, 0.5f64), (40, 0.9), (100, 0.97), (25, 0.02)] {
            let (mut probability, mut covered) = ((1.0 - truth).powi(trials as i32), 0.0);
            for passed in 0..=trials {
                let [low, high] = share_interval(passed, trials);
                covered += if (low..=high).contains(&truth) { probability } else { 0.0 };
                probability *=
                    (trials - passed) as f64 / (passed + 1) as f64 * truth / (1.0 - truth);
            }
            assert!((0.95..0.9995).contains(&covered), "{trials} trials at {truth}: {covered}");
        }
        assert!((least_share(29, 29, 0.05) - 0.05f64.powf(1.0 / 29.0)).abs() < 1e-6);
    }

    /// Each image needs a build of some quality, and each build falls short by its squared errors.
    #[test]
    fn the_interval_of_builds_and_images_covers_as_often_as_it_claims() {
        let mut random = stream("test", &[1]);
        // Builds, images, the perfect accuracy, the mean loss, and how many errors add up to it.
        for (builds, images, perfect, loss, errors) in [
            (10, 1000, 0.94, 0.015, 9),
            (10, 2000, 0.97, 0.1, 2),
            (30, 2000, 0.97, 0.2, 4),
            (100, 60, 0.99, 0.01, 6),
            (3, 200, 0.6, 0.05, 6),
        ] {
            let (runs, mut covered, mut width, mut miss) = (1000, 0, 0.0, 0.0);
            for _ in 0..runs {
                let mut needs = Vec::from_iter((0..images).map(|_| random.random::<f64>()));
                needs.sort_by(f64::total_cmp);
                let accuracies = Vec::from_iter((0..builds).map(|_| {
                    let squares = (0..errors).map(|_| 3.0 * random.random::<f64>().powi(2));
                    let quality = perfect - loss * mean(squares);
                    needs.partition_point(|&need| need < quality) as f64 / images as f64
                }));
                let [low, high] = accuracy_interval(&accuracies, images).unwrap();
                assert!(0.0 <= low && high <= 1.0);
                covered += i32::from((low..=high).contains(&(perfect - loss)));
                width += (high - low) / f64::from(runs);
                miss += (mean(accuracies) - perfect + loss).powi(2) / f64::from(runs);
            }
            let needed = 2.0 * 1.96 * miss.sqrt();
            assert!(
                covered >= 940 && width < 1.6 * needed,
                "{builds}, {images}: {covered}, {width} for {needed}"
            );
        }
    }

    #[test]
    fn builds_that_are_all_alike_leave_the_interval_of_the_images() {
        for right in [0, 7, 50] {
            let found = accuracy_interval(&[right as f64 / 50.0; 4], 50).unwrap();
            let expected = share_interval(right, 50);
            assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-4), "{found:?}");
        }
    }

    #[test]
    fn the_interval_of_a_mean_and_the_test_err_once_in_twenty() {
        let mut random = stream("test", &[]);
        let mut normal = |count: usize, spread: f64| -> Vec<f64> {
            (0..count)
                .map(|_| 3.0 + spread * random.sample::<f64, _>(rand_distr::StandardNormal))
                .collect()
        };
        let (mut missed, mut rejected) = (0, 0);
        for _ in 0..3000 {
            let (first, second) = (normal(6, 1.0), normal(9, 3.0));
            let [low, high] = mean_interval(&first).unwrap();
            missed += i32::from(!(low..high).contains(&3.0));
            rejected += i32::from(welch(&first, &second).unwrap() < 0.05);
        }
        assert!((missed - 150).abs() < 40 && (rejected - 150).abs() < 40, "{missed} {rejected}");
    }
}
