//! Each rung of the verification adds one piece of reality, and the costliest is named.

use crate::classifier::*;
use crate::rig::*;
use d2fab::design::{Activation, Design};
use d2fab::engine::{Adam, Loss, PhaseLimit, Scene, Stimuli};
use d2fab::optics::{Boundary, Simulator};
use d2fab::process::{Plate, Steps};
use d2fab::progress::Silent;
use d2fab::score::Exam;
use d2fab::verify::{Climb, Diagnosis, Ladder, Thick, VerifySettings};
use ndarray::Array2;

fn climb(design: &Design, files: &[Array2<f64>], thick: Thick) -> Ladder {
    let settings = VerifySettings { images: None, thick, thick_images: 30 };
    Climb { engine: &ENGINE, settings, images: Some(&TEST), progress: &Silent }
        .ladder(design, files, None)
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
    assert!(fine > 2);
    let expected = [
        ("ideal", 1, Plate::ideal(WAVE)),
        ("flat pixels", fine, Plate::ideal(WAVE)),
        ("material", fine, Plate { steps: Steps::Continuous, ..plate }),
        ("quantisation", fine, plate),
        ("files", fine, plate),
        ("thick relief", 2, plate),
    ];
    assert_eq!(ladder.rungs.len(), expected.len());
    for (rung, (name, samples, plate)) in ladder.rungs.iter().zip(expected) {
        let design =
            design.varied(|network| (network.samples_per_pixel, network.plate) = (samples, plate));
        let scene = Scene { thick: name == "thick relief", ..Scene::nominal(&design) };
        let exam = Exam::classify(&design.network, &TEST, if scene.thick { 30 } else { 120 });
        let score = exam.score(&ENGINE, &scene);
        assert_eq!((rung.name.as_str(), rung.accuracy), (name, score.accuracy));
        assert!((rung.efficiency / score.efficiency - 1.0).abs() < 1e-4, "{name}");
    }
    let changes: f64 = ladder.rungs.iter().map(|rung| rung.change).sum();
    assert!(
        (ladder.expected_accuracy - (ladder.rungs[0].accuracy + changes).min(1.0)).abs() < 1e-12
    );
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
    let score =
        Exam::classify(&linear.network, &TEST, 120).score(&ENGINE, &Scene::nominal(&linear));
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
            ENGINE.gradient(&scene, &stimuli, &images.labels, &batch, &Loss::default());
        adam.update(&mut design, &gradient, 0.05, PhaseLimit::None);
    }
    let real = Exam::classify(&design.network, &TEST, 120).score(&ENGINE, &Scene::nominal(&design));
    let diagnosis = Diagnosis::new(&ENGINE, &design, periodic, &TEST, real.accuracy);
    assert!(diagnosis.source_accuracy > 0.9 && real.accuracy < 0.7, "{diagnosis:?}");
    assert_eq!(diagnosis.shortcuts[0].accuracy_without, real.accuracy);
    assert!(diagnosis.warning().unwrap().contains("unpadded FFT"));
}
