//! What makes a transfer function from an impulse response, and corrects it for one build.

use super::complex::*;
use cubecl::prelude::*;

/// Lays the response over one period, scaled for the transforms there and back.
#[cube(launch)]
pub fn unfold(
    quadrant: &Array<Complex>,
    row_lags: &Array<u32>,
    column_lags: &Array<u32>,
    kernel: &mut Array<Complex>,
    reach: usize,
) {
    if ABSOLUTE_POS < kernel.len() {
        let row = row_lags[ABSOLUTE_POS / column_lags.len()] as usize;
        let column = column_lags[ABSOLUTE_POS % column_lags.len()] as usize;
        let scale = 1.0 / f32::cast_from(kernel.len());
        kernel[ABSOLUTE_POS] = scaled(quadrant[row * reach + column], scale);
    }
}

/// Multiplies by a [`Correction`](crate::engine::hop::Correction). `bins` and `ramps` hold the
/// rows' slots and then the columns'. `change` and `inverse` are read only with their flags.
#[cube(launch)]
pub fn correct(
    anchor: &Array<Complex>,
    bins: &Array<i32>,
    ramps: &Array<Complex>,
    change: &Array<Complex>,
    inverse: &Array<f32>,
    transfer: &mut Array<Complex>,
    width: usize,
    slope_down: f32,
    slope_across: f32,
    #[comptime] changes: bool,
    #[comptime] oblique: bool,
) {
    if ABSOLUTE_POS < transfer.len() {
        let row = ABSOLUTE_POS / width;
        let column = bins.len() - width + ABSOLUTE_POS % width;
        let sizes =
            i32::abs(bins[row]) as usize * (width / 2 + 1) + i32::abs(bins[column]) as usize;
        let mut factor = times(ramps[row], ramps[column]);
        if changes {
            factor = times(factor, change[sizes]);
        }
        if oblique {
            let slope = slope_down * bins[row] as f32 + slope_across * bins[column] as f32;
            factor = scaled(factor, 1.0 - slope * inverse[sizes]);
        }
        transfer[ABSOLUTE_POS] = times(anchor[ABSOLUTE_POS], factor);
    }
}
