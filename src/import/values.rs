//! From stored numbers to radians and amplitudes.

use super::planes::Plane;
use super::{AmplitudeSettings, AmplitudeValues, ImportSettings, Values, plausible};
use crate::arrays::Range;
use crate::error::{Error, Result};
use crate::process::Plate;
use ndarray::Array2;
use num_complex::Complex64;
use std::f64::consts::{PI, TAU};

/// Single precision keeps a phase of this size to 0.1 mrad; larger ones are wrapped first.
const LARGEST_UNWRAPPED: f64 = 1000.0;
/// Beyond this the stored number itself has lost its fraction of a turn.
const LARGEST_PHASE: f64 = 1e9;
/// How far rounding may take an amplitude above 1; half precision is good to about this.
const ROUNDING: f64 = 2e-3;

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub(super) fn phases(
    masks: &[Plane],
    settings: &ImportSettings,
    plate: &Plate,
) -> Result<Vec<Array2<f32>>> {
    let wave_height = match (settings.values, plate.wave_height()) {
        (Values::Height { .. } | Values::Depth { .. }, None) => {
            let remedy = "add [material] with the index that they were designed for";
            return Err(Error::Invalid(format!(
                "import.values: heights need a material; {remedy}"
            )));
        }
        (_, height) => height.unwrap_or(f64::NAN),
    };
    let range = Range::of(masks.iter().flat_map(|mask| &mask.values).map(|value| value.re));
    let one_wave = match settings.values {
        Values::Levels { one_wave } => one_wave.or(plausible::full_scale(range)).ok_or_else(|| {
            Error::Invalid(format!(
                "import.one_wave: missing; levels from {range} fill neither 8 nor 16 bits, so give the level that is 2π"
            ))
        })?,
        _ => f64::NAN,
    };
    if let Some(objection) = plausible::objection(settings, range, wave_height) {
        let origin = masks[0].origin.trim_end_matches(", layer 1");
        return Err(Error::Failed(format!(
            "{origin}: the masks' values run from {range}, which {objection}. \
             If the profile is right, set check_range = false under [import]"
        )));
    }
    let radians = |stored: Complex64| {
        let x = stored.re;
        let phase = match settings.values {
            Values::Radians => x,
            Values::Turns => TAU * x,
            Values::Degrees => x.to_radians(),
            Values::Sigmoid => TAU * sigmoid(x),
            Values::Tanh => PI * x.tanh(),
            Values::Sine => PI * x.sin(),
            Values::Height { unit, base } => TAU * (x * unit - base) / wave_height,
            Values::Depth { unit } => -TAU * x * unit / wave_height,
            Values::Levels { .. } => TAU * x / one_wave,
            Values::Complex => stored.arg(),
        };
        settings.scale * phase + settings.offset
    };
    let narrowed = |mask: &Plane| {
        let phase = mask.values.mapv(radians);
        if !phase.iter().all(|phase| phase.abs() < LARGEST_PHASE) {
            let (origin, remedy) = (&mask.origin, "check import.values and import.keys");
            return Err(Error::Failed(format!("{origin}: its phases pass 1e9 rad; {remedy}")));
        }
        let wrap = phase.iter().any(|phase| phase.abs() > LARGEST_UNWRAPPED);
        Ok(phase.mapv(|phase| if wrap { phase.rem_euclid(TAU) } else { phase } as f32))
    };
    masks.iter().map(narrowed).collect()
}

pub(super) fn amplitude(plane: &Plane, settings: &AmplitudeSettings) -> Result<Array2<f32>> {
    let stored = plane.values.mapv(|z| if settings.files.is_empty() { z.norm() } else { z.re });
    let amplitude = stored.mapv(|x| {
        let x = x / settings.full;
        match settings.values {
            AmplitudeValues::Linear => x,
            AmplitudeValues::Intensity => x.abs().sqrt().copysign(x),
            AmplitudeValues::Sigmoid => sigmoid(x),
            AmplitudeValues::Clamped => x.clamp(0.0, 1.0),
        }
    });
    if !amplitude.iter().all(|amplitude| (0.0..=1.0 + ROUNDING).contains(amplitude)) {
        return Err(Error::Failed(format!(
            "{}: its amplitudes run from {}, but a passive plate's lie between 0 and 1; under \
             [import.amplitude], set full to the number that means a clear pixel, or correct values",
            plane.origin,
            Range::of(stored)
        )));
    }
    Ok(amplitude.mapv(|amplitude| amplitude.min(1.0) as f32))
}
