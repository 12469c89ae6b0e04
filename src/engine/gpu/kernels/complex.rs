//! Complex numbers as vectors of two, which add and subtract as they are.

use cubecl::prelude::*;
use std::f32::consts::TAU;

pub type Complex = Vector<f32, Const<2>>;

#[cube]
pub fn complex(re: f32, im: f32) -> Complex {
    let mut value = Complex::empty();
    value[0] = re;
    value[1] = im;
    value
}

#[cube]
pub fn zero() -> Complex {
    complex(0.0, 0.0)
}

#[cube]
pub fn scaled(a: Complex, factor: f32) -> Complex {
    complex(a[0] * factor, a[1] * factor)
}

#[cube]
pub fn times(a: Complex, b: Complex) -> Complex {
    complex(a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0])
}

/// `a` times the conjugate of `b`.
#[cube]
pub fn times_conj(a: Complex, b: Complex) -> Complex {
    complex(a[0] * b[0] + a[1] * b[1], a[1] * b[0] - a[0] * b[1])
}

/// `a` times `b` for a `sense` of 1, and the adjoint of that for −1.
#[cube]
pub fn times_in_sense(a: Complex, b: Complex, sense: f32) -> Complex {
    times(a, complex(b[0], b[1] * sense))
}

#[cube]
pub fn norm_sqr(a: Complex) -> f32 {
    a[0] * a[0] + a[1] * a[1]
}

/// exp(2πi · turns). A device's sine is only accurate within half a turn of zero.
#[cube]
pub fn from_turns(turns: f32) -> Complex {
    let angle = (turns - f32::round(turns)) * TAU;
    complex(f32::cos(angle), f32::sin(angle))
}
