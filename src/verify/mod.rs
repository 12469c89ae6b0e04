//! From the simulator that a design was made in to the part that the shop will send back.

mod diagnosis;
mod ladder;

pub use diagnosis::{Diagnosis, Shortcut};
pub use ladder::{Climb, Ladder, Rung, Thick, VerifySettings, makeable_parts};

use crate::design::Design;

/// One sample a pixel, and thin, continuous, lossless layers.
pub fn idealised(design: &Design) -> Design {
    design.varied(|network| {
        network.samples_per_pixel = 1;
        network.plate = network.plate.without_body().lossless();
    })
}
