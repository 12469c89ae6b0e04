//! One hop between two windows, as any back end must compute it.

use super::plan::Plan;
use crate::optics::{Path, Shape, Simulator, Window, narrow};
use ndarray::Array2;
use num_complex::{Complex32, Complex64};
use std::f64::consts::{FRAC_PI_2, TAU};

/// The obliquity of light steeper than this cosine is taken as that of light this steep.
const STEEPEST: f64 = 0.2;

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
    /// The slopes `[y, x]` of the surface that the field at `from` was gathered from. A plane wave
    /// leaves it with the obliquity factor 1 − slope · tan θ.
    pub slopes: [f64; 2],
    pub from: Window,
    pub to: Window,
}

/// What multiplies the anchor's transfer function.
pub struct Correction {
    /// For each axis, by bin from the most negative.
    pub ramps: [Vec<Complex32>; 2],
    /// By the size of the row bin and of the column bin.
    pub change: Option<Array2<Complex32>>,
    /// For each axis the slope times the frequency of one bin, and 1 / f_z laid out as `change`.
    pub obliquity: Option<([f32; 2], Array2<f32>)>,
}

impl Correction {
    #[inline]
    pub fn ramp(&self, axis: usize, bin: isize) -> Complex32 {
        self.ramps[axis][(bin + self.ramps[axis].len() as isize / 2) as usize]
    }

    /// Whether the ramps are all of it.
    pub fn is_separable(&self) -> bool {
        self.change.is_none() && self.obliquity.is_none()
    }

    /// All but the ramps, at a row bin and a column bin.
    #[inline]
    pub fn rest(&self, bins: [isize; 2]) -> Complex32 {
        let sizes = bins.map(isize::unsigned_abs);
        let change = self.change.as_ref().map_or(Complex32::ONE, |change| change[sizes]);
        self.obliquity.as_ref().map_or(change, |([down, across], inverse)| {
            change * (1.0 - (down * bins[0] as f32 + across * bins[1] as f32) * inverse[sizes])
        })
    }
}

impl Hop {
    /// Whether nothing was drawn for this hop, so that it is worth keeping.
    pub fn is_undisturbed(&self) -> bool {
        self.path == self.anchor && self.shift == [0.0; 2] && self.slopes == [0.0; 2]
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

    /// The lengths of the transforms.
    pub fn periods(&self) -> Shape {
        self.least_periods().map(|points| 2 * Plan::new(points).len)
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

    /// The frequency of the wave that lands two Fresnel zones beyond `lag`. Higher ones hold only
    /// the cut at the last lag, which a correction must not spread to the other lags.
    fn band(&self, lag: f64) -> f64 {
        let (cutoff, air) =
            (self.path.cutoff().max(self.anchor.cutoff()), self.anchor.air.thickness);
        let landing = lag + 2.0 * (air / cutoff).sqrt();
        cutoff / 1f64.hypot(air / landing)
    }

    /// `None` where the anchor's transfer function is already right.
    pub fn correction(
        &self,
        periods: Shape,
        spacing: f64,
        simulator: Simulator,
    ) -> Option<Correction> {
        let fractions = self.shift.map(|shift| shift - shift.round());
        if self.path == self.anchor && fractions == [0.0; 2] && self.slopes == [0.0; 2] {
            return None;
        }
        // Other simulators wrap steep light back in, so that no lag is their last.
        let last_lags = [0, 1].map(|axis| match self.lags(axis, periods[axis]).into_iter().max() {
            Some(lag) if simulator == Simulator::default() => lag as f64 * spacing,
            _ => f64::INFINITY,
        });
        // A ramp keeps one zone's bandwidth more, and the evanescent waves down to exp(−3π).
        let (cutoff, air) = (self.anchor.cutoff(), self.anchor.air.thickness);
        let kept = |lag: f64| (self.band(lag) + (cutoff / air).sqrt()).min(cutoff).hypot(1.5 / air);
        let ramps = [0, 1].map(|axis| {
            let half = periods[axis] as isize / 2;
            let band = kept(last_lags[axis]) * spacing;
            let ramp = |bin: isize| {
                // Beyond the band the ramp returns to zero: a jump at the Nyquist bin rings far.
                let cycles = bin as f64 / periods[axis] as f64;
                let beyond =
                    if cycles.abs() > band { (cycles.abs() - band) / (0.5 - band) } else { 0.0 };
                let factor = Complex64::cis(
                    TAU * fractions[axis] * cycles * (FRAC_PI_2 * beyond).cos().powi(2),
                );
                // The Nyquist bin stands for both signs.
                narrow(if bin.abs() == half { factor.re.into() } else { factor })
            };
            (-half..=half).map(ramp).collect()
        });
        let widths = periods.map(|period| 1.0 / (period as f64 * spacing));
        let squared = |axis: usize, bin: usize| (bin as f64 * widths[axis]).powi(2);
        let quadrant = periods.map(|period| period / 2 + 1);
        let change = (self.path != self.anchor).then(|| {
            let highest = self.band(last_lags[0].hypot(last_lags[1])).powi(2);
            let beyond = self.path.change_from(&self.anchor, highest);
            Array2::from_shape_fn(quadrant, |(row, column)| {
                let squared = squared(0, row) + squared(1, column);
                narrow(if squared < highest {
                    self.path.change_from(&self.anchor, squared)
                } else {
                    beyond
                })
            })
        });
        let obliquity = (self.slopes != [0.0; 2]).then(|| {
            let cutoff = self.path.cutoff();
            let inverse = Array2::from_shape_fn(quadrant, |(row, column)| {
                let axial = cutoff * cutoff - squared(0, row) - squared(1, column);
                // Evanescent waves carry no power, so they fade from the grazing waves' factor.
                let fade = (axial / (cutoff * cutoff)).min(0.0).exp();
                (fade / axial.max((STEEPEST * cutoff).powi(2)).sqrt()) as f32
            });
            ([0, 1].map(|axis| (self.slopes[axis] * widths[axis]) as f32), inverse)
        });
        Some(Correction { ramps, change, obliquity })
    }
}
