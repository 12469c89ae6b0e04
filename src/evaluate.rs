//! A design on its test images, and the light on its detector plane.

use crate::data::Images;
use crate::engine::{Engine, Scene, Stimuli};
use crate::error::Result;
use crate::score::{Answers, Score};
use crate::stats::ratio_interval;
use crate::units::show_share;
use crate::verify::Diagnosis;
use ndarray::{Array2, Array3, Axis};
use serde::{Deserialize, Serialize};

/// The images of each class that the picture of the detector plane averages.
const SHOWN_IMAGES: usize = 8;

/// One build on all test images.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub images: usize,
    #[serde(flatten)]
    pub score: Score,
    /// What the number of images leaves open, of the accuracy and of the efficiency.
    pub accuracy_interval: Option<[f64; 2]>,
    pub efficiency_interval: Option<[f64; 2]>,
    pub samples_per_pixel: usize,
    /// "thick" or "thin".
    pub relief: String,
    /// Through each thick relief.
    pub slices: Option<usize>,
    pub class_names: Vec<String>,
    /// Counts by true class and then by answer; empty for more than 500 classes.
    pub confusion: Vec<Vec<usize>>,
    /// For imported masks.
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
}

impl Evaluation {
    /// From the `score` of `scene`, and its `shares` for `images`.
    pub fn new(scene: &Scene, score: Score, shares: &Array2<f32>, images: Option<&Images>) -> Self {
        let answers = images.map(|images| Answers::new(scene.design, shares, &images.labels));
        let light = answers.as_ref().and_then(Answers::efficiency_scatter);
        Self {
            images: images.map_or(0, Images::len),
            accuracy_interval: images.map(|images| score.accuracy_interval(images.len())),
            efficiency_interval: light.map(|light| ratio_interval(score.efficiency, &[light])),
            score,
            samples_per_pixel: scene.design.network.samples_per_pixel,
            relief: scene.design.network.relief.name().into(),
            slices: scene.design.network.slices(),
            class_names: images.map(|images| images.class_names.clone()).unwrap_or_default(),
            confusion: answers.map(|answers| answers.confusion()).unwrap_or_default(),
            diagnosis: None,
        }
    }

    /// What the user must read first, if imported masks would not work as their author found.
    pub fn warning(&self) -> Option<String> {
        let diagnosis = self.diagnosis.as_ref()?;
        if self.images == 0 {
            return diagnosis.beam_warning();
        }
        let outcome = match self.score.accuracy == diagnosis.imported_accuracy {
            true => "Add [train] to repair them.".to_owned(),
            false => format!("After repair they score {}.", show_share(self.score.accuracy)),
        };
        Some(format!("{} {outcome}", diagnosis.warning()?))
    }
}

/// `[class, row, column]`: the share of the input power on each pixel of the detector plane, as
/// the mean over a few images of each of the first twenty classes. A shaped beam has one picture.
pub(crate) fn detector_plane(
    engine: &Engine,
    scene: &Scene,
    images: Option<&Images>,
) -> Result<Array3<f32>> {
    let network = &scene.design.network;
    let samples = network.samples_per_pixel;
    let mut pictures =
        Array3::zeros([network.readout.classes.clamp(1, 20), network.pixels[0], network.pixels[1]]);
    let first_of = |images: &Images, class: usize| {
        (0..images.len())
            .filter(|&image| images.labels[image] == class)
            .take(SHOWN_IMAGES)
            .collect::<Vec<_>>()
    };
    let chosen = images.map(|images| {
        images.select((0..pictures.len_of(Axis(0))).flat_map(|class| first_of(images, class)))
    });
    let stimuli = chosen.as_ref().map_or_else(
        || Stimuli::beam(network),
        |chosen| Stimuli::new(network, chosen.pixels.view()),
    );
    let labels = chosen.as_ref().map_or(&[0][..], |chosen| &chosen.labels);
    let intensities = engine.fields(scene, &stimuli, network.aperture(), |field| {
        crate::optics::sum_blocks(field.mapv(|u| u.norm_sqr()), samples)
    })?;
    for ((intensity, &power), &label) in
        intensities.iter().zip(stimuli.powers()).zip(labels).filter(|image| *image.0.1 > 0.0)
    {
        let count = labels.iter().filter(|&&other| other == label).count();
        pictures.index_axis_mut(Axis(0), label).scaled_add(1.0 / (power * count as f32), intensity);
    }
    Ok(pictures)
}
