//! What is asked of the engine's fields: classes on detectors, their loss and their answers.

mod batch;
mod classes;
mod estimate;

pub use batch::BatchScore;
pub use classes::{ImageScore, Loss, scores, winner};

pub(crate) use batch::Batch;
pub(crate) use classes::lead;
pub(crate) use estimate::{Estimator, PROBES, TYPICAL_PROBES};
