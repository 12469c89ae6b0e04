//! The update of the parameters (Kingma and Ba 2015), within what each can physically be.

use crate::design::{Activation, Design, Layer, Parameter, Parameters};
use ndarray::Zip;
use rayon::prelude::*;
use std::f32::consts::TAU;

/// Of the mean gradient and of its square.
pub const MEMORY: (f32, f32) = (0.9, 0.999);
/// Gradients below this take shorter steps.
pub const FAINT: f32 = 1e-12;
/// How near a sigmoid may come to either end.
pub const SIGMOID_MARGIN: f32 = 1e-6;
/// Makes a step at the middle of a sigmoid move the phase as far as without a limit.
pub const SIGMOID_PACE: f32 = 4.0 / TAU;

/// How a phase follows the variable δ that is trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum PhaseLimit {
    /// φ = δ
    #[default]
    None,
    /// φ = 2π · ReLU(δ)
    Relu,
    /// φ = 2π · sigmoid(δ)
    Sigmoid,
}

/// How fast a parameter moves against a phase, and the bounds that keep every part passive.
pub fn pace_and_bounds(name: Parameter, layers: &[Layer], limit: PhaseLimit) -> (f32, f32, f32) {
    match name {
        Parameter::Phase(_) if limit == PhaseLimit::Relu => (1.0, 0.0, f32::MAX),
        Parameter::Phase(_) | Parameter::Scale(_) => (1.0, f32::MIN, f32::MAX),
        Parameter::Amplitude(_) => (0.1, 0.0, 1.0),
        Parameter::Activation(layer) if layers[layer].activation == Some(Activation::Prelu) => {
            (0.1, -1.0, 1.0)
        }
        Parameter::Activation(_) => (0.02, 0.0, f32::MAX),
        Parameter::Split(_) => (0.05, 1e-3, 1.0),
        Parameter::Weights | Parameter::Bias => (0.3, f32::MIN, f32::MAX),
    }
}

/// The optimiser's state.
#[derive(Clone, Debug, PartialEq)]
pub struct Adam {
    pub steps: u64,
    pub mean: Parameters,
    pub square: Parameters,
}

impl Adam {
    pub fn new(parameters: &Parameters) -> Self {
        Self { steps: 0, mean: parameters.zeros_like(), square: parameters.zeros_like() }
    }

    /// `rate` for the coming step, corrected for the means' start from zero.
    pub(super) fn unbiased(&self, rate: f64) -> f32 {
        let unbias = |memory: f32| 1.0 - f64::from(memory).powf((self.steps + 1) as f64);
        (rate * unbias(MEMORY.1).sqrt() / unbias(MEMORY.0)) as f32
    }

    /// One step. `rate` is in radians of phase; the other parameters move in proportion.
    pub fn update(
        &mut self,
        design: &mut Design,
        gradient: &Parameters,
        rate: f64,
        limit: PhaseLimit,
    ) {
        let rate = self.unbiased(rate);
        self.steps += 1;
        let layers = &design.network.layers;
        let states = self.mean.0.values_mut().zip(self.square.0.values_mut());
        let arrays: Vec<_> = design.parameters.0.iter_mut().zip(states).collect();
        arrays.into_par_iter().for_each(|((&name, values), (mean, square))| {
            let (pace, low, high) = pace_and_bounds(name, layers, limit);
            let step = |slope: f32, mean: &mut f32, square: &mut f32| {
                *mean += (1.0 - MEMORY.0) * (slope - *mean);
                *square += (1.0 - MEMORY.1) * (slope * slope - *square);
                rate * pace * *mean / (square.sqrt() + FAINT)
            };
            let zip = Zip::from(values).and(&gradient[name]).and(mean).and(square);
            match (name, limit) {
                (Parameter::Phase(_), PhaseLimit::Sigmoid) => {
                    zip.for_each(|phase, &slope, mean, square| {
                        let share = (*phase / TAU)
                            .rem_euclid(1.0)
                            .clamp(SIGMOID_MARGIN, 1.0 - SIGMOID_MARGIN);
                        let latent = (share / (1.0 - share)).ln()
                            - SIGMOID_PACE * step(slope * share * (1.0 - share), mean, square);
                        *phase = TAU / (1.0 + (-latent).exp());
                    })
                }
                (Parameter::Phase(_), PhaseLimit::Relu) => {
                    zip.for_each(|phase, &slope, mean, square| {
                        *phase = (*phase
                            - step(if *phase > 0.0 { slope } else { 0.0 }, mean, square))
                        .max(low);
                    })
                }
                _ => zip.for_each(|value, &slope, mean, square| {
                    *value = (*value - step(slope, mean, square)).clamp(low, high)
                }),
            }
        });
    }
}
