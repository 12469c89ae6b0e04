//! Imported heights that a relief of one wave cannot hold as they are.

use super::{ImportSettings, Values};
use crate::design::Design;
use crate::process::Plate;
use crate::units::{show_length, show_share, significant};
use std::f64::consts::TAU;

/// What rounding to single precision may add to a phase.
const ROUNDING: f64 = 1e-6;

/// What the user must know if `design` came from heights or depths that are wrapped.
pub fn wrap_warning(settings: &ImportSettings, design: &Design) -> Option<String> {
    let (network, wave) = (&design.network, design.network.plate.wave_height()?);
    let phases = || {
        (0..network.layers.len())
            .flat_map(|layer| design.phase(layer))
            .map(|&phase| f64::from(phase))
    };
    // Depths lie in the wave below zero, and moving all of them up by one changes nothing.
    let foot = match settings.values {
        Values::Height { .. } if phases().all(|phase| phase <= 0.0) && settings.scale < 0.0 => -TAU,
        Values::Depth { .. } if phases().all(|phase| phase <= 0.0) => -TAU,
        Values::Height { .. } | Values::Depth { .. } => 0.0,
        _ => return None,
    };
    let outside = phases()
        .filter(|phase| !(-ROUNDING..Plate::NEARLY_A_TURN).contains(&(phase - foot)))
        .count();
    let (low, high) =
        phases().fold((f64::MAX, f64::MIN), |(low, high), phase| (phase.min(low), phase.max(high)));
    let spare = TAU + network.cliff() - (high - low);
    let remedy = match spare > 0.0 {
        true => format!(
            "To keep the shape, set import.offset = \"{} rad\", which moves all heights alike.",
            significant(settings.offset + (spare / 2.0).min(0.01) - low, 6)
        ),
        false => "They span more than one wave, so no offset keeps the shape; add [train] to adapt the masks to the wrap.".to_owned(),
    };
    let effect = match network.is_too_deep_for_thin() {
        true => {
            "In a relief this deep that is another part, and all figures and files are of the wrapped one"
        }
        false => "The relief is shallow, so that changes the part but hardly the light",
    };
    (outside > 0).then(|| {
        format!(
            "The imported heights run from {} to {}, and one wave is {}, so {} of the pixels are wrapped by whole waves. {effect}. {remedy}",
            show_length(low / TAU * wave),
            show_length(high / TAU * wave),
            show_length(wave),
            show_share(outside as f64 / phases().count() as f64),
        )
    })
}
