//! The ladder: one piece of reality at a time, from the ideal design to the files.

use super::idealised;
use crate::data::Images;
use crate::design::{Design, Network, Parameter, Relief};
use crate::engine::{Engine, Scene};
use crate::error::Result;
use crate::optics::Simulator;
use crate::process::{Plate, Steps};
use crate::progress::Progress;
use crate::score::{Answers, Perfect, Score, Scorer};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// Sampling is refined up to this many samples a pixel, and this many samples in all.
const FINEST: (usize, usize) = (6, 4096 * 4096);

/// A smaller loss would be shown as 0.00 points.
pub const NO_LOSS: f64 = 5e-5;

/// Files whose phases are within so many radians of the design's hold the very design.
const SAME_PHASE: f64 = 1e-4;

/// The name of the rung with more than one sample a pixel.
pub const FLAT_PIXELS: &str = "flat pixels";

/// The name of the rung that rounds heights to the process's levels.
pub const QUANTISATION: &str = "quantisation";

/// The name of the rung without the steps that no file holds.
pub const MAKEABLE_PARTS: &str = "makeable parts";

/// The name of the rung that crosses each relief in slices.
pub const THICK_RELIEF: &str = "thick relief";

/// Whether a design that is simulated as thin gets the rung of the thick relief too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Thick {
    #[default]
    WhereThinIsWrong,
    Always,
    Never,
}

/// The `[verify]` section of a profile.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct VerifySettings {
    /// Without it, all test images for a design with a transfer matrix and 1,000 for the others.
    pub images: Option<usize>,
    pub thick: Thick,
    /// The images on which a thick relief is held against finer slices and samples.
    pub thick_images: usize,
}

impl Default for VerifySettings {
    fn default() -> Self {
        Self { images: None, thick: Thick::default(), thick_images: 300 }
    }
}

impl VerifySettings {
    /// The slices of this network's thick rung, if it has one.
    pub fn slices(&self, network: &Network) -> Option<usize> {
        let wanted = match self.thick {
            Thick::WhereThinIsWrong => network.is_too_deep_for_thin(),
            choice => choice == Thick::Always && network.depth().is_some(),
        };
        network.slices().or(wanted.then(|| network.settled_slices()))
    }
}

/// The design with one more thing accounted for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    pub name: String,
    pub accuracy: f64,
    pub efficiency: f64,
    /// The accuracy gained since the rung before.
    pub change: f64,
    pub images: usize,
    pub samples_per_pixel: usize,
    /// Whether it adds something that the perfect build of `evaluate` and the trials leaves out.
    pub beyond_study: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    pub rungs: Vec<Rung>,
    /// The rung that loses most accuracy, if any loses.
    pub costliest: Option<String>,
    /// The rung that passes the least of the light, if any takes a hundredth.
    pub dimmest: Option<String>,
    /// Whether finer sampling, and thinner slices, had stopped changing the result.
    pub settled: bool,
    /// Of the last rung.
    pub expected_accuracy: f64,
    pub expected_efficiency: f64,
}

/// What a ladder is measured with.
pub struct Verifier<'a> {
    pub engine: &'a Engine,
    pub settings: VerifySettings,
    /// `None` for masks that shape a beam.
    pub images: Option<&'a Images>,
    /// The design's perfect build on those images.
    pub perfect: &'a Perfect,
    pub progress: &'a dyn Progress,
}

/// `design` without the steps that have no known physical form, if it has any: activations, and
/// a phase that follows the image on anything but a modulator.
pub fn makeable_parts(design: &Design) -> Option<Design> {
    let (mut made, fixed) = (design.clone(), design.network.plate.substance.is_some());
    for (index, layer) in made.network.layers.iter_mut().enumerate() {
        layer.activation = None;
        if fixed && std::mem::take(&mut layer.repeats_input) {
            made.parameters.0.remove(&Parameter::Scale(index));
        }
    }
    (made.network != design.network).then_some(made)
}

impl Ladder {
    fn new(rungs: Vec<Rung>, settled: bool) -> Self {
        let losing = rungs.iter().filter(|rung| rung.change < -NO_LOSS);
        let costliest = losing.min_by(|a, b| a.change.total_cmp(&b.change));
        let [expected_accuracy, expected_efficiency] =
            rungs.last().map_or([0.0; 2], |last| [last.accuracy, last.efficiency]);
        let costliest = costliest.map(|rung| rung.name.clone());
        let passed =
            rungs.array_windows().map(|[before, rung]| (rung.efficiency / before.efficiency, rung));
        let dimmest = passed.filter(|step| step.0 < 0.99).min_by(|a, b| a.0.total_cmp(&b.0));
        let dimmest = dimmest.map(|step| step.1.name.clone());
        Self { rungs, costliest, dimmest, settled, expected_accuracy, expected_efficiency }
    }

    /// Of the rungs beyond the study's model, the one that loses most.
    pub fn worst_beyond_study(&self) -> Option<&Rung> {
        self.rungs
            .iter()
            .filter(|rung| rung.beyond_study)
            .min_by(|a, b| a.change.total_cmp(&b.change))
    }
}

/// `design` with one more sample along each pixel, and twice the slices; `None` beyond [`FINEST`].
pub fn refined(network: &Network) -> Option<Network> {
    let samples_per_pixel = network.samples_per_pixel + 1;
    let relief = network.slices().map_or(Relief::Thin, |slices| Relief::Thick(2 * slices));
    let cells = network.aperture().refined(samples_per_pixel).cells();
    (samples_per_pixel <= FINEST.0 && cells <= FINEST.1).then(|| Network {
        samples_per_pixel,
        relief,
        ..network.clone()
    })
}

