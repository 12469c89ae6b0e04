//! What the engine asks of a back end, and the choice between them.

use super::adam::{Adam, PhaseLimit};
use super::cpu::Cpu;
use super::gradient::{Batch, BatchScore};
use super::graph::Graph;
use super::stimuli::Stimuli;
use crate::design::Parameters;
use crate::error::{Error, Result};
use crate::optics::Window;
use ndarray::Array2;
use num_complex::Complex32;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The gradients of a batch for a graph's masks and numbers, and what the loss gave for each image.
pub struct Gradients<T> {
    pub masks: Vec<Option<Array2<Complex32>>>,
    /// By step.
    pub numbers: Vec<f32>,
    pub losses: Vec<T>,
}

/// Runs graphs. Detectors are in samples.
pub trait Backend {
    /// Where it computes, for people.
    fn name(&self) -> &str;

    /// What `read` makes of the output field of each image.
    fn fields<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        read: impl Fn(Array2<Complex32>) -> T + Sync,
    ) -> Vec<T>;

    /// Σ |u|² over the samples of each detector: `[image, detector]`.
    fn powers(&self, graph: &Graph, stimuli: &Stimuli, detectors: &[Window]) -> Array2<f32>;

    /// The same as [`powers`](Self::powers), for a linear graph with a linear input.
    fn powers_by_matrix(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        detectors: &[Window],
    ) -> Array2<f32>;

    /// Runs the images at `batch` there and back. From a place in the batch and that image's
    /// powers, `loss` gives the gradient for those powers and anything else of interest.
    fn gradients<T: Send>(
        &self,
        graph: &Graph,
        stimuli: &Stimuli,
        batch: &[usize],
        detectors: &[Window],
        loss: impl Fn(usize, &[f32]) -> (Vec<f32>, T) + Sync,
    ) -> Gradients<T>;

    /// A back end with memory of its own moves the pixels' arrays there, and leaves them empty here.
    fn keep_pixels(&self, _: &mut Parameters, _: &mut Adam) -> Option<Box<dyn KeptPixels + '_>> {
        None
    }
}

/// Phases, amplitudes and scales, with Adam's state for them, on a device.
pub trait KeptPixels {
    /// Trains them at a `rate` that is already unbiased. The gradient is for the other parameters.
    fn step(&mut self, batch: &Batch, rate: f32, limit: PhaseLimit) -> (BatchScore, Parameters);

    /// Fills the arrays that were left empty.
    fn restore(&self, parameters: &mut Parameters, adam: &mut Adam);
}

pub enum AnyBackend {
    Cpu(Cpu),
    #[cfg(feature = "gpu")]
    Cuda(super::gpu::Gpu<cubecl::cuda::CudaRuntime>),
    #[cfg(feature = "gpu")]
    Wgpu(super::gpu::Gpu<cubecl::wgpu::WgpuRuntime>),
}

impl Default for AnyBackend {
    fn default() -> Self {
        Self::Cpu(Cpu::default())
    }
}

/// Calls a method of [`Backend`], which is generic and so cannot be called through `dyn`.
macro_rules! on_backend {
    ($engine:expr, $method:ident($($argument:expr),* $(,)?)) => {{
        use $crate::engine::backend::{AnyBackend, Backend};
        match &*$engine.backend {
            AnyBackend::Cpu(cpu) => cpu.$method($($argument),*),
            #[cfg(feature = "gpu")]
            AnyBackend::Cuda(gpu) => gpu.$method($($argument),*),
            #[cfg(feature = "gpu")]
            AnyBackend::Wgpu(gpu) => gpu.$method($($argument),*),
        }
    }};
}
pub(super) use on_backend;

/// Runs `work`, and returns the error if a GPU fails in the middle of it.
///
/// An engine whose GPU fails unwinds to here without a panic's message. No caller ever sees its
/// numbers, so none can reach a checkpoint or a ledger. Wrap all use of such an engine in this.
pub fn catch_device_failure<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| match cause.downcast::<Error>() {
        Ok(error) => Err(*error),
        Err(panic) => resume_unwind(panic),
    })
}
