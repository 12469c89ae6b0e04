//! Masks made from parameters on the device, and their gradients pulled back there.

use super::device::{Buffer, Device, for_each};
use super::kernels::surface;
use crate::design::Network;
use crate::engine::Scene;
use crate::engine::cache::Cache;
use crate::engine::surface::{Recipe, tabulate};
use crate::process::Plate;
use bytemuck::Pod;
use cubecl::Runtime;
use ndarray::Array2;
use num_complex::Complex32;
use std::f32::consts::TAU;

/// What all steps share.
pub struct MaskMaker<'a, R: Runtime> {
    device: &'a Device<R>,
    responses: Cache<Plate, Buffer>,
    /// These four hold one value each, which the kernels take for every pixel or sample.
    zero: Buffer<f32>,
    one: Buffer<f32>,
    unity: Buffer,
    turns_per_radian: Buffer,
}

/// One layer in one build.
pub struct Built {
    /// By pixel, at full amplitude: the transmission, and its slope by the phase.
    factors: Buffer,
    slopes: Buffer,
    amplitudes: Option<Buffer<f32>>,
    roughness: Buffer,
    grid: Grid,
}

/// A layer's pixels, and the samples along the side of each.
#[derive(Clone, Copy)]
pub struct Grid {
    pixels: usize,
    columns: usize,
    samples: usize,
}

impl Grid {
    pub fn of(network: &Network, layer: usize) -> Self {
        let [rows, columns] = network.layer_shape(layer);
        let samples = network.samples_per_pixel * network.layers[layer].binning;
        Self { pixels: rows * columns, columns, samples }
    }
}

/// A complex and a real factor for each pixel, and the roughness of each sample.
type Product<'a> = (&'a Buffer, &'a Buffer<f32>, &'a Buffer);

impl<'a, R: Runtime> MaskMaker<'a, R> {
    pub fn new(device: &'a Device<R>) -> Self {
        let [zero, one] = [0.0, 1.0].map(|value| device.upload(&[value]));
        let [unity, turns_per_radian] =
            [1.0, 1.0 / TAU].map(|value| device.upload(&[Complex32::from(value)]));
        // Layers differ in their plates only by errors, which no later step meets again.
        Self { device, responses: Cache::new(0, 2), zero, one, unity, turns_per_radian }
    }

    fn upload_or<T: Pod>(&self, values: Option<Array2<T>>, otherwise: &Buffer<T>) -> Buffer<T> {
        values.map_or_else(|| otherwise.clone(), |values| self.device.upload_array(values.view()))
    }

    pub fn build(
        &self,
        scene: &Scene,
        layer: usize,
        recipe: Recipe,
        phases: &Buffer<f32>,
        amplitudes: Option<Buffer<f32>>,
    ) -> Built {
        let (device, network, plate) = (self.device, &scene.design.network, scene.plate(layer));
        let response = self.responses.get(plate, 1, || device.upload(&tabulate(&plate)));
        let step = network.plate.phase_step().unwrap_or(0.0) as f32;
        let top_level = network.plate.level_count().map_or(0, |count| count - 1) as f32;
        let etches = self.upload_or(recipe.etches, &self.zero);
        let alive = self.upload_or(recipe.alive, &self.one);
        let offsets = self.upload_or(recipe.offsets, &self.zero);
        let [factors, slopes]: [Buffer; 2] = [0; 2].map(|_| device.empty(phases.len));
        #[rustfmt::skip]
        for_each!(device, phases.len, surface::build(
            phases.arg(), etches.arg(), alive.arg(), offsets.arg(), response.arg(),
            factors.arg(), slopes.arg(), step, top_level, recipe.stretch, recipe.few_levels,
        ));
        let roughness = self.upload_or(recipe.roughness, &self.unity);
        Built { factors, slopes, amplitudes, roughness, grid: Grid::of(network, layer) }
    }

    pub fn transmission(&self, built: &Built) -> Buffer {
        let amplitudes = built.amplitudes.as_ref().unwrap_or(&self.one);
        self.spread(built.grid, (&built.factors, amplitudes, &built.roughness))
    }

    /// From the gradient for the transmission.
    pub fn by_phase(&self, built: &Built, by_mask: &Buffer) -> Buffer<f32> {
        let amplitudes = built.amplitudes.as_ref().unwrap_or(&self.one);
        self.pull_back(built.grid, (&built.slopes, amplitudes, &built.roughness), by_mask)
    }

    pub fn by_amplitude(&self, built: &Built, by_mask: &Buffer) -> Buffer<f32> {
        self.pull_back(built.grid, (&built.factors, &self.one, &built.roughness), by_mask)
    }

    /// The mask of a step that repeats the image.
    pub fn turns(&self, grid: Grid, scales: &Buffer<f32>) -> Buffer {
        self.spread(grid, (&self.turns_per_radian, scales, &self.unity))
    }

    /// From that mask's gradient, which is already by radians.
    pub fn by_scale(&self, grid: Grid, by_mask: &Buffer) -> Buffer<f32> {
        self.pull_back(grid, (&self.unity, &self.one, &self.unity), by_mask)
    }

    /// Adds the gradient of the term for smoothness, and gives the term as one real part.
    pub fn add_bends(
        &self,
        grid: Grid,
        phases: &Buffer<f32>,
        each: f32,
        gradient: &Buffer<f32>,
    ) -> Buffer {
        let [shares, term] = [grid.pixels, 1].map(|len| self.device.empty(len));
        #[rustfmt::skip]
        for_each!(self.device, grid.pixels, surface::add_bends(
            phases.arg(), gradient.arg(), shares.arg(), grid.columns, each,
        ));
        self.device.total(&shares, Complex32::ONE, &term, 0);
        term
    }

    fn spread(&self, grid: Grid, (factors, weights, roughness): Product) -> Buffer {
        let mask = self.device.empty(grid.pixels * grid.samples.pow(2));
        #[rustfmt::skip]
        for_each!(self.device, mask.len, surface::spread(
            factors.arg(), weights.arg(), roughness.arg(), mask.arg(), grid.columns, grid.samples,
        ));
        mask
    }

    fn pull_back(
        &self,
        grid: Grid,
        (slopes, weights, roughness): Product,
        by_mask: &Buffer,
    ) -> Buffer<f32> {
        let gradient = self.device.empty(grid.pixels);
        #[rustfmt::skip]
        for_each!(self.device, grid.pixels, surface::pull_back(
            slopes.arg(), weights.arg(), roughness.arg(), by_mask.arg(), gradient.arg(),
            grid.columns, grid.samples,
        ));
        gradient
    }
}
