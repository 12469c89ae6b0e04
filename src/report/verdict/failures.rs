//! Each way in which a design can fail to work, with its reason and what mends it.

use super::Advice;
use crate::report::Dossier;
use crate::report::tables::{interval, limits, points};
use crate::score::Score;
use crate::units::{Dimension, counted, show_share, significant};
use crate::verify::{FLAT_PIXELS, MAKEABLE_PARTS, THICK_RELIEF};

/// A field that overlaps the one that was meant by less is not that field (Maréchal's criterion).
const SAME_FIELD: f64 = 0.8;

pub(super) struct Failure {
    pub reason: String,
    pub advice: Vec<Advice>,
}

fn failure(reason: String, advice: impl IntoIterator<Item = Advice>) -> Option<Failure> {
    Some(Failure { reason, advice: advice.into_iter().collect() })
}

impl Dossier<'_> {
    /// A design that fails without errors is not also blamed for failing with them.
    pub(super) fn failures(&self) -> Vec<Failure> {
        let own = self.guessing().or_else(|| self.short_of_accuracy());
        let own = Vec::from_iter(own.into_iter().chain(self.short_of_light()));
        let with_errors = match own.is_empty() {
            true => self.drowned().or_else(|| self.short_of_yield()),
            false => self.drowned(),
        };
        let elsewhere = [self.another_field(), self.another_part()];
        own.into_iter().chain(with_errors).chain(elsewhere.into_iter().flatten()).collect()
    }

    fn guessing(&self) -> Option<Failure> {
        let (guess, evaluation) = (self.guess?, self.evaluation);
        let ends = evaluation.accuracy_interval.filter(|ends| !guess.is_beaten_by(ends[0]))?;
        let figures = format!(
            "a perfect build scores {} (95 % interval: {}), and always answering \"{}\", the commonest class, scores {}",
            show_share(evaluation.score.accuracy),
            interval(ends),
            evaluation.class_names[guess.class],
            show_share(guess.accuracy)
        );
        let reason = match guess.is_beaten_by(evaluation.score.accuracy) {
            true => format!(
                "{} are too few to show that it beats guessing: {figures}.",
                counted(evaluation.images, "test image")
            ),
            false => format!("It is no better than guessing: {figures}."),
        };
        failure(reason, self.better_design())
    }

    fn short_of_accuracy(&self) -> Option<Failure> {
        let (score, wanted) = (&self.evaluation.score, self.tolerance.limits);
        let figures = [
            (self.design.network.merit(), score.accuracy, wanted.accuracy),
            ("contrast", score.contrast, wanted.contrast),
        ];
        let missed = |(name, value, limit): (&str, f64, Option<f64>)| {
            let limit = limit.filter(|limit| value < limit - 1e-12)?;
            Some(format!("{} {name}, under the limit of {}", show_share(value), show_share(limit)))
        };
        let missed = figures.into_iter().find_map(missed)?;
        failure(format!("Even a perfect build reaches only {missed}."), self.better_design())
    }

    fn short_of_light(&self) -> Option<Failure> {
        let efficiency = self.evaluation.score.efficiency;
        let limit = self.tolerance.limits.efficiency.filter(|limit| efficiency < limit - 1e-12)?;
        let reason = format!(
            "Even a perfect build has an efficiency of only {}, under the limit of {}. {}",
            show_share(efficiency),
            show_share(limit),
            self.largest_sink(true)
        );
        failure(reason, self.more_light(limit))
    }

    /// The signal is under the noise, or too near it for the yield.
    fn drowned(&self) -> Option<Failure> {
        let (ratio, study) = (self.signal_to_noise()?, &self.findings?.monte_carlo);
        let (power, watts) =
            (self.tolerance.errors.beam_power?, |watts| Dimension::Power.show(watts));
        let is_weak = study.good_share < study.limits.wanted_yield
            && study.least_beam_power_w.is_some_and(|least| least > power);
        if ratio >= 1.0 && !is_weak {
            return None;
        }
        let reason = format!(
            "The signal is {} the detectors' noise: a source of {} puts {} on the right detector, for a signal-to-noise ratio of {}. {}",
            if ratio < 1.0 { "under" } else { "too near" },
            watts(power),
            watts(self.detector_power()?),
            significant(ratio, 2),
            self.largest_sink(false)
        );
        failure(reason, self.stronger_source(ratio))
    }

    fn short_of_yield(&self) -> Option<Failure> {
        let (findings, merit) = (self.findings?, self.design.network.merit());
        let study = &findings.monte_carlo;
        let is_guessing = self.guess.is_some_and(|guess| !guess.is_beaten_by(study.mean_accuracy));
        let outcome = match study.good_share >= study.limits.wanted_yield - 1e-12 {
            true if !is_guessing => return None,
            true => format!(
                "With its errors it is no better than guessing, at {}.",
                show_share(study.mean_accuracy)
            ),
            false => format!(
                "Only {} of the builds reach {}, and the profile asks for {}.",
                Dimension::Ratio.show(study.good_share),
                limits(&study.limits, merit),
                Dimension::Ratio.show(study.limits.wanted_yield)
            ),
        };
        let worst = findings.sensitivity.iter().flat_map(|ranked| ranked.errors.first());
        let blame = worst.map(|effect| {
            let (error, cost) = (&effect.error, points(-effect.accuracy_loss));
            format!(
                " The error most to blame is {} of {}, at {cost} points.",
                error.in_words(),
                error.show_size()
            )
        });
        failure(outcome + &String::from_iter(blame), self.against_errors(findings))
    }

    /// Masks for a beam that only their author's simulator turns into the field that was meant.
    fn another_field(&self) -> Option<Failure> {
        let diagnosis = self.evaluation.diagnosis.as_ref().filter(|_| self.guess.is_none())?;
        let shortcut =
            diagnosis.shortcuts.first().filter(|_| diagnosis.imported_accuracy < SAME_FIELD)?;
        failure(
            format!(
                "The masks rely on {}, and no bench does that. Design them again in open space.",
                shortcut.name
            ),
            [],
        )
    }

    /// The parts as they can be made, where the study's model leaves something of them out.
    fn another_part(&self) -> Option<Failure> {
        let (ladder, perfect) = (&self.verification?.ladder, &self.evaluation.score);
        let (accuracy, efficiency) = (ladder.expected_accuracy, ladder.expected_efficiency);
        let (merit, mut wanted) = (self.design.network.merit(), self.tolerance.limits);
        if self.guess.is_none() {
            // A beam's trials are held against the perfect build, and the ladder against the ideal design.
            let least = wanted.accuracy.get_or_insert(SAME_FIELD);
            let reason = format!(
                "As built, the field overlaps the ideal design's by only {}, under the limit of {}; most is lost to \"{}\".",
                show_share(accuracy),
                show_share(*least),
                ladder.costliest.as_deref()?
            );
            return failure(reason, []).filter(|_| accuracy < *least);
        }
        let (rung, wanted) = (ladder.worst_beyond_study()?, wanted.around(perfect));
        if wanted.met_by(&Score { accuracy, efficiency, ..perfect.clone() })
            || !wanted.met_by(perfect)
        {
            return None;
        }
        let part = match rung.name.as_str() {
            MAKEABLE_PARTS => "Without the nonlinear steps, which no file can hold,",
            THICK_RELIEF => "Through the reliefs as they are built",
            FLAT_PIXELS => "With its pixels as flat squares",
            _ => "With the heights that the files hold",
        };
        let reason = format!(
            "{part} even a perfect build reaches only {} {merit} and {} efficiency, and a good one has {}.",
            show_share(accuracy),
            show_share(efficiency),
            limits(&wanted, merit)
        );
        failure(reason, self.train_as_built(rung))
    }
}
