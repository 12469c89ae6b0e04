//! The one error model: what vaccinates training is what a study samples.

mod draw;
mod kind;
mod limits;

pub use draw::{Draw, LayerDraw, PixelError};
pub use kind::{ErrorKind, Target};

use crate::units::{Dimension, photon_energy, show_length, significant};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// How an error's size becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spread {
    /// Within ± the size.
    Uniform,
    /// With the size as its standard deviation, cut at four of them.
    Normal,
    /// The size itself.
    Fixed,
}

/// A direction across the beam.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    X,
    Y,
}

/// One error of one size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErrorSource {
    pub kind: ErrorKind,
    /// In SI, and growing with the harm: see [`ErrorKind::written`].
    pub size: f64,
    pub spread: Spread,
    /// The layers, gaps or skip paths that it touches, counted from 0; all of them without it.
    pub only: Option<Vec<usize>>,
    /// For an error with x and y parts, the only part that is drawn.
    pub axis: Option<Axis>,
    /// The distance over which roughness decorrelates to 1/e; one pixel without it.
    pub correlation: Option<f64>,
}

/// Every error of a build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorModel {
    pub sources: Vec<ErrorSource>,
    /// The source's power before the object, which noise is measured against.
    pub beam_power: Option<f64>,
}

impl Spread {
    pub const NAMES: [(&str, Self); 3] =
        [("uniform", Self::Uniform), ("normal", Self::Normal), ("fixed", Self::Fixed)];

    /// The largest value of an error of size 1.
    pub fn bound(self) -> f64 {
        if self == Self::Normal { 4.0 } else { 1.0 }
    }

    /// A value of an error of size 1.
    pub fn sample(self, random: &mut impl Rng) -> f64 {
        match self {
            Self::Uniform => random.random_range(-1.0..1.0),
            Self::Normal => random.sample::<f64, _>(rand_distr::StandardNormal).clamp(-4.0, 4.0),
            Self::Fixed => 1.0,
        }
    }
}

impl ErrorSource {
    /// The error as a bare value in a profile means it.
    pub fn new(kind: ErrorKind, size: f64) -> Self {
        let spread = if kind.is_signed() { Spread::Uniform } else { Spread::Fixed };
        Self { kind, size, spread, only: None, axis: None, correlation: None }
    }

    pub fn touches(&self, index: usize) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&index))
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { size: self.size * factor, ..self.clone() }
    }

    /// The size cut to two figures, as a drawing would give it.
    pub fn rounded_down(&self) -> Self {
        let unit = 10f64.powf(self.size.abs().log10().floor() - 1.0);
        let size = significant((self.size / unit * (1.0 + 1e-12)).trunc() * unit, 2);
        Self {
            size: size.parse().ok().filter(|size: &f64| size.is_finite()).unwrap_or(0.0),
            ..self.clone()
        }
    }

    /// Whether one build differs from the next.
    pub(crate) fn is_random(&self) -> bool {
        self.size != 0.0 && (self.spread != Spread::Fixed || self.kind.is_random())
    }

    /// As a profile gives it.
    fn as_toml(&self) -> String {
        let (kind, written) = (self.kind, self.kind.written(self.size));
        let size = match kind.dimension() {
            Dimension::Number => significant(written, 4),
            dimension => format!("\"{}\"", dimension.show(written)),
        };
        if *self == Self::new(kind, self.size) {
            return size;
        }
        let spread = Spread::NAMES.iter().filter(|name| name.1 == self.spread);
        let mut keys = vec![format!("size={size}")];
        keys.extend(spread.map(|name| format!("distribution=\"{}\"", name.0)));
        keys.extend(self.only.iter().map(|only| {
            format!("{}s={:?}", kind.target().noun(), Vec::from_iter(only.iter().map(|n| n + 1)))
        }));
        keys.extend(self.axis.map(|axis| format!("axis={}", serde_json::json!(axis))));
        keys.extend(self.correlation.map(|far| format!("correlation=\"{}\"", show_length(far))));
        format!("{{{}}}", keys.join(", "))
    }

    /// Such as `lateral` or `lateral x, layers 2 3`.
    pub fn label(&self) -> String {
        self.kind.name().to_owned() + &self.place()
    }

    /// Such as `sideways shift x, layers 2 3`.
    pub fn in_words(&self) -> String {
        self.kind.in_words().to_owned() + &self.place()
    }

    fn place(&self) -> String {
        let axis = self.axis.map_or("", |axis| if axis == Axis::X { " x" } else { " y" });
        let place = self.only.as_ref().map_or(String::new(), |only| {
            let numbers: Vec<String> = only.iter().map(|index| (index + 1).to_string()).collect();
            let plural = if only.len() == 1 { "" } else { "s" };
            format!(", {}{plural} {}", self.kind.target().noun(), numbers.join(" "))
        });
        format!("{axis}{place}")
    }

    /// Such as `±0.4 mm` or `σ = 0.1 rad`.
    pub fn show_size(&self) -> String {
        let size = self.kind.dimension().show(self.kind.written(self.size));
        match self.spread {
            Spread::Uniform if self.kind.is_signed() => format!("±{size}"),
            Spread::Uniform => format!("up to {size}"),
            Spread::Normal => format!("σ = {size}"),
            Spread::Fixed => size,
        }
    }
}

impl ErrorModel {
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// An error of `kind` and `size`, spread and placed as this model's first of that kind.
    pub(crate) fn source_like(&self, kind: ErrorKind, size: f64) -> ErrorSource {
        let known = self.sources.iter().find(|source| source.kind == kind);
        known.map_or(ErrorSource::new(kind, size), |source| ErrorSource { size, ..source.clone() })
    }

    /// As the value of `tolerance.errors` or `train.errors`.
    pub(crate) fn as_toml(&self) -> String {
        let of_kind = |&(name, kind): &(&str, ErrorKind)| {
            match &Vec::from_iter(self.sources.iter().filter(|source| source.kind == kind))[..] {
                [] => None,
                [one] => Some(format!("{name}={}", one.as_toml())),
                many => {
                    // A list holds only tables.
                    let tables = many.iter().map(|source| source.as_toml()).map(|value| {
                        if value.starts_with('{') { value } else { format!("{{size={value}}}") }
                    });
                    Some(format!("{name}=[{}]", Vec::from_iter(tables).join(", ")))
                }
            }
        };
        format!("{{{}}}", Vec::from_iter(ErrorKind::NAMES.iter().filter_map(of_kind)).join(", "))
    }

    pub(crate) fn has_noise(&self) -> bool {
        self.sources.iter().any(|source| source.kind.is_noise() && source.size != 0.0)
    }

    /// The r.m.s. noise of a reading of so many `watts`, with each noise at its full size.
    pub fn noise_on(&self, watts: f64, wavelength: f64) -> f64 {
        let variance = |source: &ErrorSource| match source.kind {
            ErrorKind::DetectorNoise => source.size.powi(2),
            ErrorKind::ShotNoise => watts * photon_energy(wavelength) * source.size.powi(2),
            _ => 0.0,
        };
        self.sources.iter().map(variance).sum::<f64>().sqrt()
    }

    /// The same power with other errors.
    pub fn with(&self, sources: impl IntoIterator<Item = ErrorSource>) -> Self {
        Self { sources: sources.into_iter().collect(), beam_power: self.beam_power }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        self.with(self.sources.iter().map(|source| source.scaled(factor)))
    }
}
