//! A graph made ready for the processor, run one image at a time in both directions.

use super::convolution::Convolution;
use super::field::{Field, Pool};
use super::packets::Packets;
use super::pointwise;
use crate::engine::flow::Flow;
use crate::engine::graph::{Action, Graph, Port};
use crate::optics::{Shape, Window};
use fearless_simd::Level;
use ndarray::{Array2, s};
use std::sync::Arc;

pub struct Program<'a> {
    pub graph: &'a Graph,
    level: Level,
    /// By step.
    convolutions: Vec<Option<Arc<Convolution>>>,
    masks: Vec<Field>,
    flow: Flow,
}

/// One thread's memory.
pub struct Worker {
    pub pool: Pool,
    scratch: Packets,
    /// By port.
    fields: Vec<Option<Field>>,
    /// The image over the whole aperture, for layers that repeat it.
    image: Field,
}

impl Worker {
    pub fn new(level: Level) -> Self {
        let (pool, scratch) = (Pool::new(level), Packets::new(level));
        Self { pool, scratch, fields: Vec::new(), image: Field::new(level) }
    }
}

/// Gradients summed over some images.
pub struct Sums {
    /// By mask, for those that are trained.
    pub masks: Vec<Option<Field>>,
    /// By step, for those with a trained number.
    pub numbers: Vec<f32>,
}

impl<'a> Program<'a> {
    pub fn new(
        graph: &'a Graph,
        level: Level,
        convolutions: Vec<Option<Arc<Convolution>>>,
        masks: Vec<Field>,
    ) -> Self {
        Self { graph, level, convolutions, masks, flow: Flow::new(graph) }
    }

    /// Sets `field` to `object` in the input window and to `surround` in the rest of `window`.
    fn lay(&self, field: &mut Field, object: &Array2<f32>, window: Window, surround: f32) {
        let samples = self.graph.samples_per_pixel;
        let [rows, columns] = window
            .shape
            .map(|pixels| (0..pixels * samples).map(|s| s / samples).collect::<Vec<_>>());
        if window == self.graph.input.window {
            return field.gather(object.view(), &rows, &columns);
        }
        let mut padded = Array2::from_elem(window.shape, surround);
        let [object_rows, object_columns] = self.graph.input.window.within(window);
        padded.slice_mut(s![object_rows, object_columns]).assign(object);
        field.gather(padded.view(), &rows, &columns);
    }

    /// The output field for `object`. With `remember`, [`backward`](Self::backward) can follow.
    pub fn forward(&self, object: &Array2<f32>, worker: &mut Worker, remember: bool) -> Field {
        let (graph, level) = (self.graph, self.level);
        let mut source = worker.pool.take(graph.windows[0].shape);
        self.lay(
            &mut source,
            object,
            graph.input.lit_window(graph.aperture),
            graph.input.encoding.clear(),
        );
        pointwise::encode(level, graph.input.encoding, &mut source);
        if graph.repeats_image() {
            self.lay(&mut worker.image, object, graph.aperture, 0.0);
        }
        let Worker { pool, scratch, fields, image } = worker;
        fields.clear();
        fields.push(Some(source));
        for (index, step) in graph.steps.iter().enumerate() {
            let is_spent = |port: Port| self.flow.is_spent(port, index, remember);
            let (from, to) = (graph.windows[step.from], graph.windows[index + 1]);
            let mut field = match step.action {
                Action::Hop(_) | Action::Reframe => pool.take(to.shape),
                _ if is_spent(step.from) => {
                    fields[step.from].take().expect("a field outlives its readers")
                }
                _ => pool.copy(held(fields, step.from)),
            };
            match step.action {
                Action::Hop(_) => self.convolution(index).run::<false>(
                    level,
                    held(fields, step.from),
                    &mut field,
                    scratch,
                ),
                Action::Reframe => field.reframe(held(fields, step.from), from, to),
                Action::Multiply(mask) => pointwise::multiply(level, &mut field, &self.masks[mask]),
                Action::Repeat(mask) => {
                    pointwise::repeat(level, &mut field, &self.masks[mask], image)
                }
                Action::Activate { kind, setting, .. } => {
                    pointwise::activate(level, &mut field, kind, setting)
                }
                Action::Scale { gain, .. } => pointwise::scale(level, &mut field, gain),
                Action::Add(other) => pointwise::add(level, &mut field, held(fields, other)),
            }
            step.inputs()
                .filter(|&port| is_spent(port))
                .filter_map(|port| fields[port].take())
                .for_each(|f| pool.give(f));
            fields.push(Some(field));
        }
        fields.pop().flatten().expect("the last step gave a field")
    }

