//! The points of a study's rankings and curves. One run and its shards both take them from here.

use super::{Depth, Sweeping, ToleranceSettings};
use crate::design::Network;
use crate::design::errors::{Axis, ErrorKind, ErrorModel, ErrorSource, Spread, Target};
use crate::files::checksum_of;
use std::collections::HashSet;

/// Multiples of an error's size in the study, for a sweep that names no sizes.
const FACTORS: [f64; 6] = [0.0, 0.5, 1.0, 2.0, 4.0, 8.0];

/// As the array is shown, with row 0 at the top.
pub const DIRECTIONS: [(&str, Axis, f64); 4] = [
    ("up", Axis::Y, -1.0),
    ("down", Axis::Y, 1.0),
    ("left", Axis::X, -1.0),
    ("right", Axis::X, 1.0),
];

/// Sizes from zero up, each with the errors of its builds.
pub(super) type Curve = Vec<(f64, Vec<ErrorSource>)>;

/// Two errors, and for each size of the first a curve along the second.
type Map = ([ErrorSource; 2], Vec<(f64, Curve)>);

pub(super) struct Scans {
    /// Each error alone, and then each on each layer alone.
    pub ranked: Option<[Vec<ErrorSource>; 2]>,
    pub sweeps: Vec<(ErrorSource, Curve)>,
    /// Each layer that is moved, with a curve for each of the [`DIRECTIONS`].
    pub directions: Vec<(usize, [Curve; 4])>,
    pub map: Option<Map>,
}

/// `at` zero, and at each of `sizes` in rising order.
fn from_zero<T>(sizes: &[f64], at: impl Fn(f64) -> T) -> Vec<(f64, T)> {
    let mut sizes = [&[0.0], sizes].concat();
    sizes.sort_by(f64::total_cmp);
    sizes.dedup();
    sizes.into_iter().map(|size| (size, at(size))).collect()
}

fn sized(error: &ErrorSource, size: f64) -> ErrorSource {
    ErrorSource { size, ..error.clone() }
}

/// One layer moved by `distance` in one of the [`DIRECTIONS`].
fn moved(layer: usize, (_, axis, sign): (&str, Axis, f64), distance: f64) -> ErrorSource {
    ErrorSource {
        spread: Spread::Fixed,
        only: Some(vec![layer]),
        axis: Some(axis),
        ..ErrorSource::new(ErrorKind::Lateral, sign * distance)
    }
}

fn ranked(settings: &ToleranceSettings, network: &Network) -> Option<[Vec<ErrorSource>; 2]> {
    let (depth, sources) = (settings.sensitivity, &settings.errors.sources);
    let split = sources
        .iter()
        .filter(|source| depth == Depth::Layers && source.kind.target() != Target::Bench);
    let by_layer = split.flat_map(|source| {
        let targets = source.targets(network).into_iter();
        targets.map(|index| ErrorSource { only: Some(vec![index]), ..source.clone() })
    });
    (depth != Depth::None).then(|| [sources.clone(), by_layer.collect()])
}

fn sweeps(settings: &ToleranceSettings, network: &Network) -> Vec<(ErrorSource, Curve)> {
    let errors = &settings.errors;
    let around = |source: &ErrorSource| {
        let most = errors.with([source.clone()]).largest_scale(network, FACTORS[5]);
        let sizes =
            FACTORS.iter().filter(|&&factor| factor <= most).map(|factor| factor * source.size);
        (source.clone(), sizes.map(|size| (size, vec![sized(source, size)])).collect())
    };
    let listed = |(kind, sizes): &(ErrorKind, Vec<f64>)| {
        let error = errors.source_like(*kind, 0.0);
        let curve = from_zero(sizes, |size| vec![sized(&error, size)]);
        (error, curve)
    };
    match &settings.sweeps {
        Sweeping::All => {
            errors.sources.iter().filter(|source| source.size != 0.0).map(around).collect()
        }
        Sweeping::Listed(list) => list.iter().map(listed).collect(),
    }
}

impl ToleranceSettings {
    /// The errors that count at one point of a curve, and how many builds it takes.
    pub(super) fn scan_builds(&self, errors: &ErrorModel) -> (ErrorModel, u64) {
        let errors =
            errors.with(errors.sources.iter().filter(|source| source.size != 0.0).cloned());
        if errors.is_empty() {
            return (ErrorModel::default(), 0);
        }
        let builds = if errors.sources.iter().any(ErrorSource::is_random) {
            self.scan_trials as u64
        } else {
            1
        };
        (errors, builds)
    }

    /// The same for every point of the rankings and curves, each once.
    pub(crate) fn scan_points(&self, network: &Network) -> Vec<(ErrorModel, u64)> {
        let (scans, mut seen) = (Scans::new(self, network), HashSet::new());
        let points = scans.points().map(|sources| self.scan_builds(&self.errors.with(sources)));
        points.filter(|point| seen.insert(checksum_of(point))).collect()
    }
}

impl Scans {
    pub fn new(settings: &ToleranceSettings, network: &Network) -> Self {
        let directions = settings.directions.iter().flat_map(|directions| {
            directions.layers.iter().map(|&layer| {
                let curve =
                    |way| from_zero(&directions.distances, |far| vec![moved(layer, way, far)]);
                (layer, DIRECTIONS.map(curve))
            })
        });
        let map = settings.map.as_ref().map(|axes| {
            let errors = axes.each_ref().map(|axis| settings.errors.source_like(axis.0, 0.0));
            let rows = from_zero(&axes[0].1, |first| {
                from_zero(&axes[1].1, |second| {
                    vec![sized(&errors[0], first), sized(&errors[1], second)]
                })
            });
            (errors, rows)
        });
        Self {
            ranked: ranked(settings, network),
            sweeps: sweeps(settings, network),
            directions: directions.collect(),
            map,
        }
    }

    /// The errors at every point.
    fn points(&self) -> impl Iterator<Item = Vec<ErrorSource>> {
        let alone = self.ranked.iter().flatten().flatten().map(|error| vec![error.clone()]);
        let curves = (self.sweeps.iter().map(|sweep| &sweep.1))
            .chain(self.directions.iter().flat_map(|layer| &layer.1))
            .chain(self.map.iter().flat_map(|map| &map.1).map(|row| &row.1));
        alone.chain(curves.flatten().map(|point| point.1.clone()))
    }
}
