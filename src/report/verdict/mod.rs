//! Whether it will work, in plain words.

mod advice;
mod caveats;
mod failures;
mod findings;

pub use advice::Advice;

use super::Dossier;
use crate::light_budget::LightBudget;
use crate::verify::Rung;
use serde::Serialize;

/// The answer to "will it work?". For a beam, each accuracy is an overlap.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// Whether the limits are met with the wanted yield, by a design that clearly beats guessing, by
    /// a signal above the noise, and by the parts as they can be made.
    pub works: bool,
    /// Why not, in whole sentences.
    pub reasons: Vec<String>,
    pub advice: Vec<Advice>,
    /// Of a build without errors, as `evaluate` gives it.
    pub perfect_accuracy: f64,
    pub perfect_accuracy_interval: Option<[f64; 2]>,
    /// The mean over the builds, and never more than the perfect one's.
    pub accuracy: f64,
    /// At 95 %, for builds and images together.
    pub accuracy_interval: [f64; 2],
    /// What the figures rest on. Without a study there are no builds, and they are the perfect one's.
    pub images: usize,
    pub builds: usize,
    /// With `input.beam_power`: the mean on the true class's detector in the perfect build.
    pub detector_power_w: Option<f64>,
    /// That over the r.m.s. noise of a reading, where the study has noise.
    pub signal_to_noise: Option<f64>,
    /// The weakest source that meets the limits with the wanted yield.
    pub least_beam_power_w: Option<f64>,
    pub light: LightBudget,
    /// What the exported files will give: `accuracy`, or less where `verify` knows something of the
    /// parts that the study leaves out.
    pub expected_accuracy: f64,
    /// The same for the share of the light behind the object that reaches the right detector.
    pub expected_efficiency: f64,
    /// What must be read before any number.
    pub warnings: Vec<String>,
    /// Whole sentences: the answer, its reasons, and then the figures.
    pub findings: Vec<String>,
    /// Where the simulation may differ from the bench.
    pub caveats: Vec<String>,
}

impl Dossier<'_> {
    fn rung(&self, name: &str) -> Option<&Rung> {
        self.verification?.ladder.rungs.iter().find(|rung| rung.name == name)
    }

    fn detector_power(&self) -> Option<f64> {
        Some(self.tolerance.errors.beam_power? * self.light.delivered())
    }

    /// Of one reading: a camera's light is shared among its regions.
    fn signal_to_noise(&self) -> Option<f64> {
        let (errors, network) = (&self.tolerance.errors, &self.design.network);
        let watts = self.detector_power()? / network.readout.detectors_of(0).count() as f64;
        let noise = errors.noise_on(watts, network.wavelength());
        errors.has_noise().then(|| if watts > 0.0 { watts / noise } else { 0.0 })
    }

    /// The weakest source that meets the limits, with a signal that is not under the noise.
    fn least_power(&self) -> Option<f64> {
        let is_useful = self.guess?.is_beaten_by(self.evaluation.score.accuracy);
        let least = self.findings?.monte_carlo.least_beam_power_w.filter(|_| is_useful)?;
        // The ratio grows as the power, or with shot noise as its root.
        let (power, ratio) = (self.tolerance.errors.beam_power?, self.signal_to_noise()?);
        Some(least.max(power / ratio.min(ratio * ratio)))
    }

    /// The mean accuracy and its interval. Errors help only by luck, so neither exceeds the perfect build's.
    fn mean_accuracy(&self) -> (f64, [f64; 2]) {
        let perfect = self.evaluation.score.accuracy;
        let ends = self.evaluation.accuracy_interval.unwrap_or([perfect; 2]);
        let Some(study) = self.findings.map(|findings| &findings.monte_carlo) else {
            return (perfect, ends);
        };
        let [low, high] = study.mean_accuracy_interval.unwrap_or([0.0, ends[1]]);
        match study.mean_accuracy > perfect {
            true => (perfect, [low.min(ends[0]), high.min(ends[1])]),
            false => (study.mean_accuracy, [low, high]),
        }
    }

    /// The accuracy and the efficiency of the exported files, from the builds' mean `accuracy`.
    fn expected(&self, accuracy: f64) -> [f64; 2] {
        let study = self.findings.map(|findings| &findings.monte_carlo);
        let efficiency =
            study.map_or(self.evaluation.score.efficiency, |study| study.mean_efficiency);
        let Some(ladder) = self.verification.map(|verification| &verification.ladder) else {
            return [accuracy, efficiency];
        };
        // A beam's trials are held against the perfect build, and that against the ideal design.
        let accuracy = accuracy * if self.guess.is_some() { 1.0 } else { ladder.expected_accuracy };
        match ladder.worst_beyond_study() {
            Some(_) => {
                [accuracy.min(ladder.expected_accuracy), efficiency.min(ladder.expected_efficiency)]
            }
            None => [accuracy, efficiency],
        }
    }

    /// What the page opens with.
    pub fn verdict(&self) -> Verdict {
        let (failures, study) =
            (self.failures(), self.findings.map(|findings| &findings.monte_carlo));
        let (accuracy, accuracy_interval) = self.mean_accuracy();
        let [expected_accuracy, expected_efficiency] = self.expected(accuracy);
        let verdict = Verdict {
            works: failures.is_empty(),
            reasons: failures.iter().map(|failure| failure.reason.clone()).collect(),
            advice: failures.into_iter().flat_map(|failure| failure.advice).collect(),
            perfect_accuracy: self.evaluation.score.accuracy,
            perfect_accuracy_interval: self.evaluation.accuracy_interval,
            accuracy,
            accuracy_interval,
            images: self.evaluation.images,
            builds: study.map_or(0, |study| study.trials),
            detector_power_w: self.detector_power(),
            signal_to_noise: self.signal_to_noise(),
            least_beam_power_w: self.least_power(),
            light: self.light.clone(),
            expected_accuracy,
            expected_efficiency,
            warnings: self.cautions(),
            findings: Vec::new(),
            caveats: self.caveats(),
        };
        Verdict { findings: self.sentences(&verdict), ..verdict }
    }
}
