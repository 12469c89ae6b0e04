//! Figures of tolerance studies, of one design or of several overlaid.

use super::Reference;
use super::figure::{Bar, Bars, Figure, Lines, Matrix, Plot, Series};
use crate::design::errors::{ErrorKind, ErrorSource, Spread};
use crate::score::Score;
use crate::stats::{mean, share_interval};
use crate::tolerance::{DIRECTIONS, DirectionSweep, Effect, ErrorMap, Findings, Point, Sweep};
use crate::units::{Dimension, counted, show_length, significant};
use ndarray::Array2;

const FLAT: &str =
    "If leaving a layer flat costs little, it does little, and moving it cannot cost much.";

/// An axis for sizes of `error` up to `largest`: its label, and the size of one of its units.
fn size_axis(error: &ErrorSource, largest: f64) -> (String, f64) {
    let (unit, size) = error.kind.dimension().unit_for(largest);
    match (error.kind, error.spread) {
        (ErrorKind::ShotNoise, _) => ("1 / √(counting time in s)".to_owned(), 1.0),
        (ErrorKind::FillFactor, _) => ("area that does not modulate (%)".to_owned(), 0.01),
        (ErrorKind::Index, _) => ("error of the index".to_owned(), 1.0),
        (_, Spread::Uniform) if error.kind.is_signed() => {
            (format!("{} (± {unit})", error.in_words()), size)
        }
        (_, Spread::Normal) => (format!("{} (σ in {unit})", error.in_words()), size),
        _ => (format!("{} ({unit})", error.in_words()), size),
    }
}

fn curve(name: &str, points: &[Point], unit: f64) -> Series {
    Series {
        name: name.to_owned(),
        points: points.iter().map(|p| (p.size / unit, 100.0 * p.mean_accuracy)).collect(),
        band: points.iter().map(|point| point.band.map(|share| 100.0 * share)).collect(),
    }
}

fn largest<'a>(points: impl IntoIterator<Item = &'a Point>) -> f64 {
    points.into_iter().fold(0.0, |largest, point| point.size.abs().max(largest))
}

/// One figure for each swept error, with a curve for each design that has it, pooled over so many `seeds`.
pub fn sweeps(
    designs: &[(&str, &Findings)],
    seeds: usize,
    merit: &str,
    references: &[Reference],
) -> Vec<Figure> {
    let first = designs[0].1;
    let figure = |Sweep { error, points }: &Sweep| {
        let (axis, unit) = size_axis(error, largest(points));
        let of_design = |(name, findings): &(&str, &Findings)| {
            let sweep = findings.sweeps.iter().find(|sweep| sweep.error == *error);
            sweep.map_or_else(Series::default, |sweep| curve(name, &sweep.points, unit))
        };
        let lines = Lines {
            axes: [axis, format!("{merit} (%)")],
            // A design without this error gets an empty curve, so that each keeps its style.
            series: designs.iter().map(of_design).collect(),
            levels: references.iter().map(|r| (r.name.clone(), 100.0 * r.accuracy)).collect(),
            logarithmic: false,
        };
        let caption = format!(
            "One error alone: the {}. The mean of {}, {}.",
            error.kind.meaning(),
            scan_effort(first),
            match seeds {
                1 => "with the 10th to 90th percentile".to_owned(),
                _ => format!("for each of {seeds} trainings, with the range of those"),
            }
        );
        let (name, title) =
            (format!("robustness_{}", error.label()), format!("Robustness: {}", error.in_words()));
        Figure::new(&name, &title, &caption, Plot::Lines(lines))
    };
    first.sweeps.iter().map(figure).collect()
}

pub fn scan_effort(findings: &Findings) -> String {
    let builds = counted(findings.scan_trials, "build");
    match findings.monte_carlo.image_interval {
        Some(_) => format!("{builds}, each on {}", counted(findings.scan_images, "image")),
        None => builds,
    }
}

fn shift_axis(sweep: &DirectionSweep) -> (String, f64) {
    let (unit, size) = Dimension::Length.unit_for(largest(&sweep.curves[0]));
    (format!("shift ({unit})"), size)
}

pub fn directions(sweep: &DirectionSweep, merit: &str) -> Figure {
    let (axis, unit) = shift_axis(sweep);
    let curves = DIRECTIONS.iter().zip(&sweep.curves);
    let lines = Lines {
        axes: [axis, format!("{merit} (%)")],
        series: curves
            .map(|(way, points)| Series { band: Vec::new(), ..curve(way.0, points, unit) })
            .collect(),
        levels: vec![("layer left flat".to_owned(), 100.0 * sweep.flat_accuracy)],
        logarithmic: false,
    };
    let (name, title) =
        (format!("directions_{}", sweep.layer), format!("Layer {} moved", sweep.layer));
    Figure::new(&name, &title, FLAT, Plot::Lines(lines))
}

/// The mean and the range over the four directions, at each distance.
fn over_directions(sweep: &DirectionSweep) -> Vec<Point> {
    let point = |(index, first): (usize, &Point)| {
        let four = || sweep.curves.iter().map(|curve| curve[index].mean_accuracy);
        let band = [four().fold(1.0, f64::min), four().fold(0.0, f64::max)];
        Point { mean_accuracy: mean(four()), band, ..*first }
    };
    sweep.curves[0].iter().enumerate().map(point).collect()
}

