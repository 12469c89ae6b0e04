//! The processor back end: SIMD chosen at run time, and one image to a core.

mod butterfly;
mod convolution;
mod field;
mod line;
mod matrix;
mod packets;
mod passes;
mod pointwise;
mod program;
#[cfg(test)]
mod tests;
mod transpose;
mod vector;

use super::backend::{Backend, Gradients};
use super::cache::Cache;
use super::graph::{Graph, Lattice};
use super::hop::Hop;
use super::impulses::Impulses;
use super::stimuli::Stimuli;
use crate::optics::Window;
use convolution::Convolution;
use fearless_simd::Level;
use field::{Field, Pool};
use ndarray::Array2;
use num_complex::Complex32;
use program::{Program, Worker};
use rayon::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Gives the object in the input plane for each number below a count.
type Objects<'a> = &'a (dyn Fn(usize) -> Array2<f32> + Sync);

pub struct Cpu {
    level: Level,
    impulses: Impulses,
    convolutions: Cache<(Hop, Lattice), Convolution>,
    workers: Mutex<Vec<Worker>>,
    sums: Mutex<Pool>,
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new(Level::new())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cpu {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            impulses: Impulses::default(),
            convolutions: Cache::default(),
            workers: Mutex::default(),
            sums: Mutex::new(Pool::new(level)),
        }
    }

    fn convolution(&self, graph: &Graph, hop: &Hop) -> Arc<Convolution> {
        let periods = hop.periods();
        let bytes = periods[0] * periods[1] * size_of::<Complex32>();
        let build = || {
            Convolution::new(
                self.level,
                hop,
                &self.impulses.of(graph, hop),
                hop.correction(periods, graph.spacing, graph.simulator).as_ref(),
            )
        };
        match hop.is_undisturbed() {
            true => self.convolutions.get((hop.clone(), graph.lattice()), bytes, build),
            false => Arc::new(build()),
        }
    }

    fn prepare<'a>(&self, graph: &'a Graph) -> Program<'a> {
        let (hops, numbers) = graph.distinct_hops();
        let (distinct, masks): (Vec<_>, Vec<_>) = rayon::join(
            || hops.par_iter().map(|hop| self.convolution(graph, hop)).collect(),
            || {
                graph
                    .masks
                    .par_iter()
                    .map(|mask| Field::from_array(self.level, mask.values.view()))
                    .collect()
            },
        );
        let convolutions =
            numbers.into_iter().map(|number| Some(distinct[number?].clone())).collect();
        Program::new(graph, self.level, convolutions, masks)
    }

    fn with_worker<T>(&self, work: impl FnOnce(&mut Worker) -> T) -> T {
        let mut worker = lock(&self.workers).pop().unwrap_or_else(|| Worker::new(self.level));
        let result = work(&mut worker);
        lock(&self.workers).push(worker);
        result
    }

    fn map<T: Send>(
        &self,
        program: &Program,
        count: usize,
        objects: Objects,
        read: impl Fn(&Field) -> T + Sync,
    ) -> Vec<T> {
        let run = |index: usize| {
            self.with_worker(|worker| {
                let output = program.forward(&objects(index), worker, false);
                let result = read(&output);
                worker.pool.give(output);
                result
            })
        };
        (0..count).into_par_iter().with_max_len(4).map(run).collect()
    }
}

impl Backend for Cpu {
    fn name(&self) -> &str {
        "the processor"
    }

    fn fields<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Vec<T> {
        let objects = |image| stimuli.object(image);
        self.map(&self.prepare(graph), stimuli.len(), &objects, |field| read(field.to_array()))
    }

    fn powers(&self, graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> Array2<f32> {
        let (count, objects) = (stimuli.len(), |image| stimuli.object(image));
        let rows = self.map(&self.prepare(graph), count, &objects, |field| {
            powers(field, graph.output(), detectors)
        });
        Array2::from_shape_fn([count, detectors.len()], |(object, detector)| rows[object][detector])
    }

    fn powers_by_matrix(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        detectors: &[Window],
    ) -> Array2<f32> {
        matrix::powers(self, graph, stimuli, detectors)
    }

    fn gradients<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        batch: &[usize],
        detectors: &[Window],
        loss: impl Fn(usize, &[f32]) -> (Vec<f32>, T) + Sync,
    ) -> Gradients<T> {
        let (count, objects) = (batch.len(), |index: usize| stimuli.object(batch[index]));
        let program = self.prepare(graph);
        // The groups depend on the batch alone, so the order of the sums does not depend on threads.
        let indices = Vec::from_iter(0..count);
        let groups =
            indices.par_chunks(count.div_ceil(16).max(4).min(count.div_ceil(4))).with_max_len(1);
        let run = |group: &[usize]| {
            let mut sums = program.empty_sums(|shape| lock(&self.sums).take(shape));
            let there_and_back = |worker: &mut Worker, index: usize| {
                let output = program.forward(&objects(index), worker, true);
                let (slopes, result) = loss(index, &powers(&output, graph.output(), detectors));
                let mut gradient = worker.pool.take(output.shape);
                gradient.clear();
                for (detector, slope) in detectors.iter().zip(slopes) {
                    for (row, column) in samples(*detector, graph.output()) {
                        gradient.set(row, column, output.get(row, column) * (2.0 * slope));
                    }
                }
                worker.pool.give(output);
                (gradient, result)
            };
            let losses: Vec<T> = self.with_worker(|worker| {
                let one = |&index: &usize| {
                    let (gradient, result) = there_and_back(worker, index);
                    program.backward(gradient, worker, &mut sums);
                    result
                };
                group.iter().map(one).collect()
            });
            (sums, losses)
        };
        let (sums, losses): (Vec<_>, Vec<_>) = groups.map(run).unzip();
        let total = |mask: usize| {
            let mut parts = sums.iter().filter_map(|sums| sums.masks[mask].as_ref());
            let mut total = parts.next()?.clone();
            parts.for_each(|part| pointwise::add(self.level, &mut total, part));
            Some(total.to_array())
        };
        let masks = (0..graph.masks.len()).into_par_iter().map(total).collect();
        let numbers = (0..graph.steps.len())
            .map(|step| sums.iter().map(|sums| sums.numbers[step]).sum())
            .collect();
        let mut pool = lock(&self.sums);
        sums.into_iter().flat_map(|sums| sums.masks).flatten().for_each(|field| pool.give(field));
        Gradients { masks, numbers, losses: losses.into_iter().flatten().collect() }
    }
}

/// The rows and columns of `detector` in a field that lies over `window`.
fn samples(detector: Window, window: Window) -> impl Iterator<Item = (usize, usize)> {
    let [rows, columns] = detector.within(window);
    rows.flat_map(move |row| columns.clone().map(move |column| (row, column)))
}

fn powers(field: &Field, window: Window, detectors: &[Window]) -> Vec<f32> {
    let intensity = |(row, column)| f64::from(field.get(row, column).norm_sqr());
    detectors
        .iter()
        .map(|&detector| samples(detector, window).map(intensity).sum::<f64>() as f32)
        .collect()
}
