//! When the verdict must say no, why, and whether its advice helps.

use crate::desk::{Desk, number, text};
use ndarray::{Array2, Axis};
use serde_json::Value;

/// It learns three digits well, in a moment.
const SOUND: &str = r#"
optics = { wavelength = "0.75 mm", pitch = "0.8 mm", pixels = [22, 25], layers = 2, gaps = "15 mm" }
data = { source = "mnist-sample", classes = [0, 1, 7] }
detectors.size = 3
train.epochs = 3
tolerance = { trials = 10, scan_trials = 2, errors.lateral = "0.02 mm" }
"#;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("job.toml", SOUND);
    desk
}

/// `verdict.json` after a run, which exits with 0 whatever it says.
fn verdict(desk: &Desk, options: &str) -> Value {
    desk.run(&format!("run job.toml {options}"));
    serde_json::from_slice(&desk.read("outputs/job/verdict.json")).unwrap()
}

fn refused(desk: &Desk, options: &str, words: &[&str]) -> Value {
    let verdict = verdict(desk, options);
    let reasons = verdict["reasons"].to_string();
    assert!(
        verdict["works"] == false && words.iter().all(|word| reasons.contains(word)),
        "{verdict:#}"
    );
    assert!(text(&desk.read("outputs/job/report.html")).contains("No: it will not work"));
    verdict
}

