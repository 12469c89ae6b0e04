//! Monte Carlo, sweeps, sensitivity and comparison on a small classifier.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{Draw, ErrorSource};
use d2fab::design::{Design, Parameter};
use d2fab::engine::{Scene, Stimuli};
use d2fab::progress::Silent;
use d2fab::score::Answers;
use d2fab::stats::{deviation, mean, share_interval};
use d2fab::tolerance::compare::{Difference, Entry, Vote};
use d2fab::tolerance::{
    Compensators, Depth, Directions, Findings, Ledger, Outcome, Sweeping, ToleranceSettings,
};
use ndarray::array;
use std::path::Path;

fn usual() -> ToleranceSettings {
    asking([
        ErrorSource::new(Lateral, 0.6 * WAVE),
        ErrorSource::new(Phase, 0.3),
        fixed(DetectorNoise, 1e-13),
    ])
}

fn run(design: &Design, settings: &ToleranceSettings) -> (Findings, Vec<Outcome>) {
    studied(design, settings, |study| study.run().unwrap())
}

fn recorded(
    design: &Design,
    settings: &ToleranceSettings,
    ledger: &Path,
) -> (Findings, Vec<Outcome>) {
    studied(design, settings, |study| {
        study.recorded(Ledger::open(ledger).unwrap(), &Silent).run().unwrap()
    })
}

/// Accuracy, counted from the readings, and efficiency, from the light without their noise.
fn counted(design: &Design, draw: Draw) -> [f64; 2] {
    let mut quiet = draw.clone();
    quiet.detector_noise = 0.0;
    [of_readings(design, draw)[0], of_readings(design, quiet)[1]]
}

fn of_readings(design: &Design, draw: Draw) -> [f64; 2] {
    let stimuli = Stimuli::new(&design.network, TEST.pixels.view());
    let shares = ENGINE.detect(&Scene::with(design, draw), &stimuli);
    let images = || shares.rows().into_iter().zip(&TEST.labels);
    [
        mean(images().map(|(row, &label)| f64::from(row.iter().all(|&share| share <= row[label])))),
        mean(images().map(|(row, &label)| f64::from(row[label]))),
    ]
}

fn mean_accuracy(
    settings: &ToleranceSettings,
    sources: impl IntoIterator<Item = ErrorSource>,
) -> f64 {
    let (errors, trials) = (model(sources), 0..settings.scan_trials as u64);
    mean(
        trials
            .map(|trial| counted(&TRAINED, errors.draw(&TRAINED.network, settings.seed, trial))[0]),
    )
}

#[test]
fn a_score_counts_answers_light_and_contrast() {
    let shares = array![[0.3, 0.1, 0.2], [0.1, 0.1, 0.3], [0.0, 0.4, 0.1]];
    let answers = Answers::new(&TRAINED, &shares, &[0, 0, 1]);
    assert_eq!(answers.confusion(), [[1, 0, 1], [0, 1, 0], [0, 0, 0]]);
    let score = answers.score();
    assert_eq!(
        (score.accuracy, score.class_accuracy),
        (2.0 / 3.0, vec![Some(0.5), Some(1.0), None])
    );
    assert!((score.efficiency - 0.8 / 3.0).abs() < 1e-7 && (score.contrast - 0.1).abs() < 1e-7);
}

#[test]
fn a_beam_is_scored_by_its_overlap_with_the_undisturbed_one() {
    let beam = clear(flooded(network([45, 53], 1.0, &[5.0, 5.0], "input.beam_waist = '6 lambda'")));
    let draw = drawn(&beam.network, fixed_pair(DetectorLateral, [2.5 * WAVE, -1.5 * WAVE]));
    let overlap = scored(&Scene::with(&beam, draw), None).accuracy;
    assert!((overlap - (-(2.5f64 * 2.5 + 1.5 * 1.5) / 36.0).exp()).abs() < 1e-4, "{overlap}");
}

#[test]
fn the_summary_is_that_of_the_trials_and_any_trial_can_be_replayed() {
    let mut settings = ToleranceSettings { trials: 30, ..usual() };
    settings.limits.accuracy = Some(0.8);
    let summary = run(&TRAINED, &settings).0.monte_carlo;
    let replayed: Vec<_> = studied(&TRAINED, &settings, |study| {
        (0..30).map(|trial| counted(&TRAINED, study.draw(trial))).collect()
    });
    let accuracies: Vec<f64> = replayed.iter().map(|trial| trial[0]).collect();
    let good = accuracies.iter().filter(|&&accuracy| accuracy >= 0.8).count();
    assert!(good > 0 && good < 30, "{accuracies:?}");
    assert_eq!(summary.mean_accuracy, mean(accuracies.clone()));
    assert_eq!(summary.mean_efficiency, mean(replayed.iter().map(|trial| trial[1])));
    assert_eq!(
        (summary.good_share, summary.yield_interval),
        (good as f64 / 30.0, share_interval(good, 30))
    );
    assert!(accuracies.iter().all(|&accuracy| accuracy >= accuracies[summary.worst_trial]));
    assert_eq!(summary.accuracy_quantiles.min, accuracies[summary.worst_trial]);
    assert_eq!(summary.nominal.accuracy, counted(&TRAINED, Draw::none(&TRAINED.network))[0]);
    assert!(
        (mean(summary.class_accuracy.iter().flatten().copied()) - summary.mean_accuracy).abs()
            < 1e-12
    );
}

