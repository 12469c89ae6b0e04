//! The way back through a program, and the gradients that it gathers.

use super::convolution::Sense;
use super::device::{Buffer, cubes, for_each, units};
use super::kernels::activation::{self, Kind};
use super::kernels::{pointwise, readout};
use super::program::{Program, Trace, held};
use crate::engine::backend::Gradients;
use crate::engine::graph::{Action, Port, Step};
use cubecl::Runtime;
use ndarray::Array2;
use num_complex::Complex32;

/// For each trained step, its gradient at each sample, summed over the images so far. Steps that
/// share a mask do not share a tally, or the order of its sums would depend on the batch's parts.
pub struct Tallies(Vec<Option<Buffer>>);

impl<R: Runtime> Program<'_, R> {
    pub fn empty_tallies(&self) -> Tallies {
        let zeros = |step: &Step| self.device.zeros(self.graph.windows[step.from].cells());
        let steps = self.graph.steps.iter();
        Tallies(steps.map(|step| self.graph.trains(step).map(|_| zeros(step))).collect())
    }

    /// Carries the gradient for the output of `trace` back, adding to `tallies`.
    pub fn backward(&self, trace: Trace, gradient: Buffer, tallies: &Tallies) {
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

    /// Sums the tallies by mask and by number, and brings them to the host.
    pub fn gradients<T>(&self, tallies: Tallies, losses: Vec<T>) -> Gradients<T> {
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
            #[rustfmt::skip]
            readout::total::launch(
                &device.client, cubes(1), units(),
                tally.arg(), numbers.arg(), index, weight.re, weight.im,
            );
        }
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
