//! The update of the parameters (Kingma and Ba 2015), within what each can physically be.

use crate::design::{Activation, Design, Parameter, Parameters};
use ndarray::Zip;
use rayon::prelude::*;
use std::f32::consts::TAU;

const MEMORY: (f32, f32) = (0.9, 0.999);

/// How a phase follows the variable δ that is trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PhaseLimit {
    /// φ = δ
    #[default]
    None,
    /// φ = 2π · ReLU(δ)
    Relu,
    /// φ = 2π · sigmoid(δ)
    Sigmoid,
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

    /// One step. `rate` is in radians of phase; the other parameters move in proportion.
    pub fn update(
        &mut self,
        design: &mut Design,
        gradient: &Parameters,
        rate: f64,
        limit: PhaseLimit,
    ) {
        self.steps += 1;
        let unbias = |memory: f32| 1.0 - f64::from(memory).powf(self.steps as f64);
        let rate = (rate * unbias(MEMORY.1).sqrt() / unbias(MEMORY.0)) as f32;
        let layers = &design.network.layers;
        let states = self.mean.0.values_mut().zip(self.square.0.values_mut());
        let arrays: Vec<_> = design.parameters.0.iter_mut().zip(states).collect();
        arrays.into_par_iter().for_each(|((&name, values), (mean, square))| {
            // The bounds keep every part passive.
            let (pace, low, high) = match name {
                Parameter::Phase(_) if limit == PhaseLimit::Relu => (1.0, 0.0, f32::MAX),
                Parameter::Phase(_) | Parameter::Scale(_) => (1.0, f32::MIN, f32::MAX),
                Parameter::Amplitude(_) => (0.1, 0.0, 1.0),
                Parameter::Activation(layer)
                    if layers[layer].activation == Some(Activation::Prelu) =>
                {
                    (0.1, -1.0, 1.0)
                }
                Parameter::Activation(_) => (0.02, 0.0, f32::MAX),
                Parameter::Split(_) => (0.05, 1e-3, 1.0),
                Parameter::Weights | Parameter::Bias => (0.3, f32::MIN, f32::MAX),
            };
            let step = |slope: f32, mean: &mut f32, square: &mut f32| {
                *mean += (1.0 - MEMORY.0) * (slope - *mean);
                *square += (1.0 - MEMORY.1) * (slope * slope - *square);
                rate * pace * *mean / (square.sqrt() + 1e-12)
            };
            let zip = Zip::from(values).and(&gradient[name]).and(mean).and(square);
            match (name, limit) {
                (Parameter::Phase(_), PhaseLimit::Sigmoid) => {
                    zip.for_each(|phase, &slope, mean, square| {
                        let share = (*phase / TAU).rem_euclid(1.0).clamp(1e-6, 1.0 - 1e-6);
                        // Scaled so that a step at the middle moves the phase as far as without a limit.
                        let latent = (share / (1.0 - share)).ln()
                            - 4.0 / TAU * step(slope * share * (1.0 - share), mean, square);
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
