//! Small, lopsided designs and the measures that the tests share.

use d2fab::data::Images;
use d2fab::design::errors::{Axis, Draw, ErrorKind, ErrorModel, ErrorSource, Spread};
use d2fab::design::{Design, Encoding, Network, Parameter, Parameters, Relief};
use d2fab::engine::{Engine, Scene, Stimuli};
use d2fab::optics::{Shape, Window};
use d2fab::profile::Profile;
use d2fab::random::stream;
use d2fab::score::{Score, Scorer};
use ndarray::{Array2, Array3, s};
use num_complex::Complex64;
use rand::RngExt;
use std::fmt::Display;
use std::sync::LazyLock;

pub const WAVE: f64 = 0.75e-3;
pub const RESIN: &str = "material = { index = 1.7, extinction = 0.03 }
    fabrication = { process = 'print', base = '2 lambda' }";
pub const WAFER: &str = "material.index = 3
    fabrication = { process = 'binary-masks', levels = 8, base = '3 lambda' }";

/// Shared, so that each impulse response is built once.
pub static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::default);

pub type Field = Array2<Complex64>;

/// `pitch` and `gaps` are in wavelengths, and `more` holds further keys.
pub fn profile(pixels: Shape, pitch: f64, gaps: &[f64], more: &str) -> Profile {
    let lengths: Vec<String> = gaps.iter().map(|gap| format!("{gap} lambda")).collect();
    let text = format!(
        "data.source = 'mnist-sample'
        detectors = {{ size = 1, corners = [[0, 0]] }}
        {more}
        [optics]
        wavelength = '0.75 mm'
        pitch = '{pitch} lambda'
        pixels = {pixels:?}
        layers = {}
        gaps = {lengths:?}
        samples_per_pixel = 1
        relief = 'thin'",
        gaps.len() - 1
    );
    Profile::parse(&text, "test.toml".as_ref(), &[]).unwrap()
}

/// Three detectors, and an input that is off the centre where there is room.
pub fn network(pixels: Shape, pitch: f64, gaps: &[f64], more: &str) -> Network {
    let mut network = profile(pixels, pitch, gaps, more).network;
    let [rows, columns] = pixels.map(|side| side as isize);
    let shape = [pixels[0].div_ceil(4), pixels[1].div_ceil(5)];
    let corners =
        [[rows / 8, columns / 7], [rows * 5 / 8, columns / 4], [rows / 3, columns * 2 / 3]];
    network.readout.detectors = corners.map(|corner| Window { corner, shape }).to_vec();
    network.readout.classes = 3;
    network.input.window = Window {
        corner: [rows / 5, columns / 9],
        shape: pixels.map(|side| (side * 3).div_ceil(4)),
    };
    network
}

/// `network` with a plane wave over its whole aperture in place of images.
pub fn flooded(mut network: Network) -> Network {
    network.input.window = network.aperture();
    network.input.encoding = Encoding::None;
    network
}

/// `network` with two samples a pixel, and the slices that the product chooses.
pub fn thick(network: Network) -> Network {
    Network { samples_per_pixel: 2, relief: Relief::Thick(network.settled_slices()), ..network }
}

pub fn clear(network: Network) -> Design {
    Design { parameters: Parameters::neutral(&network), network }
}

/// Independent values in every pixel, which send light in every direction.
pub fn random(network: Network) -> Design {
    let mut design = clear(network);
    for (name, values) in &mut design.parameters.0 {
        let range = match name {
            Parameter::Phase(_) => 0.1..6.1,
            Parameter::Amplitude(_) => 0.4..1.0,
            Parameter::Split(_) => 0.3..0.8,
            Parameter::Activation(_) => 0.1..0.3,
            Parameter::Scale(_) | Parameter::Weights | Parameter::Bias => -2.0..2.0,
        };
        let mut random = stream(&name.to_string(), &[]);
        values.mapv_inplace(|_| random.random_range(range.clone()));
    }
    design
}

/// Sets an array of a layer from each pixel's `[x, y]`, in wavelengths.
pub fn paint(design: &mut Design, name: Parameter, value: impl Fn([f64; 2]) -> f64) {
    let (shape, pitch) = (design.parameters[name].dim(), design.network.pitch / WAVE);
    design.parameters[name] =
        Array2::from_shape_fn(shape, |at| value(place(at, shape, pitch)) as f32);
}

/// Noise of 5 × 7 pixels, two of them dark in every image.
pub fn images(count: usize) -> Images {
    let mut random = stream("images", &[]);
    let pixels = Array3::from_shape_fn([count, 5, 7], |(_, row, column)| {
        if row == 1 && column < 2 { 0.0 } else { random.random() }
    });
    let labels = (0..count).map(|image| image % 3).collect();
    Images { pixels, labels, class_names: ["a", "b", "c"].map(String::from).to_vec() }
}

pub fn fixed(kind: ErrorKind, size: f64) -> ErrorSource {
    ErrorSource { spread: Spread::Fixed, ..ErrorSource::new(kind, size) }
}

