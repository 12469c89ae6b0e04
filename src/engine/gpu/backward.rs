//! The way back through a program, and the gradients that it gathers.

use super::convolution::Sense;
use super::detectors::Detectors;
use super::device::{Buffer, for_each};
use super::images::Table;
use super::kernels::activation::{self, Kind};
use super::kernels::pointwise;
use super::program::{Program, Trace, held};
use crate::engine::backend::Gradients;
use crate::engine::graph::{Action, Port, Step};
use crate::optics::Window;
use cubecl::Runtime;
use ndarray::Array2;
use num_complex::Complex32;
use rayon::prelude::*;

/// For each trained step, its gradient at each sample, summed over the images so far. Steps that
/// share a mask do not share a tally, or the order of its sums would depend on the batch's parts.
struct Tallies(Vec<Option<Buffer>>);

/// The [`Gradients`] of a batch, still on the device.
pub struct Sums<T> {
    pub masks: Vec<Option<Buffer>>,
    /// By step, in the real parts.
    pub numbers: Buffer,
    pub losses: Vec<T>,
}

impl<R: Runtime> Program<'_, R> {
    /// Runs some rows of `images` there and back, one of the `parts` at a time. `loss` is as for
    /// [`Backend::gradients`](crate::engine::backend::Backend::gradients).
    pub fn there_and_back<T: Send>(
        &self,
        images: &Table,
        parts: std::slice::Chunks<usize>,
        detectors: &[Window],
        loss: impl Fn(usize, &[f32]) -> (Vec<f32>, T) + Sync,
    ) -> Sums<T> {
        let detectors = Detectors::new(self.device, detectors, self.graph.output());
        let (tallies, mut losses) = (self.empty_tallies(), Vec::new());
        for part in parts {
            let (trace, first) = (self.forward(images, part, true), losses.len());
            let powers = detectors.read(std::iter::once(trace.output.clone()));
            let judge = |image: usize| loss(first + image, &powers.row(image).to_vec());
            let (slopes, results): (Vec<_>, Vec<_>) =
                (0..part.len()).into_par_iter().map(judge).unzip();
            losses.extend(results);
            let gradient = detectors.back(&trace.output, &slopes.concat());
            self.backward(trace, gradient, &tallies);
        }
        self.sum(tallies, losses)
    }

    fn empty_tallies(&self) -> Tallies {
        let zeros = |step: &Step| self.device.zeros(self.graph.windows[step.from].cells());
        let steps = self.graph.steps.iter();
        Tallies(steps.map(|step| self.graph.trains(step).map(|_| zeros(step))).collect())
    }

    /// Carries the gradient for the output of `trace` back, adding to `tallies`.
    fn backward(&self, trace: Trace, gradient: Buffer, tallies: &Tallies) {
        let (graph, Trace { fields, images, .. }) = (self.graph, trace);
        let mut gradients: Vec<Option<Buffer>> = vec![None; graph.windows.len()];
        gradients[graph.steps.len()] = Some(gradient);
        for (index, step) in graph.steps.iter().enumerate().rev() {
            let arrived = gradients[index + 1].take();
            let Some(gradient) = arrived.filter(|_| self.flow.differentiable[index + 1]) else {
                continue;
            };
            let back =
                self.step_back(index, gradient, &fields[step.from], &images, &tallies.0[index]);
            for port in step.inputs().filter(|&port: &Port| self.flow.differentiable[port]) {
                let sum = gradients[port].as_ref().map(|earlier| self.add(earlier, &back));
                gradients[port] = sum.or_else(|| Some(back.clone()));
            }
        }
    }

    /// From the gradient for a step's output to the gradient for each of its inputs.
    fn step_back(
        &self,
        index: usize,
        gradient: Buffer,
        input: &Option<Buffer>,
        images: &Option<Buffer>,
        tally: &Option<Buffer>,
    ) -> Buffer {
        let (device, action) = (self.device, &self.graph.steps[index].action);
        let (back, samples) = match *action {
            Action::Add(_) => return gradient,
            Action::Activate { kind, setting, .. } => {
                let back = self.fill(gradient.len, |back| {
                    #[rustfmt::skip]
                    for_each!(device, back.len, activation::activate_back(
                        gradient.arg(), held(input).arg(), back.arg(), setting, Kind(kind),
                    ));
                });
                (back, None)
            }
            _ => self.linear(index, &gradient, images, Sense::Adjoint, tally.is_some()),
        };
        let Some(tally) = tally else { return back };
        let (gradient, input) = (samples.unwrap_or(gradient).arg(), held(input).arg());
        match *action {
            Action::Activate { kind, setting, .. } => for_each!(
                device,
                tally.len,
                activation::tally_setting(gradient, input, tally.arg(), setting, Kind(kind))
            ),
            Action::Repeat(_) => for_each!(
                device,
                tally.len,
                pointwise::tally_slopes(back.arg(), input, held(images).arg(), tally.arg())
            ),
            _ => {
                for_each!(device, tally.len, pointwise::tally_factor(gradient, input, tally.arg()))
            }
        }
        back
    }

    /// Sums the tallies by mask and by number.
    fn sum<T>(&self, tallies: Tallies, losses: Vec<T>) -> Sums<T> {
        let (device, graph) = (self.device, self.graph);
        let mut sums: Vec<Option<Buffer>> = vec![None; graph.masks.len()];
        let numbers = device.zeros(graph.steps.len());
        for (index, (step, tally)) in graph.steps.iter().zip(tallies.0).enumerate() {
            let Some(tally) = tally else { continue };
            let weight = match step.action {
                Action::Multiply(mask) | Action::Repeat(mask) => {
                    sums[mask] =
                        sums[mask].as_ref().map(|sum| self.add(sum, &tally)).or(Some(tally));
                    continue;
                }
                Action::Scale { slope, .. } => slope,
                _ => Complex32::ONE,
            };
            device.total(&tally, weight, &numbers, index);
        }
        Sums { masks: sums, numbers, losses }
    }

    pub fn download<T>(&self, Sums { masks: sums, numbers, losses }: Sums<T>) -> Gradients<T> {
        let (device, graph) = (self.device, self.graph);
        let wanted: Vec<Buffer> = sums.iter().flatten().cloned().chain([numbers]).collect();
        let mut arrays = device.read_all(&wanted).into_iter();
        let masks = graph.masks.iter().zip(&sums).map(|(mask, sum)| {
            let values = sum.as_ref().and_then(|_| arrays.next())?;
            Some(Array2::from_shape_vec(mask.values.dim(), values).expect("the lengths match"))
        });
        let masks = masks.collect();
        Gradients { masks, numbers: arrays.flatten().map(|number| number.re).collect(), losses }
    }
}
