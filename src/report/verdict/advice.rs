//! For each cause of a failure, the command that mends it.

use crate::design::errors::{ErrorKind, ErrorModel, ErrorSource};
use crate::light_budget::Sink;
use crate::process::Steps;
use crate::report::Dossier;
use crate::report::tables::points;
use crate::tolerance::Findings;
use crate::units::{Dimension, significant};
use crate::verify::{MAKEABLE_PARTS, QUANTISATION, Rung, THICK_RELIEF};
use serde::Serialize;

/// Fewer steps than this seldom finish a training.
const ENOUGH_STEPS: usize = 1500;
/// A loss of accuracy that is worth naming a cause for.
pub(super) const NOTABLE: f64 = 0.01;
/// Where no source meets the limits, one this far above the noise shows what else is wrong.
const CLEAR_SIGNAL: f64 = 100.0;

/// One way to mend a failure.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// Whole sentences: what is wrong, and what the command does about it.
    pub text: String,
    /// What follows `d2fab`. It has no `--out`.
    pub arguments: Vec<String>,
    /// The same as a shell takes it.
    pub command: String,
}

/// What helps against an error, besides a tighter tolerance.
pub(super) fn remedy(kind: ErrorKind) -> &'static str {
    use ErrorKind::*;
    match kind {
        Lateral | ChainedLateral | InputLateral | Rotation => {
            "align on dowels or marks, or train with it in [train.errors]"
        }
        Axial | Gap | InputAxial | Tilt | Base => {
            "measure each spacer and base, or train with it in [train.errors]"
        }
        DetectorLateral | DetectorAxial | BeamAngle => {
            "put the detectors on a stage: see [tolerance.compensators]"
        }
        Phase | Height | Roughness | DeadPixels => {
            "use a finer process, or train with it in [train.errors]"
        }
        Rounding | FillFactor | Overlay => "use larger pixels, or raise train.smoothness",
        HeightScale | EtchDepth | Shrinkage => "calibrate the process on a test part first",
        Index => "measure the index of the very batch, and put it in [material]",
        Wavelength => "measure the source, or train with it in [train.errors]",
        DetectorNoise | ShotNoise => "use more power, or raise train.efficiency",
        SkipLateral | SkipLength => "stabilise the skip paths as an interferometer's arms",
    }
}

