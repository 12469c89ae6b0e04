//! How well one build does its job.

mod answers;
mod baseline;

pub use answers::Answers;
pub use baseline::{Baseline, Perfect};

use crate::data::Images;
use crate::design::{Design, Network};
use crate::engine::{Engine, Scene, Stimuli};
use crate::error::Result;
use crate::stats::share_interval;
use ndarray::Array2;
use num_complex::{Complex32, Complex64};
use serde::{Deserialize, Serialize};

/// To beat guessing clearly, a design must avoid this share of its mistakes.
const CLEAR_GAIN: f64 = 0.1;

/// One build on one set of images. All figures are shares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// For masks that shape a beam: the overlap of the output field with the undisturbed one.
    pub accuracy: f64,
    /// The accuracy with close calls counted in part, so that a few images show a small loss.
    pub soft_accuracy: f64,
    /// The mean share of the input power on the true class's detector, or in a beam's regions.
    pub efficiency: f64,
    /// The mean of (right − best wrong) / (right + best wrong) over the class scores, from −1 to 1.
    pub contrast: f64,
    /// `None` for a class without images.
    pub class_accuracy: Vec<Option<f64>>,
}

/// What a design is asked to do, and how a build of it is scored.
pub enum Scorer<'a> {
    Classify {
        stimuli: Stimuli<'a>,
        labels: &'a [usize],
    },
    /// Reproduce a field over the aperture.
    Shape {
        beam: Stimuli<'a>,
        wanted: Array2<Complex32>,
    },
}

impl<'a> Scorer<'a> {
    /// Sorting the first `count` of `images`.
    pub fn classify(network: &Network, images: &'a Images, count: usize) -> Self {
        let count = count.min(images.len());
        let stimuli = Stimuli::new(network, images.pixels.slice(ndarray::s![..count, .., ..]));
        Self::Classify { stimuli, labels: &images.labels[..count] }
    }

    /// Sorting the first `count` of `images` if there are any, or else giving the field that
    /// `design` gives undisturbed.
    pub fn new(
        engine: &Engine,
        design: &Design,
        images: Option<&'a Images>,
        count: usize,
    ) -> Result<Self> {
        match images {
            Some(images) => Ok(Self::classify(&design.network, images, count)),
            None => Self::reproduce(engine, &Scene::nominal(design)),
        }
    }

    /// Giving the field that `scene` makes of the bare beam.
    pub fn reproduce(engine: &Engine, scene: &Scene) -> Result<Self> {
        let network = &scene.design.network;
        let beam = Stimuli::beam(network);
        let wanted = engine.fields(scene, &beam, network.aperture(), |field| field)?.remove(0);
        Ok(Self::Shape { beam, wanted })
    }

    pub fn stimuli(&self) -> &Stimuli<'a> {
        match self {
            Self::Classify { stimuli, .. } | Self::Shape { beam: stimuli, .. } => stimuli,
        }
    }

    /// `None` for a beam.
    pub fn labels(&self) -> Option<&'a [usize]> {
        if let Self::Classify { labels, .. } = self { Some(labels) } else { None }
    }

    pub fn score(&self, engine: &Engine, scene: &Scene) -> Result<Score> {
        self.score_readings(engine, scene, &engine.try_detect(scene, self.stimuli())?)
    }

    /// The score from the readings that [`Engine::detect`] gave.
    pub(crate) fn score_readings(
        &self,
        engine: &Engine,
        scene: &Scene,
        shares: &Array2<f32>,
    ) -> Result<Score> {
        Ok(match self {
            Self::Classify { labels, .. } => Answers::new(scene.design, shares, labels).score(),
            Self::Shape { beam, wanted } => {
                let window = scene.design.network.aperture();
                let accuracy =
                    engine.fields(scene, beam, window, |field| overlap(wanted, &field))?[0];
                Score {
                    accuracy,
                    soft_accuracy: accuracy,
                    efficiency: shares.sum().into(),
                    ..Score::default()
                }
            }
        })
    }
}

/// |⟨a, b⟩|² / ⟨a, a⟩⟨b, b⟩.
fn overlap(a: &Array2<Complex32>, b: &Array2<Complex32>) -> f64 {
    let inner = |a: &Array2<Complex32>, b: &Array2<Complex32>| -> Complex64 {
        a.iter()
            .zip(b)
            .map(|(a, b)| a.conj() * b)
            .map(|p| Complex64::new(p.re.into(), p.im.into()))
            .sum()
    };
    inner(a, b).norm_sqr() / (inner(a, a).re * inner(b, b).re).max(f64::MIN_POSITIVE)
}

/// Always giving the commonest class of the test images as the answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guess {
    pub class: usize,
    pub accuracy: f64,
}

impl Guess {
    pub fn new(labels: &[usize]) -> Self {
        let mut counts = vec![0.0; labels.iter().max().map_or(1, |last| last + 1)];
        labels.iter().for_each(|&label| counts[label] += 1.0);
        let class = crate::objective::winner(&counts);
        Self { class, accuracy: counts[class] / labels.len().max(1) as f64 }
    }

    /// Whether a design of this accuracy, or of one whose interval starts here, clearly does better.
    pub fn is_beaten_by(&self, accuracy: f64) -> bool {
        accuracy > self.accuracy + CLEAR_GAIN * (1.0 - self.accuracy)
    }
}

impl Score {
    /// What so many test `images` leave open of the accuracy.
    pub fn accuracy_interval(&self, images: usize) -> [f64; 2] {
        share_interval((self.accuracy * images as f64).round() as usize, images)
    }
}
