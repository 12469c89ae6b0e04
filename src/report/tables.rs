//! Results as tables, for the terminal and the page.

use super::study_figures::scan_effort;
use crate::design::Network;
use crate::design::errors::ErrorSource;
use crate::evaluate::Evaluation;
use crate::light_budget::{LightBudget, Station};
use crate::stats::mean;
use crate::table::{Table, facts, table};
use crate::tolerance::compare::{Comparison, Entry};
use crate::tolerance::{Budget, Effect, Findings, Limits, MonteCarlo, Sensitivity};
use crate::units::{Dimension, counted, show_length, show_share, significant};
use crate::verify::{Ladder, Rung};

pub(super) fn interval([low, high]: [f64; 2]) -> String {
    format!("{} to {}", show_share(low).trim_end_matches(" %"), show_share(high))
}

/// Two powers to three figures, or one if they are the same.
pub(super) fn watts_between([low, high]: [f64; 2]) -> String {
    let (unit, size) = Dimension::Power.unit_for(high);
    let [low, high] = [low, high].map(|watts| significant(watts / size, 3));
    if low == high { format!("{high} {unit}") } else { format!("{low} to {high} {unit}") }
}

/// The builds and the images that a study rests on.
pub(super) fn effort(study: &MonteCarlo) -> String {
    let (builds, all) =
        (counted(study.trials, "simulated build"), counted(study.test_images, "test image"));
    match study.image_interval {
        None => builds,
        Some(_) if study.images == study.test_images => format!("{builds} on {all}"),
        Some(_) => format!("{builds}, each on {} of {all}", study.images),
    }
}

pub(super) fn with_interval(share: f64, ends: Option<[f64; 2]>) -> String {
    show_share(share)
        + &ends.map_or(String::new(), |ends| format!(" (95 % interval: {})", interval(ends)))
}

pub(super) fn points(change: f64) -> String {
    // Adding zero turns −0 into 0.
    format!("{:+.2}", (1e4 * change).round() / 100.0 + 0.0)
}

pub(super) fn limits(limits: &Limits, merit: &str) -> String {
    let named = [
        (merit, limits.accuracy),
        ("efficiency", limits.efficiency),
        ("contrast", limits.contrast),
    ];
    let set = named
        .into_iter()
        .filter_map(|(name, limit)| Some(format!("{} {name}", show_share(limit?))));
    set.collect::<Vec<_>>().join(" and ")
}

/// The geometry and the material.
pub fn network(network: &Network) -> Table {
    let [rows, columns] = network.pixels;
    let mut gaps: Vec<String> = network.gaps.iter().map(|&gap| show_length(gap)).collect();
    if gaps.iter().all(|gap| *gap == gaps[0]) {
        gaps.truncate(1);
    }
    let aperture =
        network.pixels.map(|pixels| show_length(pixels as f64 * network.pitch)).join(" × ");
    let plate = &network.plate;
    let material = plate.substance.map(|substance| {
        let [n, k] = [substance.index, substance.extinction].map(|value| significant(value, 5));
        format!(
            "n = {n}, k = {k}; one wave is {} high",
            show_length(plate.wave_height().unwrap_or(0.0))
        )
    });
    let activation = network.layers.iter().find_map(|layer| layer.activation);
    let skips = network.skips.iter().map(|skip| format!("{} to {}", skip.from + 1, skip.to + 1));
    let relief = match network.slices() {
        Some(slices) => format!("thick, in {}", counted(slices, "slice")),
        None if network.is_too_deep_for_thin() => "taken as thin, though too deep for that".into(),
        None => "thin".into(),
    };
    facts(
        "Network",
        [
            ("Wavelength", show_length(network.wavelength())),
            (
                "Layers",
                format!("{} of {rows} × {columns} pixels, {aperture}", network.layers.len()),
            ),
            (
                "Pitch",
                format!(
                    "{} ({} λ)",
                    show_length(network.pitch),
                    significant(network.pitch / network.wavelength(), 3)
                ),
            ),
            ("Gaps", gaps.join(", ")),
            ("Skip paths", skips.collect::<Vec<_>>().join(", ")),
            ("Activation", activation.map_or("", |kind| kind.name()).to_owned()),
            ("Material", material.unwrap_or_default()),
            ("Levels", plate.level_count().map_or(String::new(), |levels| levels.to_string())),
            ("Relief", relief),
            ("Samples a pixel", network.samples_per_pixel.to_string()),
        ],
    )
}

/// Accuracy, efficiency and contrast with no errors.
pub fn evaluation(evaluation: &Evaluation) -> Table {
    let score = &evaluation.score;
    if evaluation.images == 0 {
        return facts("The beam", [("Power in the region", show_share(score.efficiency))]);
    }
    let source =
        evaluation.diagnosis.as_ref().map(|diagnosis| show_share(diagnosis.source_accuracy));
    facts(
        &format!("On {}", counted(evaluation.images, "test image")),
        [
            ("Accuracy", with_interval(score.accuracy, evaluation.accuracy_interval)),
            ("Imported, in its own simulator", source.unwrap_or_default()),
            ("Efficiency", with_interval(score.efficiency, evaluation.efficiency_interval)),
            ("Contrast", show_share(score.contrast)),
        ],
    )
}

