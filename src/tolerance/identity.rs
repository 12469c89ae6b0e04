//! What tells one study from another, on any machine.

use crate::design::{Design, Encoding, Input, Layer, Network, Readout, Skip};
use crate::files::checksum_of;
use crate::optics::Window;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The model of the physics. Raise it with any change that gives a trial another outcome, so that
/// stored trials and results are never taken for new ones.
pub const MODEL: u32 = 3;

/// The version, and checksums of all that a study's result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub(super) version: String,
    /// The first model had no number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) model: Option<u32>,
    pub(super) design: String,
    pub(super) images: String,
    pub(super) settings: String,
}

impl Identity {
    /// What `other` has that this study has not, in words; `None` for the same study.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.model != other.model {
            return Some("another model of the physics".to_owned());
        }
        let parts = [
            (self.version != other.version, "another version of d2fab"),
            (self.design != other.design, "another design, material or process"),
            (self.images != other.images, "other images"),
            (self.settings != other.settings, "another seed or [tolerance] section"),
        ];
        let differing: Vec<&str> = parts.iter().filter(|part| part.0).map(|part| part.1).collect();
        (!differing.is_empty()).then(|| differing.join(" and "))
    }
}

// No pattern below has `..`, so a new field cannot be left out of the checksum unnoticed.

fn window(Window { corner, shape }: &Window) -> Value {
    json!([corner, shape])
}

fn layer(Layer { binning, amplitude, repeats_input, activation, reversed }: &Layer) -> Value {
    json!([binning, amplitude, repeats_input, activation.map(|kind| kind.name()), reversed])
}

fn input(input: &Input) -> Value {
    let Input { encoding, window: place, resize, threshold, lit_surround, beam_waist } = input;
    let encoding = match encoding {
        Encoding::Amplitude => json!("amplitude"),
        Encoding::Intensity => json!("intensity"),
        Encoding::Phase(range) => json!({ "phase": range }),
        Encoding::None => Value::Null,
    };
    json!([encoding, window(place), *resize as u8, threshold, lit_surround, beam_waist])
}

/// Tells these masks in this network from any others.
pub fn design_checksum(Design { network, parameters }: &Design) -> String {
    let Network {
        pitch,
        pixels,
        samples_per_pixel,
        gaps,
        layers,
        skips,
        input: source,
        readout,
        plate,
        relief,
    } = network;
    let Readout { scheme, classes, detectors } = readout;
    checksum_of(&json!([
        [pitch, pixels, samples_per_pixel, gaps],
        Vec::from_iter(layers.iter().map(layer)),
        Vec::from_iter(skips.iter().map(|Skip { from, to }| [from, to])),
        input(source),
        [*scheme as u8, classes, Vec::from_iter(detectors.iter().map(window))],
        plate,
        relief,
        parameters.checksum(),
    ]))
}
