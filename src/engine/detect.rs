//! The detectors' readings, by propagating every image or through a basis.

use super::backend::FAILED;
use super::basis::{Basis, parts};
use super::build::Build;
use super::cpu::combine;
use super::flow::Back;
use super::graph::Graph;
use super::light::Light;
use super::{Engine, Scene, Stimuli};
use crate::design::Network;
use crate::error::Result;
use crate::optics::Window;
use ndarray::{Array2, Axis, Zip, aview1};
use num_complex::Complex32;

/// The largest matrix, in bytes.
const MATRIX_BYTES: usize = 320 << 20;

/// How detector powers are computed. Both ways are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Every image is propagated.
    Direct,
    /// Every source pixel is propagated, and images are matrix products. A design that is not
    /// linear has no matrix, and goes the direct way.
    Matrix,
    Cheapest,
}

/// Each detector's samples.
pub(crate) fn detector_samples(network: &Network) -> Vec<Window> {
    let detectors = network.readout.detectors.iter();
    detectors.map(|detector| detector.refined(network.samples_per_pixel)).collect()
}

/// What reading `images` through a basis of `probes` takes, in images propagated and in bytes. `None`
/// if the design has no matrix, or one too large.
pub(super) fn matrix_cost(
    network: &Network,
    graph: &Graph,
    images: usize,
    probes: usize,
) -> Option<(f64, usize)> {
    let rows = 1 + probes * parts(&network.input);
    let widths = detector_samples(network).into_iter().map(|detector| 2 * detector.cells());
    let each = |columns: usize| (rows * (columns + images)).min(columns * images) as f64;
    // A product runs about half as fast again as the transforms, for each operation.
    let products = 1.3 * rows as f64 * widths.clone().map(each).sum::<f64>();
    let bytes = rows * widths.sum::<usize>().max(probes) * size_of::<f32>();
    (network.is_linear() && network.input.is_linear() && bytes <= MATRIX_BYTES)
        .then(|| ((probes + 1) as f64 + products / graph.cost(), bytes))
}

/// One build and the images that it is shown.
pub struct Detection<'a> {
    build: Build<'a>,
    pub(crate) stimuli: &'a Stimuli<'a>,
    /// The numbers of its images among the stimuli.
    pub(crate) shown: Vec<usize>,
    detectors: Vec<Window>,
}

/// The rows of the matrix that the first probes of a basis have given.
pub struct Responses<'a> {
    basis: &'a Basis,
    probes: usize,
    matrix: Array2<Complex32>,
}

impl<'a> Detection<'a> {
    pub fn new(engine: &'a Engine, scene: &'a Scene<'a>, stimuli: &'a Stimuli<'a>) -> Result<Self> {
        let network = &scene.design.network;
        stimuli.check(network)?;
        let windows = [stimuli.light(&[]).window(network)?, network.detector_window()];
        let build = engine.build(scene, windows, Back::Never)?;
        let shown = Vec::from_iter(0..stimuli.len());
        Ok(Self { build, stimuli, shown, detectors: detector_samples(network) })
    }

    /// With only these of the stimuli.
    pub fn only(self, shown: &[usize]) -> Self {
        Self { shown: shown.to_vec(), ..self }
    }

    /// What reading all images through `probes` costs, in images propagated.
    pub fn cost_through(&self, probes: usize) -> Option<f64> {
        let network = &self.build.scene.design.network;
        Some(matrix_cost(network, &self.build.graph, self.shown.len(), probes)?.0)
    }

    /// The cheaper exact route, and its cost in images propagated.
    pub fn cheapest(&self) -> (Route, f64) {
        let direct = self.shown.len() as f64;
        let by_matrix =
            self.cost_through(0).and_then(|_| self.cost_through(self.stimuli.lit_pixels().len()));
        by_matrix
            .filter(|&cost| cost < direct)
            .map_or((Route::Direct, direct), |cost| (Route::Matrix, cost))
    }