/// A row for each rung. `merit` is what [`Network::merit`] gives.
pub fn ladder(ladder: &Ladder, merit: &str) -> Table {
    let row = |(index, rung): (usize, &Rung)| {
        [
            rung.name.clone(),
            show_share(rung.accuracy),
            if index > 0 { points(rung.change) } else { String::new() },
            show_share(rung.efficiency),
            if merit == "accuracy" { rung.images.to_string() } else { String::new() },
            rung.samples_per_pixel.to_string(),
            match [&ladder.costliest, &ladder.dimmest].map(|name| name.as_ref() == Some(&rung.name)) {
                [true, true] => "both",
                [true, false] => merit,
                [false, true] => "light",
                [false, false] => "",
            }
            .to_owned(),
        ]
    };
    let columns =
        ["Step", merit, "change", "efficiency", "images", "samples a pixel", "costs most"];
    table("From the ideal design to the part", columns, ladder.rungs.iter().enumerate().map(row))
}

/// From the source, of so many watts if that is known, to the right detector.
pub fn light_budget(budget: &LightBudget, beam_power: Option<f64>) -> Table {
    let source = Station { name: "source".into(), left: 1.0, material: 1.0 };
    let stations = [&[source], &budget.stations[..]].concat();
    let row = |(index, station): (usize, &Station)| {
        let before =
            index.checked_sub(1).map(|before| stations[before].left).filter(|&left| left > 0.0);
        [
            station.name.clone(),
            before.map_or(String::new(), |before| show_share(station.left / before)),
            if station.material < 0.9995 { show_share(station.material) } else { String::new() },
            show_share(station.left),
            beam_power.map_or(String::new(), |watts| watts_between([watts * station.left; 2])),
        ]
    };
    let columns = ["Up to", "passed", "by the material alone", "left of the source", "power"];
    table("The light's way through a perfect build", columns, stations.iter().enumerate().map(row))
}

fn monte_carlo(study: &MonteCarlo, merit: &str) -> Table {
    let (spread, light) = (&study.accuracy_quantiles, &study.efficiency_quantiles);
    let errors =
        study.errors.iter().map(|error| format!("{} {}", error.label(), error.show_size()));
    let travel = study.travel.map(|travel| {
        let [x, y, z] = [travel.x_m, travel.y_m, travel.z_m].map(show_length);
        format!("x ±{x}, y ±{y}, z ±{z}, gains within {}×", significant(travel.gain_ratio, 2))
    });
    let quantiles = [spread.p5, spread.p50, spread.p95].map(show_share).join(", ");
    facts(
        &effort(study),
        [
            ("Errors", errors.collect::<Vec<_>>().join("; ")),
            ("With no errors", with_interval(study.nominal.accuracy, study.image_interval)),
            (
                &format!("Mean {merit}"),
                with_interval(study.mean_accuracy, study.mean_accuracy_interval),
            ),
            ("Percentiles 5, 50, 95", quantiles),
            ("Worst", format!("{}, in trial {}", show_share(spread.min), study.worst_trial)),
            (
                "Mean efficiency",
                format!(
                    "{}; worst {}",
                    with_interval(study.mean_efficiency, study.mean_efficiency_interval),
                    show_share(light.min)
                ),
            ),
            (
                "Mean contrast",
                study.image_interval.map_or(String::new(), |_| show_share(study.mean_contrast)),
            ),
            ("A good build reaches", limits(&study.limits, merit)),
            ("Yield", with_interval(study.good_share, Some(study.yield_interval_with_images))),
            (
                "Least source",
                study.least_beam_power_w.map_or(String::new(), |watts| watts_between([watts; 2])),
            ),
            ("Travel for 95 builds in 100", travel.unwrap_or_default()),
        ],
    )
}

fn sensitivity(findings: &Findings, sensitivity: &Sensitivity, merit: &str) -> Table {
    let study = &findings.monte_carlo;
    let row = |effect: &Effect| {
        let contrast =
            study.image_interval.map_or(String::new(), |_| points(-effect.contrast_loss));
        [effect.error.label(), effect.error.show_size(), points(-effect.accuracy_loss), contrast]
    };
    let totals = [
        ("root-sum-square", sensitivity.root_sum_square_loss),
        ("plain sum", sensitivity.summed_loss),
        ("Monte Carlo", study.nominal.accuracy - study.mean_accuracy),
    ];
    let total = |(name, loss): (&str, f64)| {
        [format!("all, {name}"), String::new(), points(-loss), String::new()]
    };
    table(
        &format!("Each error alone, in points, from {}", scan_effort(findings)),
        ["Error", "size", merit, "contrast"],
        sensitivity.errors.iter().map(row).chain(totals.map(total)),
    )
}

