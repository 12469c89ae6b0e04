//! Curves and maps of accuracy against the size of an error.

use super::{Directions, Study, Sweeping};
use crate::design::Parameter;
use crate::design::errors::{Axis, ErrorKind, ErrorSource, Spread};
use crate::engine::Scene;
use crate::error::Result;
use crate::score::Score;
use crate::stats::{mean, quantile};
use serde::{Deserialize, Serialize};

/// Multiples of an error's size in the study, for a sweep that names no sizes.
const FACTORS: [f64; 6] = [0.0, 0.5, 1.0, 2.0, 4.0, 8.0];

/// As the array is shown, with row 0 at the top.
pub const DIRECTIONS: [(&str, Axis, f64); 4] = [
    ("up", Axis::Y, -1.0),
    ("down", Axis::Y, 1.0),
    ("left", Axis::X, -1.0),
    ("right", Axis::X, 1.0),
];

/// The builds at one size of an error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub size: f64,
    pub mean_accuracy: f64,
    /// The 10th and 90th percentiles of the accuracy.
    pub band: [f64; 2],
    pub mean_efficiency: f64,
}

/// One error alone at several sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub error: ErrorSource,
    pub points: Vec<Point>,
}

/// One layer moved by known distances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DirectionSweep {
    /// From 1.
    pub layer: usize,
    /// Up, down, left and right.
    pub curves: Vec<Vec<Point>>,
    /// With this layer flat and clear. If that costs nothing, neither can moving it.
    pub flat_accuracy: f64,
}

/// Two errors at every pair of sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorMap {
    pub errors: [ErrorSource; 2],
    pub sizes: [Vec<f64>; 2],
    /// By the first error's size, then the second's.
    pub mean_accuracy: Vec<Vec<f64>>,
}

impl Point {
    fn new(size: f64, scores: &[Score]) -> Self {
        let accuracies: Vec<f64> = scores.iter().map(|score| score.accuracy).collect();
        Self {
            size,
            mean_accuracy: mean(accuracies.iter().copied()),
            band: [0.1, 0.9].map(|share| quantile(&accuracies, share)),
            mean_efficiency: mean(scores.iter().map(|score| score.efficiency)),
        }
    }
}

/// `sizes` with zero first.
fn from_zero(sizes: &[f64]) -> Vec<f64> {
    let mut sizes = [&[0.0], sizes].concat();
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    sizes
}

/// One layer moved by `distance` in one of the [`DIRECTIONS`].
fn moved(layer: usize, &(_, axis, sign): &(&str, Axis, f64), distance: f64) -> ErrorSource {
    ErrorSource {
        spread: Spread::Fixed,
        only: Some(vec![layer]),
        axis: Some(axis),
        ..ErrorSource::new(ErrorKind::Lateral, sign * distance)
    }
}

impl Study<'_> {
    /// The errors at each point of the sweeps, the directions and the map.
    pub(super) fn curve_points(&self) -> Vec<Vec<ErrorSource>> {
        let mut points = Vec::new();
        for (error, sizes) in self.swept() {
            points
                .extend(sizes.into_iter().map(|size| vec![ErrorSource { size, ..error.clone() }]));
        }
        if let Some(Directions { layers, distances }) = &self.settings.directions {
            for (&layer, way) in layers.iter().flat_map(|layer| DIRECTIONS.map(|way| (layer, way)))
            {
                points
                    .extend(from_zero(distances).iter().map(|&far| vec![moved(layer, &way, far)]));
            }
        }
        if let Some(axes) = &self.settings.map {
            let [rows, columns] = axes.each_ref().map(|(kind, sizes)| {
                let like = |size| self.settings.errors.source_like(*kind, size);
                from_zero(sizes).into_iter().map(like).collect::<Vec<_>>()
            });
            for row in rows {
                points.extend(columns.iter().map(|column| vec![row.clone(), column.clone()]));
            }
        }
        points
    }

    fn point(&self, size: f64, sources: impl IntoIterator<Item = ErrorSource>) -> Result<Point> {
        Ok(Point::new(size, &self.scan_scores(&self.settings.errors.with(sources))?))
    }

    pub fn sweep(&self, error: ErrorSource, sizes: Vec<f64>) -> Result<Sweep> {
        let task = format!("sweep of {}", error.label());
        let points = self
            .each(&task, sizes, |size| self.point(size, [ErrorSource { size, ..error.clone() }]))?;
        Ok(Sweep { error, points })
    }

    /// Each error that is swept, with its sizes.
    fn swept(&self) -> Vec<(ErrorSource, Vec<f64>)> {
        let errors = &self.settings.errors;
        let around = |source: &ErrorSource| {
            let most =
                errors.with([source.clone()]).largest_scale(&self.design.network, FACTORS[5]);
            let sizes =
                FACTORS.iter().filter(|&&factor| factor <= most).map(|factor| factor * source.size);
            (source.clone(), sizes.collect())
        };
        match &self.settings.sweeps {
            Sweeping::All => {
                errors.sources.iter().filter(|source| source.size != 0.0).map(around).collect()
            }
            Sweeping::Listed(list) => list
                .iter()
                .map(|(kind, sizes)| (errors.source_like(*kind, 0.0), from_zero(sizes)))
                .collect(),
        }
    }

    pub(super) fn sweeps(&self) -> Result<Vec<Sweep>> {
        self.swept().into_iter().map(|(error, sizes)| self.sweep(error, sizes)).collect()
    }

    pub(super) fn directions(&self) -> Result<Vec<DirectionSweep>> {
        let Some(directions) = &self.settings.directions else { return Ok(Vec::new()) };
        self.each("layers moved", directions.layers.clone(), |layer| {
            let curve = |way| {
                from_zero(&directions.distances)
                    .into_iter()
                    .map(|distance| self.point(distance, [moved(layer, way, distance)]))
                    .collect()
            };
            let mut flat = self.design.clone();
            for (name, values) in &mut flat.parameters.0 {
                match *name {
                    Parameter::Phase(own) | Parameter::Scale(own) if own == layer => {
                        values.fill(0.0)
                    }
                    Parameter::Amplitude(own) if own == layer => values.fill(1.0),
                    _ => {}
                }
            }
            // A layer's mean phase matters where a skip path interferes with it, so that is kept.
            let sum: num_complex::Complex32 = self
                .design
                .phase(layer)
                .iter()
                .map(|&phase| num_complex::Complex32::cis(phase))
                .sum();
            flat.parameters[Parameter::Phase(layer)].fill(sum.arg());
            Ok(DirectionSweep {
                layer: layer + 1,
                curves: DIRECTIONS.iter().map(curve).collect::<Result<_>>()?,
                flat_accuracy: self.scan.score(self.engine, &Scene::nominal(&flat)).accuracy,
            })
        })
    }

    pub(super) fn map(&self) -> Result<Option<ErrorMap>> {
        let Some(axes) = &self.settings.map else { return Ok(None) };
        let like = |axis: usize, size: f64| self.settings.errors.source_like(axes[axis].0, size);
        let sizes = axes.clone().map(|(_, sizes)| from_zero(&sizes));
        let mean_accuracy = self.each("map", sizes[0].clone(), |first| {
            sizes[1]
                .iter()
                .map(|&second| {
                    Ok(self.point(second, [like(0, first), like(1, second)])?.mean_accuracy)
                })
                .collect()
        })?;
        Ok(Some(ErrorMap { errors: [like(0, 0.0), like(1, 0.0)], sizes, mean_accuracy }))
    }
}