/// The verdict after a shell has run one piece of advice as it is printed.
fn followed(desk: &Desk, advice: &Value) -> Value {
    let words = shlex::split(advice["command"].as_str().unwrap()).unwrap();
    let output = desk.command("--json").args(&words[1..]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", text(&output.stderr)))
}

fn mended(desk: &Desk, advice: &Value) {
    let after = followed(desk, advice);
    assert!(after["works"] == true, "{advice:#} gives {after:#}");
}

#[test]
fn a_sound_design_works_and_has_one_accuracy_without_errors() {
    let desk = desk();
    let few = "--set tolerance.images=40 --set tolerance.scan_images=9 --set tolerance.sweeps=true \
        --set verify.images=30 --set fabrication.process=slm --set tolerance.errors.lateral=0.001mm";
    let found = verdict(&desk, few);
    assert!(found["works"] == true && found["reasons"] == serde_json::json!([]), "{found:#}");
    let [evaluation, study, ladder] = ["evaluate", "tolerance", "verify"]
        .map(|stage| desk.summary(&format!("outputs/job/{stage}")));
    for other in [
        &evaluation["accuracy"],
        &study["nominal"]["accuracy"],
        &study["sweeps"][0]["points"][0]["mean_accuracy"],
        &ladder["expected_accuracy"],
    ] {
        assert_eq!(other, &found["perfect_accuracy"], "{ladder:#}");
    }
    let [low, high] = [0, 1].map(|end| number(&found["accuracy_interval"][end]));
    let accuracy = number(&found["accuracy"]);
    assert!(low < accuracy && accuracy <= number(&found["perfect_accuracy"]) && high <= 1.0);
    assert_eq!((&found["images"], &found["builds"]), (&300.into(), &10.into()));
    let page = text(&desk.read("outputs/job/report.html"));
    assert!(page.contains("10 simulated builds, each on 40 of 300 test images"));
    assert!(!page.contains("rung") && !page.contains("ladder"));
}

#[test]
fn builds_that_are_lucky_do_not_lift_the_verdict_above_the_perfect_one() {
    let desk = desk();
    // Gains undo what so short a training leaves uneven.
    let found = verdict(
        &desk,
        "--set data.train_images=40 --set train.epochs=1 --set tolerance.compensators.gain=true",
    );
    let study = desk.summary("outputs/job/tolerance");
    assert!(number(&study["mean_accuracy"]) > number(&found["perfect_accuracy"]), "{study:#}");
    assert_eq!(found["accuracy"], found["perfect_accuracy"]);
}

#[test]
fn a_limit_above_the_perfect_build_gets_a_no_and_no_budget() {
    let desk = desk();
    let short = "--set data.train_images=100 --set train.epochs=1 --set tolerance.budget=true";
    let found = refused(
        &desk,
        &format!("{short} --set tolerance.limits.accuracy=0.94"),
        &["Even a perfect build", "94.00 %"],
    );
    let budget = &desk.summary("outputs/job/tolerance")["budget"];
    assert!(budget["confirmed"] == false && budget["tolerances"] == serde_json::json!([]));
    mended(&desk, &found["advice"][0]);
}

#[test]
fn a_design_at_chance_gets_a_no_and_no_budget() {
    let desk = desk();
    refused(
        &desk,
        "--set train.learning_rate=1e-9 --set tolerance.budget=true",
        &["no better than guessing"],
    );
    assert_eq!(desk.summary("outputs/job/tolerance")["budget"]["confirmed"], false);
}

#[test]
fn naming_the_commonest_class_is_not_working() {
    let desk = desk();
    // The pictures say nothing of their labels.
    let row = |n: usize| {
        format!(
            "{},{},{},{},1\n",
            ["rare", "usual"][usize::from(!n.is_multiple_of(20))],
            n % 7,
            n % 11,
            n % 13
        )
    };
    desk.write("skewed.csv", "label,a,b,c,d\n".to_owned() + &String::from_iter((0..1000).map(row)));
    let found = refused(
        &desk,
        "--set data={source='skewed.csv',white=13}",
        &["no better than guessing", "usual"],
    );
    assert!(number(&found["perfect_accuracy"]) > 0.9);
}

#[test]
fn watts_are_counted_from_before_the_object_and_a_drowned_signal_gets_a_no() {
    let desk = desk();
    let lit = "--set input.size=[22,25] --set input.encoding=phase --set input.beam_power=1mW";
    let whole = verdict(&desk, lit);
    let efficiency = number(&desk.summary("outputs/job/evaluate")["efficiency"]);
    assert!((number(&whole["detector_power_w"]) / (1e-3 * efficiency) - 1.0).abs() < 1e-5);

    // Behind a digit, this noise would be under a tenth of the signal.
    let dim = "--set input.beam_power=1mW --set tolerance.errors.detector_noise=5uW";
    let found = refused(
        &desk,
        &format!("{dim} --retrain"),
        &["under the detectors' noise", "largest loss"],
    );
    let behind = 1e-3 * number(&desk.summary("outputs/job/evaluate")["efficiency"]);
    let watts = number(&found["detector_power_w"]);
    assert!(
        watts < behind / 15.0
            && (number(&found["signal_to_noise"]) * 5e-6 / watts - 1.0).abs() < 1e-9
    );
    assert!(number(&found["accuracy"]) < 0.7 && number(&found["least_beam_power_w"]) > 5e-3);
    let design = desk.read("outputs/job/design.npz");
    mended(&desk, &found["advice"][0]);
    assert_eq!(desk.read("outputs/job/design.npz"), design);
    assert!(!text(&desk.read("outputs/job/report.html")).contains("trained before"));
}

#[test]
fn the_power_behind_the_object_is_no_longer_a_key() {
    let desk = desk();
    desk.fails(
        2,
        "run job.toml --set tolerance.errors.power=1mW",
        &["tolerance.errors.power", "beam_power"],
    );
    desk.fails(2, "run job.toml --set tolerance.errors.detector_noise=1nW", &["beam_power"]);
}

#[test]
fn the_advice_on_light_mends_a_low_limit_and_noise_beside_another_error() {
    let desk = desk();
    let noise = "--set input.beam_power=1mW --set tolerance.errors.detector_noise";
    let found = refused(
        &desk,
        &format!("{noise}=10uW --set tolerance.limits.accuracy=0.4"),
        &["under the"],
    );
    mended(&desk, &found["advice"][0]);
    let both = format!(
        "{noise}=0.5uW --set tolerance.errors.lateral=0.5mm --set train.epochs=4 --keep-design"
    );
    let found = refused(&desk, &both, &["of the builds reach"]);
    let after = followed(&desk, found["advice"].as_array().unwrap().last().unwrap());
    assert!(number(&after["accuracy"]) > number(&after["perfect_accuracy"]) - 0.02, "{after:#}");
}

#[test]
fn a_study_that_is_too_small_or_of_another_part_never_says_yes() {
    let desk = desk();
    for small in ["tolerance.trials=1", "tolerance.images=3"] {
        let found = refused(&desk, &format!("--set {small}"), &["too few to tell"]);
        mended(&desk, &found["advice"][0]);
    }
    refused(&desk, "--set material.index=1.3 --set optics.relief=thin", &["only thin layers"]);
}

#[test]
fn a_beam_must_meet_its_limits_with_its_process_and_its_errors_together() {
    let desk = desk();
    desk.write("job.toml", HOLOGRAM);
    ndarray_npy::write_npy(desk.path("mask.npy"), &(speckle() * 6.2)).unwrap();
    let job = "--set fabrication={process='slm',levels=4} --set tolerance={trials=10,errors.phase='0.5rad'}";
    let expected = number(&verdict(&desk, job)["expected_overlap"]);
    let limit = |by: f64| format!("{job} --set tolerance.limits.overlap={}", expected + by);
    refused(&desk, &limit(0.02), &["ideal design"]);
    assert_eq!(verdict(&desk, &limit(-0.1))["works"], true);
}

#[test]
fn each_advice_against_errors_helps() {
    let desk = desk();
    let errors = "--set tolerance.errors.lateral={size='0.5mm',distribution='normal',layers=[2]}";
    let found = refused(&desk, errors, &["of the builds reach", "sideways shift"]);
    mended(&desk, &found["advice"][1]);
    let vaccinated = followed(&desk, &found["advice"][0]);
    assert!(number(&vaccinated["accuracy"]) > number(&found["accuracy"]) + 0.02, "{vaccinated:#}");
}

#[test]
fn too_little_light_is_blamed_on_what_takes_it() {
    let desk = desk();
    let found = refused(&desk, "--set tolerance.limits.efficiency=0.07", &["light that misses"]);
    mended(&desk, &found["advice"][0]);
    let murky = "--set material={index=1.5,extinction=0.1} --set fabrication={process='print',base='2mm'} \
        --set optics.relief=thin --set verify.thick=false --set tolerance.limits.efficiency=0.1 --retrain";
    refused(&desk, murky, &["in the material, which passes 1/"]);
    assert_eq!(desk.summary("outputs/job/verify")["dimmest"], "material");
}

#[test]
fn parts_that_are_not_what_was_trained_get_a_no_until_they_are_trained_as_built() {
    let printed = "--set material.index=1.5 --set fabrication.process=print --set verify.thick_images=4 \
        --set optics.pitch=0.4mm --set optics.gaps=6mm --set data.classes=";
    for (shortcut, words) in [
        ("optics.relief=thin", "as they are built"),
        ("network.activation=relu", "nonlinear steps"),
    ] {
        let desk = desk();
        let found = refused(&desk, &format!("{printed} --set {shortcut}"), &[words]);
        assert!(number(&found["expected_accuracy"]) < number(&found["accuracy"]) - 0.02);
        mended(&desk, &found["advice"][0]);
    }
}

#[test]
fn a_budget_takes_the_images_that_it_needs_and_goes_onto_the_assembly_sheet() {
    let desk = desk();
    let job =
        "--set tolerance.budget=true --set fabrication.process=slm --set input.beam_waist=12mm";
    let allowed = |few: &str| {
        verdict(&desk, &format!("{job} {few}"));
        let budget = desk.summary("outputs/job/tolerance")["budget"].clone();
        assert!(budget["confirmed"] == true && budget["images"] == 300, "{budget}");
        number(&budget["tolerances"][0]["size"])
    };
    let [few, all] = ["--set tolerance.images=10 --set tolerance.scan_images=5", ""].map(allowed);
    assert!((few / all - 1.0).abs() < 0.3, "{few} and {all}");
    let sheet = text(&desk.read("outputs/job/fab/assembly.txt"));
    for words in
        [&format!("±{}", d2fab::units::show_length(all)), "confirmed by", "radius) of 12 mm"]
    {
        assert!(sheet.contains(words), "{words}: {sheet}");
    }
    assert!(text(&desk.read("outputs/job/report.html")).contains("may be far too tight"));
}

const HOLOGRAM: &str = r#"
optics = { wavelength = "0.75 mm", pitch = "0.4 mm", pixels = [15, 19], layers = 1, gaps = ["2 mm", "9 mm"] }
import.files = ["mask.npy"]
"#;

/// Values from 0 to 1 with no order in them.
fn speckle() -> Array2<f64> {
    Array2::from_shape_fn([15, 19], |(row, column)| {
        ((row * 19 + column).pow(2) * 37 % 101) as f64 / 101.0
    })
}

#[test]
fn a_hologram_is_told_that_its_light_wraps_around_in_its_authors_simulator() {
    let desk = desk();
    desk.write("job.toml", HOLOGRAM);
    ndarray_npy::write_npy(desk.path("mask.npy"), &(speckle() * 6.2)).unwrap();
    assert_eq!(verdict(&desk, "")["works"], true);
    let found = refused(&desk, "--set import.simulator.boundary=periodic", &["wraps light around"]);
    assert!(found["warnings"][0].as_str().unwrap().contains("author's simulator"));
}

#[test]
fn heights_outside_one_wave_are_never_wrapped_in_silence() {
    let desk = desk();
    desk.write("job.toml", HOLOGRAM);
    // One wave is 1 mm high.
    let job = "job.toml --set material.index=1.75 --set fabrication.process=print --set import.unit=mm --set import.values=height";
    let said = |heights: Array2<f64>, more: &str| {
        ndarray_npy::write_npy(desk.path("mask.npy"), &heights).unwrap();
        desk.run(&format!("export {job} {more}")).1
            + &text(&desk.read("outputs/job/fab/assembly.txt"))
    };
    assert!(!said(speckle() * 0.9, "").contains("wrapped"));
    assert!(said(speckle() * 1.5, "").matches("more than one wave").count() == 2);
    assert!(said(speckle() * 0.9, "--set import.values=depth").contains("wrapped"));

    let sunk = speckle() * 0.9 - 0.2;
    let warning = said(sunk.clone(), "");
    let offset = warning.split_once("import.offset = \"").unwrap().1.split_once(" rad").unwrap().0;
    assert!(!said(sunk.clone(), &format!("--set import.offset={offset}rad")).contains("wrapped"));
    let built: Array2<f64> =
        ndarray_npy::read_npy(desk.path("outputs/job/fab/layer_1_height.npy")).unwrap();
    assert!((built * 1e3 - sunk).flatten().std_axis(Axis(0), 0.0)[()] < 1e-6);
}
