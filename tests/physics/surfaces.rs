//! Errors of a layer's surface, seen in the field just behind it.

use crate::rig::*;
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{Draw, ErrorSource, Spread};
use d2fab::design::{Design, Parameter};
use d2fab::engine::Scene;
use d2fab::optics::Shape;
use d2fab::stats::{deviation as spread, mean};
use ndarray::{indices, s};
use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

const PITCH: f64 = 2.0 * WAVE;
const ETCHED: &str =
    "material.index = 3\nfabrication = { process = 'binary-masks', levels = 8, base = '0 mm' }";

/// One layer that touches both the input and the detectors, so that the field is its transmission.
fn layer(pixels: Shape, samples: usize, more: &str) -> Design {
    let mut design = random(flooded(network(pixels, PITCH / WAVE, &[0.0, 0.0], more)));
    design.network.samples_per_pixel = samples;
    design
}

fn built(design: &Design, sources: impl IntoIterator<Item = ErrorSource>) -> Field {
    field(&Scene::with(design, drawn(&design.network, sources)))
}

/// The mean over each sample of `transmission` at `[x, y]`, in the layer's pixels from its centre.
fn averaged(design: &Design, points: usize, transmission: impl Fn([f64; 2]) -> Complex64) -> Field {
    let network = &design.network;
    let shape = network.pixels.map(|side| side * network.samples_per_pixel);
    let width = network.spacing() / network.layer_pitch(0);
    Field::from_shape_fn(shape, |sample| {
        let [x, y] = place(sample, shape.into(), width);
        let inside = indices((points, points)).into_iter().map(|point| {
            let [dx, dy] = place(point, (points, points), width / points as f64);
            transmission([x + dx, y + dy])
        });
        inside.sum::<Complex64>() / (points * points) as f64
    })
}

/// The phase at `[x, y]`; `None` beside the layer.
fn phase_at(design: &Design, [x, y]: [f64; 2]) -> Option<f64> {
    let phase = design.phase(0);
    let [row, column] = [y + phase.nrows() as f64 / 2.0, x + phase.ncols() as f64 / 2.0];
    let found = phase.get([row as usize, column as usize]).filter(|_| row >= 0.0 && column >= 0.0);
    found.map(|&phase| phase.into())
}

fn clear_or_opaque(phase: Option<f64>) -> Complex64 {
    phase.map_or(Complex64::ZERO, Complex64::cis)
}

#[test]
fn rotation_turns_x_towards_y_and_shrinkage_pulls_pixels_to_the_centre() {
    let mut checks = Checks::default();
    for (degrees, shrinkage, samples, more) in [
        (0.5, 0.0, 2, ""),
        (-3.0, 0.0, 2, ""),
        (10.0, 0.0, 2, ""),
        (0.0, 0.03, 1, ""),
        (0.0, -0.08, 2, ""),
        (2.0, 0.05, 1, "network.binning = [3]"),
    ] {
        let design = layer([9, 15], samples, more);
        let (sin, cos) = f64::to_radians(degrees).sin_cos();
        let expected = averaged(&design, 100 / samples, |[x, y]| {
            clear_or_opaque(phase_at(
                &design,
                [x * cos + y * sin, y * cos - x * sin].map(|at| at / (1.0 - shrinkage)),
            ))
        });
        let found =
            built(&design, [fixed(Rotation, degrees.to_radians()), fixed(Shrinkage, shrinkage)]);
        let effect = deviation(&built(&design, []), &expected);
        checks.within(
            format!("{degrees}°, {shrinkage} shrunk, over the effect"),
            deviation(&found, &expected) / effect,
            0.1,
        );
    }
}

