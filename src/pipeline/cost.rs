//! The time and memory to expect: the engine's forecasts for the builds that each stage would run,
//! at the pace of a moment's work on this machine.

use crate::data::{self, Size};
use crate::design::errors::ErrorModel;
use crate::design::{Design, Network, Parameters, Relief};
use crate::engine::{Back, Engine, Forecast, Route, Scene, Stimuli};
use crate::error::Result;
use crate::objective::{Estimator, PROBES, TYPICAL_PROBES};
use crate::profile::Profile;
use crate::tolerance::{Limits, ToleranceSettings};
use crate::train::{Schedule, TrainSettings};
use crate::verify::refined;
use ndarray::Array3;
use serde::Serialize;
use std::time::Instant;

/// The program itself, and what it keeps of small things.
const IDLE_BYTES: f64 = 15e6;
/// About how many images the picture of the detector plane takes.
const PLANE_IMAGES: usize = 80;

/// Good to about a factor of two.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cost {
    pub stage: &'static str,
    pub seconds: f64,
    pub bytes: f64,
}

/// Builds that run one after another.
#[derive(Clone, Copy, Default)]
struct Load {
    /// In the unit of [`Forecast`], for all threads together.
    work: f64,
    /// The most that any of them holds.
    bytes: usize,
}

impl Load {
    fn times(self, count: usize) -> Self {
        Self { work: self.work * count as f64, bytes: if count > 0 { self.bytes } else { 0 } }
    }

    fn then(self, next: Self) -> Self {
        Self { work: self.work + next.work, bytes: self.bytes.max(next.bytes) }
    }
}

/// A graph needs no arrays.
fn outline(network: &Network) -> Design {
    Design { network: network.clone(), parameters: Parameters::default() }
}

/// Fails if one image of the profile's design does not fit into the engine's memory.
pub(super) fn admit(profile: &Profile, engine: &Engine) -> Result<()> {
    let back = if profile.train.is_some() { Back::ToParameters } else { Back::Never };
    let mut design = outline(&profile.network);
    engine.forecast(&Scene::nominal(&design), Back::Never)?;
    let pinned = profile.train.as_ref().and_then(|settings| settings.samples_per_pixel);
    design.network.samples_per_pixel = pinned.unwrap_or(design.network.samples_per_pixel);
    engine.forecast(&Scene::nominal(&design), back).map(drop)
}

/// Seconds for one unit of work, on all threads, with this kind of `relief`.
fn pace(engine: &Engine, relief: Relief) -> Result<f64> {
    let mut network = Profile::built_in("quickstart")?.network;
    network.relief = if relief == Relief::Thin { relief } else { network.relief };
    let images = Array3::ones([8 * rayon::current_num_threads(), 2, 2]);
    let design = Design { parameters: Parameters::neutral(&network), network };
    let (scene, stimuli) = (Scene::nominal(&design), Stimuli::new(&design.network, images.view()));
    let mut fastest = f64::MAX;
    for _ in 0..4 {
        let started = Instant::now();
        engine.detect_by(Route::Direct, &scene, &stimuli)?;
        fastest = fastest.min(started.elapsed().as_secs_f64());
    }
    let Forecast { each_build, each_image, .. } = engine.forecast(&scene, Back::Never)?;
    Ok(fastest / (each_build + each_image * stimuli.len() as f64))
}

struct Planner<'a> {
    engine: &'a Engine,
    profile: &'a Profile,
    size: Size,
}