impl Verifier<'_> {
    /// The score on all images, from the first so many beside the perfect build's answers to them. A
    /// beam is held against the ideal design's at the same sampling.
    fn score(&self, ideal: &Design, scene: &Scene, count: usize) -> Result<Score> {
        let network = &scene.design.network;
        let Some((images, perfect)) = self.images.zip(self.perfect.answers.as_ref()) else {
            let reference =
                ideal.varied(|ideal| ideal.samples_per_pixel = network.samples_per_pixel);
            return Scorer::reproduce(self.engine, &Scene::nominal(&reference))?
                .score(self.engine, scene);
        };
        let shares =
            self.engine.try_detect(scene, Scorer::classify(network, images, count).stimuli())?;
        let answers = Answers::new(scene.design, &shares, &images.labels[..count]);
        Ok(answers.score_beside(perfect, &self.perfect.score, &Vec::from_iter(0..count)))
    }

    /// Whether two scores on so many images are as good as the same.
    fn agree(&self, coarse: &Score, fine: &Score, images: usize) -> bool {
        let chance = if self.images.is_some() { 2.5 / images as f64 } else { 0.0 };
        (fine.accuracy - coarse.accuracy).abs() <= chance.max(0.002)
            && (fine.efficiency - coarse.efficiency).abs() <= 0.05 * fine.efficiency
    }

    /// `read_back` holds each layer's phase as the exported files have it, if there are files. `source` is the
    /// simulator of imported masks that have not been trained since.
    pub fn ladder(
        &self,
        design: &Design,
        read_back: &[Array2<f64>],
        source: Option<Simulator>,
    ) -> Result<Ladder> {
        let (network, ideal) = (&design.network, idealised(design));
        let available = self.images.map_or(1, Images::len);
        let images = self.settings.images.unwrap_or(network.usual_images()).min(available);
        let measure = |other: &Design, images| match other == design && self.images.is_some() {
            true => Ok(self.perfect.score.clone()),
            false => self.score(&ideal, &Scene::nominal(other), images),
        };
        let mut rungs = Vec::<Rung>::new();
        let mut climb = |name: &str, design: &Design, score: &Score, beyond_study: bool| {
            rungs.push(Rung {
                name: name.to_owned(),
                accuracy: score.accuracy,
                efficiency: score.efficiency,
                change: rungs.last().map_or(0.0, |last| score.accuracy - last.accuracy),
                images,
                samples_per_pixel: design.network.samples_per_pixel,
                beyond_study,
            });
            self.progress.advance("verifying", rungs.len() as u64, 9);
        };
        if let Some(simulator) = source {
            let scene = Scene { simulator, ..Scene::nominal(&ideal) };
            climb("source", &ideal, &self.score(&ideal, &scene, images)?, false);
        }
        let mut score = measure(&ideal, images)?;
        climb("ideal", &ideal, &score, false);

        // A thick design keeps its own sampling on every rung, and settles on the thick one.
        let least = if network.slices().is_some() { 1 } else { 2 };
        let mut current =
            ideal.varied(|flat| flat.samples_per_pixel = network.samples_per_pixel.max(least));
        score = measure(&current, images)?;
        let mut settled = false;
        while let Some(finer) =
            refined(&current.network).filter(|_| !settled && network.slices().is_none())
        {
            let finer = current.varied(|network| *network = finer);
            let fine = measure(&finer, images)?;
            settled = self.agree(&score, &fine, images);
            if !settled {
                (current, score) = (finer, fine);
            }
        }
        let is_finer = current.network.samples_per_pixel != network.samples_per_pixel;
        climb(FLAT_PIXELS, &current, &score, is_finer);

        let continuous = Plate { steps: Steps::Continuous, ..network.plate };
        let mut part = current.varied(|built| built.plate = network.plate);
        let mut stages = vec![
            ("material", current.varied(|built| built.plate = continuous), false),
            (QUANTISATION, part.clone(), false),
        ];
        for (layer, phase) in read_back.iter().enumerate() {
            let differs = |(&read, &wanted): (&f64, &f32)| {
                (read - network.plate.built_phase(wanted.into())).abs() > SAME_PHASE
            };
            if phase.iter().zip(design.phase(layer)).any(differs) {
                part.parameters[Parameter::Phase(layer)] = phase.mapv(|phase| phase as f32);
            }
        }
        let is_other = part.parameters != design.parameters;
        stages.extend((!read_back.is_empty()).then(|| ("files", part.clone(), is_other)));
        if let Some(slices) = self.settings.slices(network) {
            part.network.relief = Relief::Thick(slices);
            stages.push((THICK_RELIEF, part.clone(), network.slices().is_none()));
        }
        stages.extend(makeable_parts(&part).map(|made| (MAKEABLE_PARTS, made, true)));
        for (name, next, beyond_study) in stages {
            if next != current {
                (score, current) = (measure(&next, images)?, next);
            }
            climb(name, &current, &score, beyond_study);
        }
        if let Some(finer) = network.slices().and(refined(network)) {
            let (few, finer) =
                (self.settings.thick_images.min(images), part.varied(|part| *part = finer));
            settled = self.agree(&measure(&part, few)?, &measure(&finer, few)?, few);
        }
        self.progress.advance("verifying", 9, 9);
        Ok(Ladder::new(rungs, settled))
    }
}