/// The middle one of each design's moved layers, all of them at one distance, and each left flat.
pub fn moved_layers(designs: &[(&str, &Findings)], merit: &str) -> Vec<Figure> {
    let Some(first) = designs[0].1.directions.first() else { return Vec::new() };
    let ((axis, unit), up) = (shift_axis(first), format!("{merit} (%)"));
    let figure = |name: &str, title: &str, across: String, series: Vec<Series>| {
        let lines = Lines { axes: [across, up.clone()], series, ..Lines::default() };
        let caption = "The mean and the range over up, down, left and right.";
        Figure::new(name, title, caption, Plot::Lines(lines))
    };
    let middle = |(name, findings): &(&str, &Findings)| {
        let sweep = findings.middle_sweep()?;
        Some(curve(&format!("{name}, layer {}", sweep.layer), &over_directions(sweep), unit))
    };
    let series = designs.iter().filter_map(middle).collect();
    let mut figures = vec![figure("moved_layer", "One layer moved", axis, series)];
    if designs[0].1.directions.len() > 1 {
        let distance = first.curves[0].len() / 2;
        let at = |sweep: &DirectionSweep| Point {
            size: sweep.layer as f64,
            ..over_directions(sweep)[distance]
        };
        let by_layer = |(name, findings): &(&str, &Findings)| {
            curve(name, &findings.directions.iter().map(at).collect::<Vec<_>>(), 1.0)
        };
        let title =
            format!("Each layer in turn moved by {}", show_length(first.curves[0][distance].size));
        figures.push(figure(
            "each_layer",
            &title,
            "layer".to_owned(),
            designs.iter().map(by_layer).collect(),
        ));
    }
    let flattened = |(name, findings): &(&str, &Findings)| Series {
        name: (*name).to_owned(),
        points: findings
            .directions
            .iter()
            .map(|s| (s.layer as f64, 100.0 * s.flat_accuracy))
            .collect(),
        band: Vec::new(),
    };
    let series = designs.iter().map(flattened).collect();
    let flat = figure("flat_layer", "One layer left flat", "layer".to_owned(), series);
    figures.push(Figure { caption: FLAT.to_owned(), ..flat });
    figures
}

pub fn map(map: &ErrorMap, merit: &str) -> Figure {
    let axes = [0, 1]
        .map(|axis| size_axis(&map.errors[axis], map.sizes[axis].last().copied().unwrap_or(0.0)));
    let labels = [0, 1].map(|axis| {
        map.sizes[axis].iter().map(|size| significant(size / axes[axis].1, 3)).collect()
    });
    let shape = [map.sizes[0].len(), map.sizes[1].len()];
    let values =
        Array2::from_shape_fn(shape, |(row, column)| 100.0 * map.mean_accuracy[row][column]);
    let matrix = Matrix { axes: axes.map(|axis| axis.0), labels, values };
    Figure::new(
        "map",
        "Two errors together",
        &format!("Mean {merit} in per cent."),
        Plot::Matrix(matrix),
    )
}

pub fn sensitivity(name: &str, title: &str, effects: &[Effect], merit: &str) -> Option<Figure> {
    let bar = |effect: &Effect| Bar {
        label: effect.error.in_words(),
        value: 100.0 * effect.accuracy_loss,
        interval: None,
    };
    let bars = effects.iter().take(30).map(bar).collect();
    let plot = Plot::Bars(Bars { axis: format!("{merit} lost (points)"), bars, dots: false });
    (!effects.is_empty())
        .then(|| Figure::new(name, title, "Each at its size in the profile.", plot))
}

/// The share of the builds that reach each accuracy.
pub fn yields(designs: &[(&str, &[Score])], merit: &str) -> Figure {
    let of_design = |(name, scores): &(&str, &[Score])| {
        let mut accuracies: Vec<f64> = scores.iter().map(|score| score.accuracy).collect();
        accuracies.sort_by(f64::total_cmp);
        let mut limits: Vec<f64> =
            accuracies.iter().copied().step_by(scores.len().div_ceil(500)).collect();
        limits.dedup();
        let reaching =
            |limit: f64| scores.len() - accuracies.partition_point(|&other| other < limit);
        let point = |&size: &f64| Point {
            size,
            mean_accuracy: reaching(size) as f64 / scores.len() as f64,
            band: share_interval(reaching(size), scores.len()),
            mean_efficiency: 0.0,
        };
        curve(name, &limits.iter().map(point).collect::<Vec<_>>(), 0.01)
    };
    let lines = Lines {
        axes: [format!("{merit} required (%)"), "builds that reach it (%)".into()],
        series: designs.iter().map(of_design).collect(),
        ..Lines::default()
    };
    Figure::new(
        "yield",
        "Yield",
        "Every error at once, with the 95 % interval.",
        Plot::Lines(lines),
    )
}

pub fn classes(findings: &Findings, names: &[String]) -> Option<Figure> {
    let bar = |(name, accuracy): (&String, &Option<f64>)| {
        Some(Bar { label: name.clone(), value: 100.0 * (*accuracy)?, interval: None })
    };
    let mut bars: Vec<Bar> =
        names.iter().zip(&findings.monte_carlo.class_accuracy).filter_map(bar).collect();
    bars.sort_by(|a, b| a.value.total_cmp(&b.value));
    bars.truncate(20);
    let plot = Bars { axis: "mean accuracy with errors (%)".into(), bars, dots: true };
    (!names.is_empty()).then(|| Figure::new("classes", "The weakest classes", "", Plot::Bars(plot)))
}