    fn convolution(&self, step: usize) -> &Convolution {
        self.convolutions[step].as_deref().expect("every hop has a convolution")
    }

    /// Zeros for [`backward`](Self::backward) to add to.
    pub fn empty_sums(&self, mut take: impl FnMut(Shape) -> Field) -> Sums {
        let mut zeros = |shape| {
            let mut field = take(shape);
            field.clear();
            field
        };
        let masks = self.graph.masks.iter().zip(&self.masks);
        let masks = masks.map(|(mask, field)| mask.trains.map(|_| zeros(field.shape))).collect();
        Sums { masks, numbers: vec![0.0; self.graph.steps.len()] }
    }

    /// Carries the gradient for the output of the last `forward` back, adding to `sums`.
    pub fn backward(&self, gradient: Field, worker: &mut Worker, sums: &mut Sums) {
        let (graph, level) = (self.graph, self.level);
        let Worker { pool, scratch, fields, image } = worker;
        let mut gradients: Vec<Option<Field>> = vec![None; graph.windows.len()];
        gradients[graph.steps.len()] = Some(gradient);
        for (index, step) in graph.steps.iter().enumerate().rev() {
            let Some(mut gradient) = gradients[index + 1].take() else { continue };
            let mut pass = |port: Port, gradient: Field, pool: &mut Pool| match &mut gradients[port]
            {
                _ if !self.flow.differentiable[port] => pool.give(gradient),
                Some(sum) => {
                    pointwise::add(level, sum, &gradient);
                    pool.give(gradient);
                }
                empty => *empty = Some(gradient),
            };
            let input = || held(fields, step.from);
            match step.action {
                Action::Hop(_) | Action::Reframe => {
                    let mut back = pool.take(graph.windows[step.from].shape);
                    match &self.convolutions[index] {
                        Some(convolution) => {
                            convolution.run::<true>(level, &gradient, &mut back, scratch)
                        }
                        None => back.reframe(
                            &gradient,
                            graph.windows[index + 1],
                            graph.windows[step.from],
                        ),
                    }
                    pool.give(std::mem::replace(&mut gradient, back));
                }
                Action::Multiply(mask) => {
                    let trained = sums.masks[mask].as_mut().map(|sum| (input(), sum));
                    pointwise::multiply_back(level, &mut gradient, &self.masks[mask], trained);
                }
                Action::Repeat(mask) => {
                    let sum = sums.masks[mask].as_mut().expect("the slopes are trained");
                    pointwise::repeat_back(
                        level,
                        &mut gradient,
                        input(),
                        &self.masks[mask],
                        image,
                        sum,
                    );
                }
                Action::Activate { kind, setting, .. } => {
                    sums.numbers[index] +=
                        pointwise::activate_back(level, &mut gradient, input(), kind, setting);
                }
                Action::Scale { gain, slope, .. } => {
                    sums.numbers[index] +=
                        pointwise::scale_back(level, &mut gradient, input(), gain, slope);
                }
                Action::Add(other) => pass(other, pool.copy(&gradient), pool),
            }
            pass(step.from, gradient, pool);
        }
        fields.drain(..).flatten().for_each(|field| pool.give(field));
    }
}

fn held(fields: &[Option<Field>], port: Port) -> &Field {
    fields[port].as_ref().expect("a field outlives its readers")
}