#[test]
fn trials_stop_once_the_yield_is_known_well_enough() {
    let settings = ToleranceSettings { trials: 1000, interval: Some(0.12), ..usual() };
    let summary = run(&TRAINED, &settings).0.monte_carlo;
    assert!(summary.yield_interval[1] - summary.yield_interval[0] <= 0.24 && summary.trials <= 80);
    let [low, high] = run(&TRAINED, &ToleranceSettings { trials: summary.trials - 10, ..usual() })
        .0
        .monte_carlo
        .yield_interval;
    assert!(high - low > 0.24);
}

#[test]
fn a_study_does_not_depend_on_threads_or_on_an_interruption() {
    let compensators =
        Compensators { detectors: WAVE, gain: true, images: 30, ..Compensators::default() };
    let settings = ToleranceSettings {
        trials: 8,
        scan_trials: 2,
        scan_images: 30,
        sensitivity: Depth::Errors,
        compensators,
        ..usual()
    };
    let design = &*TRAINED;
    let whole = on_threads(1, || run(design, &settings));
    assert_eq!(whole, on_threads(3, || run(design, &settings)));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger");
    assert_eq!(whole, recorded(design, &settings, &path));
    let text = std::fs::read_to_string(&path).unwrap();
    let cut = text.match_indices('\n').nth(4).unwrap().0 + 40;
    std::fs::write(&path, &text[..cut]).unwrap();
    for _ in 0..2 {
        assert_eq!(whole, recorded(design, &settings, &path));
        assert_eq!(
            std::fs::read_to_string(&path).unwrap().lines().count(),
            text.lines().count() + 1
        );
    }
}

#[test]
fn more_trials_extend_a_study_and_any_other_change_starts_afresh() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger");
    let lines = || std::fs::read_to_string(&path).unwrap().lines().count();
    let settings = ToleranceSettings { trials: 3, ..usual() };
    let (first, before) = (recorded(&TRAINED, &settings, &path).1, lines());
    let longer = recorded(&TRAINED, &ToleranceSettings { trials: 7, ..usual() }, &path).1;
    assert_eq!((&longer[..3], lines()), (&first[..], before + 4));

    let mut retouched = TRAINED.clone();
    retouched.parameters[Parameter::Phase(1)][[6, 7]] += 1.0;
    for (design, settings) in [
        (&retouched, settings.clone()),
        (&TRAINED.varied(|network| network.gaps[1] *= 1.1), settings.clone()),
        (&*TRAINED, ToleranceSettings { seed: 10, ..settings.clone() }),
        (&*TRAINED, ToleranceSettings { images: Some(50), ..settings.clone() }),
        (&*TRAINED, ToleranceSettings { errors: settings.errors.scaled(0.5), ..settings.clone() }),
    ] {
        let fresh = run(design, &settings).1;
        assert!(fresh != first && fresh == recorded(design, &settings, &path).1);
    }
}

#[test]
fn sensitivity_ranks_errors_and_layers_by_what_each_costs_alone() {
    let sources = [
        ErrorSource::new(Phase, 0.01),
        ErrorSource::new(Lateral, 1.5 * WAVE),
        ErrorSource::new(DetectorLateral, 0.5 * WAVE),
    ];
    let settings = ToleranceSettings { sensitivity: Depth::Layers, ..asking(sources) };
    let sensitivity = run(&TRAINED, &settings).0.sensitivity.unwrap();
    let ranking: Vec<_> = sensitivity.errors.iter().map(|effect| effect.error.kind).collect();
    assert_eq!(ranking, [Lateral, DetectorLateral, Phase]);
    assert_eq!(sensitivity.layers.len(), 4);
    assert!(sensitivity.layers[..2].iter().all(|effect| effect.error.kind == Lateral));
    let perfect = mean_accuracy(&settings, []);
    for effect in sensitivity.errors.iter().chain(&sensitivity.layers) {
        assert!(
            (effect.accuracy_loss - perfect + mean_accuracy(&settings, [effect.error.clone()]))
                .abs()
                < 1e-12
        );
    }
    let root =
        sensitivity.errors.iter().fold(0.0, |sum, effect| effect.accuracy_loss.max(0.0).hypot(sum));
    assert!((sensitivity.root_sum_square_loss - root).abs() < 1e-12);
}

