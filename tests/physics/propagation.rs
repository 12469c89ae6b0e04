//! Hops against brute force, with light in every direction that the samples hold.

use crate::brute_force::{Bench, Hop, Method, filtered};
use crate::rig::*;
use d2fab::design::{Design, Encoding, Resize};
use d2fab::engine::Scene;
use d2fab::optics::{Boundary, Kernel, Shape, Simulator, Window};
use ndarray::{Axis, array};
use num_complex::Complex64;
use std::f64::consts::PI;

/// The engine's field and readings for `scene` against those of `bench`.
pub fn compare(checks: &mut Checks, what: &str, scene: &Scene, bench: &Bench, bound: f64) -> Field {
    let images = images(1);
    let image = images.pixels.index_axis(Axis(0), 0);
    let expected = bench.field(image);
    let readings = detected(&bench.network, &expected, power(&bench.source(image)));
    checks.within(format!("{what}, field"), deviation(&field(scene), &expected), bound);
    checks.within(format!("{what}, detectors"), worst_ratio(&shares(scene), &readings), bound);
    expected
}

/// A random layer on the input plane, and the field that leaves it.
fn diffuser(pixels: Shape, pitch: f64, gap: f64) -> (Design, Field) {
    let design = random(flooded(network(pixels, pitch, &[0.0, gap], "")));
    let leaving = design.phase(0).mapv(|phase| Complex64::cis(phase.into()));
    (design, leaving)
}

#[test]
fn one_hop_is_within_a_percent_at_every_pitch_and_distance() {
    use Method::{Padded, Wavelets};
    let mut checks = Checks::default();
    for (pitch, gap, method) in [
        (0.2, 0.3, Padded(729)),
        (0.2, 1.5, Wavelets),
        (0.2, 40.0, Wavelets),
        (0.45, 1.0, Padded(729)),
        (0.45, 3.0, Padded(1215)),
        (0.45, 4.0, Padded(1215)),
        (0.5, 4.0, Padded(1215)),
        (0.5, 2000.0, Wavelets),
        (0.533, 2.0, Padded(729)),
        (0.533, 15.0, Padded(1215)),
        (0.533, 40.0, Wavelets),
        (0.533, 300.0, Wavelets),
        (0.533, 1e5, Wavelets),
        (0.8, 3.0, Padded(405)),
        (0.8, 60.0, Padded(729)),
        (2.0, 5.0, Padded(405)),
        (2.0, 200.0, Padded(729)),
        (2.0, 700.0, Padded(729)),
        (2.0, 3000.0, Wavelets),
        (15.0, 2e4, Padded(729)),
        (15.0, 1e7, Wavelets),
    ] {
        let (design, _) = diffuser([23, 31], pitch, gap);
        let (scene, bench) = (Scene::nominal(&design), Bench::new(&design, method));
        compare(&mut checks, &format!("pitch {pitch}, gap {gap}"), &scene, &bench, 0.01);
    }
}

#[test]
fn stacks_are_within_a_percent_with_flat_pixels_bases_and_an_ambient_medium() {
    let mut checks = Checks::default();
    let turned = "material = { index = 2.4, extinction = 0.01, ambient = 1.33 }
        fabrication = { process = 'print', base = '2 lambda', step = '0.1 mm', reversed = [1] }";
    for (what, pitch, samples, more, method) in [
        ("thin layers", 0.8, 1, "", Method::Padded(405)),
        ("flat pixels", 0.9, 2, "", Method::Wavelets),
        ("bare resin", 0.8, 1, RESIN, Method::Padded(405)),
        ("bare resin, fine samples", 0.533, 2, RESIN, Method::Padded(1215)),
        ("coated wafers", 1.9, 2, WAFER, Method::Padded(405)),
        ("in water, one layer turned", 0.8, 1, turned, Method::Padded(405)),
    ] {
        let mut design = random(network([15, 19], pitch, &[5.0, 7.0, 6.0], more));
        design.network.samples_per_pixel = samples;
        compare(&mut checks, what, &Scene::nominal(&design), &Bench::new(&design, method), 0.01);
    }
}

/// The worst error at the corners of `window` and at some places inside, over the r.m.s. there.
fn transform_error(pixels: Shape, window: Window) -> f64 {
    let (design, leaving) = diffuser(pixels, 0.4, 9.0);
    let hop = Hop::in_vacuum(0.4 * WAVE, 9.0 * WAVE);
    let found = field_over(&Scene::nominal(&design), window);
    let [rows, columns] = window.shape;
    let corners = [[0, 0], [0, columns - 1], [rows - 1, 0], [rows - 1, columns - 1]];
    let inside = (1..6).map(|step| [step * 37 % rows, step * 59 % columns]);
    let error = |at: [usize; 2]| {
        let [row, column] = [0, 1].map(|axis| window.corner[axis] + at[axis] as isize);
        let terms = leaving
            .indexed_iter()
            .map(|((r, c), u)| u * hop.response([row - r as isize, column - c as isize]));
        (found[at] - terms.sum::<Complex64>()).norm()
    };
    let worst = corners.into_iter().chain(inside).map(error).max_by(f64::total_cmp).unwrap();
    worst / (power(&found) / found.len() as f64).sqrt()
}

