//! The verdict's figures in sentences.

use super::Verdict;
use super::advice::{NOTABLE, remedy};
use crate::design::errors::ErrorSource;
use crate::light_budget::Sink;
use crate::report::Dossier;
use crate::report::tables::{
    budget_outcome, effort, interval, limits, points, watts_between, with_interval,
};
use crate::tolerance::{Findings, Limits};
use crate::units::{Dimension, counted, show_share, significant};
use crate::verify::NO_LOSS;

/// Such as "63 %" or "1/270".
fn part(share: f64) -> String {
    match share < 0.1 && share > 0.0 {
        true => format!("1/{}", significant(share.recip(), 2)),
        false => format!("{} %", significant(100.0 * share, 2)),
    }
}

impl Dossier<'_> {
    /// What takes most of the source's light, or of the light that is `past_object`.
    pub(super) fn largest_sink(&self, past_object: bool) -> String {
        let sinks = self.light.sinks();
        let (sink, passed) = sinks[usize::from(past_object && sinks[0].0 == Sink::Object)];
        let passed = part(passed);
        match sink {
            Sink::Object => format!(
                "The largest loss is at the input, which passes {passed}; a beam that just covers the object (input.beam_waist) wastes less."
            ),
            Sink::Material => format!(
                "The largest loss is in the material, which passes {passed}; a clearer one, a thinner base or fewer layers would pass more."
            ),
            Sink::Stray if self.design.network.classifies() => format!(
                "The largest loss is light that misses a layer or the right detector, which leaves {passed}; train.efficiency gathers it."
            ),
            Sink::Stray => format!(
                "The largest loss is light that misses a layer or the region, which leaves {passed}."
            ),
        }
    }

    fn accuracy_finding(&self, verdict: &Verdict) -> String {
        let perfect = with_interval(verdict.perfect_accuracy, verdict.perfect_accuracy_interval);
        let mean = with_interval(verdict.accuracy, Some(verdict.accuracy_interval));
        let (expected, images) =
            (show_share(verdict.expected_accuracy), counted(verdict.images, "test image"));
        let is_less = verdict.expected_accuracy < verdict.accuracy - NO_LOSS;
        match (self.findings.map(|findings| effort(&findings.monte_carlo)), self.guess) {
            (Some(effort), Some(_)) if is_less => format!(
                "Expect at most {expected} accuracy of the exported parts. The study's simpler model gives {mean}, from {effort}, and {perfect} for a perfect build."
            ),
            (Some(effort), Some(_)) => format!(
                "Expect an accuracy of {mean} as built, from {effort}. A perfect build reaches {perfect}."
            ),
            (None, Some(_)) if is_less => format!(
                "Expect at most {expected} accuracy of the exported parts. The profile's simpler model gives {perfect}, on {images}."
            ),
            (None, Some(_)) => {
                format!("Expect an accuracy of {perfect} of a perfect build, on {images}.")
            }
            (Some(effort), None) => format!(
                "Expect {expected} overlap with the ideal design's field. Errors alone leave {mean}, from {effort}."
            ),
            (None, None) => format!("Expect {expected} overlap with the ideal design's field."),
        }
    }

    fn light_finding(&self, verdict: &Verdict) -> String {
        let place = if self.guess.is_some() { "on the right detector" } else { "in the region" };
        let ends = Some(self.light.interval).filter(|ends| ends[0] < ends[1]);
        let mut text = format!(
            "A perfect build puts {} of the source's power {place}",
            with_interval(self.light.delivered(), ends)
        );
        if let Some((watts, source)) =
            verdict.detector_power_w.zip(self.tolerance.errors.beam_power)
        {
            let between =
                ends.map(|ends| format!(" ({})", watts_between(ends.map(|end| end * source))));
            text += &format!(": {}{}", watts_between([watts; 2]), between.unwrap_or_default());
        }
        text.extend(verdict.signal_to_noise.map(|ratio| {
            format!(", for a signal-to-noise ratio of {} in each reading", significant(ratio, 2))
        }));
        text += ".";
        text.extend(verdict.least_beam_power_w.map(|least| {
            format!(" The least source that meets the limits is {}.", watts_between([least; 2]))
        }));
        let sink = self.largest_sink(false);
        if self.light.delivered() < 0.5
            && !verdict.reasons.iter().any(|reason| reason.contains(&sink))
        {
            text += &format!(" {sink}");
        }
        text
    }

    /// What the part costs against the thin, lossless model that papers use, if that is much.
    fn realism_finding(&self) -> Option<String> {
        let (ideal, ladder) = (self.rung("ideal")?, &self.verification?.ladder);
        let lost =
            Some(ideal.accuracy - ladder.expected_accuracy).filter(|&lost| lost > NOTABLE)?;
        Some(format!(
            "Against thin, lossless layers, the real parts change the {} by {} points, most of it by \"{}\".",
            self.design.network.merit(),
            points(-lost),
            ladder.costliest.as_ref()?
        ))
    }

    fn study_findings(&self, findings: &Findings) -> Vec<String> {
        let (study, merit) = (&findings.monte_carlo, self.design.network.merit());
        let mut lines = vec![format!(
            "Yield: {} of the builds {} (95 % interval: {}).",
            Dimension::Ratio.show(study.good_share),
            match self.tolerance.limits {
                Limits { accuracy: None, efficiency: None, contrast: None, .. } =>
                    "stay within 2 points of a perfect one".to_owned(),
                _ => format!("reach {}", limits(&study.limits, merit)),
            },
            interval(study.yield_interval_with_images)
        )];
        let allowed = |error: &ErrorSource| {
            let budget = findings.budget.as_ref().filter(|budget| budget.confirmed)?;
            budget.tolerances.iter().find(|allowed| allowed.label() == error.label())
        };
        let worst = findings.sensitivity.iter().flat_map(|ranked| ranked.errors.iter().take(3));
        for (rank, effect) in ["most", "second most", "third most"].into_iter().zip(worst) {
            let error = &effect.error;
            let budget = allowed(error)
                .map_or(String::new(), |most| format!(" The budget allows {}.", most.show_size()));
            let (cost, advice) = match effect.accuracy_loss > NO_LOSS {
                true => (
                    format!("at {} points", points(-effect.accuracy_loss)),
                    format!(" To lessen it, {}.", remedy(error.kind)),
                ),
                false => (format!("though no loss of {merit} shows"), String::new()),
            };
            lines.push(format!(
                "The error that matters {rank} is {} of {}, {cost}.{budget}{advice}",
                error.in_words(),
                error.show_size()
            ));
        }
        let unmet = findings.budget.iter().filter(|budget| !budget.confirmed);
        lines.extend(unmet.map(|budget| budget_outcome(budget, merit) + "."));
        lines
    }

    /// The answer, its reasons, and then the figures.
    pub(super) fn sentences(&self, verdict: &Verdict) -> Vec<String> {
        let answer = match (verdict.works, self.findings) {
            (true, Some(_)) => "Yes: it works with these errors.",
            (true, None) => "Yes: it works, if it is built without errors.",
            (false, _) => "No: it will not work as it stands.",
        };
        let mut lines = [&[answer.to_owned()], &verdict.reasons[..]].concat();
        lines.extend([self.accuracy_finding(verdict), self.light_finding(verdict)]);
        lines.extend(self.realism_finding());
        lines.extend(self.findings.into_iter().flat_map(|findings| self.study_findings(findings)));
        lines
    }
}
