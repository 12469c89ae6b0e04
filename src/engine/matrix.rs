//! The transfer-matrix route: a linear network maps source pixels to detector samples by one
//! matrix. Each source pixel is propagated once, and then every image is a product. It is exact.

use super::graph::Graph;
use super::stimuli::Stimuli;
use crate::design::{Encoding, Input};
use crate::optics::Window;
use ndarray::{Array2, ArrayView3};
use num_complex::Complex32;

/// The largest matrix, in bytes.
const BUDGET: usize = 320 << 20;

/// The images that are propagated, and how every other image is made of them.
///
/// The matrix has a row for each part of each lit source pixel: the field of that pixel's probe,
/// less the blank's, times the part's factor. Last comes the blank's, which every image has once.
pub struct Basis<'a> {
    input: &'a Input,
    lit: &'a [[usize; 2]],
    shape: [usize; 2],
    /// The value whose field differs most from a blank's.
    probe: f32,
}

impl<'a> Basis<'a> {
    pub fn new(graph: &'a Graph, stimuli: &'a Stimuli) -> Self {
        let (_, rows, columns) = stimuli.pixels().dim();
        let probe = match graph.input.encoding {
            Encoding::Phase(range) => (std::f64::consts::PI / range.abs()).min(1.0) as f32,
            _ => 1.0,
        };
        Self { input: &graph.input, lit: stimuli.lit_pixels(), shape: [rows, columns], probe }
    }

    /// How many images are propagated: one for each lit source pixel, and last the blank.
    pub fn probes(&self) -> usize {
        self.lit.len() + 1
    }

    /// One of those images. No threshold applies to it.
    pub fn probe(&self, number: usize) -> Array2<f32> {
        let mut image = Array2::zeros(self.shape);
        self.lit.get(number).into_iter().for_each(|&pixel| image[pixel] = self.probe);
        image
    }

    /// Real numbers for each source pixel: a phase object has complex values.
    pub fn parts(&self) -> usize {
        if let Encoding::Phase(_) = self.input.encoding { 2 } else { 1 }
    }

    pub fn rows(&self) -> usize {
        self.lit.len() * self.parts() + 1
    }

    fn change(&self, value: f32) -> Complex32 {
        self.input.encoding.field(value) - self.input.encoding.field(0.0)
    }

    /// For each part, what turns a probe's difference from the blank into a row.
    pub fn factors(&self) -> Vec<Complex32> {
        let change = self.change(self.probe);
        let unit = if change == Complex32::ZERO { Complex32::ZERO } else { change.inv() };
        [unit, unit * Complex32::I][..self.parts()].to_vec()
    }

    /// `[image, row]`: how much of each row makes up each of `images`.
    pub fn weights(&self, images: ArrayView3<f32>) -> Array2<f32> {
        let (mut weights, parts) = (Array2::ones([images.dim().0, self.rows()]), self.parts());
        for (mut weights, image) in weights.rows_mut().into_iter().zip(images.outer_iter()) {
            let weights = weights.as_slice_mut().unwrap_or_default().chunks_exact_mut(parts);
            for (weights, &pixel) in weights.zip(self.lit) {
                let value = self.change(self.input.binarised(image[pixel]));
                weights[0] = value.re;
                weights[1..].fill(value.im);
            }
        }
        weights
    }
}

/// Whether the matrix fits in memory and costs less than propagating every image.
pub fn matrix_pays(graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> bool {
    let basis = Basis::new(graph, stimuli);
    let (rows, images) = (basis.probes() * basis.parts(), stimuli.len());
    let widths = detectors.iter().map(|detector| 2 * detector.cells());
    let each = |columns: usize| (rows * (columns + images)).min(columns * images) as f64;
    // A product runs about half as fast again as the transforms, for each operation.
    let products = 1.3 * rows as f64 * widths.clone().map(each).sum::<f64>();
    rows * widths.sum::<usize>() * size_of::<f32>() <= BUDGET
        && basis.probes() as f64 * graph.cost() + products < images as f64 * graph.cost()
}
