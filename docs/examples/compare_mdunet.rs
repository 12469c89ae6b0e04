// Puts a small MDUNet and a small cascade under the same draws of errors.

use d2fab::engine::Engine;
use d2fab::pipeline::{Contender, Contest, Existing};
use d2fab::profile::Profile;
use d2fab::progress::Silent;
use d2fab::report::{SHEET, differences, tables};
use std::path::Path;

const SMALL: &[&str] = &[
    "optics.pixels=48",
    "optics.gaps=15 lambda",
    "input.size=42",
    "detectors.size=4",
    "data={ source = 'mnist-sample', test_images = 200 }",
    "train.epochs=1",
    "tolerance.trials=8",
    "tolerance.scan_images=100",
    "tolerance.sweeps={ lateral = ['0.5 lambda', '1 lambda'] }",
    "tolerance.directions={ layers = 'central', distances = ['1 lambda', '4 lambda'] }",
];

fn main() -> d2fab::Result<()> {
    let out = Path::new("outputs/compare_mdunet");
    let mut contenders = Vec::new();
    for name in ["mdunet-5", "cascade-5"] {
        // More runs with other seeds would show how much one training's luck matters.
        let runs = vec![(Profile::built_in(name)?.with(SMALL)?, out.join(name))];
        contenders.push(Contender { name: name.to_owned(), runs });
    }
    let contest = Contest::new(contenders, Existing::MustMatch, Engine::default(), &Silent)?;
    let vote = false;
    let comparison = contest.compare(vote, out)?;

    for table in tables::comparison(&comparison, "accuracy") {
        println!("{table}");
    }
    println!("{}", differences(&comparison).join("\n"));
    println!("The curves are in {}.", out.join(SHEET).display());
    Ok(())
}
