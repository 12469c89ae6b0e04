//! Figures of a design and of one build of it.

use super::figure::{Bar, Bars, Figure, Lines, Matrix, Picture, Plot, Series};
use crate::design::{Design, Network, Parameter};
use crate::evaluate::Evaluation;
use crate::light_budget::{LightBudget, Station};
use crate::train::Epoch;
use crate::units::Dimension;
use crate::verify::Ladder;
use ndarray::{Array2, Array3, s};
use num_complex::Complex64;
use std::f64::consts::TAU;

fn picture(name: &str, title: &str, picture: Picture) -> Figure {
    let caption = match picture.stride {
        1 => String::new(),
        stride => format!("One pixel in {stride} along each side."),
    };
    Figure::new(name, title, &caption, Plot::Picture(picture))
}

/// Each layer's phase, and its amplitude and image scale where it has them.
pub fn masks(design: &Design) -> Vec<Figure> {
    let mask = |(&name, values): (&Parameter, &Array2<f32>)| {
        let (layer, what, quantity) = match name {
            Parameter::Phase(layer) => (layer, "phase", "phase (rad)"),
            Parameter::Amplitude(layer) => (layer, "amplitude", "amplitude"),
            Parameter::Scale(layer) => (layer, "image scale 2πS", "scale (rad)"),
            _ => return None,
        };
        let values = values.mapv(|value| f64::from(value).rem_euclid(TAU));
        let top = if what == "amplitude" { 1.0 } else { TAU };
        let shown = Picture { top, ..Picture::new(&design.network, values.view(), quantity) };
        Some(picture(&name.to_string(), &format!("Layer {}: {what}", layer + 1), shown))
    };
    design.parameters.0.iter().filter_map(mask).collect()
}

pub fn heights(design: &Design) -> Vec<Figure> {
    let relief = |layer: usize| {
        let (unit, size) = Dimension::Length.unit_for(design.network.plate.wave_height()?);
        let top = design.network.plate.wave_height()? / size;
        let shown = Picture {
            top,
            ..Picture::new(
                &design.network,
                (design.heights(layer)? / size).view(),
                &format!("height ({unit})"),
            )
        };
        let number = layer + 1;
        Some(picture(&format!("height_{number}"), &format!("Layer {number}: height"), shown))
    };
    (0..design.network.layers.len()).filter_map(relief).collect()
}

pub fn training(history: &[Epoch]) -> Option<Figure> {
    let curve = |name: &str, share: fn(&Epoch) -> Option<f64>| Series {
        name: name.to_owned(),
        points: history.iter().filter_map(|e| Some((e.epoch as f64, 100.0 * share(e)?))).collect(),
        ..Series::default()
    };
    let mut series = vec![
        curve("training", |epoch| Some(epoch.train_accuracy)),
        curve("validation", |epoch| epoch.validation_accuracy),
    ];
    series.retain(|series| !series.points.is_empty());
    let lines = Lines { axes: ["epoch".into(), "accuracy (%)".into()], series, ..Lines::default() };
    let caption = "Training accuracy is the mean over each epoch's batches, with any errors drawn.";
    (!history.is_empty()).then(|| Figure::new("training", "Training", caption, Plot::Lines(lines)))
}

pub fn confusion(evaluation: &Evaluation) -> Option<Figure> {
    let (counts, names) = (&evaluation.confusion, &evaluation.class_names);
    let totals: Vec<usize> = counts.iter().map(|row| row.iter().sum()).collect();
    let values = Array2::from_shape_fn([counts.len(); 2], |(class, answer)| {
        100.0 * counts[class][answer] as f64 / totals[class].max(1) as f64
    });
    let axes = ["true class".into(), "answer".into()];
    let matrix = Plot::Matrix(Matrix { axes, labels: [names.clone(), names.clone()], values });
    let caption = "Per cent of each class's test images.";
    (!counts.is_empty()).then(|| Figure::new("confusion", "Confusion", caption, matrix))
}

/// `plane` is what [`crate::evaluate::detector_plane`] gives.
pub fn light(network: &Network, evaluation: &Evaluation, plane: &Array3<f32>) -> Vec<Figure> {
    let readout = &network.readout;
    let of_class = |(class, shares): (usize, ndarray::ArrayView2<f32>)| {
        let own = |index: usize| readout.detectors_of(class).any(|detector| detector == index);
        let place = |corner: [isize; 2]| {
            [0, 1].map(|axis| corner[axis] as f64 / network.pixels[axis] as f64)
        };
        let boxes = (0..)
            .zip(&readout.detectors)
            .map(|(index, area)| ([area.corner, area.end()].map(place), own(index)));
        let (unit, size) = Dimension::Length.unit_for(network.pitch);
        let shares = shares.mapv(|share| 100.0 * f64::from(share) / (network.pitch / size).powi(2));
        let shown = Picture::new(network, shares.view(), &format!("light (% per {unit}²)"));
        let shown = Picture { boxes: boxes.collect(), ..shown };
        let title = evaluation.class_names.get(class).map(|name| format!("Light for class {name}"));
        let title = title.unwrap_or("Light on the output plane".to_owned());
        picture(&format!("detector_plane_{}", class + 1), &title, shown)
    };
    plane.outer_iter().enumerate().map(of_class).collect()
}