#[test]
fn the_convolution_is_exact_at_awkward_sizes() {
    let lengths = (1..=41).chain((47..1100).step_by(8));
    let lines = lengths.flat_map(|length| [[1, length], [length, 1 + length % 3]]);
    let planes = [[16, 16], [17, 16], [24, 33], [64, 40], [97, 53], [128, 72], [211, 307]];
    for pixels in lines.chain(planes) {
        let error = transform_error(pixels, Window::whole(pixels));
        assert!(error < 3e-5, "{pixels:?}: {error}");
    }
}

#[test]
fn a_window_of_any_size_and_place_sees_the_same_field() {
    for (corner, shape) in [
        ([5, 7], [1, 1]),
        ([30, 2], [3, 50]),
        ([-20, -9], [90, 101]),
        ([50, -70], [9, 13]),
        ([0, 44], [37, 9]),
    ] {
        let error = transform_error([37, 53], Window { corner, shape });
        assert!(error < 3e-5, "{shape:?} at {corner:?}: {error}");
    }
}

#[test]
fn other_simulators_shortcuts_are_reproduced() {
    let mut checks = Checks::default();
    let (pitch, gap) = (0.6, 25.0);
    let fresnel = |down: f64, across: f64| {
        Complex64::cis(-PI * gap * (down * down + across * across) / (pitch * pitch))
    };
    for pixels in [[13, 22], [18, 11]] {
        let (design, leaving) = diffuser(pixels, pitch, gap);
        let exact = Hop::in_vacuum(pitch * WAVE, gap * WAVE);
        let doubled = pixels.map(|side| 2 * side);
        for (kernel, boundary, expected, bound) in [
            (Kernel::Exact, Boundary::Periodic, exact.padded(&leaving, pixels), 2e-5),
            (Kernel::Exact, Boundary::Padded, exact.padded(&leaving, doubled), 2e-5),
            (Kernel::Fresnel, Boundary::Periodic, filtered(&leaving, pixels, fresnel), 2e-5),
            (Kernel::Fresnel, Boundary::Padded, filtered(&leaving, doubled, fresnel), 2e-5),
            (Kernel::Fresnel, Boundary::Open, filtered(&leaving, [729; 2], fresnel), 0.01),
        ] {
            let scene =
                Scene { simulator: Simulator { kernel, boundary }, ..Scene::nominal(&design) };
            checks.within(
                format!("{kernel:?}, {boundary:?}"),
                deviation(&field(&scene), &expected),
                bound,
            );
        }
    }
}

#[test]
fn every_encoding_leaves_the_input_plane_as_defined() {
    let mut checks = Checks::default();
    for encoding in [Encoding::Amplitude, Encoding::Intensity, Encoding::Phase(5.0), Encoding::None]
    {
        for (lit_surround, beam_waist) in [(false, None), (true, Some(4.0 * WAVE))] {
            let mut design = random(network([11, 14], 0.8, &[4.0, 5.0], ""));
            design.network.samples_per_pixel = 2;
            let input = &mut design.network.input;
            (input.encoding, input.lit_surround, input.beam_waist) =
                (encoding, lit_surround, beam_waist);
            let (scene, bench) = (Scene::nominal(&design), Bench::new(&design, Method::Wavelets));
            compare(
                &mut checks,
                &format!("{encoding:?}, lit {lit_surround}"),
                &scene,
                &bench,
                1e-4,
            );
        }
    }
}

#[test]
fn images_are_resized_by_centres_by_corners_or_between_centres() {
    let image = array![[0.0, 0.5, 1.0], [1.0, 1.0, 0.0]];
    let resized = |resize: Resize, shape: Shape| resize.apply(image.view(), shape);
    assert_eq!(resized(Resize::Nearest, [1, 4]), array![[1.0, 1.0, 1.0, 0.0]]);
    assert_eq!(resized(Resize::NearestFloor, [1, 4]), array![[0.0, 0.0, 0.5, 1.0]]);
    assert_eq!(
        resized(Resize::Bilinear, [1, 6]),
        array![[0.5, 0.5625, 0.6875, 0.6875, 0.5625, 0.5]]
    );
}

#[test]
fn the_two_slow_methods_agree() {
    let hop = Hop { shift: [0.3 * WAVE, -1.1 * WAVE], ..Hop::in_vacuum(0.3 * WAVE, 2.5 * WAVE) };
    let leaving = field(&Scene::nominal(&random(flooded(network([9, 14], 0.3, &[0.0, 0.0], "")))));
    let difference = deviation(&hop.padded(&leaving, [729; 2]), &hop.summed(&leaving));
    assert!(difference < 2e-3, "{difference}");
}
