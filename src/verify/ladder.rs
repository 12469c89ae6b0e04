//! The ladder: one piece of reality at a time, from the ideal design to the files.

use super::idealised;
use crate::data::Images;
use crate::design::{Design, Network, Parameter};
use crate::engine::{Engine, Scene};
use crate::optics::Simulator;
use crate::process::Steps;
use crate::progress::Progress;
use crate::score::{Exam, Score};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// Sampling is refined up to this many samples a pixel, and this many samples in all.
const FINEST: (usize, usize) = (6, 4096 * 4096);

/// The name of the rung without the steps that no file holds.
pub const MAKEABLE_PARTS: &str = "makeable parts";

/// When the relief is crossed slice by slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Thick {
    #[default]
    WhenDeeperThanWide,
    Always,
    Never,
}

/// The `[verify]` section of a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VerifySettings {
    /// Without it, all test images for a design with a transfer matrix and 1,000 for the others.
    pub images: Option<usize>,
    pub thick: Thick,
    pub thick_images: usize,
}

impl Default for VerifySettings {
    fn default() -> Self {
        Self { images: None, thick: Thick::default(), thick_images: 300 }
    }
}

impl VerifySettings {
    /// Whether the ladder crosses this network's relief slice by slice.
    pub fn slices(&self, network: &Network) -> bool {
        network.plate.wave_height().is_some_and(|wave| match self.thick {
            Thick::WhenDeeperThanWide => {
                wave * network.plate.top_phase() / std::f64::consts::TAU > network.pitch
            }
            choice => choice == Thick::Always,
        })
    }
}

/// The design with one more thing accounted for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    pub name: String,
    pub accuracy: f64,
    pub efficiency: f64,
    /// The accuracy gained since the rung before, on this rung's images.
    pub change: f64,
    pub images: usize,
    pub samples_per_pixel: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    pub rungs: Vec<Rung>,
    /// The rung that loses most accuracy, if any loses.
    pub costliest: Option<String>,
    /// Whether finer sampling had stopped changing the result.
    pub settled: bool,
    /// After the last rung. A rung on fewer images counts by its change.
    pub expected_accuracy: f64,
    pub expected_efficiency: f64,
}

/// What a ladder is measured with.
pub struct Climb<'a> {
    pub engine: &'a Engine,
    pub settings: VerifySettings,
    /// `None` for masks that shape a beam.
    pub images: Option<&'a Images>,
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
    fn push(
        &mut self,
        name: &str,
        design: &Design,
        images: usize,
        score: &Score,
        before: Option<&Score>,
    ) {
        let before = before.unwrap_or(score);
        let change = score.accuracy - before.accuracy;
        if self.rungs.first().is_none_or(|first| first.images == images) {
            (self.expected_accuracy, self.expected_efficiency) = (score.accuracy, score.efficiency);
        } else {
            self.expected_accuracy = (self.expected_accuracy + change).clamp(0.0, 1.0);
            self.expected_efficiency *= score.efficiency / before.efficiency.max(f64::MIN_POSITIVE);
        }
        let (name, samples_per_pixel) = (name.to_owned(), design.network.samples_per_pixel);
        self.rungs.push(Rung {
            name,
            accuracy: score.accuracy,
            efficiency: score.efficiency,
            change,
            images,
            samples_per_pixel,
        });
        let losing = self.rungs.iter().filter(|rung| rung.change < 0.0);
        self.costliest =
            losing.min_by(|a, b| a.change.total_cmp(&b.change)).map(|rung| rung.name.clone());
    }
}

