//! Builds on a few images each, beside the one perfect build on all.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::errors::ErrorKind::{DetectorNoise, Lateral, Phase};
use d2fab::design::errors::{ErrorModel, ErrorSource};
use d2fab::score::Baseline;
use d2fab::stats::mean;
use d2fab::tolerance::{MonteCarlo, Study, Sweeping, ToleranceSettings};

fn monte_carlo(settings: &ToleranceSettings) -> MonteCarlo {
    studied(&TRAINED, settings, |study| study.monte_carlo().unwrap().0)
}

#[test]
fn builds_take_the_images_in_turn_and_between_them_use_all() {
    let baseline = Baseline::new(&ENGINE, &TRAINED, Some(&TEST), None).unwrap();
    assert_eq!(baseline.turn(2, 50), Vec::from_iter((100..120).chain(0..30)));
    assert_eq!(baseline.turn(1 << 40, 500), Vec::from_iter(0..120));
}

#[test]
fn however_few_the_images_there_is_one_accuracy_without_errors() {
    let settings = ToleranceSettings {
        images: Some(17),
        scan_images: 7,
        sweeps: Sweeping::All,
        ..asking([ErrorSource::new(Phase, 1e-6)])
    };
    let findings = studied(&TRAINED, &settings, |study| study.run().unwrap().0);
    let perfect = scored(&d2fab::engine::Scene::nominal(&TRAINED), Some(&TEST));
    assert!(perfect.accuracy < 1.0);
    let study = &findings.monte_carlo;
    assert_eq!(study.nominal, perfect);
    assert_eq!([study.accuracy_quantiles.min, study.accuracy_quantiles.max], [perfect.accuracy; 2]);
    assert!((study.mean_efficiency / perfect.efficiency - 1.0).abs() < 1e-4);
    for point in &findings.sweeps[0].points {
        assert!((point.mean_accuracy - perfect.accuracy).abs() < 1e-12);
    }
}

#[test]
fn few_images_for_each_build_give_the_mean_of_all_images() {
    for waves in [0.4, 2.0] {
        let all =
            ToleranceSettings { trials: 300, ..asking([ErrorSource::new(Lateral, waves * WAVE)]) };
        let [few, all] = [ToleranceSettings { images: Some(37), ..all.clone() }, all]
            .map(|one| monte_carlo(&one));
        assert!((few.mean_accuracy - all.mean_accuracy).abs() < 0.01, "{few:?} {all:?}");
        assert!((few.mean_efficiency / all.mean_efficiency - 1.0).abs() < 0.01);
        assert!(all.mean_accuracy < all.nominal.accuracy - 0.02);
    }
}

/// Each run has its own images and its own draws.
#[test]
fn the_intervals_of_a_study_cover_the_truth_as_often_as_they_claim() {
    let mut usual = asking([ErrorSource::new(Lateral, 0.5 * WAVE)]);
    usual.limits.accuracy = Some(0.8);
    let run = |name: &str, images: usize, settings: ToleranceSettings| {
        let images = strokes(name, images);
        let study = Study::new(&ENGINE, &TRAINED, &settings, Some(&images), None, None);
        study.unwrap().monte_carlo().unwrap().0
    };
    let truth = run(
        "truth",
        12_000,
        ToleranceSettings { trials: 1000, images: Some(3000), ..usual.clone() },
    );
    let covers = Vec::from_iter((100..300).map(|seed| {
        let settings = ToleranceSettings { seed, trials: 10, images: Some(60), ..usual.clone() };
        let study = run(&format!("run {seed}"), 150, settings);
        [
            (study.mean_accuracy_interval.unwrap(), truth.mean_accuracy),
            (study.mean_efficiency_interval.unwrap(), truth.mean_efficiency),
            (study.yield_interval_with_images, truth.good_share),
        ]
        .map(|([low, high], truth)| f64::from((low..=high).contains(&truth)))
    }));
    // Of 200 runs that each cover 95 times in 100, fewer than 92 % do so once in 40.
    let shares = [0, 1, 2].map(|figure| mean(covers.iter().map(|run| run[figure])));
    assert!(shares.iter().all(|&share| share >= 0.92), "{shares:?}");
}

#[test]
fn the_least_power_meets_the_limits_and_half_of_it_does_not() {
    let at = |watts: f64| {
        let mut settings = asking([fixed(DetectorNoise, 1e-12), ErrorSource::new(Phase, 0.1)]);
        settings.errors = ErrorModel { beam_power: Some(watts), ..settings.errors };
        settings.limits.accuracy = Some(0.7);
        monte_carlo(&settings)
    };
    let (drowned, clear) = (at(1e-13), at(1e-3));
    let least = drowned.least_beam_power_w.unwrap();
    assert!((clear.least_beam_power_w.unwrap() / least - 1.0).abs() < 0.3);
    assert!(drowned.mean_accuracy < 0.45 && clear.mean_efficiency == drowned.mean_efficiency);
    assert!(at(1.2 * least).good_share >= 0.9 && at(0.5 * least).good_share < 0.9);
}