/// A fixed error with its own size along x and along y.
pub fn fixed_pair(kind: ErrorKind, [x, y]: [f64; 2]) -> [ErrorSource; 2] {
    [(Axis::X, x), (Axis::Y, y)]
        .map(|(axis, size)| ErrorSource { axis: Some(axis), ..fixed(kind, size) })
}

pub fn only(index: usize, source: ErrorSource) -> ErrorSource {
    ErrorSource { only: Some(vec![index]), ..source }
}

/// With a source of a nanowatt.
pub fn model(sources: impl IntoIterator<Item = ErrorSource>) -> ErrorModel {
    ErrorModel { sources: sources.into_iter().collect(), beam_power: Some(1e-9) }
}

/// One build with errors that the design accepts.
pub fn drawn(network: &Network, sources: impl IntoIterator<Item = ErrorSource>) -> Draw {
    let model = model(sources);
    model.check(network).unwrap();
    model.draw(network, 7, 0)
}

/// The engine's field for the first of [`images`] over `window` of the detector plane.
pub fn field_over(scene: &Scene, window: Window) -> Field {
    let images = images(1);
    let stimuli = Stimuli::new(&scene.design.network, images.pixels.view());
    let field = ENGINE.fields(scene, &stimuli, window, |field| field).unwrap().remove(0);
    field.mapv(|u| Complex64::new(u.re.into(), u.im.into()))
}

pub fn field(scene: &Scene) -> Field {
    field_over(scene, scene.design.network.aperture())
}

/// The engine's readings for the first of [`images`].
pub fn shares(scene: &Scene) -> Vec<f64> {
    let images = images(1);
    let stimuli = Stimuli::new(&scene.design.network, images.pixels.view());
    ENGINE.detect(scene, &stimuli).iter().map(|&share| share.into()).collect()
}

/// Sorting all of `images` or, without any, giving the beam that `design` gives undisturbed.
pub fn scorer<'a>(design: &Design, images: Option<&'a Images>) -> Scorer<'a> {
    Scorer::new(&ENGINE, design, images, usize::MAX).unwrap()
}

/// How `scene` does in the [`scorer`] of its design.
pub fn scored(scene: &Scene, images: Option<&Images>) -> Score {
    scorer(scene.design, images).score(&ENGINE, scene).unwrap()
}

/// The share of `input` that `field`, over the whole aperture, puts on each detector.
pub fn detected(network: &Network, field: &Field, input: f64) -> Vec<f64> {
    let on = |detector: &Window| {
        let samples = detector.refined(network.samples_per_pixel);
        let [top, left] = samples.corner.map(|start| start as usize);
        let area = field.slice(s![top..top + samples.shape[0], left..left + samples.shape[1]]);
        power(&area.to_owned()) / input
    };
    network.readout.detectors.iter().map(on).collect()
}

/// `[x, y]` of a cell from the centre of its grid.
pub fn place((row, column): (usize, usize), shape: (usize, usize), spacing: f64) -> [f64; 2] {
    [(column, shape.1), (row, shape.0)]
        .map(|(cell, of)| (cell as f64 + 0.5 - of as f64 / 2.0) * spacing)
}

pub fn power(field: &Field) -> f64 {
    field.iter().map(Complex64::norm_sqr).sum()
}

pub fn centroid(field: &Field, spacing: f64) -> [f64; 2] {
    [0, 1].map(|axis| {
        let moments = field
            .indexed_iter()
            .map(|(at, u)| u.norm_sqr() * place(at, field.dim(), spacing)[axis]);
        moments.sum::<f64>() / power(field)
    })
}

/// The r.m.s. difference as a share of the r.m.s. of `expected`.
pub fn deviation(found: &Field, expected: &Field) -> f64 {
    (power(&(found - expected)) / power(expected)).sqrt()
}

/// The same for readings.
pub fn r_m_s_error(found: &Array2<f32>, expected: &Array2<f32>) -> f64 {
    ((found - expected).pow2().sum() / expected.pow2().sum()).sqrt().into()
}

/// The largest relative difference.
pub fn worst_ratio(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let ratios = found.iter().zip(expected).map(|(found, expected)| (found / expected - 1.0).abs());
    ratios.max_by(f64::total_cmp).unwrap()
}

pub fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

/// Gathers a test's deviations, and fails when it is dropped if any is out of bounds.
#[derive(Default)]
pub struct Checks(Vec<String>);

impl Checks {
    pub fn within(&mut self, what: impl Display, deviation: f64, bound: f64) {
        let line = format!("{what}: {deviation:.2e} of {bound:.1e}");
        println!("{line}");
        if !(-bound..=bound).contains(&deviation) {
            self.0.push(line);
        }
    }
}

impl Drop for Checks {
    fn drop(&mut self) {
        assert!(
            self.0.is_empty() || std::thread::panicking(),
            "out of bounds:\n{}",
            self.0.join("\n")
        );
    }
}