impl Climb<'_> {
    /// A beam is held against the ideal design's at the same sampling.
    fn score(&self, ideal: &Design, scene: &Scene, images: usize) -> Score {
        let reference = ideal
            .varied(|network| network.samples_per_pixel = scene.design.network.samples_per_pixel);
        Exam::new(self.engine, &reference, self.images, images).score(self.engine, scene)
    }

    /// `read_back` holds each layer's phase as the exported files have it, if there are files. `source` is the
    /// simulator of imported masks that have not been trained since.
    pub fn ladder(
        &self,
        design: &Design,
        read_back: &[Array2<f64>],
        source: Option<Simulator>,
    ) -> Ladder {
        let (network, ideal) = (&design.network, idealised(design));
        let available = self.images.map_or(1, Images::len);
        let images = self.settings.images.unwrap_or(network.usual_images()).min(available);
        let mut ladder = Ladder {
            rungs: Vec::new(),
            costliest: None,
            settled: false,
            expected_accuracy: 0.0,
            expected_efficiency: 0.0,
        };
        let measure = |scene: &Scene, images: usize| self.score(&ideal, scene, images);
        let thin = |design: &Design| measure(&Scene::nominal(design), images);
        let mut last: Option<Score> = None;
        let mut climb = |name: &str, design: &Design, score: Score| {
            ladder.push(name, design, images, &score, last.as_ref());
            self.progress.advance("verifying", ladder.rungs.len() as u64, 8);
            last = Some(score.clone());
            score
        };
        if let Some(simulator) = source {
            climb(
                "source",
                &ideal,
                measure(&Scene { simulator, ..Scene::nominal(&ideal) }, images),
            );
        }
        let mut score = climb("ideal", &ideal, thin(&ideal));

        let (mut current, mut settled) = (ideal.clone(), false);
        while !settled {
            let samples = (current.network.samples_per_pixel + 1).max(network.samples_per_pixel);
            if samples > FINEST.0.max(network.samples_per_pixel)
                || samples > 2 && network.aperture().refined(samples).cells() > FINEST.1
            {
                break;
            }
            current.network.samples_per_pixel = samples;
            let finer = thin(&current);
            settled = samples > 2
                && (finer.accuracy - score.accuracy).abs()
                    <= if network.classifies() { (2.5 / images as f64).max(0.002) } else { 0.002 }
                && (finer.efficiency - score.efficiency).abs() <= 0.05 * finer.efficiency;
            score = finer;
        }
        score = climb("flat pixels", &current, score);
        let mut files = current.varied(|built| built.plate = network.plate);
        for (layer, phase) in read_back.iter().enumerate() {
            files.parameters[Parameter::Phase(layer)] = phase.mapv(|phase| phase as f32);
        }
        let material = current.varied(|built| {
            built.plate = crate::process::Plate { steps: Steps::Continuous, ..network.plate }
        });
        let quantised = current.varied(|built| built.plate = network.plate);
        let files = Some(("files", files)).filter(|_| !read_back.is_empty());
        for (name, next) in
            [("material", material), ("quantisation", quantised)].into_iter().chain(files)
        {
            score = climb(name, &next, if next == current { score } else { thin(&next) });
            current = next;
        }
        ladder.settled = settled;

        let deep = self.settings.slices(network);
        // The slices cost as much as a hundred hops, so they get fewer images and samples.
        let few = self.settings.thick_images.min(images);
        let coarse = |design: &Design| {
            design.varied(|built| built.samples_per_pixel = network.samples_per_pixel.max(2))
        };
        let sliced = |design: &Design| {
            measure(&Scene { thick: true, ..Scene::nominal(&coarse(design)) }, few)
        };
        if deep {
            let before = measure(&Scene::nominal(&coarse(&current)), few);
            score = sliced(&current);
            ladder.push("thick relief", &coarse(&current), few, &score, Some(&before));
        }
        if let Some(made) = makeable_parts(&current) {
            match deep {
                true => {
                    ladder.push(MAKEABLE_PARTS, &coarse(&made), few, &sliced(&made), Some(&score))
                }
                false => ladder.push(MAKEABLE_PARTS, &made, images, &thin(&made), Some(&score)),
            }
        }
        self.progress.advance("verifying", 8, 8);
        ladder
    }
}