    /// `[image, detector]`: Σ |u|².
    pub fn powers(&self, route: Route) -> Result<Array2<f32>> {
        match route {
            Route::Cheapest => self.powers(self.cheapest().0),
            Route::Matrix if self.cost_through(0).is_some() => {
                let basis = self.stimuli.complete_basis();
                let mut responses = self.responses(basis)?;
                self.extend(&mut responses, basis.len())?;
                self.powers_through(&responses, None)
            }
            _ => self.powers_of(&self.shown),
        }
    }

    /// The same for the `chosen` images, each propagated.
    pub fn powers_of(&self, chosen: &[usize]) -> Result<Array2<f32>> {
        self.build.program.powers(self.stimuli.light(chosen), &self.detectors)
    }

    /// With the blank's row alone.
    pub fn responses<'b>(&self, basis: &'b Basis) -> Result<Responses<'b>> {
        let blank = Light::Pictures(&basis.blank, &[0]);
        Ok(Responses {
            basis,
            probes: 0,
            matrix: self.build.program.samples(blank, &self.detectors)?,
        })
    }

    /// Adds the rows of more probes, up to so many.
    pub fn extend(&self, responses: &mut Responses, probes: usize) -> Result<()> {
        let Responses { basis, probes: done, matrix } = responses;
        let new = Vec::from_iter(std::mem::replace(done, probes)..probes);
        let fields =
            self.build.program.samples(Light::Pictures(&basis.probes, &new), &self.detectors)?;
        matrix.reserve_rows(new.len() * basis.parts()).expect("the size was admitted");
        for field in fields.rows() {
            matrix.push_row(field).expect("the lengths match");
            if basis.parts() == 2 {
                matrix
                    .push_row(field.mapv(|u| u * Complex32::I).view())
                    .expect("the lengths match");
            }
        }
        Ok(())
    }

    /// The powers of a few `chosen` images, or of all that are shown, as the probes so far give them.
    pub fn powers_through(
        &self,
        responses: &Responses,
        chosen: Option<&[usize]>,
    ) -> Result<Array2<f32>> {
        let (weights, matrix) = (&responses.basis.weights, responses.matrix.view());
        let widths = Vec::from_iter(self.detectors.iter().map(|detector| detector.cells()));
        match chosen.or(Some(&self.shown[..]).filter(|shown| shown.len() < self.stimuli.len())) {
            Some(few) => Ok(combine(&weights.values.select(Axis(0), few), matrix, &widths)),
            None => self.build.engine.backend.combine(weights, matrix, &widths),
        }
    }

    /// The readings for the `powers` of one image.
    pub fn readings(&self, image: usize, powers: ndarray::ArrayView1<f32>) -> Vec<f32> {
        let (draw, input) = (&self.build.scene.draw, self.stimuli.powers()[image]);
        self.stimuli.readings(draw, image, &powers.to_vec(), input)
    }

    /// The readings for the `powers` of all that are shown.
    pub fn shares(&self, mut powers: Array2<f32>) -> Array2<f32> {
        Zip::indexed(powers.rows_mut()).for_each(|place, mut row| {
            let shares = self.readings(self.shown[place], row.view());
            row.assign(&aview1(&shares));
        });
        powers
    }
}

impl Engine {
    /// `[image, detector]`: each detector's reading as a share of the power leaving the input plane.
    ///
    /// A failure is a panic, which [`catch_device_failure`](super::catch_device_failure) turns back
    /// into its error. [`try_detect`](Self::try_detect) returns it.
    pub fn detect(&self, scene: &Scene, stimuli: &Stimuli) -> Array2<f32> {
        self.try_detect(scene, stimuli).unwrap_or_else(|error| panic!("{FAILED}{error}"))
    }

    /// As [`detect`](Self::detect).
    pub fn try_detect(&self, scene: &Scene, stimuli: &Stimuli) -> Result<Array2<f32>> {
        self.detect_by(Route::Cheapest, scene, stimuli)
    }

    pub fn detect_by(&self, route: Route, scene: &Scene, stimuli: &Stimuli) -> Result<Array2<f32>> {
        let detection = Detection::new(self, scene, stimuli)?;
        Ok(detection.shares(detection.powers(route)?))
    }
}
