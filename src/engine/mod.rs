//! The one forward model. A design and one draw of errors become a graph of steps, which a back
//! end runs in both directions. It knows no classes, labels or losses: those are objectives above it.

mod adam;
mod assembly;
mod backend;
mod basis;
mod build;
mod cache;
mod cpu;
mod crossing;
mod detect;
mod element;
mod flow;
mod forecast;
#[cfg(feature = "gpu")]
mod gpu;
mod graph;
mod hop;
mod impulses;
mod light;
mod noise;
mod plan;
mod scene;
mod stimuli;
mod tape;
mod tilt;

pub use adam::{Adam, PhaseLimit, Update};
pub use backend::{Cancellation, catch_device_failure};
pub use detect::Route;
pub use light::Fields;
pub use scene::Scene;
pub use stimuli::Stimuli;
pub use tape::{Gradient, Tape};

pub(crate) use adam::add_smoothness;
pub(crate) use backend::{KeptPixels, Objective};
pub(crate) use detect::{Detection, detector_samples};
pub(crate) use flow::Back;
pub(crate) use forecast::Forecast;

use crate::design::Parameters;
use crate::error::Result;
use crate::optics::Window;
use backend::Backend;
use light::Light;
use ndarray::Array2;
use num_complex::Complex32;
use std::sync::{Arc, Mutex, PoisonError};

/// Simulates designs, by default on the processor. It keeps impulse responses and working memory,
/// which its clones share, so reuse one.
#[derive(Clone)]
pub struct Engine {
    backend: Arc<dyn Backend>,
}

impl Default for Engine {
    fn default() -> Self {
        Self::within(crate::memory::available())
    }
}

impl Engine {
    /// An engine on the processor that uses no more than `bytes` of memory.
    pub fn within(bytes: usize) -> Self {
        Self { backend: Arc::new(cpu::Cpu::new(fearless_simd::Level::new(), bytes)) }
    }

    /// An engine on the GPU.
    #[cfg(feature = "gpu")]
    pub fn gpu() -> Result<Self> {
        Ok(Self { backend: gpu::open(None)? })
    }

    /// The same, using no more than `bytes` of the card's memory.
    #[cfg(feature = "gpu")]
    pub fn gpu_within(bytes: usize) -> Result<Self> {
        Ok(Self { backend: gpu::open(Some(bytes))? })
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
        self.backend.name()
    }

    /// Stops this engine's work from another thread.
    pub fn cancellation(&self) -> Cancellation {
        self.backend.cancellation().clone()
    }

    /// What `read` makes of each image's field over `window`, in pixels, of the detector plane.
    /// The field has the network's samples to a pixel, and unit amplitude at the input.
    pub fn fields<T: Send>(
        &self,
        scene: &Scene,
        stimuli: &Stimuli,
        window: Window,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Result<Vec<T>> {
        stimuli.check(&scene.design.network)?;
        self.read_fields(scene, stimuli.light(&Vec::from_iter(0..stimuli.len())), window, read)
    }

    fn read_fields<T: Send>(
        &self,
        scene: &Scene,
        light: Light,
        window: Window,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let build =
            self.build(scene, [light.window(&scene.design.network)?, window], Back::Never)?;
        let results = Mutex::new(Vec::with_capacity(light.len()));
        build.program.fields(light, &|image, field| {
            let result = (image, read(field));
            results.lock().unwrap_or_else(PoisonError::into_inner).push(result);
        })?;
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }

    /// A GPU takes the pixels' arrays and Adam's state for them, until they are restored.
    pub(crate) fn keep_pixels(
        &self,
        parameters: &mut Parameters,
        adam: &mut Adam,
    ) -> Result<Option<Box<dyn KeptPixels + '_>>> {
        self.backend.keep_pixels(parameters, adam)
    }
}
