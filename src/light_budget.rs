//! Where the source's light goes, from before the object to the right detector.

use crate::data::Images;
use crate::design::Design;
use crate::engine::{Engine, Scene, Stimuli};
use crate::error::Result;
use crate::score::Baseline;
use crate::stats::{Scatter, mean, ratio_interval};
use serde::{Deserialize, Serialize};

/// The images that are followed from layer to layer. The two ends rest on all.
const FOLLOWED: usize = 24;

/// One place on the light's way through a perfect build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Station {
    pub name: String,
    /// The mean share of the source's power that gets this far.
    pub left: f64,
    /// What the material passes on the way from the last station, by its absorption and its faces.
    pub material: f64,
}

/// What takes light away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Object,
    Material,
    /// It passes beside a layer or the right detector.
    Stray,
}

/// The object, each layer, the output plane, all detectors, and the right one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LightBudget {
    pub stations: Vec<Station>,
    /// What the choice of images leaves open of the last station's share.
    pub interval: [f64; 2],
}

/// The mean share of the source's power behind each layer, and then in the output plane.
fn follow(engine: &Engine, design: &Design, stimuli: &Stimuli) -> Result<Vec<f64>> {
    let network = &design.network;
    let behind = |ends_after| {
        let scene = Scene { ends_after, ..Scene::nominal(design) };
        let powers = engine.fields(&scene, stimuli, network.aperture(), |field| {
            field.iter().map(|u| f64::from(u.norm_sqr())).sum::<f64>()
        })?;
        Ok(mean(powers) / stimuli.source_power())
    };
    (0..network.layers.len()).map(Some).chain([None]).map(behind).collect()
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 1.0 }
}

impl LightBudget {
    /// `baseline` is that of `design` on `images`.
    pub fn new(
        engine: &Engine,
        design: &Design,
        images: Option<&Images>,
        baseline: &Baseline,
    ) -> Result<Self> {
        let (network, all, perfect) =
            (&design.network, baseline.scorer.stimuli(), baseline.perfect()?);
        let few =
            images.map(|all| all.select((0..all.len()).step_by(all.len().div_ceil(FOLLOWED))));
        let few = few
            .as_ref()
            .map_or_else(|| Stimuli::beam(network), |few| Stimuli::new(network, few.pixels.view()));
        let real = follow(engine, design, &few)?;
        let clear = design.varied(|clear| {
            clear.plate = clear.plate.lossless();
            clear.plate.bare_faces = false;
        });
        let clear = if clear == *design { real.clone() } else { follow(engine, &clear, &few)? };

        let passed = Vec::from_iter((0..all.len()).map(|image| all.passed(image)));
        let of_source =
            |shares: &[f64]| Vec::from_iter(shares.iter().zip(&passed).map(|(a, b)| a * b));
        let detected = perfect.readings.rows().into_iter().map(|row| f64::from(row.sum()));
        let detected = of_source(&Vec::from_iter(detected));
        let right = perfect.answers.as_ref().map(|answers| of_source(&answers.delivered));

        let object = mean(passed.iter().copied());
        let luck = ratio(object, mean((0..few.len()).map(|image| few.passed(image))));
        let (least, mut absorbed_before) = (mean(detected.iter().copied()), 1.0);
        let station = |name: &str, left| Station { name: name.to_owned(), left, material: 1.0 };
        let mut stations =
            vec![station(if images.is_some() { "object" } else { "input plane" }, object)];
        for (layer, (&real, &clear)) in (1..).zip(real.iter().zip(&clear)) {
            let is_output = layer > network.layers.len();
            // Light that skips a layer hides what that layer absorbs, so then only the total is told.
            let is_told = network.skips.is_empty() || is_output;
            let absorbed = if is_told { ratio(real, clear).min(absorbed_before) } else { 1.0 };
            stations.push(Station {
                name: if is_output { "output plane".to_owned() } else { format!("layer {layer}") },
                // So few images could leave less than all of them put on the detectors.
                left: (luck * real).max(if is_told { least } else { 0.0 }),
                material: ratio(absorbed, std::mem::replace(&mut absorbed_before, absorbed)),
            });
        }
        stations.push(station(if images.is_some() { "all detectors" } else { "region" }, least));
        stations.extend(
            right.iter().map(|right| station("right detector", mean(right.iter().copied()))),
        );
        let last = right.unwrap_or(detected);
        let scatter = Vec::from_iter(Scatter::of_relative_mean(&last));
        Ok(Self { stations, interval: ratio_interval(mean(last), &scatter) })
    }

    /// The mean share of the source's power on the right detector, or in a beam's region.
    pub fn delivered(&self) -> f64 {
        self.stations.last().map_or(0.0, |last| last.left)
    }

    /// What each sink passes, the worst first. Their product is [`delivered`](Self::delivered).
    pub fn sinks(&self) -> [(Sink, f64); 3] {
        let object = self.stations[0].left;
        let material = self.stations.iter().map(|station| station.material).product();
        let stray = ratio(self.delivered(), object * material);
        let mut sinks = [(Sink::Object, object), (Sink::Material, material), (Sink::Stray, stray)];
        sinks.sort_by(|a, b| a.1.total_cmp(&b.1));
        sinks
    }
}
