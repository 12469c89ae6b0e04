// Trains a small terahertz stack, and writes its STL files and its report.

use d2fab::engine::Engine;
use d2fab::pipeline::{Existing, Pipeline};
use d2fab::profile::Profile;
use d2fab::progress::Silent;

fn main() -> d2fab::Result<()> {
    let profile = Profile::built_in("quickstart")?.with(&[
        "material.index=1.70", // as measured on the step wedge
        "fabrication.preset=polyjet",
        "fabrication.frame=8 mm",
        "train.epochs=2",
        "tolerance.trials=10",
        "tolerance.sweeps=false",
        "tolerance.budget=false",
        "verify={ images = 200, thick_images = 100 }",
    ])?;
    let out = "outputs/print_terahertz".as_ref();
    let pipeline = Pipeline::new(profile, out, Existing::MustMatch, Engine::default(), &Silent)?;

    // A stage runs those that it needs: this one trains, studies, exports and verifies.
    let verdict = pipeline.report()?;
    for sentence in verdict.warnings.iter().chain(&verdict.findings).chain(&verdict.caveats) {
        println!("{sentence}");
    }
    println!("\n{}", pipeline.export()?);
    println!("Print the STL files in {}.", out.join("fab").display());
    Ok(())
}
