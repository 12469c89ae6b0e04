//! The activations and their adjoints, as [`Activation`] defines them.

use super::complex::*;
use crate::design::Activation;
use cubecl::prelude::*;
use std::f32::consts::TAU;
use std::hash::{Hash, Hasher};

/// An activation as the key of a compiled kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub Activation);

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().hash(state);
    }
}

/// exp(x) − 1, which no shading language has. Faint fields need its relative accuracy.
#[cube]
fn exp_m1(x: f32) -> f32 {
    let series = x * (1.0 + x / 2.0 * (1.0 + x / 3.0 * (1.0 + x / 4.0 * (1.0 + x / 5.0))));
    select(f32::abs(x) < 0.1, series, f32::exp(x) - 1.0)
}

/// Some devices' own overflows for large arguments.
#[cube]
fn hyperbolic_tangent(x: f32) -> f32 {
    let fall = exp_m1(-2.0 * f32::abs(x));
    select(x > 0.0, -fall, fall) / (2.0 + fall)
}

#[cube]
fn sigmoid(x: f32) -> f32 {
    let small = f32::exp(-f32::abs(x));
    select(x > 0.0, 1.0, small) / (1.0 + small)
}

#[cube]
fn softplus(x: f32) -> f32 {
    f32::max(x, 0.0) + f32::log1p(f32::exp(-f32::abs(x)))
}

/// The value and the derivative, as a pair, of an activation that acts on each part of the field.
#[cube]
fn curve(x: f32, setting: f32, #[comptime] kind: Kind) -> Complex {
    match comptime!(kind.0) {
        Activation::Sigmoid => {
            let s = sigmoid(x);
            complex(s, s * (1.0 - s))
        }
        Activation::Tanh => {
            let t = hyperbolic_tangent(x);
            complex(t, 1.0 - t * t)
        }
        Activation::Softsign => {
            let r = 1.0 / (1.0 + f32::abs(x));
            complex(x * r, r * r)
        }
        Activation::Softplus => complex(softplus(x), sigmoid(x)),
        Activation::Swish => {
            let s = sigmoid(x);
            complex(x * s, s + x * s * (1.0 - s))
        }
        Activation::Mish => {
            let t = hyperbolic_tangent(softplus(x));
            complex(x * t, t + x * (1.0 - t * t) * sigmoid(x))
        }
        Activation::Elu | Activation::Selu => {
            // The slopes on either side of zero are all that tells the two apart.
            let above = comptime!(kind.0.curve(1.0, 0.0).1);
            let below = comptime!(kind.0.curve(0.0, 0.0).1);
            let rise = exp_m1(f32::min(x, 0.0));
            let slope = select(x > 0.0, above, (rise + 1.0) * below);
            complex(select(x > 0.0, x * above, rise * below), slope)
        }
        Activation::Relu6 => complex(f32::clamp(x, 0.0, 6.0), f32::cast_from(x > 0.0 && x < 6.0)),
        _ => {
            let slope = select(x > 0.0, 1.0, setting);
            complex(slope * x, slope)
        }
    }
}

/// exp(iπ I / (1 + I)).
#[cube]
fn crystal(field: Complex) -> Complex {
    from_turns(0.5 * norm_sqr(field) / (1.0 + norm_sqr(field)))
}

/// 1 / |u| where |u| exceeds the threshold, and zero elsewhere.
#[cube]
fn inverse_above(field: Complex, threshold: f32) -> f32 {
    let modulus = f32::sqrt(norm_sqr(field));
    select(modulus > f32::max(threshold, 1e-12), 1.0 / f32::max(modulus, 1e-12), 0.0)
}

/// 1 − b / |u| where |u| exceeds the threshold b, and zero elsewhere.
#[cube]
fn kept_share(field: Complex, threshold: f32) -> f32 {
    (f32::sqrt(norm_sqr(field)) - threshold) * inverse_above(field, threshold)
}

#[cube(launch)]
pub fn activate(
    field: &Array<Complex>,
    output: &mut Array<Complex>,
    setting: f32,
    #[comptime] kind: Kind,
) {
    if ABSOLUTE_POS < output.len() {
        let u = field[ABSOLUTE_POS];
        output[ABSOLUTE_POS] = match comptime!(kind.0) {
            Activation::Photorefractive => times(u, crystal(u)),
            Activation::ModRelu => scaled(u, kept_share(u, setting)),
            _ => {
                let re = curve(u[0], setting, kind);
                let im = curve(u[1], setting, kind);
                complex(re[0], im[0])
            }
        };
    }
}

#[cube(launch)]
pub fn activate_back(
    gradient: &Array<Complex>,
    input: &Array<Complex>,
    output: &mut Array<Complex>,
    setting: f32,
    #[comptime] kind: Kind,
) {
    if ABSOLUTE_POS < output.len() {
        let g = gradient[ABSOLUTE_POS];
        let u = input[ABSOLUTE_POS];
        output[ABSOLUTE_POS] = match comptime!(kind.0) {
            Activation::Photorefractive => {
                let back = times_conj(g, crystal(u));
                let turning = times_conj(back, u);
                let saturation = 1.0 + norm_sqr(u);
                back + scaled(u, turning[1] * TAU / (saturation * saturation))
            }
            Activation::ModRelu => {
                let inverse = inverse_above(u, setting);
                let along = times_conj(g, u);
                let radial = along[0] * inverse * inverse * inverse * setting;
                scaled(g, kept_share(u, setting)) + scaled(u, radial)
            }
            _ => {
                let re = curve(u[0], setting, kind);
                let im = curve(u[1], setting, kind);
                complex(g[0] * re[1], g[1] * im[1])
            }
        };
    }
}

/// Adds the gradient for a trained slope or threshold to the real parts of a tally.
#[cube(launch)]
pub fn tally_setting(
    gradient: &Array<Complex>,
    input: &Array<Complex>,
    tally: &mut Array<Complex>,
    setting: f32,
    #[comptime] kind: Kind,
) {
    if ABSOLUTE_POS < tally.len() {
        let mut sum = tally[ABSOLUTE_POS];
        for image in 0..input.len() / tally.len() {
            let g = gradient[image * tally.len() + ABSOLUTE_POS];
            let u = input[image * tally.len() + ABSOLUTE_POS];
            let share = if comptime!(kind.0 == Activation::ModRelu) {
                -(g[0] * u[0] + g[1] * u[1]) * inverse_above(u, setting)
            } else {
                g[0] * f32::min(u[0], 0.0) + g[1] * f32::min(u[1], 0.0)
            };
            sum += complex(share, 0.0);
        }
        tally[ABSOLUTE_POS] = sum;
    }
}
