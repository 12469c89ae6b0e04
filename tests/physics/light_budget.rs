//! From the source's power to the detector's, against closed forms.

use crate::rig::*;
use d2fab::data::Images;
use d2fab::design::{Design, Parameter};
use d2fab::light_budget::{LightBudget, Sink};
use d2fab::score::Baseline;
use std::f64::consts::{PI, TAU};

fn budget(design: &Design, images: Option<&Images>) -> LightBudget {
    let baseline = Baseline::new(&ENGINE, design, images, None).unwrap();
    LightBudget::new(&ENGINE, design, images, &baseline).unwrap()
}

#[test]
fn a_narrow_beam_loses_only_what_each_plate_absorbs() {
    let more = "input.beam_waist = '40 lambda'
        material = { index = 1.5, extinction = 0.02 }
        fabrication = { process = 'print', base = '4 lambda', coated = true }";
    let mut design = clear(flooded(network([27, 33], 10.0, &[20.0, 30.0, 25.0], more)));
    design.network.readout.detectors = vec![design.network.aperture()];
    design.parameters[Parameter::Phase(1)].fill(PI as f32);
    let (budget, mut checks) = (budget(&design, None), Checks::default());
    // Half a wave of delay is one wavelength of this material.
    let passed = [4.0, 5.0].map(|waves| (-2.0 * TAU * 0.02 * waves).exp());
    let (both, stations) = (passed[0] * passed[1], &budget.stations);
    for (station, left) in stations.iter().zip([1.0, passed[0], both, both, both]) {
        checks.within(&station.name, station.left / left - 1.0, 1e-3);
    }
    checks.within("the second plate", stations[2].material / passed[1] - 1.0, 1e-3);
    assert_eq!(budget.sinks()[0].0, Sink::Material);
}

#[test]
fn the_source_is_counted_before_the_object_and_over_all_of_a_gaussian() {
    let mut checks = Checks::default();
    let mut grey = images(3);
    grey.pixels.fill(0.5);
    let even = random(network([20, 28], 1.0, &[9.0, 9.0], ""));
    let found = budget(&even, Some(&grey));
    let object = 0.25 * (15.0 * 21.0) / (20.0 * 28.0);
    checks.within("a plane wave", found.stations[0].left / object - 1.0, 1e-5);
    let efficiency = scored(&d2fab::engine::Scene::nominal(&even), Some(&grey)).efficiency;
    checks.within("on the detector", found.delivered() / (object * efficiency) - 1.0, 1e-5);
    let product: f64 = found.sinks().iter().map(|sink| sink.1).product();
    checks.within("the sinks", product / found.delivered() - 1.0, 1e-9);

    // A square as wide as two waists passes erf(√2)².
    let clipped =
        clear(flooded(network([40, 40], 1.0, &[9.0, 9.0], "input.beam_waist = '20 lambda'")));
    checks.within("a Gaussian", budget(&clipped, None).stations[0].left - 0.954_5f64.powi(2), 1e-3);
}
