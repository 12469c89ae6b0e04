//! Adjustments undo the errors that they can, and never see a test image.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::Design;
use d2fab::design::errors::ErrorKind::{DetectorAxial, DetectorLateral};
use d2fab::design::errors::ErrorSource;
use d2fab::engine::Engine;
use d2fab::tolerance::{Compensation, Compensators, MonteCarlo, Study, ToleranceSettings};

fn one_build(
    design: &Design,
    sources: &[ErrorSource],
    compensators: Compensators,
) -> (MonteCarlo, Option<Compensation>) {
    let settings = ToleranceSettings { trials: 1, compensators, ..asking(sources.to_vec()) };
    let (summary, mut trials) = studied(design, &settings, |study| study.monte_carlo().unwrap());
    (summary, trials.remove(0).compensation)
}

#[test]
fn detectors_move_back_to_where_the_light_is() {
    let pitch = TRAINED.network.pitch;
    for (sources, error, compensators) in [
        (
            fixed_pair(DetectorLateral, [2.0 * pitch, -3.0 * pitch]).to_vec(),
            [2.0 * pitch, -3.0 * pitch, 0.0],
            Compensators { detectors: 4.0 * pitch, ..Compensators::default() },
        ),
        (
            vec![fixed(DetectorAxial, 5.0 * WAVE)],
            [0.0, 0.0, 5.0 * WAVE],
            Compensators { refocus: 7.5 * WAVE, ..Compensators::default() },
        ),
    ] {
        let (plain, _) = one_build(&TRAINED, &sources, Compensators::default());
        let (adjusted, compensation) = one_build(&TRAINED, &sources, compensators);
        assert!(plain.mean_contrast < 0.9 * plain.nominal.contrast, "{plain:?}");
        assert_eq!(adjusted.mean_accuracy, plain.nominal.accuracy);
        let (movement, travel) = (compensation.unwrap().movement, adjusted.travel.unwrap());
        for (axis, travel) in [travel.x_m, travel.y_m, travel.z_m].into_iter().enumerate() {
            assert!((movement[axis] + error[axis]).abs() < 1e-12 && travel == movement[axis].abs());
        }
    }
}

#[test]
fn gain_makes_up_for_a_small_detector_without_adding_light() {
    let design = TRAINED.varied(|network| network.readout.detectors[1].shape = [2, 2]);
    let (plain, _) = one_build(&design, &[], Compensators::default());
    let (adjusted, compensation) =
        one_build(&design, &[], Compensators { gain: true, ..Compensators::default() });
    let gains = compensation.unwrap().gains;
    assert!(gains[1] > gains[0].max(gains[2]), "{gains:?}");
    assert!(adjusted.mean_accuracy > plain.mean_accuracy + 0.05, "{adjusted:?} {plain:?}");
    assert_eq!(adjusted.mean_efficiency, plain.mean_efficiency);
}

#[test]
fn the_choice_rests_on_the_calibration_images_alone() {
    let compensators =
        Compensators { detectors: 3.0 * WAVE, refocus: WAVE, gain: true, images: 30 };
    let settings = ToleranceSettings {
        trials: 2,
        compensators,
        ..asking([ErrorSource::new(DetectorLateral, 2.0 * WAVE)])
    };
    let (engine, honest, mut mislabelled) =
        (Engine::default(), strokes("calibration", 30), strokes("other", 30));
    mislabelled.labels.rotate_left(1);
    let chosen = |test, calibration| {
        let study =
            Study::new(&engine, &TRAINED, &settings, Some(test), Some(calibration), None).unwrap();
        study
            .monte_carlo()
            .unwrap()
            .1
            .into_iter()
            .map(|trial| trial.compensation)
            .collect::<Vec<_>>()
    };
    assert_eq!(chosen(&*TEST, &honest), chosen(&mislabelled, &honest));
    assert_ne!(chosen(&*TEST, &honest), chosen(&*TEST, &mislabelled));
    assert!(Study::new(&engine, &TRAINED, &settings, Some(&TEST), None, None).is_err());
}
