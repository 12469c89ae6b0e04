//! The kinds of error, with their names and units.

use crate::design::Network;
use crate::units::Dimension;
use serde::{Deserialize, Serialize};

/// What gets a value of its own in each trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Layer,
    Gap,
    Skip,
    /// The set-up as a whole.
    Bench,
}

impl Target {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Layer => "layer",
            Self::Gap => "gap",
            Self::Skip => "skip",
            Self::Bench => "bench",
        }
    }

    pub fn count(self, network: &Network) -> usize {
        match self {
            Self::Layer => network.layers.len(),
            Self::Gap => network.gaps.len(),
            Self::Skip => network.skips.len(),
            Self::Bench => 1,
        }
    }
}

macro_rules! kinds {
    ($($kind:ident: $name:literal, $dimension:ident, $target:ident, $words:literal, $meaning:literal;)*) => {
        /// Something that differs between the design and a build.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum ErrorKind {
            $(#[doc = $meaning] #[serde(rename = $name)] $kind,)*
        }

        impl ErrorKind {
            pub const NAMES: &[(&str, Self)] = &[$(($name, Self::$kind),)*];

            fn facts(self) -> (&'static str, Dimension, Target, [&'static str; 2]) {
                match self {
                    $(Self::$kind => ($name, Dimension::$dimension, Target::$target, [$words, $meaning]),)*
                }
            }
        }
    };
}

kinds! {
    Lateral: "lateral", Length, Layer, "sideways shift", "position of each layer across the beam, in x and in y";
    ChainedLateral: "chained_lateral", Length, Layer, "shift from the layer before", "position of each layer across the beam against the one before, in x and in y";
    Axial: "axial", Length, Layer, "shift along the beam", "position of each layer along the beam";
    Gap: "gap", Length, Gap, "spacer error", "length of each spacer";
    Rotation: "rotation", Angle, Layer, "rotation", "rotation of each layer about the beam";
    Tilt: "tilt", Angle, Layer, "tilt", "tilt of each layer, along x and along y";
    InputLateral: "input_lateral", Length, Bench, "sideways shift of the input", "position of the input across the beam";
    InputAxial: "input_axial", Length, Bench, "axial shift of the input", "position of the input along the beam";
    DetectorLateral: "detector_lateral", Length, Bench, "sideways shift of the detectors", "position of the detectors across the beam";
    DetectorAxial: "detector_axial", Length, Bench, "axial shift of the detectors", "position of the detectors along the beam";
    Phase: "phase", Angle, Layer, "phase error", "phase of each pixel";
    Height: "height", Length, Layer, "height error", "height of each pixel";
    Roughness: "roughness", Length, Layer, "roughness", "r.m.s. roughness of the relief";
    HeightScale: "height_scale", Ratio, Layer, "error of the height scale", "scale of all heights of a layer";
    Shrinkage: "shrinkage", Ratio, Layer, "shrinkage", "shrinkage of each layer's pitch";
    Rounding: "rounding", Length, Layer, "rounding of the walls", "half-width of the slope that replaces each wall";
    DeadPixels: "dead_pixels", Ratio, Layer, "dead pixels", "share of the pixels stuck at zero phase";
    FillFactor: "fill_factor", Ratio, Layer, "fill factor", "share of each pixel that modulates the light";
    EtchDepth: "etch_depth", Ratio, Layer, "etch depth error", "depth of each etch";
    Overlay: "overlay", Length, Layer, "overlay error", "position of each etch mask against the first, in x and in y";
    Index: "index", Number, Layer, "index error", "refractive index of the material";
    Base: "base", Length, Layer, "base thickness error", "thickness of each base or wafer";
    Wavelength: "wavelength", Length, Bench, "wavelength error", "wavelength of the source";
    BeamAngle: "beam_angle", Angle, Bench, "beam angle", "direction of the beam, in x and in y";
    DetectorNoise: "detector_noise", Power, Bench, "detector noise", "r.m.s. noise of each detector reading";
    ShotNoise: "shot_noise", Time, Bench, "shot noise", "time over which each detector counts photons";
    SkipLateral: "skip_lateral", Length, Skip, "sideways shift of skip paths", "alignment of each skip path, in x and in y";
    SkipLength: "skip_length", Length, Skip, "length error of skip paths", "length of each skip path against the main path";
}

impl ErrorKind {
    /// The key in a profile.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub fn dimension(self) -> Dimension {
        self.facts().1
    }

    pub fn target(self) -> Target {
        self.facts().2
    }

    /// What is toleranced, in a machinist's words.
    pub(crate) fn meaning(self) -> &'static str {
        self.facts().3[1]
    }

    /// What a plot or a sentence calls it.
    pub(crate) fn in_words(self) -> &'static str {
        self.facts().3[0]
    }

    /// Whether it is the detectors' noise, which more light mends.
    pub(crate) fn is_noise(self) -> bool {
        matches!(self, Self::DetectorNoise | Self::ShotNoise)
    }

    /// Whether it can go either way. The rest are amounts, and a bare value is that amount.
    pub(crate) fn is_signed(self) -> bool {
        use ErrorKind::*;
        !matches!(self, Roughness | Rounding | DeadPixels | FillFactor | DetectorNoise | ShotNoise)
    }

    /// Whether builds differ even when its size is fixed.
    pub(crate) fn is_random(self) -> bool {
        matches!(self, Self::Roughness | Self::DeadPixels) || self.is_noise()
    }

    /// Whether it has an x part and a y part.
    pub(crate) fn has_axes(self) -> bool {
        use ErrorKind::*;
        matches!(
            self,
            Lateral
                | ChainedLateral
                | Tilt
                | InputLateral
                | DetectorLateral
                | Overlay
                | BeamAngle
                | SkipLateral
        )
    }

    /// A size as a profile writes it. Inside, every size is zero for a perfect build, so that it
    /// can be scaled: a fill factor is held as the area lost, and a counting time t as 1 / √t.
    pub fn written(self, size: f64) -> f64 {
        match self {
            Self::FillFactor => 1.0 - size,
            Self::ShotNoise => size.powi(-2),
            _ => size,
        }
    }

    /// The inverse of [`written`](Self::written).
    pub fn size_of(self, written: f64) -> f64 {
        match self {
            Self::FillFactor => 1.0 - written,
            Self::ShotNoise => written.powf(-0.5),
            _ => written,
        }
    }
}
