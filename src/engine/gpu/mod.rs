//! The GPU back end: kernels in CubeCL, for CUDA and for wgpu, on as many images as fit at once.

mod backward;
mod budget;
mod convolution;
mod detectors;
mod device;
mod fault;
mod images;
mod kernels;
mod masks;
mod matrix;
mod open;
mod pixels;
mod program;

pub use images::Identity;
pub use open::open;

use super::adam::Adam;
use super::backend::{Backend, Gradients, KeptPixels};
use super::cache::Cache;
use super::graph::{Graph, Lattice};
use super::hop::Hop;
use super::impulses::Impulses;
use super::stimuli::Stimuli;
use crate::design::Parameters;
use crate::optics::{Shape, Window};
use budget::{Budget, Needs};
use convolution::Convolution;
use cubecl::Runtime;
use detectors::Detectors;
use device::{Buffer, Device};
use fault::guard;
use images::{Content, Table};
use ndarray::{Array2, ArrayView2, Axis};
use num_complex::Complex32;
use pixels::Pixels;
use program::Program;
use rayon::prelude::*;

/// The most bytes of fields that come to the host at once.
const DOWNLOAD: usize = 64 << 20;

pub struct Gpu<R: Runtime> {
    device: Device<R>,
    budget: Budget,
    impulses: Impulses,
    anchors: Cache<(Hop, Lattice), Convolution>,
    tables: Cache<(Identity, Content), Buffer<f32>>,
}

fn source_shape(stimuli: &Stimuli) -> Shape {
    let (_, rows, columns) = stimuli.pixels().dim();
    [rows, columns]
}

impl<R: Runtime> Gpu<R> {
    fn new(device: Device<R>, memory: Option<usize>) -> Self {
        let budget = Budget::new(memory.unwrap_or(device.memory), device.largest_buffer());
        let (anchors, tables) =
            (Cache::new(budget.each_cache, 0), Cache::new(budget.each_cache, 0));
        Self { device, budget, impulses: Impulses::default(), anchors, tables }
    }

    /// It gives up if the transforms are too long for the device, which no memory would mend.
    fn needs(&self, graph: &Graph, stimuli: &Stimuli, remember: bool) -> Needs {
        let periods = graph.distinct_hops().0.into_iter().flat_map(Hop::periods);
        if let Some(longest) = periods.max() {
            convolution::tile(&self.device, longest);
        }
        Needs::of(graph, source_shape(stimuli).iter().product(), remember)
    }

    /// The program, the images, and how many of them fit at once.
    fn prepare<'a>(
        &'a self,
        graph: &'a Graph,
        stimuli: &'a Stimuli,
        remember: bool,
    ) -> (Program<'a, R>, Table<'a>, usize) {
        let at_once = self.budget.images(self.needs(graph, stimuli, remember));
        (Program::new(self, graph, source_shape(stimuli)), self.images(graph, stimuli), at_once)
    }

    fn images<'a>(&self, graph: &'a Graph, stimuli: &'a Stimuli) -> Table<'a> {
        let ([rows, columns], key) = (source_shape(stimuli), (stimuli.identity, Content::Images));
        self.table(key, [stimuli.len(), rows * columns], |image, to| {
            let pixels = stimuli.pixels().index_axis_move(Axis(0), image);
            to.extend(pixels.iter().map(|&value| graph.input.binarised(value)));
        })
    }
}

impl<R: Runtime> Backend for Gpu<R> {
    fn name(&self) -> &str {
        &self.device.name
    }

    fn fields<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Vec<T> {
        guard(|| {
            let ((program, images, at_once), plane) =
                (self.prepare(graph, stimuli, false), graph.output());
            let at_once = at_once.min(DOWNLOAD.div_ceil(plane.cells() * size_of::<Complex32>()));
            let mut results = Vec::with_capacity(stimuli.len());
            for part in Vec::from_iter(0..stimuli.len()).chunks(at_once) {
                let fields = self.device.read(&program.forward(&images, part, false).output);
                results.par_extend(fields.par_chunks(plane.cells()).map(|field| {
                    read(
                        ArrayView2::from_shape(plane.shape, field)
                            .expect("the lengths match")
                            .to_owned(),
                    )
                }));
            }
            results
        })
    }

    fn powers(&self, graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> Array2<f32> {
        guard(|| {
            let (program, images, at_once) = self.prepare(graph, stimuli, false);
            let all = Vec::from_iter(0..stimuli.len());
            let parts =
                all.chunks(at_once).map(|part| program.forward(&images, part, false).output);
            Detectors::new(&self.device, detectors, graph.output()).read(parts)
        })
    }

    fn powers_by_matrix(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        detectors: &[Window],
    ) -> Array2<f32> {
        guard(|| matrix::powers(self, graph, stimuli, detectors))
            .unwrap_or_else(|| self.powers(graph, stimuli, detectors))
    }

    fn gradients<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        batch: &[usize],
        detectors: &[Window],
        loss: impl Fn(usize, &[f32]) -> (Vec<f32>, T) + Sync,
    ) -> Gradients<T> {
        guard(|| {
            let (program, images, at_once) = self.prepare(graph, stimuli, true);
            program.download(program.there_and_back(
                &images,
                batch.chunks(at_once),
                detectors,
                loss,
            ))
        })
    }

    fn keep_pixels(
        &self,
        parameters: &mut Parameters,
        adam: &mut Adam,
    ) -> Option<Box<dyn KeptPixels + '_>> {
        Some(Box::new(guard(|| Pixels::take(self, parameters, adam))))
    }
}
