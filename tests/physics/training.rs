//! The optimiser's steps, and whole runs.

use crate::classifier::*;
use crate::rig::*;
use d2fab::Error;
use d2fab::design::errors::{ErrorKind, ErrorModel, ErrorSource};
use d2fab::design::{Archive, Design, Parameter};
use d2fab::engine::{Adam, PhaseLimit, Scene, Update};
use d2fab::objective::Loss;
use d2fab::score::Score;
use d2fab::stats::mean;
use d2fab::train::{Checkpoint, TrainSettings};
use ndarray::Array2;
use std::f64::consts::TAU;

fn score(design: &Design, errors: &ErrorModel, trial: u64) -> Score {
    let scene = Scene::with(design, errors.draw(&design.network, 1, trial));
    scored(&scene, Some(&TEST))
}

fn nominal(design: &Design) -> Score {
    score(design, &ErrorModel::default(), 0)
}

/// Algorithm 1 of Kingma and Ba on the variable behind the phase, for the loss (φ − target)² / 2.
fn textbook_adam(limit: PhaseLimit, start: f64, target: f64, rate: f64, steps: i32) -> f64 {
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    let phase = |x: f64| match limit {
        PhaseLimit::None => x,
        PhaseLimit::Relu => TAU * x.max(0.0),
        PhaseLimit::Sigmoid => TAU * sigmoid(x),
    };
    let (mut x, rate) = match limit {
        PhaseLimit::None => (start, rate),
        PhaseLimit::Relu => (start / TAU, rate / TAU),
        PhaseLimit::Sigmoid => ((start / (TAU - start)).ln(), rate * 4.0 / TAU),
    };
    let (mut mean, mut square) = (0.0, 0.0);
    for step in 1..=steps {
        let slope = (phase(x) - target) * (phase(x + 1e-7) - phase(x - 1e-7)) / 2e-7;
        (mean, square) = (0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope * slope);
        x -=
            rate * mean / (1.0 - 0.9f64.powi(step)) / (square / (1.0 - 0.999f64.powi(step))).sqrt();
    }
    phase(x)
}

#[test]
fn the_optimiser_is_adam_on_the_variable_behind_each_phase_limit() {
    let mut checks = Checks::default();
    for limit in [PhaseLimit::None, PhaseLimit::Relu, PhaseLimit::Sigmoid] {
        for target in [-1.0, 2.5, 8.0] {
            let mut design = random(network([3, 5], 1.0, &[5.0, 5.0], ""));
            let (first, mut adam) = (design.phase(0).clone(), Adam::new(&design.parameters));
            for _ in 0..25 {
                let mut gradient = design.parameters.clone();
                gradient[Parameter::Phase(0)] -= target as f32;
                adam.update(
                    &mut design,
                    &gradient,
                    &Update { rate: 0.15, limit, ..Update::default() },
                );
            }
            let misses = first.iter().zip(design.phase(0)).map(|(&start, &end)| {
                (f64::from(end) - textbook_adam(limit, start.into(), target, 0.15, 25)).abs()
            });
            checks.within(
                format!("{limit:?} towards {target}"),
                misses.max_by(f64::total_cmp).unwrap(),
                2e-4,
            );
        }
    }
}

#[test]
fn no_gradient_can_make_a_part_active() {
    for (activation, least) in [("prelu", -1.0), ("modrelu", 0.0)] {
        let more = format!(
            "network = {{ amplitude = true, skips = [[1, 2]], activation = '{activation}' }}"
        );
        for slope in [-1.0, 1.0] {
            let mut design = random(untrained(&more));
            let (mut adam, mut gradient) =
                (Adam::new(&design.parameters), design.parameters.clone());
            gradient.0.values_mut().for_each(|array| array.fill(slope));
            let update = Update { rate: 2.0, limit: PhaseLimit::Sigmoid, ..Update::default() };
            (0..20).for_each(|_| adam.update(&mut design, &gradient, &update));
            for (name, values) in &design.parameters.0 {
                let range = match name {
                    Parameter::Phase(_) if slope < 0.0 => 6.0..=TAU as f32,
                    Parameter::Phase(_) => 0.0..=0.3,
                    Parameter::Activation(_) if activation == "modrelu" => least..=f32::MAX,
                    Parameter::Activation(_) => least..=1.0,
                    _ => 0.0..=1.0,
                };
                assert!(
                    values.iter().all(|value| range.contains(value)),
                    "{name}, {activation}, {slope}"
                );
            }
        }
    }
}

