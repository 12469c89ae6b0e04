//! Detectors and sums. `areas` holds each detector's first row and column, height and width.

use super::UNITS;
use super::complex::*;
use super::fourier::{item, turns};
use cubecl::prelude::*;

/// The sum of every thread's `share`, always in the same order.
#[cube]
fn cube_sum(share: f32) -> f32 {
    let mut shares = SharedMemory::<f32>::new(UNITS);
    let unit = UNIT_POS as usize;
    shares[unit] = share;
    #[unroll]
    for level in 0..comptime!(UNITS.ilog2() as usize) {
        let half = comptime!(UNITS >> (level + 1));
        sync_cube();
        if unit < half {
            shares[unit] = shares[unit] + shares[unit + half];
        }
    }
    sync_cube();
    shares[0]
}

/// Σ |u|² as `[image, detector]`. Cubes are `[detector, image]`.
#[cube(launch)]
pub fn powers(
    field: &Array<Complex>,
    areas: &Array<u32>,
    output: &mut Array<f32>,
    height: usize,
    width: usize,
) {
    let area = CUBE_POS_X as usize * 4;
    let columns = areas[area + 3] as usize;
    let top = CUBE_POS_Y as usize * height + areas[area] as usize;
    let corner = top * width + areas[area + 1] as usize;
    let mut share = 0.0f32;
    for turn in 0..turns(areas[area + 2] as usize * columns) {
        share += norm_sqr(field[corner + item(turn) / columns * width + item(turn) % columns]);
    }
    let sum = cube_sum(share);
    if UNIT_POS == 0 {
        output[CUBE_POS] = sum;
    }
}

/// The adjoint of [`powers`]: the gradient for the field from `slopes`, the gradient for them.
#[cube(launch)]
pub fn powers_back(
    field: &Array<Complex>,
    areas: &Array<u32>,
    slopes: &Array<f32>,
    gradient: &mut Array<Complex>,
    height: usize,
    width: usize,
) {
    if ABSOLUTE_POS < gradient.len() {
        let detectors = areas.len() / 4;
        let image = ABSOLUTE_POS / width / height;
        let row = (ABSOLUTE_POS / width % height) as u32;
        let column = (ABSOLUTE_POS % width) as u32;
        let mut slope = 0.0f32;
        for detector in 0..detectors {
            let top = areas[4 * detector];
            let left = areas[4 * detector + 1];
            let in_rows = row >= top && row < top + areas[4 * detector + 2];
            if in_rows && column >= left && column < left + areas[4 * detector + 3] {
                slope += slopes[image * detectors + detector];
            }
        }
        gradient[ABSOLUTE_POS] = scaled(field[ABSOLUTE_POS], 2.0 * slope);
    }
}

/// Writes the real part of Σ tally · conj(weight) to `numbers[at]`. One cube does it all.
#[cube(launch)]
pub fn total(
    tally: &Array<Complex>,
    numbers: &mut Array<Complex>,
    at: usize,
    weight_re: f32,
    weight_im: f32,
) {
    let mut share = 0.0f32;
    for turn in 0..turns(tally.len()) {
        let value = tally[item(turn)];
        share += value[0] * weight_re + value[1] * weight_im;
    }
    let sum = cube_sum(share);
    if UNIT_POS == 0 {
        numbers[at] = complex(sum, 0.0);
    }
}
