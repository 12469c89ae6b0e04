//! The errors that have a value for each pixel or sample.

use super::roughness;
use crate::design::Network;
use crate::design::errors::{ErrorKind, LayerDraw};
use crate::process::Plate;
use crate::random::stream;
use ndarray::Array2;
use num_complex::Complex32;
use rand::RngExt;
use std::f64::consts::TAU;

/// What such errors do besides changing delays.
pub struct Flaws {
    /// The pixels whose delay does not follow their phase.
    pub dead: Vec<(usize, usize)>,
    /// A factor for each sample.
    pub roughness: Option<Array2<Complex32>>,
}

impl Flaws {
    /// Draws them, and changes `delays` by them.
    pub fn add(
        delays: &mut [Array2<f32>],
        network: &Network,
        draw: &LayerDraw,
        plate: &Plate,
    ) -> Self {
        let per_metre = plate.wave_height().map_or(0.0, |height| TAU / height);
        let mut roughness: Option<Array2<Complex32>> = None;
        let mut dead = Vec::new();
        for error in &draw.pixel_errors {
            let (source, mut random) = (&error.source, stream("pixels", &[error.seed]));
            match source.kind {
                ErrorKind::Roughness => {
                    let shape = network.aperture().refined(network.samples_per_pixel).shape;
                    let correlation =
                        source.correlation.unwrap_or(network.pitch) / network.spacing();
                    let factors = roughness::factors(
                        shape,
                        source.size * per_metre,
                        correlation,
                        &mut random,
                    );
                    roughness =
                        Some(roughness.map_or(factors.clone(), |earlier| earlier * factors));
                }
                ErrorKind::DeadPixels => {
                    for pixel in ndarray::indices(delays[0].dim()) {
                        if random.random::<f64>() < source.size {
                            delays.iter_mut().for_each(|delay| delay[pixel] = 0.0);
                            dead.push(pixel);
                        }
                    }
                }
                kind => {
                    let size =
                        source.size * if kind == ErrorKind::Height { per_metre } else { 1.0 };
                    delays[0].iter_mut().for_each(|delay| {
                        *delay += (size * source.spread.sample(&mut random)) as f32
                    });
                }
            }
        }
        Self { dead, roughness }
    }
}
