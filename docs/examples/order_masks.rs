// Weighs two etches against three for germanium at 10.6 µm, and writes the GDSII of each.

use d2fab::engine::Engine;
use d2fab::pipeline::{Existing, Pipeline};
use d2fab::profile::Profile;
use d2fab::progress::Silent;
use d2fab::units::show_share;
use std::path::PathBuf;

fn main() -> d2fab::Result<()> {
    let small = Profile::built_in("lwir")?.with(&[
        "optics.pixels=64",
        "optics.gaps=2.5 mm",
        "input.size=42",
        "detectors.size=5",
        "data.source=mnist-sample",
        "train.epochs=2",
        "tolerance={ trials = 6, images = 200, sensitivity = false }",
        "verify.images=200",
    ])?;
    let engine = Engine::default();
    for levels in [4, 8] {
        let profile = small.with(&[&format!("fabrication.levels={levels}")])?;
        let out = PathBuf::from(format!("outputs/order_masks/{levels}-levels"));
        let pipeline = Pipeline::new(profile, &out, Existing::MustMatch, engine.clone(), &Silent)?;

        let study = pipeline.tolerance()?.monte_carlo;
        let assembly = pipeline.export()?;
        // Fails unless the polygons in the files give the design back.
        let ladder = pipeline.verify()?.ladder;

        println!("{levels} levels, in {}", out.join("fab/wafer.gds").display());
        println!("  a perfect build: {}", show_share(ladder.expected_accuracy));
        println!("  lost to errors:  {}", show_share(study.nominal.accuracy - study.mean_accuracy));
        println!("  efficiency:      {}", show_share(ladder.expected_efficiency));
        for table in assembly.tables.iter().filter(|table| table.heading == "Etches") {
            println!("{table}");
        }
    }
    Ok(())
}