pub fn ladder(ladder: &Ladder, merit: &str) -> Figure {
    let bar = |rung: &crate::verify::Rung| Bar {
        label: rung.name.clone(),
        value: 100.0 * rung.change,
        interval: None,
    };
    let bars = ladder.rungs.iter().skip(1).map(bar).collect();
    let plot = Bars { axis: format!("change in {merit} (points)"), bars, dots: false };
    Figure::new("ladder", "What each piece of reality changes", "", Plot::Bars(plot))
}

pub fn light_budget(budget: &LightBudget) -> Figure {
    let decibels = |share: f64| -10.0 * share.max(1e-30).log10();
    let before = std::iter::once(1.0).chain(budget.stations.iter().map(|station| station.left));
    let bar = |(station, before): (&Station, f64)| Bar {
        label: station.name.clone(),
        value: decibels(station.left) - decibels(before),
        interval: None,
    };
    let plot = Bars {
        axis: "loss (dB)".into(),
        bars: budget.stations.iter().zip(before).map(bar).collect(),
        dots: false,
    };
    Figure::new("light_budget", "Where the light is lost", "", Plot::Bars(plot))
}

/// A layer's complex transmission on the finest pixels, less its mean and with unit norm.
fn pattern(design: &Design, layer: usize) -> Array2<Complex64> {
    let (phase, binning) = (design.phase(layer), design.network.layers[layer].binning);
    let amplitude = design.parameters.get(Parameter::Amplitude(layer));
    let values = Array2::from_shape_fn(design.network.pixels, |(row, column)| {
        let cell = [row / binning, column / binning];
        Complex64::from_polar(amplitude.map_or(1.0, |a| a[cell].into()), phase[cell].into())
    });
    let values = &values - values.sum() / values.len() as f64;
    let norm = values.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
    values / norm.max(1e-9)
}

/// How much a layer still resembles itself and its neighbours as it slides along x.
pub fn correlation(design: &Design, layer: usize) -> Figure {
    let (network, moved) = (&design.network, pattern(design, layer));
    let columns = network.pixels[1];
    let (unit, size) = Dimension::Length.unit_for(16.0 * network.pitch);
    let against = |other: usize| {
        let fixed = pattern(design, other);
        let point = |shift: usize| {
            let pairs = moved
                .slice(s![.., ..columns - shift])
                .into_iter()
                .zip(fixed.slice(s![.., shift..]));
            let sum: Complex64 = pairs.map(|(moved, fixed)| moved * fixed.conj()).sum();
            (shift as f64 * network.pitch / size, sum.norm())
        };
        let name = match other == layer {
            true => "autocorrelation".to_owned(),
            false => format!("cross-correlation with layer {}", other + 1),
        };
        Series { name, points: (0..columns.min(33)).map(point).collect(), ..Series::default() }
    };
    let neighbours = (0..network.layers.len()).filter(|other| other.abs_diff(layer) == 1);
    let lines = Lines {
        axes: [format!("shift along x ({unit})"), "correlation".into()],
        series: [layer].into_iter().chain(neighbours).map(against).collect(),
        ..Lines::default()
    };
    let (number, caption) = (layer + 1, "Of the complex transmissions, each less its mean.");
    let title = format!("Correlation of layer {number}");
    Figure::new(&format!("correlation_{number}"), &title, caption, Plot::Lines(lines))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Parameters;
    use crate::profile::Profile;
    use rand::RngExt;

    #[test]
    fn random_coarse_pixels_decorrelate_linearly_over_one_pixel() {
        let network = Profile::load("mdunet-7".as_ref(), &[]).unwrap().network;
        let mut design = Design { parameters: Parameters::neutral(&network), network };
        let mut random = crate::random::stream("test", &[1]);
        design.parameters[Parameter::Phase(3)]
            .mapv_inplace(|_| random.random_range(0.0..TAU as f32));
        let Plot::Lines(lines) = correlation(&design, 3).plot else { panic!("not lines") };
        for (shift, point) in lines.series[0].points.iter().enumerate() {
            let expected = (1.0 - shift as f64 / 4.0).max(0.0);
            assert!((point.1 - expected).abs() < 0.08, "{shift}: {}", point.1);
        }
    }
}