#[test]
fn rounding_replaces_each_wall_by_a_slope() {
    let mut checks = Checks::default();
    for (half_width, samples) in [(0.1, 1), (0.2, 2), (0.4, 3), (0.5, 2)] {
        let design = layer([5, 7], samples, "");
        // A slope is the relief averaged over a square, whose corners weigh by area.
        let sloped = |[x, y]: [f64; 2]| {
            let sides = |at: f64, pixels: f64| {
                let wall = (at + pixels / 2.0).round() - pixels / 2.0;
                let beyond = (0.5 + (at - wall) / (2.0 * half_width)).clamp(0.0, 1.0);
                let most = pixels / 2.0 - 0.5;
                [((wall - 0.5).max(-most), 1.0 - beyond), ((wall + 0.5).min(most), beyond)]
            };
            let corners = sides(x, 7.0).into_iter().flat_map(|x| sides(y, 5.0).map(|y| (x, y)));
            Complex64::cis(
                corners.map(|(x, y)| x.1 * y.1 * phase_at(&design, [x.0, y.0]).unwrap()).sum(),
            )
        };
        let (found, expected) =
            (built(&design, [fixed(Rounding, half_width * PITCH)]), averaged(&design, 60, sloped));
        checks.within(
            format!("slopes of ±{half_width} pixels"),
            deviation(&found, &expected),
            5e-3,
        );
    }
}

#[test]
fn the_rim_of_a_modulators_pixel_passes_light_unchanged() {
    let mut checks = Checks::default();
    let lost = FillFactor.size_of(0.64);
    for samples in [1, 3] {
        let design = layer([5, 7], samples, "");
        let expected = averaged(&design, 10, |[x, y]| {
            let active = [x, y].iter().all(|at| (at - at.round()).abs() < 0.4);
            Complex64::cis(if active { phase_at(&design, [x, y]).unwrap() } else { 0.0 })
        });
        let found = built(&design, [fixed(FillFactor, lost)]);
        checks.within(
            format!("fill factor at {samples} samples"),
            deviation(&found, &expected),
            2e-5,
        );
    }
}

#[test]
fn a_height_scale_stretches_the_wrapped_relief_and_its_absorption() {
    let mut design = layer([5, 7], 1, "material = { index = 1.5, extinction = 0.02 }");
    let wrapped = design.phase(0).mapv(f64::from);
    design.parameters[Parameter::Phase(0)] -= 2.0 * TAU as f32;
    let expected = wrapped.mapv(|phase| (1.07 * phase * Complex64::new(-0.02 / 0.5, 1.0)).exp());
    assert!(deviation(&built(&design, [fixed(HeightScale, 0.07)]), &expected) < 2e-5);
}

fn column(draw: &Draw, name: &str) -> f64 {
    draw.columns().into_iter().find(|column| column.0 == name).map_or(0.0, |column| column.1)
}

#[test]
fn each_etch_has_its_own_depth_and_each_later_mask_its_own_overlay() {
    let mut checks = Checks::default();
    let design = layer([7, 9], 2, ETCHED);
    let (depth, overlay) =
        (ErrorSource::new(EtchDepth, 0.2), ErrorSource::new(Overlay, 0.3 * PITCH));
    for (what, sources) in [
        ("etch depths", vec![depth.clone()]),
        ("overlays", vec![overlay.clone()]),
        ("both", vec![depth, overlay]),
    ] {
        let draw = drawn(&design.network, sources);
        let [depths, xs, ys] = ["depth", "x_m", "y_m"]
            .map(|part| [1, 2, 3].map(|mask| column(&draw, &format!("layer1_mask{mask}_{part}"))));
        assert_eq!((xs[0], ys[0]), (0.0, 0.0));
        let expected = averaged(&design, 60, |[x, y]| {
            let etches = [(0, 4), (1, 2), (2, 1)].map(|(mask, steps): (usize, i32)| {
                let phase =
                    phase_at(&design, [x - xs[mask] / PITCH, y - ys[mask] / PITCH]).unwrap_or(0.0);
                let below_top = 7 - (phase / TAU * 8.0).round() as i32 % 8;
                f64::from(below_top & steps) * (1.0 + depths[mask])
            });
            Complex64::cis((7.0 - etches.iter().sum::<f64>()) * TAU / 8.0)
        });
        let found = field(&Scene::with(&design, draw));
        // What a displaced mask leaves at the layer's rim is not modelled.
        let [found, expected, perfect] = [found, expected, built(&design, [])]
            .map(|field| field.slice(s![1.., 1..]).slice(s![..-1, ..-1]).to_owned());
        checks.within(
            format!("{what}, over the effect"),
            deviation(&found, &expected) / deviation(&perfect, &expected),
            0.03,
        );
    }
}

