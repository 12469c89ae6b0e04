//! Every built-in profile through every stage, on a small aperture.

use crate::desk::{Desk, number, text};
use d2fab::profile::BUILT_IN;

const SMALL: [&str; 15] = [
    "optics.pixels=32",
    "input.size=28",
    "data.source=mnist-sample",
    "data.train_images=48",
    "data.test_images=12",
    "train.epochs=1",
    "train.errors.phase=0.1rad",
    "tolerance.trials=2",
    "tolerance.scan_trials=1",
    "tolerance.scan_images=2",
    "tolerance.budget=false",
    "verify.images=2",
    "verify.thick_images=1",
    "fabrication.insist=true",
    "tolerance.sensitivity=false",
];

#[test]
fn each_is_valid_as_it_stands_and_runs_every_stage_when_shrunk() {
    let desk = Desk::new();
    for (name, _) in BUILT_IN {
        desk.run(&format!("check {name}"));
        let detectors = if *name == "hybrid" { 16 } else { 3 };
        let verdict = desk.json(&format!(
            "run {name} --set detectors.size={detectors} --set {}",
            SMALL.join(" --set ")
        ));
        assert!(number(&verdict["expected_efficiency"]) > 0.0, "{name}");
        assert_eq!(
            desk.summary(&format!("outputs/{name}/verify"))["files_checked"],
            true,
            "{name}"
        );
        let page = text(&desk.read(&format!("outputs/{name}/report.html")));
        let crystals = name.starts_with("mdunet") || name.starts_with("cascade");
        assert_eq!(page.contains("would not fit"), crystals, "{name}");
        assert_eq!(page.contains("autocorrelation"), crystals, "{name}");
    }
}
