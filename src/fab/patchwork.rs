//! Flat drawings made of rectangles: what both meshes and masks start from.

use crate::design::Network;
use crate::optics::Window;
use ndarray::{Array2, s};
use std::ops::Range;

/// Lines closer than this many metres are one line.
const SAME_LINE: f64 = 1e-12;

/// A rectangle in the frame of the files, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub centre: [f64; 2],
    pub size: [f64; 2],
}

impl Rect {
    pub fn centred(size: [f64; 2]) -> Self {
        Self { centre: [0.0; 2], size }
    }

    /// Where a window of the design's pixels lies.
    pub fn of(network: &Network, window: Window) -> Self {
        let size = [1, 0].map(|axis| window.shape[axis] as f64 * network.pitch);
        let middle = |axis: usize| {
            let cells = (window.shape[axis] as f64 - network.pixels[axis] as f64) / 2.0;
            (window.corner[axis] as f64 + cells) * network.pitch
        };
        Self { centre: [middle(1), -middle(0)], size }
    }

    pub fn aperture(network: &Network) -> Self {
        Self::of(network, network.aperture())
    }

    pub fn widened(self, margin: f64) -> Self {
        Self { size: self.size.map(|side| side + 2.0 * margin), ..self }
    }

    /// The two edges across X (axis 0) or Y (axis 1).
    pub fn edges(self, axis: usize) -> [f64; 2] {
        [-0.5, 0.5].map(|side| self.centre[axis] + side * self.size[axis])
    }
}

/// A value for each cell of a grid with uneven lines.
#[derive(Clone, Debug)]
pub struct Patchwork<T> {
    /// The X and the Y of the lines, rising.
    pub lines: [Vec<f64>; 2],
    /// `[along Y, along X]`.
    pub cells: Array2<T>,
}

impl<T: Copy> Patchwork<T> {
    pub fn plain(rect: Rect, value: T) -> Self {
        let lines = [0, 1].map(|axis| rect.edges(axis).to_vec());
        Self { lines, cells: Array2::from_elem([1, 1], value) }
    }

    /// An image around the origin, with row 0 at the top.
    pub fn pixels(image: &Array2<T>, pitch: f64) -> Self {
        let lines = [image.ncols(), image.nrows()].map(|count| {
            (0..=count).map(|line| (line as f64 - count as f64 / 2.0) * pitch).collect()
        });
        Self { lines, cells: image.slice(s![..;-1, ..]).as_standard_layout().into_owned() }
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Patchwork<U> {
        Patchwork { lines: self.lines.clone(), cells: self.cells.mapv(change) }
    }

    /// The cells along X and along Y that `rect` covers.
    pub fn span(&self, rect: Rect) -> [Range<usize>; 2] {
        [0, 1].map(|axis| {
            let find = |edge| self.lines[axis].partition_point(|&line| line < edge - SAME_LINE);
            let [first, last] = rect.edges(axis).map(find);
            first..last
        })
    }

    /// This drawing with `patches` painted over it in order. Where it grows, `fill` lies beneath.
    pub fn painted(&self, fill: T, patches: &[(Rect, T)]) -> Self {
        let lines = [0, 1].map(|axis| {
            let mut lines = self.lines[axis].clone();
            lines.extend(patches.iter().flat_map(|patch| patch.0.edges(axis)));
            lines.sort_by(f64::total_cmp);
            lines.dedup_by(|later, kept| *later - *kept < SAME_LINE);
            lines
        });
        let [across, along] = [0, 1].map(|axis| {
            let old_cell = |pair: &[f64]| {
                let middle = (pair[0] + pair[1]) / 2.0;
                self.lines[axis].partition_point(|&line| line < middle).wrapping_sub(1)
            };
            lines[axis].windows(2).map(old_cell).collect::<Vec<_>>()
        });
        let cells = Array2::from_shape_fn([along.len(), across.len()], |(y, x)| {
            self.cells.get([along[y], across[x]]).copied().unwrap_or(fill)
        });
        let mut painted = Self { lines, cells };
        for &(rect, value) in patches {
            let [x, y] = painted.span(rect);
            painted.cells.slice_mut(s![y, x]).fill(value);
        }
        painted
    }
}
