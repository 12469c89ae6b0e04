//! The linear steps that act on each sample alone. A `sense` of −1 gives the adjoint.
//!
//! A *tally* is a plane that gathers a gradient, one image after another, so that its sums do not
//! depend on where a batch was split.

use super::complex::*;
use cubecl::prelude::*;

#[cube(launch)]
pub fn clear(field: &mut Array<Complex>) {
    if ABSOLUTE_POS < field.len() {
        field[ABSOLUTE_POS] = zero();
    }
}

#[cube(launch)]
pub fn add(first: &Array<Complex>, second: &Array<Complex>, sum: &mut Array<Complex>) {
    if ABSOLUTE_POS < sum.len() {
        sum[ABSOLUTE_POS] = first[ABSOLUTE_POS] + second[ABSOLUTE_POS];
    }
}

#[cube(launch)]
pub fn scale(field: &Array<Complex>, output: &mut Array<Complex>, re: f32, im: f32, sense: f32) {
    if ABSOLUTE_POS < output.len() {
        output[ABSOLUTE_POS] = times_in_sense(field[ABSOLUTE_POS], complex(re, im), sense);
    }
}

#[cube(launch)]
pub fn multiply(
    field: &Array<Complex>,
    mask: &Array<Complex>,
    output: &mut Array<Complex>,
    sense: f32,
) {
    if ABSOLUTE_POS < output.len() {
        let factor = mask[ABSOLUTE_POS % mask.len()];
        output[ABSOLUTE_POS] = times_in_sense(field[ABSOLUTE_POS], factor, sense);
    }
}

/// Adds the gradient for a factor that multiplied `input`.
#[cube(launch)]
pub fn tally_factor(gradient: &Array<Complex>, input: &Array<Complex>, tally: &mut Array<Complex>) {
    if ABSOLUTE_POS < tally.len() {
        let mut sum = tally[ABSOLUTE_POS];
        for image in 0..input.len() / tally.len() {
            let at = image * tally.len() + ABSOLUTE_POS;
            sum += times_conj(gradient[at], input[at]);
        }
        tally[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch)]
pub fn repeat(
    field: &Array<Complex>,
    slopes: &Array<Complex>,
    images: &Array<Complex>,
    output: &mut Array<Complex>,
    sense: f32,
) {
    if ABSOLUTE_POS < output.len() {
        let slope = slopes[ABSOLUTE_POS % slopes.len()];
        let value = images[ABSOLUTE_POS];
        output[ABSOLUTE_POS] = times(field[ABSOLUTE_POS], from_turns(sense * slope[0] * value[0]));
    }
}

/// Adds the gradient for the slopes, in radians. `back` is the gradient for `input`.
#[cube(launch)]
pub fn tally_slopes(
    back: &Array<Complex>,
    input: &Array<Complex>,
    images: &Array<Complex>,
    tally: &mut Array<Complex>,
) {
    if ABSOLUTE_POS < tally.len() {
        let mut sum = tally[ABSOLUTE_POS];
        for image in 0..input.len() / tally.len() {
            let at = image * tally.len() + ABSOLUTE_POS;
            let product = times_conj(back[at], input[at]);
            let value = images[at];
            sum += complex(product[1] * value[0], 0.0);
        }
        tally[ABSOLUTE_POS] = sum;
    }
}

/// Copies a field into another window, whose corner lies `down` and `across` from its own.
#[cube(launch)]
pub fn reframe(
    field: &Array<Complex>,
    output: &mut Array<Complex>,
    height: usize,
    width: usize,
    output_height: usize,
    output_width: usize,
    down: i32,
    across: i32,
) {
    if ABSOLUTE_POS < output.len() {
        let image = ABSOLUTE_POS / output_width / output_height;
        let row = (ABSOLUTE_POS / output_width % output_height) as i32 + down;
        let column = (ABSOLUTE_POS % output_width) as i32 + across;
        let mut value = zero();
        if row >= 0 && row < height as i32 && column >= 0 && column < width as i32 {
            value = field[(image * height + row as usize) * width + column as usize];
        }
        output[ABSOLUTE_POS] = value;
    }
}
