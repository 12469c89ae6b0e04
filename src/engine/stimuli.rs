//! Images with what the engine needs to know of them, worked out once for many trials.

use crate::design::{Encoding, Network};
use ndarray::{Array2, ArrayView3, Axis, s};
use rayon::prelude::*;
use std::sync::OnceLock;

/// Images, `[image, row, column]`, for one network's input.
pub struct Stimuli<'a> {
    pixels: ArrayView3<'a, f32>,
    network: Network,
    /// The beam's mean intensity on each pixel of the input window.
    beam: Array2<f32>,
    /// The power of the beam around the input window, where that is lit.
    surround: f32,
    powers: OnceLock<Vec<f32>>,
    lit_pixels: OnceLock<Vec<[usize; 2]>>,
    /// Names the copies that a device keeps.
    #[cfg(feature = "gpu")]
    pub(super) identity: super::gpu::Identity,
}

impl<'a> Stimuli<'a> {
    pub fn new(network: &Network, pixels: ArrayView3<'a, f32>) -> Self {
        let (input, samples) = (&network.input, network.samples_per_pixel);
        let [down, across] = network.pixels.map(|pixels| {
            let place = |sample: usize| {
                (sample as f64 + 0.5) * network.spacing() - pixels as f64 * network.pitch / 2.0
            };
            let mean = |pixel: usize| {
                (0..samples)
                    .map(|s| input.beam([place(pixel * samples + s), 0.0]).powi(2))
                    .sum::<f64>()
                    / samples as f64
            };
            (0..pixels).map(mean).collect::<Vec<f64>>()
        });
        let whole =
            Array2::from_shape_fn(network.pixels, |(row, column)| down[row] * across[column]);
        let [rows, columns] = input.window.within(network.aperture());
        let beam = whole.slice(s![rows, columns]);
        let surround = if input.lit_surround { (whole.sum() - beam.sum()) as f32 } else { 0.0 };
        let (powers, lit_pixels) = (OnceLock::new(), OnceLock::new());
        Self {
            pixels,
            network: network.clone(),
            beam: beam.mapv(|b| b as f32),
            surround,
            powers,
            lit_pixels,
            #[cfg(feature = "gpu")]
            identity: super::gpu::Identity::fresh(),
        }
    }

    /// The bare beam, for masks that shape it instead of sorting images.
    pub fn beam(network: &Network) -> Self {
        Self::new(network, ArrayView3::from_shape([1, 1, 1], &[1.0]).expect("the lengths match"))
    }

    pub fn len(&self) -> usize {
        self.pixels.len_of(Axis(0))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn pixels(&self) -> ArrayView3<'a, f32> {
        self.pixels
    }

    pub(super) fn object(&self, image: usize) -> Array2<f32> {
        self.network.input.object(self.pixels.index_axis(Axis(0), image))
    }

    pub(super) fn power(&self, image: usize) -> f32 {
        let dot = |values: Array2<f32>| values.flatten().dot(&self.beam.flatten());
        let inside = match self.network.input.encoding {
            Encoding::Amplitude => dot(self.object(image).mapv_into(|value| value * value)),
            Encoding::Intensity => dot(self.object(image)),
            Encoding::Phase(_) | Encoding::None => self.beam.sum(),
        };
        (inside + self.surround) * self.network.samples_per_pixel.pow(2) as f32
    }

    /// Σ |u|² over the samples that leave the input plane, for every image.
    pub fn powers(&self) -> &[f32] {
        // Not `get_or_init`: a thread that waits on it could be handed the work that fills it.
        if self.powers.get().is_none() {
            let _ = self
                .powers
                .set((0..self.len()).into_par_iter().map(|image| self.power(image)).collect());
        }
        self.powers.get().map_or(&[], Vec::as_slice)
    }

    /// The source pixels that are not blank in every image.
    pub(super) fn lit_pixels(&self) -> &[[usize; 2]] {
        self.lit_pixels.get_or_init(|| {
            let brightest = self.pixels.fold_axis(Axis(0), 0.0f32, |&a, &b| a.max(b));
            let lit = brightest
                .indexed_iter()
                .filter(|(_, value)| self.network.input.binarised(**value) > 0.0);
            lit.map(|((row, column), _)| [row, column]).collect()
        })
    }
}
