//! A design and its optimiser while they train, wherever the back end keeps them.

use super::backend::{KeptPixels, on_backend};
use super::gradient::Batch;
use super::{Adam, BatchScore, Engine, Loss, PhaseLimit, Scene, Stimuli};
use crate::design::Design;
use crate::design::errors::Draw;
use ndarray::ArrayView3;

/// What stays the same from step to step.
pub struct Task<'a> {
    /// `[image, row, column]`.
    pub images: ArrayView3<'a, f32>,
    pub labels: &'a [usize],
    pub loss: Loss,
    pub phase_limit: PhaseLimit,
}

/// What one step trains on.
pub struct Lesson<'a> {
    /// The numbers of some of the task's images.
    pub batch: &'a [usize],
    pub draw: Draw,
    /// The slope of [`Activation::Rrelu`](crate::design::Activation::Rrelu).
    pub random_slope: f32,
    pub samples_per_pixel: usize,
    /// In radians of phase.
    pub rate: f64,
}

/// Owns the parameters and Adam's state until it is finished, so that a GPU can keep them.
pub struct Training<'a> {
    engine: &'a Engine,
    task: Task<'a>,
    /// In both, the arrays that are `kept` are empty.
    design: Design,
    adam: Adam,
    kept: Option<Box<dyn KeptPixels + 'a>>,
    /// For the last step's sampling.
    stimuli: Option<Stimuli<'a>>,
}

impl Engine {
    pub fn training<'a>(
        &'a self,
        mut design: Design,
        mut adam: Adam,
        task: Task<'a>,
    ) -> Training<'a> {
        let kept = on_backend!(self, keep_pixels(&mut design.parameters, &mut adam));
        Training { engine: self, task, design, adam, kept, stimuli: None }
    }
}

impl Training<'_> {
    /// How many steps the optimiser has ever taken.
    pub fn steps(&self) -> u64 {
        self.adam.steps
    }

    /// Takes one step of Adam. The score is from before it.
    pub fn step(&mut self, lesson: Lesson) -> BatchScore {
        let Lesson { batch, draw, random_slope, samples_per_pixel, rate } = lesson;
        let Task { images, labels, ref loss, phase_limit } = self.task;
        let network = &mut self.design.network;
        if network.samples_per_pixel != samples_per_pixel {
            (network.samples_per_pixel, self.stimuli) = (samples_per_pixel, None);
        }
        let stimuli = &*self.stimuli.get_or_insert_with(|| Stimuli::new(network, images));
        let scene = &Scene { random_slope: Some(random_slope), ..Scene::with(&self.design, draw) };
        let (score, gradient) = match &mut self.kept {
            Some(kept) => {
                let batch = Batch { scene, stimuli, labels, images: batch, loss };
                kept.step(&batch, self.adam.unbiased(rate), phase_limit)
            }
            None => self.engine.gradient(scene, stimuli, labels, batch, loss),
        };
        self.adam.update(&mut self.design, &gradient, rate, phase_limit);
        score
    }

    /// The design, with the last step's sampling, and the optimiser.
    pub fn finish(mut self) -> (Design, Adam) {
        if let Some(kept) = &self.kept {
            kept.restore(&mut self.design.parameters, &mut self.adam);
        }
        (self.design, self.adam)
    }
}
