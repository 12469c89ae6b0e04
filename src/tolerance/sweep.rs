//! Curves and maps of accuracy against the size of an error.

use super::Study;
use super::scans::Curve;
use crate::design::Parameter;
use crate::design::errors::ErrorSource;
use crate::engine::Scene;
use crate::error::Result;
use crate::score::Score;
use crate::stats::{mean, quantile};
use serde::{Deserialize, Serialize};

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

impl Study<'_> {
    fn point(&self, (size, sources): &(f64, Vec<ErrorSource>)) -> Result<Point> {
        Ok(Point::new(
            *size,
            &self.scan_scores(self.scan(), &self.settings.errors.with(sources.clone()))?,
        ))
    }

    fn curve(&self, curve: &Curve) -> Result<Vec<Point>> {
        curve.iter().map(|point| self.point(point)).collect()
    }

    pub(super) fn sweeps(&self) -> Result<Vec<Sweep>> {
        let sweep = |(error, curve): &(ErrorSource, Curve)| {
            let task = format!("sweep of {}", error.label());
            let points = self.each(&task, curve.iter().collect(), |point| self.point(point))?;
            Ok(Sweep { error: error.clone(), points })
        };
        self.scans.sweeps.iter().map(sweep).collect()
    }

    pub(super) fn directions(&self) -> Result<Vec<DirectionSweep>> {
        self.each("layers moved", self.scans.directions.clone(), |(layer, curves)| {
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
            let (scene, shown) = (Scene::nominal(&flat), self.baseline.turn(0, self.scan().images));
            let readings = self.baseline.readings(&scene, &shown, |_, _| ())?;
            Ok(DirectionSweep {
                layer: layer + 1,
                curves: curves.iter().map(|curve| self.curve(curve)).collect::<Result<_>>()?,
                flat_accuracy: self.baseline.score(&scene, &shown, &readings)?.0.accuracy,
            })
        })
    }

    pub(super) fn map(&self) -> Result<Option<ErrorMap>> {
        let Some((errors, rows)) = &self.scans.map else { return Ok(None) };
        let mean_accuracy = self.each("map", rows.iter().collect(), |(_, row)| {
            Ok(self.curve(row)?.iter().map(|point| point.mean_accuracy).collect())
        })?;
        let sizes = [
            rows.iter().map(|row| row.0).collect(),
            rows[0].1.iter().map(|point| point.0).collect(),
        ];
        Ok(Some(ErrorMap { errors: errors.clone(), sizes, mean_accuracy }))
    }
}
