//! The detectors' noise with a source of a nanowatt.

use crate::rig::*;
use d2fab::design::errors::ErrorKind::{DetectorNoise, ShotNoise};
use d2fab::design::errors::ErrorSource;
use d2fab::engine::{Scene, Stimuli};
use d2fab::stats::{deviation, mean};
use ndarray::Array2;

const IMAGES: usize = 4000;

/// The readings of one image shown many times, and that image's true shares, all of the
/// source's power.
fn readings(sources: impl IntoIterator<Item = ErrorSource>) -> (Array2<f64>, Vec<f64>) {
    let design = random(network([9, 13], 0.6, &[5.0, 6.0], ""));
    let images = images(1).select([0; IMAGES]);
    let stimuli = Stimuli::new(&design.network, images.pixels.view());
    let scene = Scene::with(&design, drawn(&design.network, sources));
    let object = design.network.input.object(images.pixels.index_axis(ndarray::Axis(0), 0));
    let passed = f64::from(object.pow2().sum()) / (9.0 * 13.0);
    let truth = shares(&Scene::nominal(&design)).iter().map(|share| share * passed).collect();
    (ENGINE.detect(&scene, &stimuli).mapv(f64::from) * passed, truth)
}

#[test]
fn detector_noise_is_additive_and_independent_between_readings() {
    let mut checks = Checks::default();
    let (readings, truth) = readings([fixed(DetectorNoise, 3e-12), fixed(DetectorNoise, 4e-12)]);
    let noise = (readings - ndarray::aview1(&truth)) / 5e-3;
    for column in noise.columns() {
        checks.within("mean", mean(column.to_vec()), 0.055);
        checks.within("r.m.s.", deviation(&column.to_vec()) - 1.0, 0.04);
    }
    checks.within(
        "between detectors",
        noise.column(0).dot(&noise.column(1)) / IMAGES as f64,
        0.055,
    );
}

#[test]
fn shot_noise_counts_whole_photons_with_a_variance_equal_to_their_mean() {
    let mut checks = Checks::default();
    let (seconds, photon) = (1e-9, 6.626_070_15e-34 * 299_792_458.0 / WAVE);
    let photons = 1e-9 * seconds / photon;
    let (readings, truth) = readings([fixed(ShotNoise, ShotNoise.size_of(seconds))]);
    for (column, share) in readings.columns().into_iter().zip(truth) {
        let counts = (&column * photons).to_vec();
        assert!(counts.iter().all(|count| (count - count.round()).abs() < 1e-3));
        checks.within("variance", deviation(&counts).powi(2) / (share * photons) - 1.0, 0.08);
        checks.within("mean", (mean(counts) - share * photons) / (share * photons).sqrt(), 0.055);
    }
}
