//! How large an error can be before its model stops being true.

use super::{Axis, ErrorKind, ErrorModel, ErrorSource, Spread};
use crate::design::Network;
use crate::process::{Body, Steps};
use crate::units::show_length;

impl ErrorSource {
    fn bound(&self) -> f64 {
        self.size.abs() * self.spread.bound()
    }

    /// What the design lacks for this error to mean anything.
    fn needs(&self, network: &Network, power: Option<f64>) -> Option<String> {
        use ErrorKind::*;
        let plate = &network.plate;
        let etched = matches!((plate.body, plate.steps), (Some(Body::Wafer(_)), Steps::Levels(n)) if n.is_power_of_two());
        let (count, noun) = (self.kind.target().count(network), self.kind.target().noun());
        let need = match self.kind {
            Height | Roughness | Index if plate.substance.is_none() => {
                "needs a [material]; add one, or use phase"
            }
            Base if plate.body.is_none() => "needs a base; add [fabrication], or remove this error",
            EtchDepth | Overlay if !etched => "needs fabrication.process = \"binary-masks\"",
            DetectorNoise | ShotNoise if !network.classifies() => {
                "needs a classifier; remove this error"
            }
            DetectorNoise | ShotNoise if power.is_none() => {
                "needs the source's power; add beam_power = \"1 mW\" under [input]"
            }
            SkipLateral | SkipLength if count == 0 => "needs skip paths; remove this error",
            _ if self.only.iter().flatten().any(|&index| index >= count) => {
                return Some(format!(
                    "names a {noun} that does not exist; count them from 1 to {count}"
                ));
            }
            _ => return None,
        };
        Some(need.to_owned())
    }

    /// The largest value that the model holds for, and why.
    fn limit(&self, network: &Network) -> Option<(f64, &'static str)> {
        use ErrorKind::*;
        let half_aperture = network.pitch * network.pixels[0].max(network.pixels[1]) as f64 / 2.0;
        let plate = &network.plate;
        Some(match self.kind {
            Lateral | InputLateral | DetectorLateral | SkipLateral | Overlay => {
                (half_aperture, "half the aperture")
            }
            ChainedLateral => {
                (half_aperture / self.targets(network).len() as f64, "half the aperture, in all")
            }
            Rotation => {
                (10f64.to_radians(), "pixels are weighted as if their edges stayed upright")
            }
            Tilt => {
                // Foreshortening would move the rim by a tenth of a pixel.
                let foreshortened = (0.2 * network.pitch / half_aperture).sqrt();
                (foreshortened.min(5f64.to_radians()), "a tilted layer is not foreshortened")
            }
            HeightScale | EtchDepth => (0.5, "half the depth"),
            Shrinkage => (0.1, "the aperture does not shrink with the pixels"),
            Rounding => (network.pitch / 2.0, "the slopes of two walls would meet"),
            DeadPixels | FillFactor => (1.0, "the whole area"),
            Index => ((plate.substance?.index - plate.ambient) / 2.0, "half the index contrast"),
            Base => (plate.base(), "the whole base"),
            Wavelength => (0.1 * network.wavelength(), "dispersion is taken as linear"),
            BeamAngle => {
                let sampled = network.wavelength() / plate.ambient / (4.0 * network.pitch);
                (sampled.min(0.35).asin(), "the pixels must sample the beam's slope")
            }
            SkipLength => (
                network.gaps[1..].iter().copied().fold(f64::INFINITY, f64::min) / 2.0,
                "half a gap",
            ),
            _ => return None,
        })
    }

    /// How much of the air in `gap` this error can take away.
    fn closes(&self, network: &Network, gap: usize) -> f64 {
        use ErrorKind::*;
        let targets = self.targets(network);
        let (behind, ahead) = (network.in_contact_with(gap), network.in_contact_with(gap + 1));
        let layers_in = |planes: &std::ops::Range<usize>| {
            targets.iter().filter(|&&l| planes.contains(&(l + 1))).count()
        };
        let open = network.gaps[gap] > 0.0;
        // The number of drawn values that shorten the gap when they are positive, and when negative.
        let (positive, negative) = match self.kind {
            Axial if open => (layers_in(&behind), layers_in(&ahead)),
            Gap => (0, usize::from(targets.contains(&gap))),
            InputAxial if open => (usize::from(behind.contains(&0)), 0),
            DetectorAxial if open => (0, usize::from(ahead.contains(&network.gaps.len()))),
            Base => (network.bases_in(gap).filter(|layer| targets.contains(layer)).count(), 0),
            Tilt => {
                let sag = network.pitch * (network.pixels[0] + network.pixels[1]) as f64 / 2.0;
                return layers_in(&(gap..gap + 2)) as f64 * sag * self.bound();
            }
            _ => (0, 0),
        };
        match self.spread {
            Spread::Fixed => self.size * (positive as f64 - negative as f64),
            _ => self.bound() * (positive + negative) as f64,
        }
    }
}

impl ErrorModel {
    /// The largest value that `source` and the others of its kind can add up to in one place.
    fn combined_bound(&self, source: &ErrorSource, network: &Network) -> f64 {
        let places = (0..source.kind.target().count(network))
            .flat_map(|index| [Axis::X, Axis::Y].map(|axis| (index, axis)));
        let acts = |source: &ErrorSource, (index, axis): (usize, Axis)| {
            source.touches(index) && source.axis.is_none_or(|own| own == axis)
        };
        let sum = |place| {
            let twins = self.sources.iter().filter(|s| s.kind == source.kind && acts(s, place));
            twins.map(ErrorSource::bound).sum()
        };
        places.filter(|&place| acts(source, place)).map(sum).fold(0.0, f64::max)
    }

    /// Refuses an error that the design cannot have or that is too large for its model, with the
    /// kind to blame and the remedy.
    pub fn check(&self, network: &Network) -> Result<(), (ErrorKind, String)> {
        for source in &self.sources {
            let kind = source.kind;
            if let Some(need) = source.needs(network, self.beam_power) {
                return Err((kind, need));
            }
            let bound = self.combined_bound(source, network);
            if let Some((limit, reason)) =
                source.limit(network).filter(|limit| bound > limit.0 * (1.0 + 1e-9))
            {
                let most = source.scaled(limit / bound).show_size();
                let others =
                    if bound > source.bound() { " with the others of its kind" } else { "" };
                return Err((
                    kind,
                    format!(
                        "{}{others} is too large for its model ({reason}); use {most} at most",
                        source.show_size()
                    ),
                ));
            }
        }
        for gap in 0..network.gaps.len() {
            let shares =
                self.sources.iter().map(|source| (source.closes(network, gap), source.kind));
            let closed: f64 = shares.clone().map(|share| share.0).sum();
            let worst = shares.max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, kind)) = worst.filter(|_| closed > 0.0 && closed >= network.air(gap)) {
                let (closed, air) = (show_length(closed), show_length(network.air(gap)));
                let remedy = "make the error smaller, or name only layers that have room";
                return Err((
                    kind,
                    format!(
                        "can take {closed} from gap {}, which has {air} of air; {remedy}",
                        gap + 1
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The largest factor up to `most` by which every error can be scaled and still be modelled.
    pub fn largest_scale(&self, network: &Network, most: f64) -> f64 {
        let holds = |scale: f64| self.scaled(scale).check(network).is_ok();
        if holds(most) {
            return most;
        }
        let halve = |(low, high): (f64, f64), _| match (low + high) / 2.0 {
            middle if holds(middle) => (middle, high),
            middle => (low, middle),
        };
        (0..40).fold((0.0, most), halve).0
    }
}
