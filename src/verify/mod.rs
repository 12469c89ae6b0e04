//! From the simulator that a design was made in to the part that the shop will send back.

mod diagnosis;
mod ladder;

pub use diagnosis::{Diagnosis, Shortcut};
pub(crate) use ladder::refined;
pub(crate) use ladder::{
    FLAT_PIXELS, MAKEABLE_PARTS, NO_LOSS, QUANTISATION, THICK_RELIEF, makeable_parts,
};
pub use ladder::{Ladder, Rung, Thick, Verifier, VerifySettings};

use crate::design::{Design, Relief};
use serde::{Deserialize, Serialize};

/// What `verify` found. Files that do not hold the design are an error instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    #[serde(flatten)]
    pub ladder: Ladder,
    pub files_checked: bool,
    /// Why there are no files although the profile has a process.
    pub withheld: Option<String>,
    /// The parts that are not read back and whose bytes are no longer those of the export.
    pub altered: Vec<String>,
}

impl Verification {
    pub fn warning(&self) -> Option<String> {
        (!self.altered.is_empty()).then(|| {
            format!(
                "Changed or removed since the export, and not checked: {}. `d2fab export` writes them anew.",
                self.altered.join(", ")
            )
        })
    }
}

/// One sample a pixel, and thin, continuous, lossless layers.
pub(crate) fn idealised(design: &Design) -> Design {
    design.varied(|network| {
        (network.samples_per_pixel, network.relief) = (1, Relief::Thin);
        network.plate = network.plate.without_body().lossless();
    })
}