/// What `source` multiplies each sample by.
fn factors(design: &Design, source: ErrorSource) -> Field {
    built(design, [source]) / built(design, [])
}

fn correlation(phases: &ndarray::Array2<f64>, [rows, columns]: [usize; 2]) -> f64 {
    let pairs = phases
        .indexed_iter()
        .filter_map(|((r, c), a)| Some(a * phases.get([r + rows, c + columns])?));
    mean(pairs) / mean(phases.iter().map(|phase| phase * phase))
}

#[test]
fn phase_and_height_noise_are_flat_over_a_pixel_and_independent_between_pixels() {
    let mut checks = Checks::default();
    let design = layer([91, 113], 2, "material.index = 1.6");
    let per_metre = TAU * 0.6 / WAVE;
    for (kind, size, radians) in [(Phase, 0.3, 0.3), (Height, 0.05 * WAVE, 0.05 * WAVE * per_metre)]
    {
        for (law, share) in [(Spread::Uniform, 3f64.sqrt().recip()), (Spread::Normal, 1.0)] {
            let phases = factors(&design, ErrorSource { spread: law, ..fixed(kind, size) })
                .mapv(Complex64::arg);
            let pixels = phases.slice(s![..;2, ..;2]).to_owned();
            assert_eq!(pixels, phases.slice(s![1..;2, 1..;2]));
            let r_m_s = mean(pixels.iter().map(|phase| phase * phase)).sqrt();
            checks.within(
                format!("{kind:?}, {law:?}, size"),
                r_m_s / (share * radians) - 1.0,
                0.025,
            );
            checks.within(
                format!("{kind:?}, {law:?}, neighbours"),
                correlation(&pixels, [0, 1]),
                0.035,
            );
        }
        let offset = factors(&design, fixed(kind, size))[[3, 4]].arg();
        checks.within(format!("{kind:?}, fixed"), offset - radians, 1e-4);
    }
}

#[test]
fn roughness_has_its_height_and_correlation_length() {
    let mut checks = Checks::default();
    let design = layer([151, 189], 2, "material.index = 1.6");
    let rough = ErrorSource { correlation: Some(1.5 * PITCH), ..fixed(Roughness, 0.1 * WAVE) };
    let phases = factors(&design, rough).mapv(Complex64::arg);
    checks.within("r.m.s.", spread(phases.as_slice().unwrap()) / (TAU * 0.6 * 0.1) - 1.0, 0.03);
    for lag in [[0, 1], [3, 0], [0, 3], [2, 2], [9, 0]] {
        let expected = (-((lag[0] * lag[0] + lag[1] * lag[1]) as f64) / 9.0).exp();
        checks.within(
            format!("correlation at {lag:?}"),
            correlation(&phases, lag) - expected,
            0.03,
        );
    }
}

#[test]
fn roughness_of_any_fineness_leaves_the_debye_waller_share_undeflected() {
    let mut checks = Checks::default();
    let design = layer([151, 189], 1, "material.index = 1.5");
    for pixels in [0.01, 0.3, 1.0] {
        let rough =
            ErrorSource { correlation: Some(pixels * PITCH), ..fixed(Roughness, 0.25 * WAVE) };
        let coherent = factors(&design, rough).sum().norm() / (151.0 * 189.0);
        checks.within(
            format!("over {pixels} pixels"),
            coherent - (-(PI / 4.0).powi(2) / 2.0).exp(),
            0.01,
        );
    }
}

#[test]
fn dead_pixels_are_stuck_at_zero_phase() {
    let design = layer([91, 113], 1, "");
    let (found, sound) = (built(&design, [fixed(DeadPixels, 0.15)]), built(&design, []));
    let dead: Vec<_> = found.iter().zip(&sound).filter(|(found, sound)| found != sound).collect();
    assert!(dead.iter().all(|(found, _)| (*found - 1.0).norm() < 1e-5));
    let share = dead.len() as f64 / found.len() as f64;
    assert!((share - 0.15).abs() < 0.012, "{share}");
}
