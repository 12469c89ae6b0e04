//! A layer as built: from its parameters and errors to a transmission for each sample, and back.

mod flaws;
mod patches;
#[cfg(feature = "gpu")]
mod recipe;
mod response;
mod roughness;

#[cfg(feature = "gpu")]
pub use recipe::Recipe;
#[cfg(feature = "gpu")]
pub use response::{POINTS_PER_RADIAN, START, tabulate};

use crate::design::errors::LayerDraw;
use crate::design::{Design, Parameter};
use crate::process::Plate;
use flaws::Flaws;
use ndarray::{Array2, Zip};
use num_complex::Complex32;
use patches::Outline;
use response::Response;
use std::f64::consts::PI;

/// With more levels, a phase is so near its level that the slope is the same at both.
const FEW_LEVELS: usize = 16;

/// One layer in one build.
pub struct Surface<'a> {
    /// The delay of each pixel, in radians. With overlay errors there is one array for each etch
    /// mask, and they add up.
    delays: Vec<Array2<f32>>,
    /// With few levels, how far each phase is from the one that is built.
    rounding: Option<Array2<f32>>,
    /// The delay that a radian of the design's phase gives in this build.
    stretch: f32,
    /// The pixels whose delay does not follow their phase.
    dead: Vec<(usize, usize)>,
    amplitudes: Option<&'a Array2<f32>>,
    response: Response,
    /// Samples along the side of a pixel.
    samples: usize,
    /// Where the pixels' edges are, if they are not on the samples' edges.
    outline: Option<Outline>,
    roughness: Option<Array2<Complex32>>,
}

impl<'a> Surface<'a> {
    /// `plate` is the design's with this build's wavelength, index and base.
    pub fn new(design: &'a Design, layer: usize, draw: &LayerDraw, plate: Plate) -> Self {
        let network = &design.network;
        let nominal = &network.plate;
        let stretch = stretch(nominal, &plate, draw);
        let built = nominal.built_phases(design.phase(layer));
        let rounding = has_few_levels(nominal).then(|| design.phase(layer) - &built);
        let mut delays = match draw.etch_depths.is_empty() && draw.overlays.is_empty() {
            true => vec![built],
            false => etched(design.phase(layer), nominal, draw),
        };
        delays.iter_mut().for_each(|delay| *delay *= stretch);

        let samples = network.samples_per_pixel * network.layers[layer].binning;
        let Flaws { dead, roughness } = Flaws::add(&mut delays, network, draw, &plate);
        Self {
            outline: Outline::new(
                draw,
                network.layer_shape(layer),
                network.layer_pitch(layer),
                samples,
            ),
            delays,
            rounding,
            stretch,
            dead,
            amplitudes: design.parameters.get(Parameter::Amplitude(layer)),
            response: Response::new(plate),
            samples,
            roughness,
        }
    }

    /// The delay of each pixel, in radians.
    pub fn delays(&self) -> Array2<f32> {
        self.delays[1..].iter().fold(self.delays[0].clone(), |sum, etch| sum + etch)
    }

    /// What each sample of the field is multiplied by.
    pub fn transmission(&self) -> Array2<Complex32> {
        let mut transmission = match &self.outline {
            None => {
                let mut pixels = self.delays[0].mapv(|delay| self.response.at(delay));
                if let Some(amplitudes) = self.amplitudes {
                    pixels.zip_mut_with(amplitudes, |pixel, amplitude| *pixel *= amplitude);
                }
                repeat(pixels, self.samples)
            }
            Some(outline) => {
                let (rows, columns) = self.delays[0].dim();
                let mut sums = Array2::zeros([rows * self.samples, columns * self.samples]);
                outline.visit(&self.delays, |sample, patch| {
                    sums[sample] += match patch.modulated {
                        Some((pixel, delay)) => {
                            self.response.at(delay) * (patch.area * self.amplitude(pixel))
                        }
                        None => patch.area.into(),
                    };
                });
                sums
            }
        };
        if let Some(roughness) = &self.roughness {
            transmission *= roughness;
        }
        transmission
    }

    fn amplitude(&self, pixel: [usize; 2]) -> f32 {
        self.amplitudes.map_or(1.0, |amplitudes| amplitudes[pixel])
    }

    /// The slope at the phase that is trained, not at its level: between two levels half a turn
    /// apart, the slope at one says nothing about the other.
    fn by_phase(&self, product: Complex32, pixel: [usize; 2]) -> f32 {
        -self
            .rounding
            .as_ref()
            .map_or(product, |rounding| product * Complex32::cis(rounding[pixel]))
            .im
    }

