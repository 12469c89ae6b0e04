//! What must be read before any number, and where the simulation may differ from the bench.

use crate::design::{Activation, Network};
use crate::report::Dossier;
use crate::units::{counted, show_length, show_share, significant};
use crate::verify::{MAKEABLE_PARTS, Verification};

fn of_model(network: &Network) -> Vec<String> {
    let mut caveats = Vec::new();
    if network.pitch < network.wavelength() {
        let index =
            network.plate.substance.map(|substance| substance.index).filter(|&index| index > 2.0);
        caveats.push(format!(
            "Pixels are {} of a wavelength wide. All figures come from scalar theory, which is only approximate for such pixels{}.",
            significant(network.pitch / network.wavelength(), 2),
            index.map_or(String::new(), |n| format!(", and more so at an index of {}", significant(n, 3)))
        ));
    }
    if network.layers.iter().any(|layer| layer.activation == Some(Activation::Photorefractive)) {
        let shortest = network.gaps[1..].iter().copied().fold(f64::MAX, f64::min);
        let fit = match shortest < 1e-3 {
            true => format!(", which would not fit a gap of {}", show_length(shortest)),
            false => String::new(),
        };
        caveats.push(format!("The photorefractive crystals are simulated as thin. Real ones are about 1 mm thick{fit}."));
    }
    if !network.skips.is_empty() {
        caveats.push("Each skip path is simulated with the main path's length and ideal splitters; how to fold it is left open.".to_owned());
    }
    caveats
}

impl Dossier<'_> {
    pub(super) fn cautions(&self) -> Vec<String> {
        let (network, verification) = (&self.design.network, self.verification);
        let mut warnings = Vec::from_iter(self.evaluation.warning());
        warnings.extend(verification.and_then(|verification| verification.withheld.clone()));
        warnings.extend(verification.and_then(Verification::warning));
        warnings.extend_from_slice(self.warnings);
        warnings.extend(self.rung(MAKEABLE_PARTS).map(|rung| {
            format!(
                "No file can hold this design's nonlinear steps. The layers alone give {} {}; every other figure holds only with those steps in place.",
                show_share(rung.accuracy),
                network.merit()
            )
        }));
        if network.slices().is_none() && network.is_too_deep_for_thin() {
            warnings.push("These reliefs are too deep to be taken as thin, so the figures that were simulated with thin layers are not those of the real part. Remove optics.relief to simulate that.".to_owned());
        }
        warnings
    }

    pub(super) fn caveats(&self) -> Vec<String> {
        let (network, mut caveats) = (&self.design.network, of_model(&self.design.network));
        let gaps = [
            (
                self.verification.is_some_and(|verification| !verification.ladder.settled),
                "The result was still changing at the finest sampling that was tried.",
            ),
            (
                self.findings.is_none(),
                "Errors of making and alignment are not counted; add [tolerance].",
            ),
            (
                network.depth().is_none() && self.verification.is_none(),
                "The layers are taken as thin; add [material] and [fabrication] to simulate the parts.",
            ),
            (
                network.classifies() && !self.tolerance.errors.has_noise(),
                "The detectors are taken to have no noise; give input.beam_power and tolerance.errors.detector_noise.",
            ),
        ];
        caveats.extend(gaps.iter().filter(|gap| gap.0).map(|gap| gap.1.to_owned()));
        let Some(findings) = self.findings else { return caveats };
        let (study, wanted) = (&findings.monte_carlo, self.tolerance.limits.wanted_yield);
        if study.good_share >= wanted && study.yield_interval[0] < wanted {
            caveats.push(format!(
                "With only {}, the true yield may be under the one that is asked for; raise tolerance.trials before you order.",
                counted(study.trials, "build")
            ));
        }
        caveats.extend(findings.budget.iter().filter(|budget| budget.lacks_images()).map(|budget| {
            format!(
                "The budget calls for {} test images and has {}, so it may be far too tight; give [data] more.",
                budget.images_wanted, budget.images
            )
        }));
        caveats
    }
}