impl Dossier<'_> {
    pub(super) fn advice(&self, text: String, keys: &[String], retrains: bool) -> Advice {
        let as_built = self.train.filter(|train| retrains && !train.for_process);
        let keys = Vec::from_iter(
            keys.iter().cloned().chain(as_built.map(|_| "train.for_process=true".into())),
        );
        let key = |assignment: &String| assignment.split('=').next().map(str::to_owned);
        let stands = |given: &&String| keys.iter().all(|new| key(new) != key(given));
        let mut arguments = vec!["run".to_owned(), self.path.display().to_string()];
        let assignments = self.overrides.iter().filter(stands).chain(&keys);
        arguments.extend(assignments.flat_map(|one| ["--set".to_owned(), one.clone()]));
        let design =
            if retrains { Some("--retrain") } else { self.is_outdated.then_some("--keep-design") };
        arguments.extend(design.map(str::to_owned));
        let quoted = arguments.iter().map(|word| shlex::try_quote(word).unwrap_or(word.into()));
        Advice { text, command: format!("d2fab {}", Vec::from_iter(quoted).join(" ")), arguments }
    }

    /// For a perfect build that is not accurate enough.
    pub(super) fn better_design(&self) -> Option<Advice> {
        let retrain = |text: &str, keys: &[String]| Some(self.advice(text.to_owned(), keys, true));
        let Some(train) = self.train.filter(|_| self.design.network.classifies()) else {
            return retrain(
                "The masks were made in another simulator. Train on from them in real physics.",
                &["train.epochs=5".to_owned()],
            )
            .filter(|_| self.design.network.classifies());
        };
        if self.is_outdated || !train.for_process {
            return retrain(
                "The masks were not trained for the part as it is built. Train them for it.",
                &[],
            );
        }
        let rounding = self.rung(QUANTISATION).filter(|rung| rung.change < -NOTABLE);
        let is_thin = self.design.network.slices().is_none();
        if let (Some(rung), Steps::Levels(levels), true) =
            (rounding, self.design.network.plate.steps, is_thin)
        {
            let text = format!(
                "So few levels change the accuracy by {} points. Use twice as many.",
                points(rung.change)
            );
            return retrain(&text, &[format!("fabrication.levels={}", 2 * levels)]);
        }
        let steps = self.training_images.div_ceil(train.batch).max(1);
        let epochs = (3 * train.epochs).max(ENOUGH_STEPS.div_ceil(steps));
        let mut keys = vec![format!("train.epochs={epochs}")];
        let usual = crate::train::TrainSettings::default().learning_rate;
        keys.extend(
            (train.learning_rate > 2.0 * usual).then(|| format!("train.learning_rate={usual}")),
        );
        retrain(
            "Training fell short. Train for longer; if that is not enough, add layers or images.",
            &keys,
        )
    }

    /// For a design that puts less than the `wanted` efficiency on the right detector.
    pub(super) fn more_light(&self, wanted: f64) -> Option<Advice> {
        let plate = &self.design.network.plate;
        if plate.bare_faces && self.light.sinks()[0].0 == Sink::Material {
            let text = "The bare faces reflect much of the light. Coat them.".to_owned();
            return Some(self.advice(
                text,
                &["fabrication.coated=true".to_owned()],
                self.train.is_some(),
            ));
        }
        let weight = self.train.map_or(0.0, |train| 3.0 * train.loss.efficiency).max(0.5);
        let keys = [
            format!("train.efficiency={}", significant(weight, 2)),
            format!("train.efficiency_goal={}", significant((2.0 * wanted).min(1.0), 2)),
        ];
        let text = "Training can gather the light that misses the detector, at some cost in accuracy. Larger detectors or more layers gather more.";
        self.design.network.classifies().then(|| self.advice(text.to_owned(), &keys, true))
    }

    /// The key for a source of twice the least power, or else of one that leaves the noise far behind.
    fn stronger_key(&self) -> Option<String> {
        let ratio = self.signal_to_noise().filter(|&ratio| ratio < CLEAR_SIGNAL)?;
        let clear = self.tolerance.errors.beam_power? * CLEAR_SIGNAL / ratio;
        let watts = self.least_power().map_or(clear, |least| 2.0 * least);
        let watts = significant(watts, 2).parse().ok().filter(|watts: &f64| watts.is_finite())?;
        Some(format!(
            "input.beam_power={}",
            Dimension::Power.show(watts).replace(' ', "").replace('µ', "u")
        ))
    }

    /// For noise that drowns the signal.
    pub(super) fn stronger_source(&self) -> Option<Advice> {
        let text = "There is too little light for the detectors' noise. Use a stronger source, or quieter detectors.";
        Some(self.advice(text.to_owned(), &[self.stronger_key()?], false))
    }

    /// For errors that cost too much: tighter tolerances, or a design that bears them.
    pub(super) fn against_errors(&self, findings: &Findings) -> Vec<Advice> {
        let (study, errors) = (&findings.monte_carlo, &self.tolerance.errors);
        let tighter = match findings.budget.as_ref().filter(|budget| budget.confirmed) {
            Some(budget) => {
                ("Hold the parts to the budget.".to_owned(), errors.with(budget.tolerances.clone()))
            }
            None => {
                // A small loss grows as the square of the errors.
                let margin = study.nominal.accuracy - study.limits.accuracy.unwrap_or(0.0);
                let loss = study.nominal.accuracy - study.accuracy_quantiles.p5;
                let scale = (0.7 * (margin / loss).sqrt()).clamp(0.05, 0.7);
                let scale = if scale.is_nan() { 0.5 } else { scale };
                let scaled = |source: &ErrorSource| match source.kind.is_noise() {
                    true => source.clone(),
                    false => source.scaled(scale).rounded_down(),
                };
                let text = "If your shop and your mounts can hold tighter tolerances, try these; tolerance.budget = true finds the widest.";
                (text.to_owned(), errors.with(errors.sources.iter().map(scaled)))
            }
        };
        let source = self.stronger_key().filter(|_| self.least_power().is_none());
        let with_source = |mut text: String, key: String, retrains| {
            text.extend(source.iter().map(|_| " The noise needs a stronger source too."));
            self.advice(text, &[&[key], source.as_slice()].concat(), retrains)
        };
        let vaccine = self.vaccine(findings).filter(|_| self.design.network.classifies()).map(|errors| {
            let text = "One way is to train with the errors in the loop, so that the design bears them.";
            with_source(text.to_owned(), format!("train.errors={}", errors.as_toml()), true)
        });
        let tighter =
            with_source(tighter.0, format!("tolerance.errors={}", tighter.1.as_toml()), false);
        vaccine.into_iter().chain([tighter]).collect()
    }

    /// The errors of training, with the most harmful of the study's if it has not met them yet.
    fn vaccine(&self, findings: &Findings) -> Option<ErrorModel> {
        let (errors, known) =
            (&self.tolerance.errors, self.train.map_or(&[][..], |train| &train.errors.sources));
        let mut harmful = match &findings.sensitivity {
            Some(ranked) => {
                let most = ranked.errors.first()?.accuracy_loss;
                let harms =
                    ranked.errors.iter().filter(|effect| effect.accuracy_loss >= 0.2 * most);
                Vec::from_iter(harms.map(|effect| effect.error.clone()))
            }
            None => errors.sources.clone(),
        };
        harmful.retain(|error| !error.kind.is_noise());
        harmful.retain(|error| {
            !known.iter().any(|met| met.kind == error.kind && met.size >= error.size)
        });
        let kept = known.iter().filter(|met| harmful.iter().all(|error| error.kind != met.kind));
        let all = errors.with(kept.chain(&harmful).cloned());
        (!harmful.is_empty() && all.check(&self.design.network).is_ok()).then_some(all)
    }

    /// For a `rung` that knows more of the parts than the design was trained for.
    pub(super) fn train_as_built(&self, rung: &Rung) -> Option<Advice> {
        let network = &self.design.network;
        let (text, mut keys) = match rung.name.as_str() {
            MAKEABLE_PARTS => {
                let keys = ["network.activation=", "network.activated=", "network.repetition="];
                let has = [0, 0, 1].map(|step| {
                    network
                        .layers
                        .iter()
                        .any(|layer| [layer.activation.is_some(), layer.repeats_input][step])
                });
                let keys =
                    keys.into_iter().zip(has).filter(|key| key.1).map(|key| key.0.to_owned());
                ("Train a design of only the parts that can be made.", Vec::from_iter(keys))
            }
            THICK_RELIEF => {
                ("Train through the reliefs as they are built.", vec!["optics.relief=".to_owned()])
            }
            _ => (
                "Train for flat pixels, with more samples in each.",
                vec![format!("optics.samples_per_pixel={}", rung.samples_per_pixel)],
            ),
        };
        keys.extend(self.train.is_none().then(|| "train.epochs=5".to_owned()));
        network.classifies().then(|| self.advice(text.to_owned(), &keys, true))
    }
}
