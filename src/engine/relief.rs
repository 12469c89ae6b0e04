//! A relief with depth, crossed slice by slice: the wave propagation method (Brenner and Singer
//! 1993). Each slice is crossed as material and as air, and every pixel keeps the one that it is.

use super::graph::{Action, Port};
use super::scene::Builder;
use super::surface::{Surface, repeat};
use crate::design::Parameter;
use crate::optics::{Path, narrow};
use crate::process::Plate;
use ndarray::Array2;
use num_complex::Complex32;
use std::f64::consts::TAU;

fn highest(surface: &Surface) -> f64 {
    surface.delays().fold(0.0, |highest, &delay| delay.max(highest)).into()
}

impl Builder<'_> {
    /// The height of the tallest pixel of `layer`; zero for a phase screen.
    pub(super) fn relief_depth(&self, layer: usize, surface: &Surface) -> f64 {
        self.scene.plate(layer).wave_height().map_or(0.0, |wave| wave * highest(surface) / TAU)
    }

    pub(super) fn cross_relief(&mut self, from: Port, layer: usize, surface: &Surface) -> Port {
        let (design, plate) = (self.scene.design, self.scene.plate(layer));
        let network = &design.network;
        let depth = self.relief_depth(layer, surface);
        let slices = (4.0 * depth / network.pitch).ceil().clamp(8.0, 48.0);
        let (thickness, delay) = (depth / slices, highest(surface) / slices);
        let indices =
            [plate.substance.map_or(plate.ambient, |substance| substance.index), plate.ambient];
        let samples = network.samples_per_pixel * network.layers[layer].binning;
        let coated = Plate { bare_faces: false, ..plate };

        let delays = surface.delays();
        let mut faces: Array2<Complex32> = delays.mapv(|delay| narrow(plate.faces(delay.into())));
        if let Some(amplitudes) = design.parameters.get(Parameter::Amplitude(layer)) {
            faces.zip_mut_with(amplitudes, |face, amplitude| *face *= amplitude);
        }
        let mask = self.mask(repeat(faces, samples), None);
        let mut at = self.modulate(from, layer, mask);
        for slice in 0..slices as usize {
            let level = if network.layers[layer].reversed {
                slices - 1.0 - slice as f64
            } else {
                slice as f64
            };
            let fills = delays.mapv(|whole| (f64::from(whole) / delay - level).clamp(0.0, 1.0));
            let [solid, clear] = [0, 1].map(|medium| {
                let share = |fill: f64| if medium == 0 { fill } else { 1.0 - fill };
                let values =
                    fills.mapv(|fill| narrow(coated.transmission(fill * delay) * share(fill)));
                let path = Path::open(plate.wavelength, thickness, indices[medium]);
                let arrived = self.hop(at, path.clone(), &path, [0.0; 2], self.aperture);
                self.multiply(arrived, repeat(values, samples))
            });
            at = self.push(solid, Action::Add(clear));
        }
        at
    }
}