pub(super) fn budget_outcome(budget: &Budget, merit: &str) -> String {
    let goal = format!(
        "{} in {} of the builds",
        limits(&budget.limits, merit),
        Dimension::Ratio.show(budget.limits.wanted_yield)
    );
    match budget {
        Budget { confirmed: true, passed, trials, .. } => {
            format!("Tolerances for {goal}, confirmed by {passed} of {trials} fresh builds")
        }
        Budget { trials: 0, .. } => {
            "There is no budget, since even a perfect build falls short".to_owned()
        }
        _ => format!(
            "Even these tolerances did not give {goal}; tighter ones or lower limits are needed"
        ),
    }
}

/// Each size to two figures, as a drawing gives it.
pub(crate) fn tolerances(heading: &str, errors: &[ErrorSource]) -> Table {
    let row = |error: &ErrorSource| {
        [error.label(), error.rounded_down().show_size(), error.kind.meaning().to_owned()]
    };
    let given = errors.iter().filter(|error| error.size != 0.0);
    table(heading, ["Error", "tolerance", "what is held to it"], given.map(row))
}

pub(crate) fn budget(budget: &Budget, merit: &str) -> Table {
    tolerances(&budget_outcome(budget, merit), &budget.tolerances)
}

/// The Monte Carlo study, then the ranking and the budget if there are any.
pub fn findings(findings: &Findings, merit: &str) -> Vec<Table> {
    let ranked = findings.sensitivity.as_ref().map(|ranked| sensitivity(findings, ranked, merit));
    let allowed = findings.budget.as_ref().map(|allowed| budget(allowed, merit));
    [monte_carlo(&findings.monte_carlo, merit)].into_iter().chain(ranked).chain(allowed).collect()
}

/// The designs side by side: without errors, with them, and with one layer moved.
pub fn comparison(comparison: &Comparison, merit: &str) -> Vec<Table> {
    let designs = &comparison.designs;
    let design = |entry: &Entry| {
        let (seeds, p_value) =
            (entry.seed_accuracies.len(), entry.difference.and_then(|d| d.seed_p_value));
        let splits = entry.splits.iter().map(|&kept| format!("{kept:.2}"));
        [
            entry.name.clone(),
            entry.parameters.to_string(),
            show_share(entry.seed_mean),
            if seeds > 1 {
                format!("{:.2} over {seeds} seeds", 100.0 * entry.seed_deviation)
            } else {
                String::new()
            },
            p_value.map_or(String::new(), |p| significant(p, 2)),
            show_share(entry.over_seeds(|study| study.nominal.efficiency)),
            splits.collect::<Vec<_>>().join(" "),
        ]
    };
    let built = |entry: &Entry| {
        let difference = entry.difference;
        let ends = difference.and_then(|difference| difference.interval);
        [
            entry.name.clone(),
            show_share(entry.mean_accuracy),
            entry.mean_accuracy_interval.map_or(String::new(), interval),
            show_share(entry.over_seeds(|study| study.accuracy_quantiles.p5)),
            difference.map_or(String::new(), |difference| points(difference.mean)),
            ends.map_or(String::new(), |ends| ends.map(points).join(" to ")),
        ]
    };
    let first = &designs[0].study.monte_carlo;
    let errors =
        first.errors.iter().map(|error| format!("{} {}", error.label(), error.show_size()));
    let heading = format!(
        "{}, with the same draws of {}",
        effort(first),
        errors.collect::<Vec<_>>().join("; ")
    );
    let columns = [
        "Design",
        "parameters",
        merit,
        "deviation",
        "p against the first",
        "efficiency",
        "power kept by splitters",
    ];
    let mut tables = vec![
        table("With no errors", columns, designs.iter().map(design)),
        table(
            &heading,
            [
                "Design",
                "mean",
                "95 % interval",
                "5th percentile",
                "against the first",
                "its interval",
            ],
            designs.iter().map(built),
        ),
    ];
    let moved = |entry: &Entry| {
        let pooled = entry.study.pooled_with(&entry.other_studies);
        let sweep = pooled.middle_sweep()?;
        let farthest = sweep.curves.iter().filter_map(|curve| curve.last());
        Some([
            format!("{}, layer {}", entry.name, sweep.layer),
            show_share(sweep.curves[0][0].mean_accuracy),
            show_length(farthest.clone().next()?.size),
            show_share(mean(farthest.map(|point| point.mean_accuracy))),
            show_share(sweep.flat_accuracy),
        ])
    };
    let heading = format!("One layer moved, on {}", counted(designs[0].study.scan_images, "image"));
    let columns = ["Design", "in place", "moved by", "mean of four directions", "left flat"];
    tables.extend(
        Some(table(&heading, columns, designs.iter().filter_map(moved)))
            .filter(|moved| !moved.rows.is_empty()),
    );
    tables.extend(comparison.vote.iter().map(|vote| {
        let weights = vote.weights.iter().map(|weight| format!("{weight:.2}")).collect::<Vec<_>>();
        facts(
            "The vote",
            [("Accuracy", show_share(vote.accuracy)), ("Weights", weights.join(", "))],
        )
    }));
    tables
}
