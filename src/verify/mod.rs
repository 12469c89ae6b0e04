//! From the simulator that a design was made in to the part that the shop will send back.

mod diagnosis;
mod ladder;

pub use diagnosis::{Diagnosis, Shortcut};
pub use ladder::{Climb, Ladder, MAKEABLE_PARTS, Rung, Thick, VerifySettings, makeable_parts};

use crate::design::Design;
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
pub fn idealised(design: &Design) -> Design {
    design.varied(|network| {
        network.samples_per_pixel = 1;
        network.plate = network.plate.without_body().lossless();
    })
}
