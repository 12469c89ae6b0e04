//! What errors add to the time of a trial and of a training step: `cargo bench --bench errors`.

use d2fab::design::Design;
use d2fab::design::errors::ErrorModel;
use d2fab::engine::{Adam, Engine, Scene, Stimuli, Update};
use d2fab::profile::Profile;
use d2fab::random::stream;
use ndarray::{Array3, s};
use rand::RngExt;
use std::hint::black_box;
use std::time::Instant;

const IMAGES: usize = 10_000;
const STEPS: u64 = 25;
const ROUNDS: u64 = 3;
/// With each process's typical errors, these are all that it can have but tilt.
const OTHERS: &str = r#"typical = true, gap = "0.1 lambda", phase = "0.1 rad", height = "0.005 lambda",
    input_lateral = "0.2 lambda", input_axial = "0.2 lambda", roughness = "0.002 lambda",
    detector_lateral = "0.2 lambda", detector_axial = "0.2 lambda", height_scale = "1 %",
    shrinkage = "0.1 %", rounding = "0.05 lambda", dead_pixels = "0.1 %", fill_factor = "98 %",
    index = 0.01, wavelength = "0.001 lambda", beam_angle = "2 mrad",
    detector_noise = "1 nW", shot_noise = "1 ms""#;

fn profile(name: &str, errors: &str) -> d2fab::Result<Profile> {
    let errors = format!("tolerance.errors={{ {} }}", errors.replace('\n', " "));
    Profile::built_in(name)?.with(&[
        &errors,
        "input.beam_power=1 mW",
        "train.initial_noise=3 rad",
        "optics.relief=thin",
    ])
}

/// The least seconds that `work` takes with each of two error models, in turns.
fn race(models: [&ErrorModel; 2], mut work: impl FnMut(&ErrorModel, u64)) -> [f64; 2] {
    let mut least = [f64::MAX; 2];
    for round in 0..ROUNDS {
        for (least, errors) in least.iter_mut().zip(models) {
            let started = Instant::now();
            work(errors, round);
            *least = started.elapsed().as_secs_f64().min(*least);
        }
    }
    least
}

fn main() -> d2fab::Result<()> {
    let mut random = stream("images", &[]);
    let images = Array3::from_shape_simple_fn([IMAGES, 28, 28], || random.random::<f32>());
    let labels: Vec<usize> = (0..IMAGES).map(|image| image % 10).collect();
    for name in ["thz", "lwir"] {
        let (lateral, all) = (profile(name, "lateral = '1 lambda'")?, profile(name, OTHERS)?);
        let (network, train) = (lateral.network, lateral.train.unwrap_or_default());
        let (engine, parameters) = (Engine::default(), train.initial(&network, 1));
        let mut design = Design { parameters, network };

        let stimuli = Stimuli::new(&design.network, images.view());
        let [few, many] =
            race([&lateral.tolerance.errors, &all.tolerance.errors], |errors, trial| {
                let scene = Scene::with(&design, errors.draw(&design.network, 1, trial));
                black_box(engine.detect(&scene, &stimuli));
            });
        let count = all.tolerance.errors.sources.len();
        println!(
            "{name}, a trial: {few:.2} s with lateral errors, {many:.2} s with {count} errors: {:.2}x",
            many / few
        );

        design.network.samples_per_pixel = 1;
        let stimuli = Stimuli::new(&design.network, images.slice(s![..train.batch, .., ..]));
        let (batch, mut adam) = (Vec::from_iter(0..train.batch), Adam::new(&design.parameters));
        let [plain, vaccinated] =
            race([&ErrorModel::default(), &lateral.tolerance.errors], |errors, _| {
                for step in 0..STEPS {
                    let scene = Scene::with(&design, errors.draw(&design.network, 1, step));
                    let (_, gradient) = engine
                        .gradient(&scene, &stimuli, &labels, &batch, &train.loss)
                        .expect("it fits");
                    adam.update(
                        &mut design,
                        &gradient,
                        &Update { rate: train.learning_rate, ..Update::default() },
                    );
                }
            })
            .map(|seconds| 1e3 * seconds / STEPS as f64);
        println!(
            "{name}, a step: {plain:.1} ms plain, {vaccinated:.1} ms vaccinated: {:.2}x",
            vaccinated / plain
        );
    }
    Ok(())
}
