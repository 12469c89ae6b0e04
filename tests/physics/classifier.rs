//! A task that two small layers learn in a moment: which of three strokes is in the noise.

use crate::rig::{model, network};
use d2fab::data::Images;
use d2fab::design::errors::ErrorSource;
use d2fab::design::{Design, Network};
use d2fab::engine::Engine;
use d2fab::progress::Silent;
use d2fab::random::stream;
use d2fab::tolerance::{Depth, Study, ToleranceSettings};
use d2fab::train::{Checkpoint, TrainSettings, Trainer};
use ndarray::Array3;
use rand::RngExt;
use std::sync::LazyLock;

pub static TEST: LazyLock<Images> = LazyLock::new(|| strokes("test", 120));
pub static TRAINED: LazyLock<Design> = LazyLock::new(|| train(untrained(""), &settings()).design);

pub fn strokes(purpose: &str, count: usize) -> Images {
    let mut random = stream(purpose, &[]);
    let pixels = Array3::from_shape_fn([count, 4, 5], |(image, row, column)| {
        let on_stroke = [row == 1, column == 3, row == column][image % 3];
        0.4 * f32::from(on_stroke) + 0.6 * random.random::<f32>().powi(2)
    });
    let labels = (0..count).map(|image| image % 3).collect();
    Images { pixels, labels, class_names: ["row", "column", "slant"].map(String::from).to_vec() }
}

pub fn untrained(more: &str) -> Network {
    network([13, 16], 0.8, &[7.0, 8.0, 9.0], more)
}

pub fn settings() -> TrainSettings {
    TrainSettings { epochs: 6, batch: 10, learning_rate: 0.1, ..TrainSettings::default() }
}

pub fn start(network: Network, settings: &TrainSettings) -> Checkpoint {
    Checkpoint::new(Design { parameters: settings.initial(&network, 5), network })
}

pub fn resume(
    state: Checkpoint,
    settings: &TrainSettings,
    save: impl FnMut(&Checkpoint) -> d2fab::Result<()>,
) -> d2fab::Result<Checkpoint> {
    let (images, validation) = (&strokes("train", 155), &strokes("validation", 30));
    Trainer { engine: &Engine::default(), settings, seed: 5, images, validation, progress: &Silent }
        .run(state, save)
}

pub fn train(network: Network, settings: &TrainSettings) -> Checkpoint {
    resume(start(network, settings), settings, |_| Ok(())).unwrap()
}

/// A dozen trials of `sources`, and no other study.
pub fn asking(sources: impl IntoIterator<Item = ErrorSource>) -> ToleranceSettings {
    ToleranceSettings {
        trials: 12,
        sensitivity: Depth::None,
        ..ToleranceSettings::new(9, model(sources))
    }
}

/// What `work` makes of a study of `design` on the test images.
pub fn studied<T>(
    design: &Design,
    settings: &ToleranceSettings,
    work: impl FnOnce(Study) -> T,
) -> T {
    let (engine, calibration) = (Engine::default(), strokes("calibration", 90));
    work(Study::new(&engine, design, settings, Some(&TEST), Some(&calibration), None).unwrap())
}
