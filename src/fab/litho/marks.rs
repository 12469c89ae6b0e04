//! What surrounds the aperture on a die: marks, verniers, depth pads, labels and the outline.

use crate::design::Network;
use crate::fab::lettering::lettering;
use crate::fab::patchwork::{Patchwork, Rect};
use crate::process::Layout;

/// The width of the border, and of one alignment station, in line widths.
const BORDER: f64 = 80.0;
const STATION: f64 = 48.0;

/// One layer's piece of the wafer.
pub struct Die {
    aperture: Rect,
    /// Half the width and height inside the border, in line widths.
    inner: [f64; 2],
    line: f64,
    masks: usize,
}

impl Die {
    /// How much longer a vernier's division is than the scale's, in line widths.
    pub const VERNIER_STEP: f64 = 0.05;

    pub fn new(network: &Network, layout: &Layout, masks: usize) -> Self {
        let (aperture, line) = (Rect::aperture(network), layout.mark_line);
        let least = f64::max(100.0, STATION / 2.0 * (masks - 1) as f64);
        let inner = aperture.size.map(|side| least.max((side / 2.0 / line).ceil()));
        Self { aperture, inner, line, masks }
    }

    pub fn rect(&self) -> Rect {
        Rect::centred(self.inner.map(|half| 2.0 * (half + BORDER) * self.line))
    }

    /// A line along the edge, for the saw.
    pub(super) fn outline(&self) -> Patchwork<bool> {
        Patchwork::plain(self.rect(), true)
            .painted(true, &[(self.rect().widened(-self.line), false)])
    }

    /// The border of `mask`, counted from 1. What is etched is drawn, unless `inverted`.
    pub(super) fn border(
        &self,
        layer: usize,
        mask: usize,
        mirrored: bool,
        inverted: bool,
    ) -> Patchwork<bool> {
        let hand = if mirrored { -1.0 } else { 1.0 };
        let [side, top] = self.inner.map(|half| half + BORDER / 2.0);
        let mut marks = Vec::new();
        // Every later mask is aligned to the first, left and right of the aperture.
        for later in (2..=self.masks).filter(|&later| mask == 1 || mask == later) {
            let y = STATION * (self.masks as f64 / 2.0 + 1.0 - later as f64);
            marks.extend([-side, side].into_iter().flat_map(|x| station([x, y], mask == 1)));
        }
        // A layer's crosses fall in the next layer's boxes, on alternate diagonals.
        for corner in [[-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [1.0, -1.0]] {
            if mask == 1 {
                let is_cross = (corner[0] == corner[1]) == layer.is_multiple_of(2);
                marks.extend(station([corner[0] * side, corner[1] * top], is_cross));
            }
        }
        // A depth pad for this mask alone, and a last one that all masks etch.
        for pad in [mask - 1, self.masks] {
            let x = 24.0 * (pad as f64 - self.masks as f64 / 2.0);
            marks.push(Rect { centre: [x, -top], size: [18.0, 40.0] });
        }
        for mark in &mut marks {
            mark.centre[0] *= hand;
        }
        let label = |text: String, x: f64| lettering(&text, [hand * (x - self.inner[0]), top], 3.0);
        marks.extend(label(format!("M{mask}"), 36.0 + 28.0 * mask as f64));
        if mask == 1 {
            marks.extend(label(format!("L{}", layer + 1), 20.0));
        }
        let in_metres = |mark: Rect| {
            let [centre, size] = [mark.centre, mark.size].map(|pair| pair.map(|x| x * self.line));
            (Rect { centre, size }, !inverted)
        };
        let patches: Vec<_> =
            marks.into_iter().map(in_metres).chain([(self.aperture, false)]).collect();
        Patchwork::plain(self.rect(), inverted).painted(inverted, &patches)
    }
}

/// A cross with a scale along X and along Y, or the four boxes and two verniers that meet them.
fn station(centre: [f64; 2], is_cross: bool) -> Vec<Rect> {
    let mut half = match is_cross {
        true => vec![([0.0, 0.0], [24.0, 2.0])],
        false => vec![([5.0, 5.0], [7.0; 2]), ([-5.0, -5.0], [7.0; 2]), ([5.0, -5.0], [7.0; 2])],
    };
    let (division, side) = if is_cross { (2.0, 1.0) } else { (2.0 + Die::VERNIER_STEP, -1.0) };
    for tick in -5..=5 {
        let length = if tick == 0 { 5.0 } else { 3.0 };
        half.push(([f64::from(tick) * division, -18.0 + side * length / 2.0], [1.0, length]));
    }
    let both = half.into_iter().flat_map(|([x, y], [w, h])| [([x, y], [w, h]), ([y, x], [h, w])]);
    both.map(|([x, y], size)| Rect { centre: [centre[0] + x, centre[1] + y], size }).collect()
}
