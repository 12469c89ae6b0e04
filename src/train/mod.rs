//! Epochs, validation and checkpoints.

mod augment;
mod checkpoint;
mod sampler;
mod schedule;
mod stepper;

pub use checkpoint::Checkpoint;
pub(crate) use schedule::Schedule;
pub use schedule::SliceUse;
pub use stepper::{Fidelity, Task, Training, TrainingStep};

use crate::data::Images;
use crate::design::errors::ErrorModel;
use crate::design::{Activation, Design, Network, Parameter, Parameters};
use crate::engine::{Engine, PhaseLimit, Scene};
use crate::error::{Error, Result};
use crate::objective::Loss;
use crate::progress::Progress;
use crate::random::stream;
use crate::score::Scorer;
use crate::units::show_share;
use rand::RngExt;
use rayon::prelude::*;
use sampler::Round;
use serde::{Deserialize, Serialize};
use std::f32::consts::{PI, TAU};
use std::path::PathBuf;

/// Training's draws are numbered from here, so that no study meets one of them again.
const FIRST_DRAW: u64 = 1 << 62;

/// The `[train]` section of a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct TrainSettings {
    pub epochs: usize,
    pub batch: usize,
    /// The peak of the schedule, in radians of phase for each step.
    pub learning_rate: f64,
    /// Without it, one sample a pixel until the last steps, which use the network's sampling.
    pub samples_per_pixel: Option<usize>,
    /// Without it, a twelfth of the training images and at most 5,000.
    pub validation_images: Option<usize>,
    /// How far parts of a training image are moved at random, as a share of its sides.
    pub distortion: f64,
    /// The share of the training images in which a random patch is replaced by noise.
    pub erasing: f64,
    pub loss: Loss,
    pub phase_limit: PhaseLimit,
    /// A design file whose parameters training starts from.
    pub start: Option<PathBuf>,
    /// Without `start`, the first phases are uniform within ± this many radians of π.
    pub initial_noise: f64,
    /// Whether the material, the levels and the base are in the loop.
    pub for_process: bool,
    /// The layers, counted from 0, that keep their first values.
    pub frozen: Vec<usize>,
    pub slice_use: SliceUse,
    /// Drawn afresh for every batch.
    pub errors: ErrorModel,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            epochs: 5,
            batch: 32,
            learning_rate: 0.08,
            samples_per_pixel: None,
            validation_images: None,
            distortion: 0.0,
            erasing: 0.0,
            loss: Loss::default(),
            phase_limit: PhaseLimit::None,
            start: None,
            initial_noise: 0.1,
            for_process: true,
            frozen: Vec::new(),
            slice_use: SliceUse::CoarseAtFirst,
            errors: ErrorModel::default(),
        }
    }
}

/// One pass over the training images.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    pub epoch: usize,
    /// Without the term for smoothness.
    pub loss: f64,
    /// Estimated from the batches as they were trained, errors included.
    pub train_accuracy: f64,
    /// Without errors; `None` without validation images.
    pub validation_accuracy: Option<f64>,
    pub validation_efficiency: Option<f64>,
    pub samples_per_pixel: usize,
}

impl TrainSettings {
    /// How many of so many `images` are for validation.
    pub(crate) fn held_out(&self, images: usize) -> usize {
        self.validation_images.unwrap_or((images / 12).min(5000))
    }

    /// Moves the last of the training images into a validation set.
    pub(crate) fn hold_out(&self, images: &mut Images) -> Result<Images> {
        let count = self.held_out(images.len());
        let Some(kept) = images.len().checked_sub(count).filter(|&kept| kept > 0) else {
            return Err(Error::Invalid(format!(
                "train.validation_images: {count} leaves none of the {} images to train on; use fewer",
                images.len()
            )));
        };
        let validation = images.select(kept..images.len());
        images.labels.truncate(kept);
        images.pixels.slice_collapse(ndarray::s![..kept, .., ..]);
        Ok(validation)
    }

    /// Where training starts without imported masks. Nearly flat layers waste little light, and π
    /// keeps them away from the wrap.
    pub fn initial(&self, network: &Network, seed: u64) -> Parameters {
        let mut parameters = Parameters::neutral(network);
        for (name, values) in &mut parameters.0 {
            let mut random = stream(&name.to_string(), &[seed]);
            let (centre, range) = match name {
                Parameter::Phase(_) => (PI, self.initial_noise as f32),
                Parameter::Scale(_) => (TAU / 4.0, 0.0),
                Parameter::Weights => (0.0, 0.5),
                _ => continue,
            };
            values.mapv_inplace(|_| centre + range * random.random_range(-1.0..1.0));
        }
        parameters
    }
}

/// A training run.
pub struct Trainer<'a> {
    pub engine: &'a Engine,
    pub settings: &'a TrainSettings,
    pub seed: u64,
    pub images: &'a Images,
    pub validation: &'a Images,
    pub progress: &'a dyn Progress,
}

