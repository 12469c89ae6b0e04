//! The time and memory to expect, scaled from a moment's work on this machine.

use crate::data;
use crate::design::{Design, Network, Parameters};
use crate::engine::{Engine, Route, Scene, Stimuli};
use crate::error::Result;
use crate::profile::Profile;
use crate::tolerance::{Depth, SEARCH_BUILDS, Sweeping, ToleranceSettings, side_by_side};
use ndarray::Array3;
use serde::Serialize;
use std::time::Instant;

/// A hop's time grows as its samples to this power, because larger fields fall out of the caches.
const GROWTH: f64 = 1.2;
/// Multiplications and additions in a matrix product that take as long as one sample of one hop.
const PRODUCTS_PER_SAMPLE: f64 = 250.0;

/// Good to about a factor of two.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cost {
    pub stage: &'static str,
    pub seconds: f64,
    pub bytes: f64,
}

fn samples(network: &Network, per_pixel: usize) -> f64 {
    network.aperture().refined(per_pixel).cells() as f64
}

fn hops(network: &Network) -> f64 {
    (network.gaps.iter().filter(|&&gap| gap > 0.0).count() + network.skips.len()).max(1) as f64
}

fn work(network: &Network, per_pixel: usize) -> f64 {
    hops(network) * samples(network, per_pixel).powf(GROWTH)
}

/// Seconds for one unit of [`work`], on all threads.
fn pace() -> Result<f64> {
    let network = Profile::load("quickstart".as_ref(), &[])?.network;
    let images = Array3::ones([8 * rayon::current_num_threads(), 2, 2]);
    let design = Design { parameters: Parameters::neutral(&network), network };
    let (engine, stimuli) = (Engine::default(), Stimuli::new(&design.network, images.view()));
    let timed = |_| {
        let started = Instant::now();
        engine.detect_by(Route::Direct, &Scene::nominal(&design), &stimuli);
        started.elapsed().as_secs_f64()
    };
    let fastest = (0..4).map(timed).fold(f64::MAX, f64::min);
    Ok(fastest / stimuli.len() as f64 / work(&design.network, design.network.samples_per_pixel))
}

/// The trials on all images, and those on the scan images.
fn trial_counts(settings: &ToleranceSettings, layers: usize) -> [usize; 2] {
    let errors = settings.errors.sources.len();
    let ranked = match settings.sensitivity {
        Depth::None => 0,
        Depth::Errors => errors,
        Depth::Layers => errors * (1 + layers),
    };
    let swept = match &settings.sweeps {
        Sweeping::All => 4 * errors,
        Sweeping::Listed(list) => list.iter().map(|sweep| sweep.1.len()).sum(),
    };
    let mapped = settings
        .map
        .iter()
        .map(|axes| (axes[0].1.len() + 1) * (axes[1].1.len() + 1))
        .sum::<usize>();
    let moved =
        settings.directions.iter().map(|d| 4 * d.layers.len() * d.distances.len()).sum::<usize>();
    // Typical of a budget's search and its confirmation.
    let budget = if settings.budget {
        [SEARCH_BUILDS + settings.trials.max(46), 4 * errors * settings.scan_trials]
    } else {
        [0; 2]
    };
    [
        settings.trials + budget[0],
        (ranked + swept + mapped) * settings.scan_trials + moved + budget[1],
    ]
}

pub fn costs(profile: &Profile) -> Result<Vec<Cost>> {
    let (network, pace) = (&profile.network, pace()?);
    let size = profile.data.as_ref().map(data::size).transpose()?;
    let [train, test, source_pixels] =
        size.map_or([0, 1, 1], |size| [size.train, size.test, size.pixels]);
    let fine = network.samples_per_pixel;
    let detected = network.readout.detectors.iter().map(|area| area.cells()).sum::<usize>() as f64;
    let pass = |images: usize, per_pixel: usize| {
        let (images, one) = (images.min(test) as f64, pace * work(network, per_pixel));
        let products =
            images * source_pixels as f64 * 2.0 * detected * (per_pixel * per_pixel) as f64;
        let by_matrix = source_pixels as f64 * one
            + pace * 16_384f64.powf(GROWTH - 1.0) * products / PRODUCTS_PER_SAMPLE;
        if network.usual_images() == usize::MAX {
            by_matrix.min(images * one)
        } else {
            images * one
        }
    };
    let threads = rayon::current_num_threads() as f64;
    let field = 8.0 * samples(network, fine);
    let bytes = |images: usize, fields: f64| {
        4.0 * (images * source_pixels) as f64 + field * (fields * threads + 10.0 * hops(network))
    };
    let matrix = (8.0 * source_pixels as f64 * detected * (fine * fine) as f64).min(3e8);
    let simulating = bytes(test, 5.0) + 2.0 * matrix;

    let mut costs = Vec::new();
    costs.extend(profile.train.as_ref().map(|settings| {
        let mixed = 0.9 * work(network, 1) + 0.1 * work(network, fine);
        let each = settings.samples_per_pixel.map_or(mixed, |fixed| work(network, fixed));
        let seconds = 2.4 * pace * each * (settings.epochs * train) as f64;
        Cost { stage: "train", seconds, bytes: bytes(train, 5.0 + 2.0 * hops(network)) }
    }));
    costs.push(Cost { stage: "evaluate", seconds: pass(test, fine), bytes: simulating });
    let settings = &profile.tolerance;
    let [full, scan] = trial_counts(settings, network.layers.len());
    let seconds = full as f64 * pass(settings.images.unwrap_or(network.usual_images()), fine)
        + scan as f64 * pass(settings.scan_images, fine);
    let (at_once, each) = side_by_side(network, source_pixels);
    let others = (at_once - 1).min(rayon::current_num_threads()) * each;
    costs.push(Cost { stage: "tolerance", seconds, bytes: simulating + others as f64 });
    let images = profile.verify.images.unwrap_or(network.usual_images());
    let thin = [1, 2, 3, 3, 3, 3].map(|per_pixel| pass(images, per_pixel)).iter().sum::<f64>();
    let sliced = if profile.verify.slices(network) {
        16.0 * pass(profile.verify.thick_images, fine.max(2))
    } else {
        0.0
    };
    costs.push(Cost { stage: "verify", seconds: thin + sliced, bytes: simulating * 2.25 });
    Ok(costs)
}
