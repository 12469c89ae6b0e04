//! One hop between two windows, as any back end must compute it.

use crate::optics::{Path, Shape, Window, narrow};
use ndarray::Array2;
use num_complex::{Complex32, Complex64};
use std::f64::consts::TAU;

/// Propagation from the samples of one window to those of another.
///
/// The whole samples of a shift move the lags that are read from the impulse response, which is
/// exact for any size. The rest of it, and the step from the anchor to the true path, multiply
/// the transfer function.
#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    pub path: Path,
    /// A path close to the true one, whose impulse response is cached.
    pub anchor: Path,
    /// How far the frame of `to` lies from the frame of `from`, in samples: `[y, x]`.
    pub shift: [f64; 2],
    pub from: Window,
    pub to: Window,
}

/// What multiplies the anchor's transfer function.
pub struct Correction {
    /// For each axis, by bin from the most negative.
    ramps: [Vec<Complex32>; 2],
    /// By the size of the row bin and of the column bin.
    pub change: Option<Array2<Complex32>>,
}

impl Correction {
    #[inline]
    pub fn ramp(&self, axis: usize, bin: isize) -> Complex32 {
        self.ramps[axis][(bin + self.ramps[axis].len() as isize / 2) as usize]
    }
}

impl Hop {
    /// Whether nothing was drawn for this hop, so that it is worth keeping.
    pub fn is_undisturbed(&self) -> bool {
        self.path == self.anchor && self.shift == [0.0; 2]
    }

    /// The shortest transforms that wrap nothing around.
    pub fn least_periods(&self) -> Shape {
        [0, 1].map(|axis| {
            let (from, to) = (self.from.shape[axis], self.to.shape[axis]);
            // A correction disturbs the outermost lags. Between whole apertures those join only
            // opposite rims; with a smaller window they carry real light, so they get a margin.
            (from + to + 8 + (from + to) / 50).min(2 * from.max(to))
        })
    }

    /// The distance that each point of a circular convolution of `period` points stands for.
    pub fn lags(&self, axis: usize, period: usize) -> Vec<usize> {
        let (from, to) = (self.from.shape[axis], self.to.shape[axis]);
        let offset =
            self.to.corner[axis] - self.from.corner[axis] + self.shift[axis].round() as isize;
        let first_negative = to + (period + 1 - from - to) / 2;
        let signed = |point: usize| {
            point as isize - if point < first_negative { 0 } else { period as isize }
        };
        (0..period).map(|point| (signed(point) + offset).unsigned_abs()).collect()
    }

    /// How many lags the impulse response needs, rounded up so that hops can share it.
    pub fn reach(&self, periods: Shape, aperture: Shape) -> Shape {
        [0, 1].map(|axis| {
            let needed = self.lags(axis, periods[axis]).into_iter().max().unwrap_or(0) + 1;
            let step = aperture[axis] / 4 + 16;
            aperture[axis] + needed.saturating_sub(aperture[axis]).div_ceil(step).max(1) * step
        })
    }

    /// `None` where the anchor's transfer function is already right.
    pub fn correction(&self, periods: Shape, spacing: f64) -> Option<Correction> {
        let fractions = self.shift.map(|shift| shift - shift.round());
        if self.path == self.anchor && fractions == [0.0; 2] {
            return None;
        }
        let ramps = [0, 1].map(|axis| {
            let half = periods[axis] as isize / 2;
            let ramp = |bin: isize| {
                let factor =
                    Complex64::cis(TAU * fractions[axis] * bin as f64 / periods[axis] as f64);
                // The Nyquist bin stands for both signs.
                narrow(if bin.abs() == half { factor.re.into() } else { factor })
            };
            (-half..=half).map(ramp).collect()
        });
        let change = (self.path != self.anchor).then(|| {
            let squared =
                |axis: usize, bin: usize| (bin as f64 / (periods[axis] as f64 * spacing)).powi(2);
            let evanescent = self.path.cutoff().max(self.anchor.cutoff()).powi(2);
            let grazing = self.path.change_from(&self.anchor, evanescent);
            Array2::from_shape_fn(periods.map(|period| period / 2 + 1), |(row, column)| {
                let squared = squared(0, row) + squared(1, column);
                narrow(if squared < evanescent {
                    self.path.change_from(&self.anchor, squared)
                } else {
                    grazing
                })
            })
        });
        Some(Correction { ramps, change })
    }
}
