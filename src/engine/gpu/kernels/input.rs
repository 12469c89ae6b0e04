//! From source images to the field in the input plane.

use super::complex::*;
use cubecl::prelude::*;

/// An [`Encoding`](crate::design::Encoding) without its range, which picks the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    Amplitude,
    Intensity,
    Phase,
    None,
}

/// The source image's row that begins at `start`, read at a fractional `place`.
#[cube]
fn along_row(pixels: &Array<f32>, start: usize, place: f32) -> f32 {
    let first = pixels[start + f32::floor(place) as usize];
    first + (pixels[start + f32::ceil(place) as usize] - first) * (place - f32::floor(place))
}

/// Resizes and encodes the `chosen` images. `downs` and `acrosses` give each sample's place in the
/// source image, or a negative number where the value is `surround`.
#[cube(launch)]
pub fn lay(
    pixels: &Array<f32>,
    chosen: &Array<u32>,
    downs: &Array<f32>,
    acrosses: &Array<f32>,
    field: &mut Array<Complex>,
    source_height: usize,
    source_width: usize,
    surround: f32,
    turns: f32,
    #[comptime] code: Code,
) {
    if ABSOLUTE_POS < field.len() {
        let across = acrosses[ABSOLUTE_POS % acrosses.len()];
        let row = ABSOLUTE_POS / acrosses.len();
        let down = downs[row % downs.len()];
        let mut value = surround;
        if down >= 0.0 && across >= 0.0 {
            let top = chosen[row / downs.len()] as usize * source_height;
            let upper = along_row(pixels, (top + f32::floor(down) as usize) * source_width, across);
            let lower = along_row(pixels, (top + f32::ceil(down) as usize) * source_width, across);
            value = upper + (lower - upper) * (down - f32::floor(down));
        }
        field[ABSOLUTE_POS] = match comptime!(code) {
            Code::Amplitude => complex(value, 0.0),
            Code::Intensity => complex(f32::sqrt(value), 0.0),
            Code::Phase => from_turns(value * turns),
            Code::None => complex(1.0, 0.0),
        };
    }
}
