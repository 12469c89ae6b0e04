//! The page, the tables and the sentences of a comparison.

use super::figure::{Bar, Bars, Figure, Lines, Plot, Series};
use super::page::{Section, write_page};
use super::tables::{self, points};
use super::{Reference, SHEET, draw, render, study_figures};
use crate::error::{InFile, Result};
use crate::score::Score;
use crate::tolerance::compare::{Comparison, Entry};
use crate::units::{Dimension, counted, show_share};
use std::path::Path;

/// Values that span more than this factor get a logarithmic axis.
const WIDE: f64 = 50.0;

/// One sentence for each design against the first.
pub fn differences(comparison: &Comparison) -> Vec<String> {
    let first = &comparison.designs[0];
    let sentence = |entry: &Entry| {
        let (difference, (name, other)) = (entry.difference?, (&entry.name, &first.name));
        let gain = points(difference.mean);
        let finding = match difference.interval {
            None => format!(
                "In this one training of each, {name} differs from {other} by {gain} points under these errors. That is no result, since another training may reverse it; add --seeds 3."
            ),
            Some(ends) => {
                let relation = match ends {
                    [low, _] if low > 0.0 => "does better than",
                    [_, high] if high < 0.0 => "does worse than",
                    _ => "cannot be told from",
                };
                format!(
                    "Under these errors {name} {relation} {other}: {gain} points (95 % interval: {}), over {} of each.",
                    ends.map(points).join(" to "),
                    counted(entry.seed_accuracies.len(), "training")
                )
            }
        };
        let [lost, lost_by_first] =
            [entry, first].map(|entry| points(entry.mean_accuracy - entry.seed_mean));
        let [light, light_of_first] =
            [entry, first].map(|entry| show_share(entry.over_seeds(|study| study.mean_efficiency)));
        Some(format!(
            "{finding} The errors move it by {lost} points, and {other} by {lost_by_first}. Their mean efficiencies are {light} and {light_of_first}."
        ))
    };
    comparison.designs.iter().filter_map(sentence).collect()
}

/// The value that `entry` has for its varied key number `place`, as a quantity of `dimension`.
fn quantity(entry: &Entry, place: usize, dimension: Dimension) -> Option<f64> {
    dimension.parse(&entry.varied.get(place)?.1, Some(entry.wavelength_m)).ok()
}

/// Accuracy over the varied key number `place`, if its values are numbers: a curve for each
/// profile and each value of the other keys.
fn curve_over(entries: &[&Entry], place: usize, merit: &str) -> Option<Figure> {
    use Dimension::*;
    let key = &entries[0].varied[place].0;
    let measures =
        |&kind: &Dimension| entries.iter().all(|entry| quantity(entry, place, kind).is_some());
    let dimension =
        [Number, Length, Angle, Power, Frequency, Time, Ratio].into_iter().find(measures)?;
    let values =
        Vec::from_iter(entries.iter().filter_map(|entry| quantity(entry, place, dimension)));
    let (least, most) = values.iter().fold((f64::MAX, 0.0), |(a, b), v| (v.min(a), v.abs().max(b)));
    let (unit, size) = dimension.unit_for(most);
    let mut series = Vec::<Series>::new();
    let mut order = Vec::from_iter(entries.iter().zip(&values));
    order.sort_by(|a, b| a.1.total_cmp(b.1));
    for (entry, value) in order {
        let others = entry.varied.iter().enumerate().filter(|other| other.0 != place);
        let others = others.map(|(_, (key, value))| format!(", {} {value}", key_in_words(key)));
        let name = entry.profile.clone() + &String::from_iter(others);
        let index = series.iter().position(|curve| curve.name == name).unwrap_or(series.len());
        series.resize_with(series.len().max(index + 1), || Series {
            name: name.clone(),
            ..Series::default()
        });
        let band = entry.mean_accuracy_interval.unwrap_or([entry.mean_accuracy; 2]);
        series[index].points.push((value / size, 100.0 * entry.mean_accuracy));
        series[index].band.push(band.map(|end| 100.0 * end));
    }
    let words = key_in_words(key);
    let across = if unit.is_empty() { words.clone() } else { format!("{words} ({unit})") };
    let lines = Lines {
        axes: [across, format!("{merit} with errors (%)")],
        series,
        logarithmic: least > 0.0 && most > WIDE * least,
        ..Lines::default()
    };
    let caption = "The mean over the builds and any seeds, with its 95 % interval.";
    Some(Figure::new(
        &format!("vary_{key}"),
        &format!("Designs by {words}"),
        caption,
        Plot::Lines(lines),
    ))
}

