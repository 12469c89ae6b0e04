//! Each way in which a design can fail to work, with its reason and what mends it.

use super::Advice;
use crate::report::Dossier;
use crate::report::tables::{interval, limits, points};
use crate::score::Score;
use crate::stats::mean;
use crate::units::{Dimension, counted, show_share, significant};
use crate::verify::{FLAT_PIXELS, MAKEABLE_PARTS, THICK_RELIEF};

/// A field that overlaps the one that was meant by less is not that field (Maréchal's criterion).
const SAME_FIELD: f64 = 0.8;

/// With fewer images, a bad build passes too often by luck.
const FEWEST_IMAGES: usize = 20;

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
        let own =
            self.guessing().or_else(|| self.short_of_accuracy()).or_else(|| self.another_field());
        let own = Vec::from_iter(own.into_iter().chain(self.short_of_light()));
        let with_errors = match own.is_empty() {
            true => self.drowned().or_else(|| self.short_of_yield()).or_else(|| self.unproven()),
            false => self.drowned(),
        };
        let is_sound = own.is_empty() && with_errors.is_none();
        let as_built = self.another_part(is_sound).or_else(|| self.too_deep());
        own.into_iter().chain(with_errors).chain(as_built).collect()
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
        if guess.is_beaten_by(evaluation.score.accuracy) {
            let reason = format!(
                "There are too few test images to show that it beats guessing: {figures}. Give [data] more."
            );
            return failure(reason, []);
        }
        failure(format!("It is no better than guessing: {figures}."), self.better_design())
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
            && self.least_power().is_some_and(|least| least > power);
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
        failure(reason, self.stronger_source())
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
        let missing = |limit: Option<f64>, figure: fn(&Score) -> f64| {
            self.trials
                .iter()
                .filter(|score| limit.is_some_and(|limit| figure(score) < limit))
                .count()
        };
        if let Some(limit) = study.limits.efficiency
            && missing(Some(limit), |score| score.efficiency)
                > missing(study.limits.accuracy, |score| score.accuracy)
        {
            let reason = format!(
                "{outcome} Most of the others are short of light. {}",
                self.largest_sink(true)
            );
            return failure(reason, self.more_light(limit));
        }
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

    /// A study that is too small to say yes.
    fn unproven(&self) -> Option<Failure> {
        let study = &self.findings?.monte_carlo;
        let (what, keys) = if study.mean_accuracy_interval.is_none() {
            ("One build is".to_owned(), "tolerance.trials=30")
        } else if study.images < FEWEST_IMAGES.min(study.test_images) {
            (
                format!("With {} for each build, there are", counted(study.images, "image")),
                "tolerance.images=",
            )
        } else {
            return None;
        };
        let advice = self.advice("Run a larger study.".to_owned(), &[keys.to_owned()], false);
        failure(format!("{what} too few to tell the yield."), [advice])
    }

    /// Errors cost a deep relief more than a thin screen, so no study of screens vouches for it.
    fn too_deep(&self) -> Option<Failure> {
        let network = &self.design.network;
        let reason = "The reliefs are deep, and only thin layers were studied, so nothing shows that the real parts meet the limits.";
        let text = "Simulate the reliefs as they are built.".to_owned();
        failure(reason.to_owned(), [self.advice(text, &["optics.relief=".to_owned()], false)])
            .filter(|_| network.slices().is_none() && network.is_too_deep_for_thin())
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

    /// The parts as they can be made, where the study's model leaves something of them out. If the
    /// study `is_sound`, its builds must meet the limits with that loss too.
    fn another_part(&self, is_sound: bool) -> Option<Failure> {
        let (ladder, perfect) = (&self.verification?.ladder, &self.evaluation.score);
        let (accuracy, efficiency) = (ladder.expected_accuracy, ladder.expected_efficiency);
        let (merit, mut wanted) = (self.design.network.merit(), self.tolerance.limits);
        // A beam's trials are held against the perfect build, and the ladder against the ideal design.
        let rung = ladder.worst_beyond_study().filter(|_| self.guess.is_some());
        match self.guess {
            Some(_) => wanted = rung.map(|_| wanted.around(perfect))?,
            None => wanted.accuracy = wanted.accuracy.or(Some(SAME_FIELD)),
        }
        let meets = |score: &Score| {
            wanted.met_by(&Score {
                accuracy: score.accuracy * accuracy / perfect.accuracy,
                efficiency: score.efficiency * efficiency / perfect.efficiency,
                contrast: score.contrast,
                ..Score::default()
            })
        };
        let good = mean(self.trials.iter().map(|score| f64::from(meets(score))));
        let outcome = if wanted.met_by(perfect) && !meets(perfect) {
            format!(
                "even a perfect build reaches only {} {merit} and {} efficiency",
                show_share(accuracy),
                show_share(efficiency)
            )
        } else if is_sound && !self.trials.is_empty() && good < wanted.wanted_yield - 1e-12 {
            format!("only {} of the builds are good", Dimension::Ratio.show(good))
        } else {
            return None;
        };
        let part = match rung.map(|rung| rung.name.as_str()) {
            None => "Held against the ideal design's field,",
            Some(MAKEABLE_PARTS) => "Without the nonlinear steps, which no file can hold,",
            Some(THICK_RELIEF) => "Through the reliefs as they are built",
            Some(FLAT_PIXELS) => "With its pixels as flat squares",
            Some(_) => "With the heights that the files hold",
        };
        let reason = format!("{part} {outcome}; a good one has {}.", limits(&wanted, merit));
        failure(reason, rung.and_then(|rung| self.train_as_built(rung)))
    }
}
