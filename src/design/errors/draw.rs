//! One build: a value for every error.

use super::{Axis, ErrorKind, ErrorModel, ErrorSource, Spread};
use crate::design::Network;
use crate::process::Steps;
use crate::random::stream;
use crate::units::photon_energy;
use rand::RngExt;

/// How one build differs from the design. Directions are `[x, y]` or `[x, y, z]`: +x towards higher
/// columns, +y towards higher rows, +z along the light.
#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    /// The displacement of the input, of each layer and of the detectors.
    pub planes: Vec<[f64; 3]>,
    pub layers: Vec<LayerDraw>,
    /// How far each skip path lands off, and how much too long it is.
    pub skips: Vec<[f64; 3]>,
    /// Added to the wavelength.
    pub wavelength: f64,
    pub beam_angle: [f64; 2],
    /// R.m.s., as a share of the source's power.
    pub detector_noise: f64,
    /// The share of the source's power that one counted photon stands for.
    pub photon: f64,
    /// Seeds the noise of each reading.
    pub noise_seed: u64,
    /// The drawn values other than the layers' displacements, by column name.
    record: Vec<(String, f64)>,
}

/// How one layer differs, apart from its displacement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayerDraw {
    /// From +x towards +y.
    pub rotation: f64,
    /// The slope of the layer's z along x and along y.
    pub tilt: [f64; 2],
    pub height_scale: f64,
    pub shrinkage: f64,
    pub rounding: f64,
    /// The share of each pixel's area that leaves the light unmodulated.
    pub dead_area: f64,
    pub index: f64,
    pub base: f64,
    /// The relative depth error of each etch mask, the deepest first; may be empty.
    pub etch_depths: Vec<f64>,
    /// The displacement of each etch mask, the deepest first; may be empty.
    pub overlays: Vec<[f64; 2]>,
    pub pixel_errors: Vec<PixelError>,
}

/// An error with a value for each pixel or sample, made from its seed when it is needed.
#[derive(Clone, Debug, PartialEq)]
pub struct PixelError {
    pub source: ErrorSource,
    pub seed: u64,
}

impl LayerDraw {
    /// Whether any pixel's edge is not where the design has it.
    pub fn moves_edges(&self) -> bool {
        [self.rotation, self.shrinkage, self.rounding, self.dead_area] != [0.0; 4]
            || self.overlays.len() > 1
    }
}

impl Draw {
    /// The perfect build.
    pub fn none(network: &Network) -> Self {
        Self {
            planes: vec![[0.0; 3]; network.layers.len() + 2],
            layers: vec![LayerDraw::default(); network.layers.len()],
            skips: vec![[0.0; 3]; network.skips.len()],
            wavelength: 0.0,
            beam_angle: [0.0; 2],
            detector_noise: 0.0,
            photon: 0.0,
            noise_seed: 0,
            record: Vec::new(),
        }
    }

    /// Whether nothing was drawn.
    pub(crate) fn is_perfect(&self, network: &Network) -> bool {
        *self == Self { noise_seed: self.noise_seed, ..Self::none(network) }
    }

    pub(crate) fn has_noise(&self) -> bool {
        self.photon != 0.0 || self.detector_noise != 0.0
    }

    /// The same build with a source that is so many times as strong.
    pub(crate) fn brightened(&self, factor: f64) -> Self {
        let [detector_noise, photon] =
            [self.detector_noise, self.photon].map(|share| share / factor);
        Self { detector_noise, photon, ..self.clone() }
    }

    pub(crate) fn without_noise(&self) -> Self {
        self.brightened(f64::INFINITY)
    }

    /// The drawn numbers with their column names, which end in the SI unit.
    pub fn columns(&self) -> Vec<(String, f64)> {
        let layers = self.planes[1..].iter().take(self.layers.len()).enumerate();
        let moves = layers.flat_map(|(layer, &by)| {
            ["x", "y", "z"]
                .into_iter()
                .zip(by)
                .map(move |(axis, by)| (format!("layer{}_{axis}_m", layer + 1), by))
        });
        moves.chain(self.record.iter().cloned()).collect()
    }

    /// Moves `plane` and everything in contact with it.
    pub fn displace(&mut self, network: &Network, plane: usize, by: [f64; 3]) {
        for displacement in &mut self.planes[network.in_contact_with(plane)] {
            *displacement = [0, 1, 2].map(|axis| displacement[axis] + by[axis]);
        }
    }

    fn note(&mut self, name: String, value: f64) -> f64 {
        match self.record.iter_mut().find(|entry| entry.0 == name) {
            Some(entry) => entry.1 += value,
            None => self.record.push((name, value)),
        }
        value
    }

