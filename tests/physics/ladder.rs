//! Each rung of the verification adds one piece of reality, and the costliest is named.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::{Activation, Design, Relief};
use d2fab::engine::{Adam, Scene, Stimuli, Update};
use d2fab::objective::Loss;
use d2fab::optics::{Boundary, Simulator};
use d2fab::process::{Plate, Steps};
use d2fab::progress::Silent;
use d2fab::score::Baseline;
use d2fab::verify::{Diagnosis, Ladder, Thick, Verifier, VerifySettings};
use ndarray::Array2;

fn climb(design: &Design, files: &[Array2<f64>], thick: Thick) -> Ladder {
    let settings = VerifySettings { images: None, thick, thick_images: 30 };
    let baseline = Baseline::new(&ENGINE, design, Some(&TEST), None).unwrap();
    let perfect = baseline.perfect().unwrap();
    Verifier { engine: &ENGINE, settings, images: Some(&TEST), perfect, progress: &Silent }
        .ladder(design, files, None)
        .unwrap()
}

fn made_of(more: &str) -> Design {
    TRAINED.varied(|network| network.plate = untrained(more).plate)
}

fn as_built(design: &Design) -> Vec<Array2<f64>> {
    (0..2)
        .map(|layer| {
            design.phase(layer).mapv(|phase| design.network.plate.built_phase(phase.into()))
        })
        .collect()
}

#[test]
fn each_rung_is_the_design_with_one_more_thing_accounted_for() {
    let design = made_of(&RESIN.replace("base =", "levels = 8, base ="));
    let (ladder, plate) =
        (climb(&design, &as_built(&design), Thick::default()), design.network.plate);
    let fine = ladder.rungs[1].samples_per_pixel;
    assert!(fine >= 2 && ladder.settled && ladder.rungs[1].beyond_study);
    let expected = [
        ("ideal", 1, Plate::ideal(WAVE)),
        ("flat pixels", fine, Plate::ideal(WAVE)),
        ("material", fine, Plate { steps: Steps::Continuous, ..plate }),
        ("quantisation", fine, plate),
        ("files", fine, plate),
        ("thick relief", fine, plate),
    ];
    assert_eq!(ladder.rungs.len(), expected.len());
    for (rung, (name, samples, plate)) in ladder.rungs.iter().zip(expected) {
        let design = design.varied(|network| {
            (network.samples_per_pixel, network.plate) = (samples, plate);
            if name == "thick relief" {
                network.relief = Relief::Thick(network.settled_slices());
            }
        });
        let score = scored(&Scene::nominal(&design), Some(&TEST));
        assert_eq!((rung.name.as_str(), rung.accuracy), (name, score.accuracy));
        assert!((rung.efficiency / score.efficiency - 1.0).abs() < 1e-4, "{name}");
    }
    let changes: f64 = ladder.rungs.iter().map(|rung| rung.change).sum();
    assert!(
        (ladder.expected_accuracy - (ladder.rungs[0].accuracy + changes).min(1.0)).abs() < 1e-12
    );
}

#[test]
fn a_thick_design_ends_on_its_own_figure_and_shows_what_thin_plates_would_claim() {
    let design = made_of(RESIN).varied(|network| *network = thick(network.clone()));
    let ladder = climb(&design, &[], Thick::Never);
    let [.., thin, last] = &ladder.rungs[..] else { panic!("{ladder:?}") };
    let own = scored(&Scene::nominal(&design), Some(&TEST));
    assert_eq!((last.name.as_str(), last.efficiency), ("thick relief", own.efficiency));
    assert_eq!(ladder.expected_accuracy, own.accuracy);
    let screens = design.varied(|network| network.relief = Relief::Thin);
    assert_eq!(thin.efficiency, scored(&Scene::nominal(&screens), Some(&TEST)).efficiency);
}

#[test]
fn the_costliest_rung_is_named() {
    let costliest = |design: &Design, files: &[Array2<f64>]| {
        climb(design, files, Thick::Never).costliest.unwrap()
    };
    let binary = made_of(&WAFER.replace("levels = 8", "levels = 2"));
    assert_eq!(costliest(&binary, &as_built(&binary)), "quantisation");
    let sound = made_of(WAFER);
    let mut mirrored = as_built(&sound);
    mirrored.iter_mut().for_each(|phase| phase.invert_axis(ndarray::Axis(1)));
    assert_eq!(costliest(&sound, &mirrored), "files");
}

#[test]
fn a_design_with_activations_ends_on_the_parts_that_can_be_made() {
    let nonlinear = TRAINED.varied(|network| network.layers[0].activation = Some(Activation::Relu));
    let ladder = climb(&nonlinear, &[], Thick::Never);
    let last = ladder.rungs.last().unwrap();
    let linear = TRAINED.varied(|network| network.samples_per_pixel = last.samples_per_pixel);
    let score = scored(&Scene::nominal(&linear), Some(&TEST));
    assert_eq!((last.name.as_str(), ladder.expected_accuracy), ("makeable parts", score.accuracy));
}

#[test]
fn a_diagnosis_blames_the_shortcut_that_the_masks_rely_on() {
    // This far from the layers, wrapped light is most of what an unpadded FFT shows.
    let periodic = Simulator { boundary: Boundary::Periodic, ..Simulator::default() };
    let mut design = start(network([13, 16], 0.8, &[30.0, 40.0, 35.0], ""), &settings()).design;
    let (images, mut adam) = (strokes("train", 60), Adam::new(&design.parameters));
    let stimuli = Stimuli::new(&design.network, images.pixels.view());
    for step in 0..90 {
        let scene = Scene { simulator: periodic, ..Scene::nominal(&design) };
        let batch = Vec::from_iter((0..10).map(|image| (10 * step + image) % 60));
        let (_, gradient) =
            ENGINE.gradient(&scene, &stimuli, &images.labels, &batch, &Loss::default()).unwrap();
        adam.update(&mut design, &gradient, &Update { rate: 0.05, ..Update::default() });
    }
    let real = scored(&Scene::nominal(&design), Some(&TEST));
    let diagnosis = Diagnosis::new(&ENGINE, &design, periodic, Some(&TEST), real.accuracy).unwrap();
    assert!(diagnosis.source_accuracy > 0.9 && real.accuracy < 0.7, "{diagnosis:?}");
    assert_eq!(diagnosis.shortcuts[0].accuracy_without, real.accuracy);
    assert!(diagnosis.warning().unwrap().contains("unpadded FFT"));
}