impl Planner<'_> {
    fn image_bytes(&self, images: usize) -> usize {
        images * self.size.pixels * size_of::<f32>()
    }

    /// One build through which `images` are propagated, each in turn.
    fn propagating(&self, scene: &Scene, back: Back, images: f64) -> Result<Load> {
        let forecast = self.engine.forecast(scene, back)?;
        let threads = rayon::current_num_threads() as f64;
        Ok(Load {
            work: forecast.each_build + forecast.each_image * images.max(threads),
            bytes: forecast.bytes(images.min(threads) as usize),
        })
    }

    /// One build on up to `images` test images, by the cheapest route.
    fn reading(&self, scene: &Scene, images: usize) -> Result<Load> {
        let (network, images) = (&scene.design.network, images.min(self.size.test));
        let is_estimated = network.slices().is_some() && !scene.draw.is_perfect(network);
        let probes = self.size.pixels.min(if is_estimated { TYPICAL_PROBES } else { usize::MAX });
        let by_matrix = scene.matrix_cost(images, probes).filter(|cost| cost.0 < images as f64);
        let (count, matrix) = by_matrix.map_or((images as f64, 0), |(count, bytes)| {
            (count, 2 * (bytes + self.image_bytes(images)))
        });
        let readings = 2 * images * network.readout.detectors.len() * size_of::<f32>();
        let load = self.propagating(scene, Back::Never, count)?;
        Ok(Load { bytes: load.bytes + matrix + readings, ..load })
    }

    /// The impulse responses of `network`, which only one thread works on.
    fn setting_up(&self, network: &Network) -> Result<Load> {
        let once = self.engine.forecast(&Scene::nominal(&outline(network)), Back::Never)?.once;
        Ok(Load { work: once * rayon::current_num_threads() as f64, bytes: 0 })
    }

    fn perfect(&self, network: &Network, images: usize) -> Result<Load> {
        Ok(self
            .setting_up(network)?
            .then(self.reading(&Scene::nominal(&outline(network)), images)?))
    }

    fn train(&self, settings: &TrainSettings) -> Result<Load> {
        let (network, held_out) = (&self.profile.network, settings.held_out(self.size.train));
        let images = self.size.train.saturating_sub(held_out);
        let schedule = Schedule::new(settings, network, images);
        let mut load = Load::default();
        for (fidelity, steps) in schedule.stages().filter(|stage| stage.1 > 0) {
            let design = outline(network).varied(|network| fidelity.apply(network));
            let scene = Scene::with(&design, settings.errors.draw(network, self.profile.seed, 0));
            let scene = Scene { frozen: &settings.frozen, ..scene };
            let step = self.propagating(&scene, Back::ToParameters, settings.batch as f64)?;
            let epochs = (steps * settings.epochs as u64).div_ceil(schedule.steps) as usize;
            let validation = self.reading(&Scene::nominal(&design), held_out)?.times(epochs);
            load = load.then(self.setting_up(&design.network)?);
            load = load.then(step.times(steps as usize)).then(validation);
        }
        Ok(Load { bytes: load.bytes + self.image_bytes(self.size.train) * 5 / 4, ..load })
    }

    fn evaluate(&self) -> Result<Load> {
        let design = outline(&self.profile.network);
        let shown = PLANE_IMAGES.min(self.size.test) as f64;
        let plane = self.propagating(&Scene::nominal(&design), Back::Never, shown)?;
        Ok(self.perfect(&design.network, usize::MAX)?.then(plane))
    }

    /// So many builds with `errors`, each on `images`, with those that run beside it.
    fn trials(&self, errors: &ErrorModel, count: usize, images: usize) -> Result<Load> {
        let (network, settings) = (&self.profile.network, &self.profile.tolerance);
        let (design, compensators) = (outline(network), settings.compensators);
        let mut load = Load::default();
        // Draws differ in their cost, above all with tilts.
        let sampled = count.min(8);
        for trial in 0..sampled {
            let scene = Scene::with(&design, errors.draw(network, settings.seed, trial as u64));
            let calibrated = compensators.images.min(self.size.train) as f64;
            let adjusting = self.propagating(&scene, Back::Never, calibrated)?;
            let places = if compensators.any() { compensators.focal_shifts().count() } else { 0 };
            let one = self.reading(&scene, images)?.then(adjusting.times(places));
            let beside = self.engine.side_by_side(&scene, self.size.pixels);
            let at_once = beside.min(rayon::current_num_threads());
            load = load.then(Load { bytes: at_once * one.bytes, ..one });
        }
        Ok(Load { work: load.work * count as f64 / sampled.max(1) as f64, ..load })
    }

    fn tolerance(&self) -> Result<Load> {
        let (network, settings) = (&self.profile.network, &self.profile.tolerance);
        let images = settings.images.unwrap_or(network.usual_images());
        let (few, [full, scans]) = (settings.scan_images.min(images), settings.budget_builds());
        let mut load = self.setting_up(network)?;
        if Estimator::may_pay(network, images.min(self.size.test)) {
            let probes = PROBES[PROBES.len() - 1].min(self.size.test) as f64;
            let design = outline(network);
            let scene = Scene::nominal(&design);
            load = load.then(self.propagating(&scene, Back::Never, probes)?);
        }
        let budgeted = images.max(ToleranceSettings::images_for(Limits::USUAL_LOSS));
        load = load.then(self.trials(&settings.errors, settings.trials, images)?);
        load = load.then(self.trials(&settings.errors, full, budgeted)?);
        let shared = few.max(budgeted.min(self.size.test) / settings.scan_trials);
        load = load.then(self.trials(&settings.errors, scans, shared)?);
        for (errors, builds) in settings.scan_points(network) {
            load = load.then(self.trials(&errors, builds as usize, few)?);
        }
        let calibration = if settings.compensators.any() { self.size.train } else { 0 };
        Ok(Load { bytes: load.bytes.max(self.image_bytes(calibration)), ..load })
    }

    fn verify(&self) -> Result<Load> {
        let (network, settings) = (&self.profile.network, &self.profile.verify);
        let images = settings.images.unwrap_or(network.usual_images());
        let thin = Network { relief: Relief::Thin, ..network.clone() };
        let ideal = self.perfect(&Network { samples_per_pixel: 1, ..thin.clone() }, images)?;
        let mut load = ideal.then(self.perfect(&thin, images)?);
        if let Some(finer) = refined(&thin).filter(|_| network.slices().is_none()) {
            load = load.then(self.perfect(&finer, images)?);
        }
        load = load.then(self.reading(&Scene::nominal(&outline(&thin)), images)?.times(2));
        if let Some(slices) = settings.slices(network).filter(|_| network.slices().is_none()) {
            let thick = Network { relief: Relief::Thick(slices), ..thin };
            load = load.then(self.perfect(&thick, images)?);
        }
        if let Some(finer) = network.slices().and(refined(network)) {
            let few = settings.thick_images.min(images);
            load = load.then(self.perfect(&finer, few)?);
        }
        Ok(load)
    }
}

/// On the processor. It fails if a stage would not fit into memory.
pub fn costs(profile: &Profile) -> Result<Vec<Cost>> {
    let engine = &Engine::default();
    admit(profile, engine)?;
    let size = profile.data.as_ref().map(data::size).transpose()?;
    let size = size.unwrap_or(Size { train: 0, test: 1, pixels: 1 });
    let (planner, pace) =
        (Planner { engine, profile, size }, pace(engine, profile.network.relief)?);
    let train = profile.train.iter().map(|settings| ("train", planner.train(settings)));
    let others = [
        ("evaluate", planner.evaluate()),
        ("tolerance", planner.tolerance()),
        ("verify", planner.verify()),
    ];
    let held = IDLE_BYTES + planner.image_bytes(planner.size.test) as f64;
    let cost = |(stage, load): (&'static str, Result<Load>)| {
        load.map(|load| Cost { stage, seconds: pace * load.work, bytes: held + load.bytes as f64 })
    };
    train.chain(others).map(cost).collect()
}