#[test]
fn sweeps_maps_and_directions_show_the_builds_that_they_name() {
    let (far, noisy) = (1.3 * WAVE, 2.0);
    let settings = ToleranceSettings {
        trials: 1,
        scan_trials: 3,
        sweeps: Sweeping::Listed(vec![(Lateral, vec![far])]),
        map: Some([(Lateral, vec![far]), (Phase, vec![noisy])]),
        directions: Some(Directions { layers: vec![1], distances: vec![far] }),
        ..usual()
    };
    let findings = run(&TRAINED, &settings).0;
    let at = |lateral: f64, phase: f64| {
        mean_accuracy(
            &settings,
            [ErrorSource::new(Lateral, lateral), ErrorSource::new(Phase, phase)],
        )
    };
    let curve: Vec<f64> =
        findings.sweeps[0].points.iter().map(|point| point.mean_accuracy).collect();
    assert!(worst_ratio(&curve, &[at(0.0, 0.0), at(far, 0.0)]) < 1e-12);
    let map = findings.map.unwrap().mean_accuracy.concat();
    assert!(
        worst_ratio(&map, &[at(0.0, 0.0), at(0.0, noisy), at(far, 0.0), at(far, noisy)]) < 1e-12
    );
    // Up is towards row 0.
    for (curve, [x, y]) in
        findings.directions[0].curves.iter().zip([[0.0, -far], [0.0, far], [-far, 0.0], [far, 0.0]])
    {
        let mut draw = Draw::none(&TRAINED.network);
        draw.planes[2] = [x, y, 0.0];
        assert_eq!([curve[1].mean_accuracy, curve[1].mean_efficiency], counted(&TRAINED, draw));
    }
    let mut flat = TRAINED.clone();
    flat.parameters[Parameter::Phase(1)].fill(0.0);
    assert_eq!(findings.directions[0].flat_accuracy, counted(&flat, Draw::none(&flat.network))[0]);
}

#[test]
fn designs_are_compared_under_the_same_draws() {
    let worse = TRAINED.varied(|network| network.gaps[2] *= 1.5);
    let settings = ToleranceSettings { trials: 10, ..usual() };
    let [(of_first, first), (of_second, second)] =
        [&worse, &*TRAINED].map(|design| run(design, &settings));
    let [a, b] =
        [&worse, &*TRAINED].map(|design| studied(design, &settings, |study| study.draw(4)));
    assert_eq!(a, b);
    let gains: Vec<f64> =
        (0..10).map(|k| second[k].score.accuracy - first[k].score.accuracy).collect();
    let entry = |study: &Findings, trials: &Vec<Outcome>, seed_accuracies: [f64; 3]| Entry {
        seed_accuracies: seed_accuracies.to_vec(),
        ..Entry::new(String::new(), &TRAINED, vec![study.clone()], std::slice::from_ref(trials))
    };
    let entries =
        [entry(&of_first, &first, [1.0, 2.0, 3.0]), entry(&of_second, &second, [4.0, 5.0, 6.0])];
    let difference =
        Difference::new(entries.each_ref(), [&first, &second].map(std::slice::from_ref));
    assert_eq!(difference.interval, None);
    // Student's t at 9 degrees of freedom, and the tail of t = 3.674 at 4.
    let half = 2.262_157 * deviation(&gains) / 10f64.sqrt();
    let [low, high] = difference.paired_interval.unwrap();
    assert!(
        difference.paired_mean > 0.0
            && (difference.paired_mean - mean(gains.clone())).abs() < 1e-12
    );
    assert!(
        (difference.paired_mean - low - half).abs() < 1e-6
            && (high - low - 2.0 * half).abs() < 1e-6
    );
    assert_eq!(difference.wins, gains.iter().filter(|&&gain| gain > 0.0).count() as f64 / 10.0);
    assert!((difference.seed_p_value.unwrap() - 0.021_31).abs() < 1e-4);
}

#[test]
fn trainings_that_scatter_hide_a_difference_that_every_draw_shows() {
    let (mut study, trials) = run(&TRAINED, &usual());
    study.monte_carlo.test_images = 1_000_000;
    let trained = |offsets: [f64; 3]| {
        let runs = offsets.map(|offset| {
            let mut trials = trials.clone();
            trials.iter_mut().for_each(|trial| trial.score.accuracy += offset - 0.3);
            trials
        });
        (Entry::new(String::new(), &TRAINED, vec![study.clone(); 3], &runs), runs)
    };
    let first = trained([0.0, 0.01, 0.02]);
    let ends = |other: (Entry, [Vec<Outcome>; 3])| {
        Difference::new([&first.0, &other.0], [&first.1, &other.1]).interval.unwrap()
    };
    // Student's t at 4 degrees of freedom.
    let reach = 2.776 * 0.01 * (2.0f64 / 3.0).sqrt();
    assert!((ends(trained([0.02, 0.01, 0.03]))[0] - (0.01 - reach)).abs() < 3e-4);
    assert!(ends(trained([0.05, 0.06, 0.07]))[0] > 0.0);
}

#[test]
fn a_vote_follows_the_majority_unless_one_voter_is_much_better() {
    let (answers, labels) = ([vec![0, 1, 2], vec![0, 2, 1], vec![1, 2, 1]], [0, 1, 2]);
    assert_eq!(Vote::new(&answers, &[0.8, 0.8, 0.8], &labels, 3).accuracy, 1.0 / 3.0);
    assert_eq!(Vote::new(&answers, &[0.99, 0.5, 0.5], &labels, 3).accuracy, 1.0);
}
