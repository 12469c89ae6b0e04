//! Files for the shop, and reading them back.
//!
//! Every part is drawn as seen from its relief side, with the aperture's centre at the origin:
//!
//! ```text
//!   Y   row 0, column 0 ┌───────┐
//!   ↑                   │   +   │     Z points at the viewer, and along the light.
//!   └→ X                └───────┘
//! ```
//!
//! A reversed layer is turned about Y on the bench, so its files are mirrored in X.

mod assembly;
mod bitmap;
mod check;
mod diagnose;
mod export;
mod grey_file;
mod lettering;
mod litho;
mod manifest;
mod notes;
mod objects;
mod patchwork;
mod print;
mod read_back;
mod sign_test;
#[cfg(test)]
mod tests;

pub use assembly::{Assembly, Brief};
pub use check::{Finding, Severity, check, enforce};
pub use export::export;
pub(crate) use export::export_with_brief;
pub(crate) use litho::WAFER_FILE;
pub(crate) use manifest::Manifest;
pub use read_back::{disagreements, read_back};

use crate::design::Network;
use crate::process::{Body, Plate};
use ndarray::{Array2, Axis};
use std::f64::consts::TAU;

/// The name of a file that belongs to `layer`, counted from 0.
fn layer_file(layer: usize, ending: &str) -> String {
    format!("layer_{}{ending}", layer + 1)
}

/// A layer's array as its files show it, or a file's as the design has it.
fn facing<T>(network: &Network, layer: usize, mut array: Array2<T>) -> Array2<T> {
    if network.layers[layer].reversed {
        array.invert_axis(Axis(1));
    }
    array
}

/// The height of the highest level above the lowest.
fn relief_depth(plate: &Plate) -> f64 {
    plate.wave_height().unwrap_or(0.0) * plate.top_phase() / TAU
}

/// How much of `gap` its reliefs take. A print's stands out; a wafer's lies below its face.
fn reliefs_in(network: &Network, gap: usize) -> f64 {
    let Some(Body::Printed(_)) = network.plate.body else { return 0.0 };
    let neighbours = usize::from(gap > 0) + usize::from(gap < network.layers.len());
    (neighbours - network.bases_in(gap).count()) as f64 * relief_depth(&network.plate)
}

/// The air-equivalent length of `gap` at which the parts on either side of it touch.
pub(crate) fn shortest_gap(network: &Network, gap: usize) -> f64 {
    network.gaps[gap] - network.air(gap) + reliefs_in(network, gap)
}

/// How many levels an etched or displayed layer has.
fn level_count(plate: &Plate) -> usize {
    plate.level_count().unwrap_or(256)
}

/// How many steps below the highest level each pixel of `phases` lies.
fn depths(plate: &Plate, phases: &Array2<f32>) -> Array2<u16> {
    let top = level_count(plate) - 1;
    phases.mapv(|phase| (top - plate.level(phase.into()).unwrap_or(0)) as u16)
}
