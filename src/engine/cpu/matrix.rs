//! The transfer-matrix route: a linear network maps source pixels to detector samples by one
//! matrix. Each source pixel is propagated once, and then every image is a product. It is exact.

use super::{Cpu, samples};
use crate::design::Encoding;
use crate::engine::graph::Graph;
use crate::engine::stimuli::Stimuli;
use crate::optics::Window;
use ndarray::{Array2, ArrayView2, Axis, azip};
use num_complex::Complex32;
use rayon::prelude::*;

/// Images in one product.
const BLOCK: usize = 240;
/// The largest matrix, in bytes.
const BUDGET: usize = 320 << 20;

/// Real numbers for each source pixel: a phase object has complex values.
fn parts(graph: &Graph) -> usize {
    if let Encoding::Phase(_) = graph.input.encoding { 2 } else { 1 }
}

/// Whether a detector with `columns` of the matrix M is cheaper to read as xᵀ(MMᵀ)x than as |xM|².
fn gram_pays(rows: usize, columns: usize, images: usize) -> bool {
    rows * (columns + images) < columns * images
}

impl Cpu {
    /// Whether the matrix fits in memory and costs less than propagating every image.
    pub fn matrix_pays(graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> bool {
        let sources = stimuli.lit_pixels().len() + 1;
        let (rows, images) = (sources * parts(graph), stimuli.len());
        let widths = detectors.iter().map(|detector| 2 * detector.cells());
        let each = |columns: usize| (rows * (columns + images)).min(columns * images) as f64;
        // A product runs about half as fast again as the transforms, for each operation.
        let products = 1.3 * rows as f64 * widths.clone().map(each).sum::<f64>();
        rows * widths.sum::<usize>() * size_of::<f32>() <= BUDGET
            && sources as f64 * graph.cost() + products < stimuli.len() as f64 * graph.cost()
    }

    /// The same as [`powers`](Self::powers), for a linear graph with a linear input.
    pub fn powers_by_matrix(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        detectors: &[Window],
    ) -> Array2<f32> {
        let (input, pixels, lit) = (&graph.input, stimuli.pixels(), stimuli.lit_pixels());
        let (_, rows, columns) = pixels.dim();
        // The value whose field differs most from a blank's.
        let probe = match input.encoding {
            Encoding::Phase(range) => (std::f64::consts::PI / range.abs()).min(1.0) as f32,
            _ => 1.0,
        };
        let object = |source: usize| {
            let mut image = Array2::zeros([rows, columns]);
            lit.get(source).into_iter().for_each(|&pixel| image[pixel] = probe);
            input.resize.apply(image.view(), input.window.shape)
        };
        let places: Vec<_> =
            detectors.iter().flat_map(|&detector| samples(detector, graph.output())).collect();
        let mut responses = self.map(&self.prepare(graph), lit.len() + 1, &object, |field| {
            places.iter().map(|&(row, column)| field.get(row, column)).collect::<Vec<_>>()
        });

        // A row for each part of each source pixel, and last the blank's, which every image has once.
        let blank = responses.pop().unwrap_or_default();
        let change = |value: f32| input.encoding.field(value) - input.encoding.field(0.0);
        let unit =
            if change(probe) == Complex32::ZERO { Complex32::ZERO } else { change(probe).inv() };
        let parts = parts(graph);
        let mut matrix = Vec::with_capacity((lit.len() * parts + 1) * places.len());
        for response in responses {
            for factor in &[unit, unit * Complex32::I][..parts] {
                matrix
                    .extend(response.iter().zip(&blank).map(|(lit, blank)| (lit - blank) * factor));
            }
        }
        matrix.extend(blank);
        let shape = [lit.len() * parts + 1, 2 * places.len()];
        let matrix = ArrayView2::from_shape(shape, bytemuck::cast_slice::<_, f32>(&matrix))
            .expect("the lengths match");

        let mut rest = matrix;
        let own_columns = |detector: &Window| {
            let own;
            (own, rest) = rest.split_at(Axis(1), 2 * detector.cells());
            own
        };
        let columns: Vec<_> = detectors.iter().map(own_columns).collect();
        let gram = |own: &ArrayView2<f32>| {
            gram_pays(own.nrows(), own.ncols(), stimuli.len()).then(|| product(own.view(), own.t()))
        };
        let grams: Vec<_> = columns.par_iter().map(gram).collect();

        let mut powers = Array2::zeros([stimuli.len(), detectors.len()]);
        let blocks = powers.axis_chunks_iter_mut(Axis(0), BLOCK).into_par_iter();
        blocks.zip(pixels.axis_chunks_iter(Axis(0), BLOCK)).with_max_len(1).for_each(
            |(mut powers, images)| {
                let mut values = Array2::ones([powers.nrows(), shape[0]]);
                for (mut values, image) in values.rows_mut().into_iter().zip(images.outer_iter()) {
                    let values = values.as_slice_mut().unwrap_or_default().chunks_exact_mut(parts);
                    for (values, &pixel) in values.zip(lit) {
                        let value = change(input.binarised(image[pixel]));
                        values[0] = value.re;
                        values[1..].fill(value.im);
                    }
                }
                for (mut powers, (own, gram)) in
                    powers.columns_mut().into_iter().zip(columns.iter().zip(&grams))
                {
                    let left = product(
                        values.view(),
                        gram.as_ref().map_or(own.view(), |gram| gram.view()),
                    );
                    let right = if gram.is_some() { &values } else { &left };
                    azip!((power in &mut powers, left in left.rows(), right in right.rows())
                        *power = left.dot(&right).max(0.0));
                }
            },
        );
        powers
    }
}

fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    assert_eq!(left.ncols(), right.nrows());
    let mut result = Array2::<f32>::zeros([left.nrows(), right.ncols()]);
    let (l, r) = (left.strides(), right.strides());
    // SAFETY: the pointers, sizes and strides are those of three live arrays, and `result` is not shared.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            left.nrows(), right.ncols(), left.ncols(),
            result.as_mut_ptr(), 1, right.ncols() as isize, false,
            left.as_ptr(), l[1], l[0],
            right.as_ptr(), r[1], r[0],
            0.0, 1.0, false, false, false, gemm::Parallelism::None,
        );
    };
    result
}
