//! A tilted layer: an axial displacement that varies across the plate.
//!
//! Carrying the field to a displaced point, through it and back is a smooth function of the
//! displacement, so it is interpolated between a few parallel planes at Chebyshev points. A last
//! step weights each plane wave by how squarely it leaves the layer.

use super::graph::{Action, Port};
use super::hop::Hop;
use super::scene::Builder;
use crate::optics::Path;
use std::f64::consts::{PI, TAU};

/// The largest error of the interpolation, which only the steepest light meets.
const ERROR: f64 = 0.01;

impl Builder<'_> {
    /// How far the corners of `layer` leave its plane, rounded up so that layers share hops.
    fn sag(&self, layer: usize) -> f64 {
        let [along_x, along_y] = self.scene.draw.layers[layer].tilt.map(|angle| angle.tan().abs());
        let [rows, columns] =
            self.aperture.shape.map(|samples| samples as f64 * self.graph.spacing);
        let sag = (along_x * columns + along_y * rows) / 2.0;
        if sag > 0.0 { ((2.0 * sag.log2()).ceil() / 2.0).exp2() } else { 0.0 }
    }

    /// The cosine of the steepest light that the samples hold, and its wavelength.
    fn steepest(&self) -> (f64, f64) {
        let wavelength = self.scene.wavelength() / self.scene.design.network.plate.ambient;
        ((1.0 - (wavelength / self.graph.spacing).powi(2) / 2.0).max(0.0).sqrt(), wavelength)
    }

    /// The samples around the aperture, in the untilted plane, whose light can still meet the layer.
    pub(super) fn tilt_margin(&self, layer: usize) -> usize {
        match self.sag(layer) {
            0.0 => 0,
            sag => {
                (sag * self.steepest().0.acos().tan().min(3.0) / self.graph.spacing) as usize + 4
            }
        }
    }

    /// Through the thin `layer`, whose transmission is `mask`, and back to its untilted plane.
    pub(super) fn cross_layer(&mut self, from: Port, layer: usize, mask: usize) -> Port {
        let sag = self.sag(layer);
        if sag == 0.0 {
            return self.modulate(from, layer, mask);
        }
        let (cosine, wavelength) = self.steepest();
        let swing = TAU / wavelength * (1.0 - cosine) * sag;
        // n points err by at most 2 (swing / 2)ⁿ / n!.
        let (mut count, mut error) = (2, swing * swing / 4.0);
        while error > ERROR {
            count += 1;
            error *= swing / 2.0 / f64::from(count);
        }
        let planes: Vec<f64> = (0..count)
            .map(|n| sag * (PI * (f64::from(n) + 0.5) / f64::from(count)).cos())
            .collect();
        let slopes = self.scene.draw.layers[layer].tilt.map(f64::tan);
        let (window, ambient) = (self.graph.windows[from], self.scene.design.network.plate.ambient);
        let vacuum = self.scene.wavelength();
        let step = |length: f64| Path::open(vacuum, length, ambient);
        let mut sum = None;
        for &plane in &planes {
            let weights = self.over(self.aperture, |[x, y]| {
                let (z, others) =
                    (slopes[0] * x + slopes[1] * y, planes.iter().filter(|&&other| other != plane));
                (others.map(|other| (z - other) / (plane - other)).product::<f64>() as f32).into()
            });
            let mut at = self.hop(from, step(plane), &step(0.0), [0.0; 2], self.aperture);
            at = self.multiply(at, weights);
            at = self.modulate(at, layer, mask);
            at = self.hop(at, step(-plane), &step(0.0), [0.0; 2], window);
            sum = Some(sum.map_or(at, |sum| self.push(at, Action::Add(sum))));
        }
        let (path, slopes) = (step(0.0), [slopes[1], slopes[0]]);
        let hop =
            Hop { anchor: path.clone(), path, shift: [0.0; 2], slopes, from: window, to: window };
        self.push(sum.unwrap_or(from), Action::Hop(Box::new(hop)))
    }
}
