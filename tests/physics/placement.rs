//! Errors that move planes or change the light, against the slow model moved by hand.

use crate::brute_force::{Bench, Method};
use crate::propagation::compare;
use crate::rig::*;
use d2fab::design::Design;
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{ErrorKind, ErrorSource};
use d2fab::engine::Scene;
use d2fab::process::{Body, Plate, Substance};
use d2fab::random::stream;
use rand::RngExt;
use std::f64::consts::TAU;

/// Holds the engine to `disturb`, which must matter more than the bound allows for.
fn check(
    checks: &mut Checks,
    (what, design, method): (&str, &Design, Method),
    sources: impl IntoIterator<Item = ErrorSource>,
    disturb: impl FnOnce(&mut Bench),
) {
    let sources = Vec::from_iter(sources);
    let what = format!("{what}, {} {}", sources[0].label(), sources[0].show_size());
    let mut bench = Bench::new(design, method);
    disturb(&mut bench);
    let scene = Scene::with(design, drawn(&design.network, sources));
    let expected = compare(checks, &what, &scene, &bench, 0.01);
    assert!(deviation(&field(&Scene::nominal(design)), &expected) > 0.03, "{what} does too little");
}

/// Each with the slow method that suits it.
fn stacks() -> [(&'static str, Design, Method); 4] {
    let stack = |pixels, pitch, samples, gap: f64| {
        let mut design = random(network(pixels, pitch, &[gap, 1.2 * gap, 0.9 * gap], ""));
        design.network.samples_per_pixel = samples;
        design
    };
    [
        ("fine", stack([13, 17], 0.533, 2, 12.0), Method::Wavelets),
        ("far", stack([23, 31], 0.45, 1, 100.0), Method::Wavelets),
        ("coarse", stack([15, 19], 2.0, 2, 60.0), Method::Padded(405)),
        ("one sample a pixel", stack([23, 31], 0.8, 1, 15.0), Method::Padded(405)),
    ]
}

/// Each with the plane that it moves, and by how many pixels.
const SHIFTS: [(ErrorKind, usize, [f64; 2]); 5] = [
    (Lateral, 1, [0.27, -0.22]),
    (Lateral, 2, [-3.0, 2.0]),
    (Lateral, 2, [5.3, 1.75]),
    (InputLateral, 0, [-1.4, 0.7]),
    (DetectorLateral, 3, [0.8, -2.45]),
];

fn shifted(kind: ErrorKind, plane: usize, by: [f64; 2]) -> [ErrorSource; 2] {
    fixed_pair(kind, by)
        .map(|source| if kind == Lateral { only(plane - 1, source) } else { source })
}

#[test]
fn planes_move_across_the_beam_by_any_fraction_of_a_pixel() {
    let mut checks = Checks::default();
    for (what, design, method) in &stacks()[..2] {
        for (kind, plane, pixels) in SHIFTS {
            let [x, y] = pixels.map(|pixels| pixels * design.network.pitch);
            let disturb = |bench: &mut Bench| bench.displace(plane, [x, y, 0.0]);
            check(&mut checks, (what, design, *method), shifted(kind, plane, [x, y]), disturb);
        }
    }
}

/// Such samples carry light at their own Nyquist frequency, whose value between them depends on
/// how far the grid is padded. That is a few percent of the field, and it averages out over a
/// detector.
#[test]
fn detectors_follow_a_shift_where_samples_are_over_half_a_wavelength_apart() {
    let mut checks = Checks::default();
    for (pixels, pitch, samples, gap) in [([41, 47], 2.0, 2, 80.0), ([83, 97], 0.8, 1, 25.0)] {
        let mut design = random(network(pixels, pitch, &[gap, 1.2 * gap, 0.9 * gap], ""));
        design.network.samples_per_pixel = samples;
        for (kind, plane, pixels) in SHIFTS {
            let [x, y] = pixels.map(|pixels| pixels * design.network.pitch);
            let mut bench = Bench::new(&design, Method::Padded(525));
            bench.displace(plane, [x, y, 0.0]);
            let expected = bench.shares(images(1).pixels.index_axis(ndarray::Axis(0), 0));
            let found =
                shares(&Scene::with(&design, drawn(&design.network, shifted(kind, plane, [x, y]))));
            checks.within(
                format!("{samples} samples, {kind:?} by {pixels:?}"),
                worst_ratio(&found, &expected),
                0.01,
            );
            assert!(worst_ratio(&shares(&Scene::nominal(&design)), &expected) > 0.01);
        }
    }
}

#[test]
fn planes_move_along_the_beam_and_a_spacer_moves_all_that_follows_it() {
    let mut checks = Checks::default();
    for (what, design, method) in &stacks() {
        let length = |share: f64| share * design.network.gaps[0];
        for (source, planes) in [
            (only(0, fixed(Axial, length(0.105))), 1..2),
            (only(1, fixed(Axial, length(-0.3))), 2..3),
            (only(1, fixed(Gap, length(0.2))), 2..4),
            (fixed(InputAxial, length(0.17)), 0..1),
            (fixed(DetectorAxial, length(0.13)), 3..4),
        ] {
            let by = [0.0, 0.0, source.size];
            let disturb = |bench: &mut Bench| planes.for_each(|plane| bench.displace(plane, by));
            check(&mut checks, (what, design, *method), [source], disturb);
        }
    }
}

#[test]
fn random_builds_of_random_geometries_are_within_a_percent() {
    let mut checks = Checks::default();
    for case in 0..40 {
        let mut chance = stream("geometry", &[case]);
        let pixels = [0; 2].map(|_| chance.random_range(24..42));
        // Wavelets hold for fine samples at any gap, and for coarse ones far enough away.
        let (pitch, gap) = if case % 3 == 0 {
            let pitch = chance.random_range(0.6..20.0);
            (pitch, pitch * pitch * chance.random_range(600.0..3000.0))
        } else {
            (chance.random_range(0.15..0.42), chance.random_range(1.5..6.5f64).exp())
        };
        let design = random(network(pixels, pitch, &[gap, 1.3 * gap], ""));
        let sizes = [
            (Lateral, 4.0 * pitch),
            (DetectorLateral, pitch),
            (Gap, 0.1 * gap),
            (Wavelength, 0.03),
        ];
        let errors = model(sizes.map(|(kind, waves)| ErrorSource::new(kind, waves * WAVE)));
        let (draw, mut bench) =
            (errors.draw(&design.network, 1, case), Bench::new(&design, Method::Wavelets));
        draw.planes.iter().enumerate().for_each(|(plane, &by)| bench.displace(plane, by));
        remake(&mut bench, Plate::ideal(WAVE + draw.wavelength));
        let what = format!("{pixels:?}, pitch {pitch:.2}, gap {gap:.0}");
        compare(&mut checks, &what, &Scene::with(&design, draw), &bench, 0.01);
    }
}

#[test]
fn planes_in_contact_move_as_one() {
    let design = random(network([13, 17], 0.45, &[0.0, 6.0, 0.0, 7.0], ""));
    let (by, setting) = ([0.9 * WAVE, 0.9 * WAVE, 0.0], ("in contact", &design, Method::Wavelets));
    let mut checks = Checks::default();
    for (layer, planes) in [(0, [0, 1]), (2, [2, 3])] {
        let disturb =
            |bench: &mut Bench| planes.into_iter().for_each(|plane| bench.displace(plane, by));
        check(&mut checks, setting, [only(layer, fixed(Lateral, by[0]))], disturb);
    }
    check(&mut checks, setting, [fixed(Gap, WAVE)], |bench| {
        bench.gaps[1].air += WAVE;
        bench.gaps[3].air += WAVE;
    });
}

#[test]
fn a_skip_path_has_its_own_errors_and_follows_the_layers_at_its_ends() {
    let design = random(network([21, 25], 0.4, &[5.0, 6.0, 7.0, 5.0], "network.skips = [[1, 3]]"));
    let (mut checks, setting) = (Checks::default(), ("skip", &design, Method::Wavelets));
    let [x, y] = [0.7 * WAVE, -0.25 * WAVE];
    // Light that lands at +x is what a frame moved to −x would see.
    check(&mut checks, setting, fixed_pair(SkipLateral, [x, y]), |bench| {
        bench.skips[0].0.shift = [-x, -y]
    });
    check(&mut checks, setting, [fixed(SkipLength, 1.3 * WAVE)], |bench| {
        bench.skips[0].0.air += 1.3 * WAVE;
        bench.skips[0].1 = TAU * 1.3;
    });
    for layer in 0..3 {
        let sources = fixed_pair(Lateral, [x, y]).into_iter().chain([fixed(Axial, 0.6 * WAVE)]);
        let disturb = |bench: &mut Bench| bench.displace(layer + 1, [x, y, 0.6 * WAVE]);
        check(&mut checks, setting, sources.map(|source| only(layer, source)), disturb);
    }
}

#[test]
fn a_slanted_beam_crosses_the_stack() {
    let mut checks = Checks::default();
    for (what, design, method) in &stacks()[..3] {
        let angles = [0.1, -0.04];
        check(&mut checks, (what, design, *method), fixed_pair(BeamAngle, angles), |bench| {
            bench.beam_angle = angles
        });
    }
}

/// Gives `bench` the light and the material of `actual`, with each relief where it was.
fn remake(bench: &mut Bench, actual: Plate) {
    for hop in &mut bench.gaps {
        hop.wavelength = actual.wavelength;
        for (thickness, index) in &mut hop.slabs {
            hop.air -= actual.base() - *thickness;
            (*thickness, index.re) = (actual.base(), actual.substance.unwrap().index);
        }
    }
    bench.screens = (0..bench.screens.len()).map(|layer| bench.screen(layer, &actual)).collect();
}

#[test]
fn wavelength_index_and_base_act_on_reliefs_faces_and_hops() {
    let mut checks = Checks::default();
    for (what, more) in [("screens", ""), ("resin", RESIN), ("wafers", WAFER)] {
        let mut design = random(network([15, 19], 1.8, &[40.0, 50.0, 45.0], more));
        design.network.samples_per_pixel = 2;
        design
            .network
            .plate
            .substance
            .iter_mut()
            .for_each(|matter| matter.dispersion = -0.4 / WAVE);
        let (plate, setting) = (design.network.plate, (what, &design, Method::Padded(405)));
        let denser = |by: f64| {
            plate.substance.map(|matter| Substance { index: matter.index + by, ..matter })
        };
        let mut cases: Vec<(ErrorKind, f64, Plate)> = [0.0049, -0.065]
            .map(|share| {
                let wavelength = (1.0 + share) * WAVE;
                (
                    Wavelength,
                    share * WAVE,
                    Plate { wavelength, substance: denser(-0.4 * share), ..plate },
                )
            })
            .to_vec();
        if let Some(body) = plate.body {
            let thicker = match body {
                Body::Printed(base) => Body::Printed(base + 0.7 * WAVE),
                Body::Wafer(base) => Body::Wafer(base + 0.7 * WAVE),
            };
            cases.push((Index, 0.07, Plate { substance: denser(0.07), ..plate }));
            cases.push((Base, 0.7 * WAVE, Plate { body: Some(thicker), ..plate }));
        }
        for (kind, size, actual) in cases {
            check(&mut checks, setting, [fixed(kind, size)], |bench| remake(bench, actual));
        }
    }
}

#[test]
fn printed_terahertz_layers_follow_many_errors_at_once() {
    let mut design = random(network([31, 35], 0.533, &[12.0, 10.0], RESIN));
    design.network.samples_per_pixel = 2;
    let sizes = [(Lateral, 1.0), (Axial, 0.5), (Gap, 0.5), (Base, 0.2), (Wavelength, 0.02)];
    let sources = sizes.map(|(kind, waves)| ErrorSource::new(kind, waves * WAVE));
    let (draw, plate) = (drawn(&design.network, sources.clone()), design.network.plate);
    let body = Some(Body::Printed(plate.base() + draw.layers[0].base));
    check(&mut Checks::default(), ("printed", &design, Method::Padded(1215)), sources, |bench| {
        draw.planes.iter().enumerate().for_each(|(plane, &by)| bench.displace(plane, by));
        remake(bench, Plate { wavelength: WAVE + draw.wavelength, body, ..plate });
    });
}