    fn note_pair(&mut self, name: &str, unit: &str, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.note(format!("{name}_x_{unit}"), x), self.note(format!("{name}_y_{unit}"), y)]
    }

    /// Adds what `source` does to its target number `index`.
    fn add(
        &mut self,
        network: &Network,
        power: f64,
        source: &ErrorSource,
        index: usize,
        place: &[u64],
    ) {
        use ErrorKind::*;
        let mut random = stream(source.kind.name(), place);
        let seed = random.random();
        let mut next = || {
            let value = source.size * source.spread.sample(&mut random);
            if source.kind.is_signed() { value } else { value.abs() }
        };
        let on_axes = |[x, y]: [f64; 2]| match source.axis {
            Some(Axis::X) => [x, 0.0],
            Some(Axis::Y) => [0.0, y],
            None => [x, y],
        };
        let (value, pair) = (next(), on_axes([next(), next()]));
        let (number, last) = (index + 1, self.planes.len() - 1);
        let named = |what: &str| format!("layer{number}_{what}");
        let sum = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let masks = if let Steps::Levels(levels) = network.plate.steps {
            levels.ilog2() as usize
        } else {
            0
        };
        match source.kind {
            Lateral => self.displace(network, number, [pair[0], pair[1], 0.0]),
            ChainedLateral => {
                self.note_pair("detectors", "m", pair);
                for plane in &mut self.planes[network.in_contact_with(number).start..] {
                    (plane[0], plane[1]) = (plane[0] + pair[0], plane[1] + pair[1]);
                }
            }
            Axial => self.displace(network, number, [0.0, 0.0, value]),
            Gap => {
                self.note(format!("gap{number}_m"), value);
                self.planes[number..].iter_mut().for_each(|plane| plane[2] += value);
            }
            InputLateral | DetectorLateral => {
                let (name, plane) =
                    if source.kind == InputLateral { ("input", 0) } else { ("detectors", last) };
                let [x, y] = self.note_pair(name, "m", pair);
                self.displace(network, plane, [x, y, 0.0]);
            }
            InputAxial | DetectorAxial => {
                let (name, plane) =
                    if source.kind == InputAxial { ("input", 0) } else { ("detectors", last) };
                self.note(format!("{name}_z_m"), value);
                self.displace(network, plane, [0.0, 0.0, value]);
            }
            Rotation => self.layers[index].rotation += self.note(named("rotation_rad"), value),
            Tilt => {
                self.layers[index].tilt =
                    sum(self.layers[index].tilt, self.note_pair(&named("tilt"), "rad", pair))
            }
            HeightScale => {
                self.layers[index].height_scale += self.note(named("height_scale"), value)
            }
            Shrinkage => self.layers[index].shrinkage += self.note(named("shrinkage"), value),
            Rounding => self.layers[index].rounding += self.note(named("rounding_m"), value),
            FillFactor => self.layers[index].dead_area += self.note(named("dead_area"), value),
            Index => self.layers[index].index += self.note(named("index"), value),
            Base => self.layers[index].base += self.note(named("base_m"), value),
            Phase | Height => {
                self.layers[index].pixel_errors.push(PixelError { source: source.clone(), seed })
            }
            Roughness | DeadPixels => {
                let source = ErrorSource { size: value, spread: Spread::Fixed, ..source.clone() };
                self.layers[index].pixel_errors.push(PixelError { source, seed });
            }
            EtchDepth => {
                self.layers[index].etch_depths.resize(masks, 0.0);
                for mask in 0..masks {
                    self.layers[index].etch_depths[mask] +=
                        self.note(named(&format!("mask{}_depth", mask + 1)), next());
                }
            }
            Overlay => {
                self.layers[index].overlays.resize(masks, [0.0; 2]);
                for mask in 1..masks {
                    let by = self.note_pair(
                        &named(&format!("mask{}", mask + 1)),
                        "m",
                        on_axes([next(), next()]),
                    );
                    self.layers[index].overlays[mask] = sum(self.layers[index].overlays[mask], by);
                }
            }
            Wavelength => self.wavelength += self.note("wavelength_m".into(), value),
            BeamAngle => {
                self.beam_angle = sum(self.beam_angle, self.note_pair("beam", "rad", pair))
            }
            DetectorNoise => self.detector_noise = self.detector_noise.hypot(value / power),
            ShotNoise => self.photon += photon_energy(network.wavelength()) * value * value / power,
            SkipLateral => {
                let [x, y] = self.note_pair(&format!("skip{number}"), "m", pair);
                self.skips[index][0] += x;
                self.skips[index][1] += y;
            }
            SkipLength => {
                self.skips[index][2] += self.note(format!("skip{number}_length_m"), value)
            }
        }
    }
}

impl ErrorSource {
    /// The layers, gaps or skip paths that get a draw. A gap of zero stays shut, and layers in
    /// contact move by one draw.
    pub(crate) fn targets(&self, network: &Network) -> Vec<usize> {
        let all = 0..self.kind.target().count(network);
        let mut targets: Vec<usize> = all.filter(|&index| self.touches(index)).collect();
        match self.kind {
            ErrorKind::Gap => targets.retain(|&gap| network.gaps[gap] > 0.0),
            ErrorKind::Lateral | ErrorKind::ChainedLateral | ErrorKind::Axial => {
                targets.dedup_by_key(|layer| network.in_contact_with(*layer + 1))
            }
            _ => {}
        }
        targets
    }
}

impl ErrorModel {
    /// Build number `trial`: a function of the seed and that number alone. An error keeps its
    /// draws, in proportion to its size, whatever other errors or layers there are.
    pub fn draw(&self, network: &Network, seed: u64, trial: u64) -> Draw {
        let mut draw = Draw::none(network);
        draw.noise_seed = stream("noise", &[seed, trial]).random();
        for (position, source) in self.sources.iter().enumerate() {
            for index in source.targets(network) {
                let twins = self.sources[..position]
                    .iter()
                    .filter(|s| s.kind == source.kind && s.touches(index));
                // All layers come from one batch of material.
                let own = if source.kind == ErrorKind::Index { 0 } else { index };
                let place = [seed, trial, own as u64, twins.count() as u64];
                draw.add(network, self.beam_power.unwrap_or(1.0), source, index, &place);
            }
        }
        draw
    }
}