/// A profile's key as an axis names it.
fn key_in_words(key: &str) -> String {
    use crate::design::errors::ErrorKind;
    let (section, name) = key.rsplit_once('.').unwrap_or(("", key));
    let error = ErrorKind::NAMES.iter().find(|known| known.0 == name && section == "train.errors");
    match (section, name, error) {
        (_, _, Some(error)) => format!("{} in training", error.1.in_words()),
        ("optics", "fresnel", _) => "Fresnel number".to_owned(),
        ("input", "size", _) => "input size in pixels".to_owned(),
        ("detectors", "size", _) => "detector size in pixels".to_owned(),
        ("train", "efficiency" | "smoothness" | "mse" | "cross_entropy", _) => {
            format!("weight of {} in training", name.replace('_', " "))
        }
        _ => name.replace('_', " "),
    }
}

fn designs(entries: &[Entry], merit: &str) -> Figure {
    let dot = |entry: &Entry| Bar {
        label: entry.name.clone(),
        value: 100.0 * entry.seed_mean,
        interval: (entry.seed_accuracies.len() > 1).then(|| {
            [-1.0, 1.0].map(|side| 100.0 * (entry.seed_mean + side * entry.seed_deviation))
        }),
    };
    let dots =
        Bars { axis: format!("{merit} (%)"), bars: entries.iter().map(dot).collect(), dots: true };
    let caption = "With several seeds, the mean and one standard deviation.";
    Figure::new("designs", "With no errors", caption, Plot::Bars(dots))
}

/// Writes the page and the sheet of a comparison. `trials` holds each design's Monte Carlo scores.
pub(crate) fn write_comparison(
    comparison: &Comparison,
    trials: &[Vec<Score>],
    merit: &str,
    references: &[Reference],
    warnings: Vec<String>,
    folder: &Path,
) -> Result<()> {
    let entries = &comparison.designs;
    let pooled =
        Vec::from_iter(entries.iter().map(|entry| entry.study.pooled_with(&entry.other_studies)));
    let names = || entries.iter().map(|entry| entry.name.as_str());
    let studies = Vec::from_iter(names().zip(&pooled));
    let variants = Vec::from_iter(entries.iter().filter(|entry| !entry.varied.is_empty()));
    let keys = 0..variants.first().map_or(0, |first| first.varied.len());
    let mut figures = Vec::from_iter(keys.filter_map(|place| curve_over(&variants, place, merit)));
    figures.extend(study_figures::moved_layers(&studies, merit));
    figures.extend(study_figures::sweeps(
        &studies,
        entries[0].seed_accuracies.len(),
        merit,
        references,
    ));
    figures.push(study_figures::yields(
        &Vec::from_iter(names().zip(trials.iter().map(Vec::as_slice))),
        merit,
    ));
    let path = folder.join(SHEET);
    render::write(&draw::sheet(&figures).in_file(&path)?, &path)?;
    figures.push(designs(entries, merit));
    let section = Section {
        heading: "Comparison",
        warnings,
        paragraphs: differences(comparison),
        tables: tables::comparison(comparison, merit),
        figures,
        ..Section::default()
    };
    write_page(&Vec::from_iter(names()).join(" · "), &[section], folder)
}
