//! A thick trial is estimated from a few images' worth of light, within bounds or not at all.

use crate::rig::*;
use d2fab::data::{Images, Split, load};
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{Draw, ErrorSource};
use d2fab::design::{Design, Relief};
use d2fab::engine::{Adam, PhaseLimit, Scene};
use d2fab::objective::Loss;
use d2fab::profile::Profile;
use d2fab::progress::Silent;
use d2fab::random::stream;
use d2fab::score::{Answers, Baseline};
use d2fab::train::{Fidelity, Task, TrainingStep};
use ndarray::Array2;
use rand::RngExt;

/// A small relative of the quickstart after a moment of training, and the test digits.
fn trained(encoding: &str) -> (Design, Images) {
    let encoding = format!("input.encoding={encoding}");
    let keys = [
        "optics.pixels=32",
        "optics.layers=2",
        "optics.gaps=8 mm",
        "input.size=28",
        "detectors.size=3",
        &encoding,
    ];
    let profile = Profile::built_in("quickstart").unwrap().with(&keys).unwrap();
    let [train, test] = [Split::Train, Split::Test]
        .map(|split| load(profile.data.as_ref().unwrap(), split, &Silent).unwrap());
    let mut design = clear(profile.network);
    design.parameters.0.values_mut().for_each(|phase| phase.fill(3.0));
    let (adam, draw) = (Adam::new(&design.parameters), Draw::none(&design.network));
    let task = Task {
        images: train.pixels.view(),
        labels: &train.labels,
        loss: Loss { efficiency: 0.2, ..Loss::default() },
        phase_limit: PhaseLimit::None,
        frozen: &[],
    };
    let mut training = ENGINE.training(design, adam, task).unwrap();
    let fidelity = Fidelity { samples_per_pixel: 2, relief: Relief::Thick(4) };
    for step in 0..50 {
        let batch = &Vec::from_iter((0..24).map(|image| (24 * step + image) * 617 % train.len()));
        let rate = 0.2 * (1.0 - step as f64 / 50.0);
        training
            .step(TrainingStep { batch, draw: draw.clone(), random_slope: 0.0, fidelity, rate })
            .unwrap();
    }
    (training.finish().unwrap().0, test)
}

fn errors(waves: f64) -> [ErrorSource; 3] {
    [(Lateral, waves), (Axial, waves), (Height, waves / 5.0)]
        .map(|(kind, waves)| ErrorSource::new(kind, waves * WAVE))
}

/// For each size of the errors, a trial's readings and the exact ones.
fn readings<const N: usize>(
    design: &Design,
    images: &Images,
    sizes: [f64; N],
) -> [[Array2<f32>; 2]; N] {
    let baseline = Baseline::new(&ENGINE, design, Some(images), None).unwrap();
    sizes.map(|waves| {
        let scene = Scene::with(design, drawn(&design.network, errors(waves)));
        [
            baseline.readings(&scene, &baseline.turn(0, usize::MAX), |_, _| ()).unwrap(),
            ENGINE.detect(&scene, baseline.scorer.stimuli()),
        ]
    })
}

#[test]
fn a_trial_of_digits_is_within_two_percent_and_a_fifth_of_a_point() {
    let (mut checks, sizes) = (Checks::default(), [0.1, 1.0]);
    for encoding in ["amplitude", "phase"] {
        let ((design, digits), mut estimated) = (trained(encoding), false);
        let accuracy = |shares| Answers::new(&design, shares, &digits.labels).score().accuracy;
        let trials = readings(&design, &digits, sizes);
        for ([trial, exact], waves) in trials.iter().zip(sizes) {
            let what = format!("{encoding}, errors of {waves} λ, accuracy {:.3}", accuracy(exact));
            checks.within(format!("{what}, powers"), r_m_s_error(trial, exact), 0.02);
            checks.within(
                format!("{what}, points"),
                100.0 * (accuracy(trial) - accuracy(exact)),
                0.2 + 1e-9,
            );
            estimated |= r_m_s_error(trial, exact) > 1e-3;
        }
        assert!(estimated, "no trial of {encoding} objects was estimated");
        assert!(accuracy(&trials[0][1]) > 0.5, "{encoding} was not learnt");
    }
}

#[test]
fn a_build_on_its_turn_of_the_images_is_estimated_as_well() {
    let (design, digits) = trained("amplitude");
    let baseline = Baseline::new(&ENGINE, &design, Some(&digits), None).unwrap();
    let (scene, shown) =
        (Scene::with(&design, drawn(&design.network, errors(0.1))), baseline.turn(1, 600));
    let exact = ENGINE.detect(&scene, baseline.scorer.stimuli()).select(ndarray::Axis(0), &shown);
    let error = r_m_s_error(&baseline.readings(&scene, &shown, |_, _| ()).unwrap(), &exact);
    assert!((1e-3..0.02).contains(&error), "{error}");
}

#[test]
fn images_that_no_few_can_stand_for_go_the_exact_way() {
    let ((design, mut noise), mut random) = (trained("amplitude"), stream("noise", &[]));
    noise.pixels.mapv_inplace(|_| random.random());
    let [[trial, exact]] = readings(&design, &noise, [0.1]);
    assert_eq!(trial, exact);
}