#[test]
fn training_learns_and_the_efficiency_term_buys_light() {
    let plain = nominal(&TRAINED);
    assert!(plain.accuracy > 0.9, "{plain:?}");
    let loss = Loss { efficiency: 0.5, ..Loss::default() };
    let bright = nominal(&train(untrained(""), &TrainSettings { loss, ..settings() }).design);
    assert!(bright.efficiency > 1.5 * plain.efficiency, "{bright:?} {plain:?}");
    let loss = Loss { efficiency_goal: plain.efficiency, ..loss };
    let content = train(untrained(""), &TrainSettings { loss, ..settings() }).design;
    let content = scored(&Scene::nominal(&content), Some(&TEST)).efficiency;
    assert!(plain.efficiency < content && content < 0.9 * bright.efficiency, "{content}");
}

#[test]
fn vaccination_widens_the_tolerance_that_it_trains_against() {
    let errors = model([ErrorSource::new(ErrorKind::Lateral, 1.2 * WAVE)]);
    let vaccinated =
        train(untrained(""), &TrainSettings { errors: errors.clone(), epochs: 15, ..settings() })
            .design;
    let [plain, hardened] = [&*TRAINED, &vaccinated]
        .map(|design| mean((0..30).map(|trial| score(design, &errors, trial).accuracy)));
    assert!(hardened > plain + 0.1, "{hardened} against {plain}");
}

#[test]
fn warped_images_keep_their_labels_and_are_harder() {
    let [plain, warped] = [0.0, 0.15]
        .map(|distortion| train(untrained(""), &TrainSettings { distortion, ..settings() }));
    let last_loss = |run: &Checkpoint| run.history.last().unwrap().loss;
    assert!(last_loss(&warped) > last_loss(&plain));
    assert!(nominal(&warped.design).accuracy > 0.85);
}

#[test]
fn training_for_two_levels_beats_rounding_afterwards() {
    let binary = untrained(&WAFER.replace("levels = 8", "levels = 2"));
    let [rounded, trained] = [false, true].map(|for_process| {
        let design = train(binary.clone(), &TrainSettings { for_process, ..settings() }).design;
        assert_eq!(design.network, binary);
        nominal(&design).accuracy
    });
    assert!(trained > rounded + 0.05, "{trained} against {rounded}");
}

#[test]
fn a_run_does_not_depend_on_threads_or_on_an_interruption() {
    let mut network =
        untrained(&format!("network = {{ activation = 'rrelu', skips = [[1, 2]] }}\n{WAFER}"));
    network.samples_per_pixel = 2;
    let errors = model([
        ErrorSource::new(ErrorKind::Lateral, 0.3 * WAVE),
        ErrorSource::new(ErrorKind::Phase, 0.2),
    ]);
    for for_process in [true, false] {
        let settings = TrainSettings {
            epochs: 3,
            batch: 37,
            distortion: 0.05,
            errors: errors.clone(),
            for_process,
            ..settings()
        };
        let whole = on_threads(1, || train(network.clone(), &settings));
        assert!(whole == on_threads(3, || train(network.clone(), &settings)));

        let (folder, mut last) = (tempfile::tempdir().unwrap(), None);
        let path = folder.path().join("checkpoint.npz");
        let stopped = resume(start(network.clone(), &settings), &settings, |state| {
            state.archive("").save(&path)?;
            last = Some(state.clone());
            if state.history.len() == 2 { Err(Error::Failed("stopped".into())) } else { Ok(()) }
        });
        assert!(stopped.is_err());
        let stored = Checkpoint::from_archive(&Archive::open(&path).unwrap(), &network).unwrap();
        assert!(whole == resume(stored, &settings, |_| Ok(())).unwrap(), "from the file");
        assert!(whole == resume(last.unwrap(), &settings, |_| Ok(())).unwrap(), "from memory");
    }
}

#[test]
fn the_cliff_leaves_a_phase_of_any_turn_where_it_is() {
    for limit in [PhaseLimit::None, PhaseLimit::Sigmoid] {
        let mut design = clear(thick(network([3, 5], 0.533, &[7.0, 8.0], RESIN)));
        let start = Array2::from_shape_fn([3, 5], |(row, column)| (5 * row + column) as f32 - 7.5);
        design.parameters[Parameter::Phase(0)] = start.clone();
        let (gradient, cliff) = (design.parameters.zeros_like(), design.network.cliff() as f32);
        let update = Update { rate: 0.1, limit, cliff: Some(cliff), ..Update::default() };
        Adam::new(&design.parameters).update(&mut design, &gradient, &update);
        let moved = design.phase(0) - start;
        assert!(moved.iter().all(|moved| moved.cos() > 0.9999), "{limit:?}: {moved}");
    }
}
