//! Random changes to training images, so that one that is drawn again is not learnt by heart.

use ndarray::{Array2, ArrayViewMut2, s};
use rand::{Rng, RngExt};

/// The points along each side of the net that carries a warp.
const KNOTS: usize = 3;
/// The sides of an erased patch, as shares of the image's.
const PATCH: std::ops::Range<f32> = 0.15..0.6;

/// `values` at a fractional place, with the rim continued outwards.
#[inline]
fn between(values: &Array2<f32>, place: [f32; 2]) -> f32 {
    let taps = |place: f32, count: usize| {
        let at = place.max(0.0).min((count - 1) as f32);
        let first = at as u32;
        (first as usize, (first as usize + 1).min(count - 1), at - first as f32)
    };
    let (top, bottom, down) = taps(place[0], values.nrows());
    let (left, right, across) = taps(place[1], values.ncols());
    let along = |row| values[[row, left]] * (1.0 - across) + values[[row, right]] * across;
    along(top) * (1.0 - down) + along(bottom) * down
}

/// Moves each knot of a net over `image` by up to `share` of its sides, and the image with them.
pub fn distort(mut image: ArrayViewMut2<f32>, share: f32, random: &mut impl Rng) {
    let (source, sides) = (image.to_owned(), [image.nrows() as f32, image.ncols() as f32]);
    let moves = sides.map(|side| {
        Array2::from_shape_simple_fn([KNOTS; 2], || share * side * random.random_range(-1.0..1.0))
    });
    for ((row, column), value) in image.indexed_iter_mut() {
        let place = [row as f32, column as f32];
        let in_net = [0, 1].map(|axis| (place[axis] + 0.5) / sides[axis] * (KNOTS - 1) as f32);
        *value = between(&source, [0, 1].map(|axis| place[axis] + between(&moves[axis], in_net)));
    }
}

/// Fills a random rectangle of `image` with noise (Zhong et al. 2020).
pub fn erase(mut image: ArrayViewMut2<f32>, random: &mut impl Rng) {
    let [rows, columns] = [image.nrows(), image.ncols()].map(|side| {
        let length = (side as f32 * random.random_range(PATCH)).round() as usize;
        let start = random.random_range(0..=side - length);
        start..start + length
    });
    image.slice_mut(s![rows, columns]).map_inplace(|value| *value = random.random());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::stream;

    #[test]
    fn an_erased_patch_is_one_rectangle_of_a_share_of_each_side() {
        for seed in 0..20 {
            let mut image = Array2::from_elem([20, 50], -1.0);
            erase(image.view_mut(), &mut stream("erase", &[seed]));
            let erased = image.mapv(|value| usize::from(value >= 0.0));
            let [rows, columns] =
                [0, 1].map(|axis| erased.sum_axis(ndarray::Axis(axis)).into_iter().max().unwrap());
            assert!((3..=12).contains(&rows) && (8..=30).contains(&columns));
            assert_eq!(erased.sum(), rows * columns);
        }
    }

    /// A ramp's value is the place that it was read from.
    #[test]
    fn no_pixel_moves_further_than_its_share_of_that_side() {
        for (axis, side) in [(0, 20.0), (1, 50.0)] {
            let ramp = Array2::from_shape_fn([20, 50], |at| [at.0, at.1][axis] as f32);
            let furthest = |seed: u64| {
                let mut image = ramp.clone();
                distort(image.view_mut(), 0.1, &mut stream("warp", &[seed]));
                (image - &ramp).abs().fold(0.0f32, |most, &moved| most.max(moved))
            };
            let most = (0..20).map(furthest).fold(0.0, f32::max);
            assert!((0.08 * side..=0.1 * side).contains(&most), "{most}");
        }
    }
}
