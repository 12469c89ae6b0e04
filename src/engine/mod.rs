//! The one forward model. A design and one draw of errors become a graph of steps, which a back
//! end runs in both directions. Calls take a whole batch, and callers never see the back end.

mod adam;
mod backend;
mod cache;
mod cpu;
mod flow;
#[cfg(feature = "gpu")]
mod gpu;
mod gradient;
mod graph;
mod hop;
mod impulses;
mod loss;
mod matrix;
mod plan;
mod relief;
mod scene;
mod stimuli;
mod surface;
mod tilt;
mod training;

pub use adam::{Adam, PhaseLimit};
pub use backend::catch_device_failure;
pub use gradient::BatchScore;
pub use loss::{ImageScore, Loss, scores, winner};
pub use scene::Scene;
pub use stimuli::Stimuli;
pub use surface::sum_blocks;
pub use training::{Lesson, Task, Training};

use crate::design::Network;
use crate::design::errors::Draw;
use crate::error::Result;
use crate::optics::Window;
use crate::random::stream;
use backend::{AnyBackend, on_backend};
use matrix::matrix_pays;
use ndarray::{Array2, Zip, aview1};
use num_complex::Complex32;
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};
use std::sync::Arc;

/// Simulates designs, by default on the processor. It keeps impulse responses and working memory,
/// which its clones share, so reuse one.
#[derive(Clone, Default)]
pub struct Engine {
    backend: Arc<AnyBackend>,
}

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

impl Engine {
    /// An engine on the GPU, to be used within [`catch_device_failure`].
    #[cfg(feature = "gpu")]
    pub fn gpu() -> Result<Self> {
        Ok(Self { backend: Arc::new(gpu::open(None)?) })
    }

    /// The same, using no more than `bytes` of the card's memory.
    #[cfg(feature = "gpu")]
    pub fn gpu_within(bytes: usize) -> Result<Self> {
        Ok(Self { backend: Arc::new(gpu::open(Some(bytes))?) })
    }

    /// Fails: an engine on the GPU needs the feature `gpu`.
    #[cfg(not(feature = "gpu"))]
    pub fn gpu() -> Result<Self> {
        Err(crate::Error::Failed(
            "--device gpu: this build has no GPU back end; build it with `cargo build --release --features gpu`, or use --device cpu".into(),
        ))
    }

    /// Where it computes, for people.
    pub fn device_name(&self) -> &str {
        on_backend!(self, name())
    }

    /// `[image, detector]`: each detector's reading as a share of the power leaving the input plane.
    pub fn detect(&self, scene: &Scene, stimuli: &Stimuli) -> Array2<f32> {
        self.detect_by(Route::Cheapest, scene, stimuli)
    }

    pub fn detect_by(&self, route: Route, scene: &Scene, stimuli: &Stimuli) -> Array2<f32> {
        let network = &scene.design.network;
        let (window, detectors) = detector_plane(network);
        let graph = scene.graph(&scene.surfaces(), window);
        let by_matrix = network.is_linear()
            && network.input.is_linear()
            && (route == Route::Matrix
                || route == Route::Cheapest && matrix_pays(&graph, stimuli, &detectors));
        let mut powers = match by_matrix {
            true => on_backend!(self, powers_by_matrix(&graph, stimuli, &detectors)),
            false => on_backend!(self, powers(&graph, stimuli, &detectors)),
        };
        Zip::indexed(powers.rows_mut()).and(stimuli.powers()).for_each(|image, mut row, &input| {
            let shares = readings(&scene.draw, image, &row.to_vec(), input);
            row.assign(&aview1(&shares));
        });
        powers
    }

    /// What `read` makes of each image's field over `window`, in pixels, of the detector plane.
    /// The field has the network's samples to a pixel, and unit amplitude at the input.
    pub fn fields<T: Send>(
        &self,
        scene: &Scene,
        stimuli: &Stimuli,
        window: Window,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Vec<T> {
        let graph = scene.graph(&scene.surfaces(), window);
        on_backend!(self, fields(&graph, stimuli, read))
    }
}

/// The pixels that hold all detectors, and each detector's samples.
fn detector_plane(network: &Network) -> (Window, Vec<Window>) {
    let detectors = network.readout.detectors.iter();
    let samples = detectors.map(|detector| detector.refined(network.samples_per_pixel)).collect();
    (network.detector_window(), samples)
}

/// Powers as shares of the `input` power, with the detectors' noise for this image.
fn readings(draw: &Draw, image: usize, powers: &[f32], input: f32) -> Vec<f32> {
    let shares = powers.iter().map(|power| if input > 0.0 { power / input } else { 0.0 });
    if draw.photon == 0.0 && draw.detector_noise == 0.0 {
        return shares.collect();
    }
    let mut random = stream("reading", &[draw.noise_seed, image as u64]);
    let noisy = |share: f32| {
        // A count too large for the distribution has no noise that single precision could hold.
        let photons = Poisson::new(f64::from(share) / draw.photon);
        let counted = photons.map_or(share.into(), |photons| random.sample(photons) * draw.photon);
        (counted + draw.detector_noise * random.sample::<f64, _>(StandardNormal)) as f32
    };
    shares.map(noisy).collect()
}
