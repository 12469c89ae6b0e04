//! What a plot shows, and its files: the drawing and the numbers.

use super::draw::svg;
use super::render;
use crate::design::Network;
use crate::error::{InFile, Result};
use crate::files::write_csv;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use std::path::Path;

/// A picture shows at most this many cells along a side.
const MOST_CELLS: usize = 512;

pub struct Figure {
    /// The name of its files.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub plot: Plot,
}

pub enum Plot {
    Lines(Lines),
    Bars(Bars),
    Picture(Picture),
    Matrix(Matrix),
}

#[derive(Default)]
pub struct Lines {
    /// What x and y measure, with their units.
    pub axes: [String; 2],
    pub series: Vec<Series>,
    /// Values of y to hold the curves against.
    pub levels: Vec<(String, f64)>,
    /// Of the x axis.
    pub logarithmic: bool,
}

#[derive(Default)]
pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
    /// Low and high at each point, or nothing.
    pub band: Vec<[f64; 2]>,
}

pub struct Bars {
    pub axis: String,
    pub bars: Vec<Bar>,
    /// Whether the values are marked on an axis that need not start at zero.
    pub dots: bool,
}

pub struct Bar {
    pub label: String,
    pub value: f64,
    pub interval: Option<[f64; 2]>,
}

/// An array with row 0 at the top.
pub struct Picture {
    pub values: Array2<f64>,
    /// How many cells of the whole array each value stands for, along a side.
    pub stride: usize,
    pub quantity: String,
    pub top: f64,
    /// The height and the width that it covers.
    pub extent: [f64; 2],
    /// Outlines by two corners, as shares of `extent`, each with whether it stands out.
    pub boxes: Vec<([[f64; 2]; 2], bool)>,
}

/// Shares in per cent, with a label for each row and column.
pub struct Matrix {
    /// What the rows and the columns stand for.
    pub axes: [String; 2],
    pub labels: [Vec<String>; 2],
    pub values: Array2<f64>,
}

impl Picture {
    /// Over the aperture of `network`, from zero to the largest value.
    pub fn new(network: &Network, whole: ArrayView2<f64>, quantity: &str) -> Self {
        let stride = whole.nrows().max(whole.ncols()).div_ceil(MOST_CELLS);
        Self {
            values: whole.slice(s![..;stride, ..;stride]).to_owned(),
            top: whole.fold(0.0, |top, &value| value.max(top)),
            stride,
            quantity: quantity.to_owned(),
            extent: network.pixels.map(|pixels| pixels as f64 * network.pitch),
            boxes: Vec::new(),
        }
    }
}

fn number(value: f64) -> String {
    (value as f32).to_string()
}

impl Plot {
    fn numbers(&self) -> Vec<Vec<String>> {
        let ends = |ends: Option<&[f64; 2]>| ends.map_or(Default::default(), |e| e.map(number));
        let header = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        match self {
            Self::Lines(Lines { axes, series, levels, .. }) => {
                let rows = series.iter().flat_map(|series| {
                    series.points.iter().enumerate().map(|(index, &(x, y))| {
                        let [low, high] = ends(series.band.get(index));
                        vec![series.name.clone(), number(x), number(y), low, high]
                    })
                });
                let levels =
                    levels.iter().map(|(name, y)| header(&[name, "", &number(*y), "", ""]));
                [header(&["curve", &axes[0], &axes[1], "low", "high"])]
                    .into_iter()
                    .chain(rows)
                    .chain(levels)
                    .collect()
            }
            Self::Bars(Bars { axis, bars, .. }) => {
                let rows = bars.iter().map(|bar| {
                    let [low, high] = ends(bar.interval.as_ref());
                    vec![bar.label.clone(), number(bar.value), low, high]
                });
                [header(&["name", axis, "low", "high"])].into_iter().chain(rows).collect()
            }
            Self::Picture(picture) => {
                let rows = picture.values.rows().into_iter();
                rows.map(|row| row.iter().copied().map(number).collect()).collect()
            }
            Self::Matrix(Matrix { axes, labels, values }) => {
                let first = [vec![axes.join(" \\ ")], labels[1].clone()].concat();
                let rows = labels[0].iter().zip(values.rows()).map(|(label, row)| {
                    [label.clone()].into_iter().chain(row.iter().copied().map(number)).collect()
                });
                [first].into_iter().chain(rows).collect()
            }
        }
    }
}

impl Figure {
    pub fn new(name: &str, title: &str, caption: &str, plot: Plot) -> Self {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        Self { name, title: title.to_owned(), caption: caption.to_owned(), plot }
    }
}

/// Writes each figure in every format, and its numbers as CSV, and returns the SVG.
pub fn write_figures(figures: &[&Figure], folder: &Path) -> Result<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    for figure in figures {
        let numbered = (2..).map(|number| format!("{}_{number}", figure.name));
        let mut choices = [figure.name.clone()].into_iter().chain(numbered);
        names.extend(choices.find(|name| !names.contains(name)));
    }
    let write = |(figure, name): (&&Figure, &String)| {
        let path = folder.join(format!("{name}.svg"));
        let picture = svg(figure).in_file(&path)?;
        render::write(&picture, &path)?;
        write_csv(&path.with_extension("csv"), figure.plot.numbers())?;
        Ok(picture)
    };
    figures.par_iter().zip(&names).map(write).collect()
}