impl Trainer<'_> {
    /// Trains from `state` to the last epoch, calling `save` after each. The result does not
    /// depend on the number of threads, or on where the run was stopped and resumed.
    pub fn run(
        &self,
        mut state: Checkpoint,
        mut save: impl FnMut(&Checkpoint) -> Result<()>,
    ) -> Result<Checkpoint> {
        let network = state.design.network.clone();
        let schedule = Schedule::new(self.settings, &network, self.images.len());
        while state.history.len() < self.settings.epochs {
            if !self.settings.for_process {
                state.design.network.plate = network.plate.without_body().lossless();
            }
            let started = std::time::Instant::now();
            let epoch = self.epoch(&mut state, &schedule)?;
            let validation = epoch
                .validation_accuracy
                .map_or(String::new(), |share| format!(", validation {}", show_share(share)));
            self.progress.note(&format!(
                "epoch {} of {}: loss {:.3}, training {}{validation}, {:.0} s",
                epoch.epoch,
                self.settings.epochs,
                epoch.loss,
                show_share(epoch.train_accuracy),
                started.elapsed().as_secs_f64()
            ));
            let chance = 1.0 / network.readout.classes as f64;
            if epoch.validation_accuracy.is_some_and(|share| share < chance + 0.03) {
                self.progress
                    .note("that is no better than chance; try a lower train.learning_rate");
            }
            state.history.push(epoch);
            state.design.network = network.clone();
            save(&state)?;
        }
        Ok(state)
    }

    fn epoch(&self, state: &mut Checkpoint, schedule: &Schedule) -> Result<Epoch> {
        let settings = self.settings;
        let Checkpoint { design, adam, history, wrong_shares } = state;
        wrong_shares.resize(self.images.len(), 1.0);
        let (epoch, mut loss, mut correct, mut weight) = (history.len(), 0.0, 0.0, 0.0);
        for round in 0..sampler::ROUNDS {
            let Round { images, weights } =
                sampler::draw(wrong_shares, settings.batch, self.seed, epoch, round);
            let drawn = self.augmented(&images, adam.steps);
            let task = Task {
                images: drawn.pixels.view(),
                labels: &drawn.labels,
                loss: settings.loss,
                phase_limit: settings.phase_limit,
                frozen: &settings.frozen,
            };
            let parameters = std::mem::take(&mut design.parameters);
            let trained = Design { network: design.network.clone(), parameters };
            let mut training = self.engine.training(trained, std::mem::take(adam), task)?;
            for batch in Vec::from_iter(0..images.len()).chunks(settings.batch) {
                let step = training.steps();
                let score = training.step(self.step(&design.network, schedule, step, batch))?;
                if !score.loss.is_finite() {
                    return Err(Error::Failed(
                        "the loss is no longer a number; lower train.learning_rate".into(),
                    ));
                }
                for (&place, found) in batch.iter().zip(score.images) {
                    wrong_shares[images[place]] = found.wrong_share;
                    loss += weights[place] * found.loss;
                    correct += weights[place] * f64::from(found.correct);
                    weight += weights[place];
                }
                self.progress.advance(
                    "training",
                    schedule.work(step + 1),
                    schedule.work(schedule.steps),
                );
            }
            (*design, *adam) = training.finish()?;
        }
        let scene = Scene::nominal(design);
        let validation = Some(self.validation).filter(|images| !images.is_empty());
        let scorer = validation.map(|images| Scorer::classify(&design.network, images, usize::MAX));
        let validation = scorer.map(|scorer| scorer.score(self.engine, &scene)).transpose()?;
        Ok(Epoch {
            epoch: epoch + 1,
            loss: loss / weight,
            train_accuracy: correct / weight,
            validation_accuracy: validation.as_ref().map(|score| score.accuracy),
            validation_efficiency: validation.map(|score| score.efficiency),
            samples_per_pixel: design.network.samples_per_pixel,
        })
    }

    /// Copies of the images at `drawn` for the steps from `step`, each with changes of its own.
    fn augmented(&self, drawn: &[usize], step: u64) -> Images {
        let mut images = self.images.select(drawn.iter().copied());
        let TrainSettings { distortion, erasing, .. } = *self.settings;
        images.pixels.outer_iter_mut().into_par_iter().enumerate().for_each(
            |(place, mut image)| {
                let mut random = stream("warp", &[self.seed, step, place as u64]);
                if distortion > 0.0 {
                    augment::distort(image.view_mut(), distortion as f32, &mut random);
                }
                if random.random_bool(erasing) {
                    augment::erase(image, &mut random);
                }
            },
        );
        images
    }

    fn step<'b>(
        &self,
        network: &Network,
        schedule: &Schedule,
        step: u64,
        batch: &'b [usize],
    ) -> TrainingStep<'b> {
        TrainingStep {
            batch,
            draw: self.settings.errors.draw(network, self.seed, FIRST_DRAW + step),
            random_slope: stream("slope", &[self.seed, step])
                .random_range(Activation::RANDOM_SLOPES),
            fidelity: schedule.fidelity(step),
            rate: schedule.rate(step),
        }
    }
}
