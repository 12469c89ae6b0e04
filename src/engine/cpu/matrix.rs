//! The transfer-matrix route on the processor.

use super::{Cpu, samples};
use crate::engine::graph::Graph;
use crate::engine::matrix::Basis;
use crate::engine::stimuli::Stimuli;
use crate::optics::{Window, product};
use ndarray::{Array2, ArrayView2, Axis, azip};
use rayon::prelude::*;

/// Images in one product.
const BLOCK: usize = 240;

/// Whether a detector with `columns` of the matrix M is cheaper to read as xᵀ(MMᵀ)x than as |xM|².
fn gram_pays(rows: usize, columns: usize, images: usize) -> bool {
    rows * (columns + images) < columns * images
}

pub fn powers(cpu: &Cpu, graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> Array2<f32> {
    let (input, pixels, basis) = (&graph.input, stimuli.pixels(), Basis::new(graph, stimuli));
    let object = |number| input.resize.apply(basis.probe(number).view(), input.window.shape);
    let places: Vec<_> =
        detectors.iter().flat_map(|&detector| samples(detector, graph.output())).collect();
    let mut responses = cpu.map(&cpu.prepare(graph), basis.probes(), &object, |field| {
        places.iter().map(|&(row, column)| field.get(row, column)).collect::<Vec<_>>()
    });

    let (blank, factors) = (responses.pop().unwrap_or_default(), basis.factors());
    let mut matrix = Vec::with_capacity(basis.rows() * places.len());
    for response in responses {
        for factor in &factors {
            matrix.extend(response.iter().zip(&blank).map(|(lit, blank)| (lit - blank) * factor));
        }
    }
    matrix.extend(blank);
    let shape = [basis.rows(), 2 * places.len()];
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
            let values = basis.weights(images);
            for (mut powers, (own, gram)) in
                powers.columns_mut().into_iter().zip(columns.iter().zip(&grams))
            {
                let left =
                    product(values.view(), gram.as_ref().map_or(own.view(), |gram| gram.view()));
                let right = if gram.is_some() { &values } else { &left };
                azip!((power in &mut powers, left in left.rows(), right in right.rows())
                        *power = left.dot(&right).max(0.0));
            }
        },
    );
    powers
}
