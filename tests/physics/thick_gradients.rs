//! A relief's gradient is the true one: it follows absorption and faces too.

use crate::brute_force::{Bench, Method};
use crate::rig::*;
use crate::slopes::*;
use d2fab::design::errors::ErrorKind::*;
use d2fab::design::errors::{Draw, ErrorSource};
use d2fab::design::{Design, Parameter, Relief};
use d2fab::engine::Scene;
use d2fab::objective::Loss;

/// It minds the amount of light, so that absorption has a part in the gradient.
const LOSS: Loss = Loss {
    cross_entropy: 0.2,
    temperature: 0.5,
    mse: 0.0,
    efficiency: 1.0,
    efficiency_goal: 1.0,
    smoothness: 0.0,
};
const LOSSY: &str = "material = { index = 1.7, extinction = 0.06 }
    fabrication = { process = 'print', base = '1 lambda', reversed = [2] }";

fn design(slices: usize, gaps: &[f64], more: &str) -> Design {
    let mut design = random(thick(network([6, 9], 0.7, gaps, more)));
    design.network.relief = Relief::Thick(slices);
    design
}

fn against_bench(checks: &mut Checks, what: &str, design: &Design, draw: Draw) {
    let bench = Bench::built(design, &draw, Method::Wavelets);
    let [of_loss, of_gradient] = errors_against(&bench, &Scene::with(design, draw), &LOSS);
    checks.within(format!("thick, {what}, loss"), of_loss, 1e-3);
    checks.within(format!("thick, {what}, gradient"), of_gradient, 1e-2);
}

/// The slope has a kink wherever a surface enters another slice, and no step that f32 allows is short
/// enough to miss them all. So the surfaces are raised a little, until the differences cross none.
fn error_between_kinks(scene: &Scene) -> f64 {
    let (mut design, mut least) = (scene.design.clone(), f64::MAX);
    for step in [1e-3, 3e-3].repeat(6) {
        least = least.min(error_against_itself(
            &Scene { design: &design, ..scene.clone() },
            &LOSS,
            step,
        ));
        if least <= 5e-3 {
            break;
        }
        for layer in 0..design.network.layers.len() {
            design.parameters[Parameter::Phase(layer)] += 0.007;
        }
    }
    least
}

#[test]
fn the_gradient_is_the_slow_models() {
    let (mut checks, gaps) = (Checks::default(), [5.0, 8.0, 6.0, 7.0]);
    for slices in [1, 12] {
        let design = design(slices, &gaps[..3], LOSSY);
        against_bench(
            &mut checks,
            &format!("{slices} slices"),
            &design,
            Draw::none(&design.network),
        );
    }
    for (structure, layers) in [
        ("amplitude = true, repetition = true", 2),
        ("skips = [[1, 3]], binning = [1, 3, 1], activation = 'prelu'", 3),
    ] {
        let more = format!("network = {{ {structure} }}\n{}", LOSSY.replace("1 lambda", "0 mm"));
        let design = design(5, &gaps[..=layers], &more);
        against_bench(&mut checks, structure, &design, Draw::none(&design.network));
    }
}

/// The slow model keeps each pixel's rounding while it is differentiated.
#[test]
fn rounding_to_many_levels_is_passed_straight_through_with_the_errors_of_etching() {
    let mut checks = Checks::default();
    let mut design = design(5, &[5.0, 6.0], &WAFER.replace("levels = 8", "levels = 32"));
    // The foot and the top are kinks, which no mix of the etches of levels 8 to 15 reaches.
    design
        .parameters
        .0
        .values_mut()
        .for_each(|phase| phase.mapv_inplace(|phase| 1.6 + 0.2 * phase));
    for source in [ErrorSource::new(EtchDepth, 0.025), ErrorSource::new(Overlay, 0.1 * WAVE)] {
        against_bench(&mut checks, &source.label(), &design, drawn(&design.network, [source]));
    }
}

#[test]
fn the_gradient_holds_in_a_build_with_each_error() {
    let mut checks = Checks::default();
    let placed = [Lateral, Axial, InputLateral, DetectorLateral, SkipLateral, SkipLength];
    let single = [
        (Tilt, 0.05),
        (BeamAngle, 0.1),
        (Rotation, 0.05),
        (Shrinkage, 0.04),
        (FillFactor, 0.2),
        (Rounding, 0.25 * WAVE),
        (Roughness, 0.1 * WAVE),
        (DeadPixels, 0.2),
        (HeightScale, 0.2),
        (Index, 0.1),
        (Base, 0.3 * WAVE),
        (Wavelength, 0.08 * WAVE),
    ];
    let mut cases = single.map(|(kind, size)| vec![fixed(kind, size)]).to_vec();
    cases.push(placed.map(|kind| ErrorSource::new(kind, 0.9 * WAVE)).to_vec());
    cases.push(vec![ErrorSource::new(Phase, 0.5), ErrorSource::new(Height, 0.1 * WAVE)]);
    cases.push(vec![
        ErrorSource::new(Height, 0.2 * WAVE),
        fixed(Shrinkage, 0.03),
        fixed(Roughness, 0.05 * WAVE),
    ]);
    cases.push(Vec::new());
    for slices in [1, 12] {
        let more = format!(
            "network = {{ amplitude = true, skips = [[1, 3]] }}\n{}",
            LOSSY.replace("1 lambda", "3 lambda")
        );
        let design = design(slices, &[9.0, 12.0, 12.0, 9.0], &more);
        for sources in cases.clone() {
            let what = sources.first().map_or("no error".into(), ErrorSource::label);
            let scene = Scene::with(&design, drawn(&design.network, sources));
            let what = format!("thick gradient in {slices} slices with {what}");
            checks.within(what, error_between_kinks(&scene), 5e-3);
        }
    }
}

#[test]
fn the_gradient_holds_for_walls_inside_wide_samples() {
    let mut checks = Checks::default();
    for pitch in [2.5, 12.0] {
        let more = format!("network.amplitude = true\n{LOSSY}");
        let design = random(thick(network([6, 9], pitch, &[6.0 * pitch * pitch; 3], &more)));
        let sources = [fixed(Rotation, 0.05), fixed(FillFactor, 0.2), fixed(Shrinkage, 0.02)];
        let scene = Scene::with(&design, drawn(&design.network, sources));
        checks.within(format!("walls at a pitch of {pitch}"), error_between_kinks(&scene), 5e-3);
    }
}
