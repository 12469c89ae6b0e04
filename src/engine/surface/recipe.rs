//! What a device needs, besides a layer's parameters, to make its [`Surface`](super::Surface).

use super::flaws::Flaws;
use super::patches::Outline;
use super::{START, etched, has_few_levels, stretch};
use crate::design::Network;
use crate::design::errors::LayerDraw;
use crate::process::Plate;
use ndarray::Array2;
use num_complex::Complex32;
use std::f32::consts::TAU;

/// A pixel's delay is `(built phase + etch) · stretch · alive + offset`. An array is missing where
/// the draw has no such error.
pub struct Recipe {
    pub few_levels: bool,
    pub stretch: f32,
    /// By level, in one row.
    pub etches: Option<Array2<f32>>,
    /// By pixel: one, or zero.
    pub alive: Option<Array2<f32>>,
    /// By pixel.
    pub offsets: Option<Array2<f32>>,
    /// By sample.
    pub roughness: Option<Array2<Complex32>>,
}

impl Recipe {
    /// `None` if edges lie inside samples, or if a delay could leave the table of the response.
    pub fn new(network: &Network, layer: usize, draw: &LayerDraw, plate: &Plate) -> Option<Self> {
        let (nominal, shape) = (&network.plate, network.layer_shape(layer));
        let samples = network.samples_per_pixel * network.layers[layer].binning;
        if Outline::new(draw, shape, network.layer_pitch(layer), samples).is_some() {
            return None;
        }
        let levels = nominal.level_count().zip(nominal.phase_step());
        let etches = levels.filter(|_| !draw.etch_depths.is_empty()).map(|(count, step)| {
            let phases = Array2::from_shape_fn([1, count], |(_, at)| (at as f64 * step) as f32);
            etched(&phases, nominal, draw).remove(0) - phases
        });
        let mut offsets = (!draw.pixel_errors.is_empty()).then(|| Array2::zeros(shape));
        let Flaws { dead, roughness } = Flaws::add(offsets.as_mut_slice(), network, draw, plate);
        let offsets = offsets.filter(|offsets| offsets.iter().any(|&offset| offset != 0.0));
        let alive = (!dead.is_empty()).then(|| {
            let mut alive = Array2::ones(shape);
            dead.into_iter().for_each(|pixel| alive[pixel] = 0.0);
            alive
        });

        let stretch = stretch(nominal, plate, draw);
        let largest = |values: &Option<Array2<f32>>| {
            values.iter().flatten().fold(0.0, |largest, value| value.abs().max(largest))
        };
        let beyond_a_wave =
            (stretch - 1.0).abs() * TAU + largest(&etches) * stretch + largest(&offsets);
        let few_levels = has_few_levels(nominal);
        (beyond_a_wave < -START).then_some(Self {
            few_levels,
            stretch,
            etches,
            alive,
            offsets,
            roughness,
        })
    }
}
