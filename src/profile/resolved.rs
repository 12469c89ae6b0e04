//! A profile with its defaults written out, as a design stores it.

use super::Profile;
use super::planes::{RESIZES, SCHEMES, encodings};
use super::train::PHASE_LIMITS;
use crate::design::{Encoding, Scheme};
use crate::error::Result;
use crate::units::Dimension;

fn name_of<T: PartialEq>(names: &[(&str, T)], value: &T) -> String {
    names.iter().find(|name| name.1 == *value).map_or(String::new(), |name| format!("{:?}", name.0))
}

/// A length in full, in the unit that suits it.
fn exact(metres: f64) -> String {
    let (unit, size) = Dimension::Length.unit_for(metres);
    format!("\"{} {unit}\"", crate::units::significant(metres / size, 14))
}

/// Nothing for the value that does nothing, so that it and an unset key are one training.
fn unless(value: f64, idle: f64) -> String {
    if value == idle { String::new() } else { value.to_string() }
}

impl Profile {
    /// Every key that shapes the masks, spelled one way. An empty value removes the key.
    fn settled_keys(&self) -> Vec<(&'static str, String)> {
        let (network, input, readout) = (&self.network, &self.network.input, &self.network.readout);
        let range = if let Encoding::Phase(range) = input.encoding { Some(range) } else { None };
        let each_layer = |value: fn(&crate::design::Layer) -> usize| {
            network.layers.iter().map(value).collect::<Vec<_>>()
        };
        let activated: Vec<usize> = (1..=network.layers.len())
            .filter(|layer| network.layers[layer - 1].activation.is_some())
            .collect();
        let activation = network.layers.iter().find_map(|layer| layer.activation);
        let mut keys = vec![
            ("seed", self.seed.to_string()),
            ("optics.frequency", String::new()),
            ("optics.fresnel", String::new()),
            ("optics.wavelength", exact(network.wavelength())),
            ("optics.pitch", exact(network.pitch)),
            ("optics.pixels", format!("{:?}", network.pixels)),
            ("optics.layers", network.layers.len().to_string()),
            (
                "optics.gaps",
                format!(
                    "[{}]",
                    network.gaps.iter().map(|&gap| exact(gap)).collect::<Vec<_>>().join(", ")
                ),
            ),
            ("optics.samples_per_pixel", network.samples_per_pixel.to_string()),
            ("network.binning", format!("{:?}", each_layer(|layer| layer.binning))),
            ("network.amplitude", network.layers[0].amplitude.to_string()),
            ("network.repetition", network.layers[0].repeats_input.to_string()),
            ("network.activation", format!("{:?}", activation.map_or("none", |kind| kind.name()))),
            ("network.activated", format!("{activated:?}")),
            (
                "network.skips",
                format!(
                    "{:?}",
                    network
                        .skips
                        .iter()
                        .map(|skip| [skip.from + 1, skip.to + 1])
                        .collect::<Vec<_>>()
                ),
            ),
            ("input.encoding", name_of(&encodings(range.unwrap_or(0.0)), &input.encoding)),
            (
                "input.phase_range",
                range.map_or(String::new(), |range| format!("\"{range:.12} rad\"")),
            ),
            ("input.size", format!("{:?}", input.window.shape)),
            ("input.corner", format!("{:?}", input.window.corner)),
            ("input.resize", name_of(&RESIZES, &input.resize)),
            ("input.binarise", input.threshold.is_some().to_string()),
            (
                "input.threshold",
                input.threshold.map_or(String::new(), |threshold| threshold.to_string()),
            ),
            ("input.surround", if input.lit_surround { "\"lit\"" } else { "\"dark\"" }.into()),
            ("input.beam_waist", input.beam_waist.map_or(String::new(), exact)),
            ("detectors.readout", name_of::<Scheme>(&SCHEMES, &readout.scheme)),
            ("detectors.pools", String::new()),
            ("detectors.size", format!("{:?}", readout.detectors[0].shape)),
            (
                "detectors.corners",
                format!(
                    "{:?}",
                    readout.detectors.iter().map(|detector| detector.corner).collect::<Vec<_>>()
                ),
            ),
        ];
        if let Some(train) = &self.train {
            keys.extend([
                ("train.epochs", train.epochs.to_string()),
                ("train.batch", train.batch.to_string()),
                ("train.learning_rate", train.learning_rate.to_string()),
                ("train.distortion", unless(train.distortion, 0.0)),
                ("train.erasing", unless(train.erasing, 0.0)),
                ("train.efficiency_goal", unless(train.loss.efficiency_goal, 1.0)),
                ("train.cross_entropy", train.loss.cross_entropy.to_string()),
                ("train.temperature", train.loss.temperature.to_string()),
                ("train.mse", train.loss.mse.to_string()),
                ("train.efficiency", train.loss.efficiency.to_string()),
                ("train.smoothness", train.loss.smoothness.to_string()),
                ("train.phase_limit", name_of(&PHASE_LIMITS, &train.phase_limit)),
                ("train.initial_noise", format!("\"{:.12} rad\"", train.initial_noise)),
                ("train.for_process", train.for_process.to_string()),
                // Unset and all are one training.
                (
                    "train.layers",
                    match train.frozen.is_empty() {
                        true => String::new(),
                        false => format!(
                            "{:?}",
                            Vec::from_iter(
                                (1..=network.layers.len())
                                    .filter(|layer| !train.frozen.contains(&(layer - 1)))
                            )
                        ),
                    },
                ),
            ]);
        }
        keys
    }

    /// The profile with its overrides and defaults written out, so that it means the same later.
    pub fn resolved(&self) -> Result<String> {
        let mut document = self.document.clone();
        for (key, value) in self.settled_keys() {
            document.set(&format!("{key}={value}"))?;
        }
        Ok(document.text())
    }
}
