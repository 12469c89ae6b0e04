//! Propagation where the answer is known.

use crate::rig::*;
use d2fab::design::Parameter;
use d2fab::design::errors::ErrorKind;
use d2fab::engine::Scene;
use d2fab::optics::Window;
use ndarray::{indices, s};
use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

#[test]
fn a_circular_aperture_gives_its_exact_field_on_axis() {
    let mut checks = Checks::default();
    for (pitch, radius, gaps) in [
        (0.125, 3.7, [0.9, 3.0, 8.0]),
        (0.25, 7.0, [9.0, 20.0, 500.0]),
        (0.8, 22.0, [140.0, 400.0, 5e3]),
    ] {
        let mut disc =
            clear(flooded(network([61, 67], pitch, &[0.0, 1.0], "network.amplitude = true")));
        paint(&mut disc, Parameter::Amplitude(0), |[x, y]| {
            let inside = |&at: &(usize, usize)| {
                let [dx, dy] = place(at, (16, 16), pitch / 16.0);
                (x + dx).hypot(y + dy) < radius
            };
            indices((16, 16)).into_iter().filter(inside).count() as f64 / 256.0
        });
        for z in gaps {
            disc.network.gaps[1] = z * WAVE;
            // The direct wave less the rim's, which grey pixels blur over their width.
            let rim = f64::hypot(z, radius);
            let blur = 1.0 - (PI * pitch * radius / rim).powi(2) / 6.0;
            let expected = 1.0 - Complex64::from_polar(blur * z / rim, TAU * (rim - z));
            let found = field(&Scene::nominal(&disc))[[30, 33]];
            checks.within(
                format!("disc, pitch {pitch}, gap {z}"),
                (found / expected - 1.0).norm(),
                5e-3,
            );
        }
    }
}

#[test]
fn a_gaussian_beam_spreads_with_its_curvature_and_gouy_phase() {
    let mut checks = Checks::default();
    let waist = 9.0;
    for (pixels, pitch) in [([37, 43], 1.8), ([135, 147], 0.45)] {
        for z in [5.0, 250.0, 3000.0] {
            let beam =
                clear(flooded(network(pixels, pitch, &[0.0, z], "input.beam_waist = '9 lambda'")));
            let spread = Complex64::new(1.0, z / (PI * waist * waist));
            let expected = Field::from_shape_fn(pixels, |at| {
                let [x, y] = place(at, pixels.into(), pitch);
                (-(x * x + y * y) / (waist * waist * spread)).exp() / spread
            });
            let found = field(&Scene::nominal(&beam));
            checks.within(
                format!("Gaussian, pitch {pitch}, gap {z}"),
                deviation(&found, &expected),
                2e-3,
            );
        }
    }
}

fn bessel(order: i32, x: f64) -> f64 {
    let angles = (0..64).map(|step| TAU * f64::from(step) / 64.0);
    angles.map(|angle| (f64::from(order) * angle - x * angle.sin()).cos()).sum::<f64>() / 64.0
}

#[test]
fn a_sinusoidal_grating_sends_bessel_shares_to_the_angles_of_the_grating_equation() {
    let mut checks = Checks::default();
    let (pitch, period, depth, z) = (0.6, 3.3, 0.8, 140.0);
    let mut grating =
        clear(flooded(network([81, 87], pitch, &[0.0, z], "input.beam_waist = '8 lambda'")));
    paint(&mut grating, Parameter::Phase(0), |[x, _]| depth * (TAU * x / period).sin());
    let input = PI * 64.0 / 2.0 / (pitch * pitch);
    let wide = Window::centred([81, 501], [81, 87]);
    let found = field_over(&Scene::nominal(&grating), wide);
    for order in -2..=2i32 {
        let lands = z * (f64::from(order) / period).asin().tan();
        let (nearest, half) = ((lands / pitch).round(), if order.abs() == 2 { 55 } else { 36 });
        let middle = (250.0 + nearest) as usize;
        let spot = found.slice(s![.., middle - half..=middle + half]).to_owned();
        let share = power(&spot) / input / bessel(order, depth).powi(2);
        checks.within(format!("power of order {order}"), share - 1.0, 2e-3);
        let missed = centroid(&spot, pitch)[0] + nearest * pitch - lands;
        checks.within(format!("direction of order {order}"), missed / z, 3e-3);
    }
}

#[test]
fn a_focus_follows_its_lens_and_a_moved_detector_sees_it_go_the_other_way() {
    let mut checks = Checks::default();
    let mut lens =
        clear(flooded(network([61, 71], 0.7, &[4.0, 80.0], "input.beam_waist = '7 lambda'")));
    paint(&mut lens, Parameter::Phase(0), |[x, y]| -TAU * x.hypot(y).hypot(80.0));
    let by = [1.9, -0.8];
    // A lens brings a moved beam back to its own axis.
    for (kind, follows) in [
        (ErrorKind::Lateral, 1.0),
        (ErrorKind::DetectorLateral, -1.0),
        (ErrorKind::InputLateral, 0.0),
    ] {
        let draw = drawn(&lens.network, fixed_pair(kind, by.map(|waves| waves * WAVE)));
        let spot = centroid(&field(&Scene::with(&lens, draw)), 0.7);
        let missed = (spot[0] - follows * by[0]).hypot(spot[1] - follows * by[1]);
        checks.within(format!("focus after {kind:?}, in wavelengths"), missed, 0.02);
    }
}

#[test]
fn a_slanted_beam_lands_where_it_points_and_a_tilted_plate_does_not_steer() {
    let mut checks = Checks::default();
    let beam =
        clear(flooded(network([61, 71], 1.0, &[30.0, 30.0], "input.beam_waist = '8 lambda'")));
    let angles = [0.07, -0.03];
    for (kind, steers) in [(ErrorKind::BeamAngle, 1.0), (ErrorKind::Tilt, 0.0)] {
        let draw = drawn(&beam.network, fixed_pair(kind, angles));
        let spot = centroid(&field(&Scene::with(&beam, draw)), 1.0);
        let [x, y] = [0, 1].map(|axis| spot[axis] - steers * 60.0 * f64::tan(angles[axis]));
        checks.within(format!("beam after {kind:?}, in wavelengths"), x.hypot(y), 0.02);
    }
}