    /// The gradients for each pixel's phase and amplitude, from the one for each sample's
    /// transmission. Rounding to levels and absorption are passed straight through: following the
    /// absorption would push pixels over the wrap, where they absorb most.
    pub fn pull_back(&self, mut gradient: Array2<Complex32>) -> [Array2<f32>; 2] {
        if let Some(roughness) = &self.roughness {
            gradient.zip_mut_with(roughness, |gradient, factor| *gradient *= factor.conj());
        }
        // conj(gradient) · transmission has the amplitude's part as its real part, and the
        // delay's as minus its imaginary part.
        let [mut phase, amplitude] = match &self.outline {
            None => {
                let mut sums = sum_blocks(gradient, self.samples);
                sums.zip_mut_with(&self.delays[0], |sum, &delay| {
                    *sum = sum.conj() * self.response.at(delay)
                });
                let mut phase = Zip::indexed(&sums)
                    .map_collect(|(row, column), &sum| self.by_phase(sum, [row, column]));
                if let Some(amplitudes) = self.amplitudes {
                    phase *= amplitudes;
                }
                [phase, sums.mapv(|sum| sum.re)]
            }
            Some(outline) => {
                let [mut phase, mut amplitude] =
                    [0; 2].map(|_| Array2::zeros(self.delays[0].dim()));
                outline.visit(&self.delays, |sample, patch| {
                    if let Some((pixel, delay)) = patch.modulated {
                        let product =
                            gradient[sample].conj() * self.response.at(delay) * patch.area;
                        amplitude[pixel] += product.re;
                        patch.share_out(
                            self.by_phase(product, pixel) * self.amplitude(pixel),
                            &mut phase,
                        );
                    }
                });
                [phase, amplitude]
            }
        };
        phase *= self.stretch;
        self.dead.iter().for_each(|&pixel| phase[pixel] = 0.0);
        [phase, amplitude]
    }
}

fn has_few_levels(plate: &Plate) -> bool {
    plate.level_count().is_some_and(|levels| levels <= FEW_LEVELS)
}

/// The delay that a radian of a phase designed for `nominal` gives in this build.
fn stretch(nominal: &Plate, plate: &Plate, draw: &LayerDraw) -> f32 {
    // The heights are fixed, so the delay follows the wavelength and the index.
    let chromatic = match nominal.wave_height().zip(plate.wave_height()) {
        Some((designed, actual)) => designed / actual,
        None => nominal.wavelength / plate.wavelength,
    };
    (chromatic * (1.0 + draw.height_scale)) as f32
}

/// The delays left by binary etch masks: mask j, from 0, takes π / 2ʲ off the unetched top.
fn etched(phase: &Array2<f32>, plate: &Plate, draw: &LayerDraw) -> Vec<Array2<f32>> {
    let levels = plate.level_count().unwrap_or(2);
    let depths = phase.mapv(|phase| levels - 1 - plate.level(phase.into()).unwrap_or(0));
    let mut delays = vec![Array2::from_elem(phase.dim(), plate.top_phase() as f32)];
    delays.resize(draw.overlays.len().max(1), Array2::zeros(phase.dim()));
    for mask in 0..levels.ilog2() as usize {
        let etch = PI / f64::from(1 << mask) * (1.0 + draw.etch_depths.get(mask).unwrap_or(&0.0));
        let delay = &mut delays[if draw.overlays.is_empty() { 0 } else { mask }];
        Zip::from(delay).and(&depths).for_each(|delay, depth| {
            *delay -= if depth & (levels >> (mask + 1)) != 0 { etch as f32 } else { 0.0 };
        });
    }
    delays
}

/// Each pixel as a flat square of `samples` × `samples`.
pub fn repeat<T: Copy>(pixels: Array2<T>, samples: usize) -> Array2<T> {
    if samples == 1 {
        return pixels;
    }
    let (rows, columns) = pixels.dim();
    let mut values = Vec::with_capacity(pixels.len() * samples * samples);
    for row in pixels.rows() {
        let start = values.len();
        row.iter().for_each(|&pixel| values.extend(std::iter::repeat_n(pixel, samples)));
        (1..samples).for_each(|_| values.extend_from_within(start..start + columns * samples));
    }
    Array2::from_shape_vec([rows * samples, columns * samples], values).expect("the lengths match")
}

/// The sum over each square of `samples` × `samples`: the adjoint of flat pixels.
pub fn sum_blocks<T: ndarray::LinalgScalar + std::ops::AddAssign>(
    values: Array2<T>,
    samples: usize,
) -> Array2<T> {
    if samples == 1 {
        return values;
    }
    let mut sums = Array2::zeros([values.nrows() / samples, values.ncols() / samples]);
    for (row, column) in ndarray::indices([samples; 2]) {
        sums += &values.slice(ndarray::s![row..;samples, column..;samples]);
    }
    sums
}
