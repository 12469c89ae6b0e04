//! Images with what the engine needs to know of them, worked out once for many trials.

use super::basis::Basis;
use super::light::{Identity, Light, Pictures};
use crate::design::{Encoding, Network};
use crate::error::{Error, Result};
use ndarray::{Array2, ArrayView3, Axis, s};
use rayon::prelude::*;
use std::sync::OnceLock;

/// Not `get_or_init`: a thread that waits on it could be handed the work that fills it.
fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// Images, `[image, row, column]`, for one network's input.
pub struct Stimuli<'a> {
    pub(super) pictures: Pictures<'a>,
    network: Network,
    /// The beam's mean intensity on each pixel of the input window.
    beam: Array2<f32>,
    /// The power of the beam around the input window, where that is lit.
    surround: f32,
    powers: OnceLock<Vec<f32>>,
    lit_pixels: OnceLock<Vec<[usize; 2]>>,
    /// The complete one, and the principal one.
    bases: [OnceLock<Basis>; 2],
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
        let pictures = Pictures {
            pixels: pixels.into(),
            input: input.clone(),
            surround: input.encoding.clear(),
            identity: Identity::fresh(),
        };
        Self {
            pictures,
            network: network.clone(),
            beam: beam.mapv(|b| b as f32),
            surround,
            powers: OnceLock::new(),
            lit_pixels: OnceLock::new(),
            bases: Default::default(),
        }
    }

    /// The bare beam, for masks that shape it instead of sorting images.
    pub fn beam(network: &Network) -> Self {
        Self::new(network, ArrayView3::from_shape([1, 1, 1], &[1.0]).expect("the lengths match"))
    }

    pub fn len(&self) -> usize {
        self.pictures.pixels.len_of(Axis(0))
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Fails unless they were made for the input, the aperture and the sampling of `network`.
    pub(crate) fn check(&self, network: &Network) -> Result<()> {
        let [own, other] = [&self.network, network].map(|network| {
            (&network.input, network.pixels, network.pitch, network.samples_per_pixel)
        });
        match own == other {
            true => Ok(()),
            false => Err(Error::Invalid(
                "these stimuli were made for another input, aperture or sampling; make them with the network of the scene's design".into(),
            )),
        }
    }

    pub(crate) fn light<'b>(&'b self, chosen: &'b [usize]) -> Light<'b> {
        Light::Pictures(&self.pictures, chosen)
    }

    pub(crate) fn power(&self, image: usize) -> f32 {
        let dot = |values: Array2<f32>| values.flatten().dot(&self.beam.flatten());
        let inside = match self.network.input.encoding {
            Encoding::Amplitude => {
                dot(self.pictures.object(image).mapv_into(|value| value * value))
            }
            Encoding::Intensity => dot(self.pictures.object(image)),
            Encoding::Phase(_) | Encoding::None => self.beam.sum(),
        };
        (inside + self.surround) * self.network.samples_per_pixel.pow(2) as f32
    }

    /// Σ |u|² over the samples that leave the input plane, for every image.
    pub fn powers(&self) -> &[f32] {
        cached(&self.powers, || {
            (0..self.len()).into_par_iter().map(|n| self.power(n)).collect::<Vec<_>>()
        })
        .as_slice()
    }

    /// Σ |u|² of the source before the object: over the aperture, or over the whole of a Gaussian.
    pub fn source_power(&self) -> f64 {
        let network = &self.network;
        match network.input.beam_waist {
            Some(waist) => std::f64::consts::FRAC_PI_2 * (waist / network.spacing()).powi(2),
            None => network.aperture().refined(network.samples_per_pixel).cells() as f64,
        }
    }

    /// The share of the source's power that leaves the input plane with this image.
    pub fn passed(&self, image: usize) -> f64 {
        let power = self.powers.get().map_or_else(|| self.power(image), |powers| powers[image]);
        f64::from(power) / self.source_power()
    }

    /// One probe for each lit source pixel.
    pub(crate) fn complete_basis(&self) -> &Basis {
        cached(&self.bases[0], || Basis::complete(self))
    }

    /// The few probes that come nearest to all the images.
    pub(crate) fn principal_basis(&self) -> &Basis {
        cached(&self.bases[1], || Basis::principal(self))
    }

    /// The source pixels that are not blank in every image.
    pub(super) fn lit_pixels(&self) -> &[[usize; 2]] {
        self.lit_pixels.get_or_init(|| {
            let brightest = self.pictures.pixels.fold_axis(Axis(0), 0.0f32, |&a, &b| a.max(b));
            let lit = brightest
                .indexed_iter()
                .filter(|(_, value)| self.network.input.binarised(**value) > 0.0);
            lit.map(|((row, column), _)| [row, column]).collect()
        })
    }
}
