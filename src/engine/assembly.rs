//! From a scene to its graph of steps.

use super::crossing::{Crossing, Slice};
use super::graph::{Action, Graph, Mask, Origin, Port, Step};
use super::hop::Hop;
use super::scene::Scene;
use crate::design::{Activation, Parameter};
use crate::optics::{Medium, Path, Window, narrow};
use crate::process::Plate;
use num_complex::{Complex32, Complex64};
use std::f64::consts::TAU;

impl Scene<'_> {
    /// The steps from the `lit` pixels of the input plane to the `output` pixels of the detector plane.
    pub(super) fn graph(&self, lit: Window, output: Window) -> Graph {
        let network = &self.design.network;
        let mut builder = Builder::new(self, lit);
        let mut at = builder.light();
        let mut bypasses = vec![0; network.skips.len()];
        let skips = || network.skips.iter().enumerate();
        for layer in 0..network.layers.len() {
            let window = builder.aperture.widened(builder.tilt_margin(layer));
            at = builder.cross_gap(at, layer, window);
            for (skip, _) in skips().filter(|(_, skip)| skip.to == layer) {
                at = builder.rejoin(at, bypasses[skip], skip);
            }
            at = builder.cross_layer(at, layer);
            at = builder.activate(at, layer);
            if self.ends_after == Some(layer) {
                builder.push_into(at, Action::Reframe, output.refined(network.samples_per_pixel));
                return builder.graph;
            }
            for (skip, _) in skips().filter(|(_, skip)| skip.from == layer) {
                bypasses[skip] = at;
                at = builder.pass_splitter(at, skip);
            }
        }
        builder.cross_gap(at, network.layers.len(), output.refined(network.samples_per_pixel));
        builder.graph
    }
}

/// Appends steps to a graph. Each method takes the port of a field and returns the next one's.
pub(super) struct Builder<'a> {
    pub scene: &'a Scene<'a>,
    pub graph: Graph,
    /// In samples.
    pub aperture: Window,
}

impl<'a> Builder<'a> {
    fn new(scene: &'a Scene<'a>, lit: Window) -> Self {
        let network = &scene.design.network;
        let samples = network.samples_per_pixel;
        let graph = Graph {
            samples_per_pixel: samples,
            spacing: network.spacing(),
            simulator: scene.simulator,
            aperture: network.aperture(),
            lit,
            windows: vec![lit.refined(samples)],
            steps: Vec::new(),
            masks: Vec::new(),
        };
        Self { scene, graph, aperture: network.aperture().refined(samples) }
    }

    fn push_into(&mut self, from: Port, action: Action, window: Window) -> Port {
        self.graph.steps.push(Step { from, action });
        self.graph.windows.push(window);
        self.graph.steps.len()
    }

    pub fn push(&mut self, from: Port, action: Action) -> Port {
        self.push_into(from, action, self.graph.windows[from])
    }

    /// A mask over the field at `port`.
    pub fn mask(&mut self, port: Port, origin: Origin) -> usize {
        let trained = match origin {
            Origin::Formula(_) => false,
            Origin::Element(layer) | Origin::Scale(layer) => {
                self.scene.trains(Parameter::Phase(layer))
            }
        };
        self.graph.masks.push(Mask { window: self.graph.windows[port], origin, trained });
        self.graph.masks.len() - 1
    }

    /// Multiplies by a function of the position `[x, y]` from the axis.
    pub fn multiply(
        &mut self,
        from: Port,
        formula: impl Fn([f64; 2]) -> Complex32 + Send + Sync + 'static,
    ) -> Port {
        let mask = self.mask(from, Origin::Formula(Box::new(formula)));
        self.push(from, Action::Multiply(mask))
    }

    /// `shift` is `[x, y]` in metres.
    pub fn hop(
        &mut self,
        from: Port,
        path: Path,
        nominal: &Path,
        shift: [f64; 2],
        to: Window,
    ) -> Port {
        if path.is_empty() && shift == [0.0; 2] {
            return self.push_into(from, Action::Reframe, to);
        }
        let shift = [shift[1], shift[0]].map(|metres| metres / self.graph.spacing);
        let (anchor, window) = (path.anchor(nominal), self.graph.windows[from]);
        let hop = Hop { anchor, path, shift, slopes: [0.0; 2], from: window, to };
        self.push_into(from, Action::Hop(Box::new(hop)), to)
    }

    /// In the air, for this build's wavelength.
    pub fn wavenumber(&self) -> f64 {
        TAU * self.scene.design.network.plate.ambient / self.scene.wavelength()
    }

    /// The beam's profile and direction.
    fn light(&mut self) -> Port {
        let (input, angle) = (self.scene.design.network.input.clone(), self.scene.draw.beam_angle);
        if input.beam_waist.is_none() && angle == [0.0; 2] {
            return 0;
        }
        let slopes = angle.map(|angle| self.wavenumber() * angle.sin());
        self.multiply(0, move |[x, y]| {
            narrow(Complex64::from_polar(input.beam([x, y]), slopes[0] * x + slopes[1] * y))
        })
    }

    /// How far the slices of `layer` reach from its foot, against the light and along it.
    pub fn reach(&self, layer: usize) -> [f64; 2] {
        let [below, above] = self.scene.slicing(layer).map_or([0.0; 2], |slicing| slicing.reach());
        if self.scene.design.network.layers[layer].reversed {
            [above, below]
        } else {
            [below, above]
        }
    }

    /// From plane `gap` to the next, through the bases and the air that no slice holds.
    fn cross_gap(&mut self, from: Port, gap: usize, to: Window) -> Port {
        let (network, draw) = (&self.scene.design.network, &self.scene.draw);
        let sunk = |layer: usize| self.scene.slicing(layer).map_or(0.0, |slices| slices.reach()[0]);
        let slab = |plate: Plate, sunk: f64| {
            let substance = plate.substance.filter(|_| plate.base() > 0.0)?;
            Some(Medium {
                thickness: (plate.base() - sunk).max(0.0),
                index: Complex64::new(substance.index, substance.extinction),
            })
        };
        let behind = gap.checked_sub(1).map_or(0.0, |layer| self.reach(layer)[1]);
        let ahead = if gap < network.layers.len() { self.reach(gap)[0] } else { 0.0 };
        let bases = || network.bases_in(gap);
        let of_bases: f64 = bases().map(|layer| sunk(layer).min(network.plate.base())).sum();
        let air = (network.air(gap) - (behind + ahead - of_bases)).max(0.0);
        let nominal = Path {
            slabs: bases().filter_map(|layer| slab(network.plate, sunk(layer))).collect(),
            ..Path::open(network.wavelength(), air, network.plate.ambient)
        };
        let [x, y, z] = [0, 1, 2].map(|axis| draw.planes[gap + 1][axis] - draw.planes[gap][axis]);
        // A base that is too thick takes its excess from the air: the relief stays in place.
        let excess: f64 = bases().map(|layer| draw.layers[layer].base).sum();
        let path = Path {
            slabs: bases().filter_map(|layer| slab(self.scene.plate(layer), sunk(layer))).collect(),
            ..Path::open(self.scene.wavelength(), air + z - excess, network.plate.ambient)
        };
        // A tilted base sets the light aside by t θ (1 − 1/n), towards its own normal.
        let aside = |axis: usize| -> f64 {
            let lever =
                |slab: &Medium| slab.thickness * (1.0 - network.plate.ambient / slab.index.re);
            let slabs = bases().zip(&path.slabs);
            slabs.map(|(layer, slab)| draw.layers[layer].tilt[axis] * lever(slab)).sum()
        };
        let entry = self.entry(gap);
        let shift = [x + aside(0) + entry[0], y + aside(1) + entry[1]];
        self.hop(from, path, &nominal, shift, to)
    }

    /// The layer in its own frame: its mask, the part of its phase that follows the image, its slices.
    pub fn cross_element(&mut self, from: Port, layer: usize) -> Port {
        let design = self.scene.design;
        let mask = self.mask(from, Origin::Element(layer));
        let mut at = self.push(from, Action::Multiply(mask));
        let levels = mask + 1..mask + 1 + self.scene.slicing(layer).map_or(0, |s| s.planes);
        for _ in levels.clone() {
            self.mask(at, Origin::Element(layer));
        }
        if design.network.layers[layer].repeats_input {
            let slopes = self.mask(at, Origin::Scale(layer));
            at = self.push(at, Action::Repeat(slopes));
        }
        let Some(slicing) = self.scene.slicing(layer) else { return at };
        let plate = self.scene.plate(layer);
        let slice = Slice::new(&plate, slicing.thickness, self.graph.spacing, self.aperture.shape);
        let reversed = design.network.layers[layer].reversed;
        let crossing = Crossing { slice, slices: slicing.count, reversed, levels };
        self.push(at, Action::Cross(Box::new(crossing)))
    }

    fn trained(&self, name: Parameter) -> Option<Parameter> {
        self.scene.trains(name).then_some(name)
    }

    fn activate(&mut self, from: Port, layer: usize) -> Port {
        let design = self.scene.design;
        let Some(kind) = design.network.layers[layer].activation else { return from };
        let name = Parameter::Activation(layer);
        let random = self.scene.random_slope.filter(|_| kind == Activation::Rrelu);
        let setting = design.parameters.scalar(name).or(random).unwrap_or(kind.setting());
        let trains = self.trained(name).filter(|_| kind.is_trained());
        self.push(from, Action::Activate { kind, setting, trains })
    }

    fn split(&self, skip: usize) -> f32 {
        self.scene.design.parameters.scalar(Parameter::Split(skip)).unwrap_or(0.5)
    }

    /// The main path through a splitter or a combiner, which keeps √γ of the field.
    fn pass_splitter(&mut self, from: Port, skip: usize) -> Port {
        let (kept, trains) = (self.split(skip).sqrt(), self.trained(Parameter::Split(skip)));
        let slope = 0.5 / kept.max(1e-3);
        self.push(from, Action::Scale { gain: kept.into(), slope: slope.into(), trains })
    }

    /// Adds a skip path, which is reflected twice with √(1 − γ). The combiner is a second splitter
    /// of the same ratio, so what does not go on leaves by its other port and no light is made.
    fn rejoin(&mut self, main: Port, bypass: Port, skip: usize) -> Port {
        let (network, draw) = (&self.scene.design.network, &self.scene.draw);
        let (ends, [off_x, off_y, longer]) = (network.skips[skip], draw.skips[skip]);
        let (ambient, wavelength) = (network.plate.ambient, self.scene.wavelength());
        let gaps = ends.from + 1..=ends.to;
        let sliced = self.reach(ends.from)[1] + self.reach(ends.to)[0];
        let length = (network.gaps[gaps.clone()].iter().sum::<f64>() - sliced).max(0.0);
        let [x, y, z] =
            [0, 1, 2].map(|axis| draw.planes[ends.to + 1][axis] - draw.planes[ends.from + 1][axis]);
        let path = Path::open(wavelength, length + z + longer, ambient);
        let nominal = Path::open(network.wavelength(), length, ambient);
        let entry = self.entry(ends.to);
        let shift = [x - off_x + entry[0], y - off_y + entry[1]];
        let arrived = self.hop(bypass, path, &nominal, shift, self.graph.windows[main]);

        // Hops leave the carrier out, so what the two paths do not share is put back here.
        let optical =
            |plate: Plate| plate.substance.map_or(0.0, |s| (s.index - ambient) * plate.base());
        let bases = gaps.flat_map(|gap| network.bases_in(gap));
        let bypassed: f64 =
            bases.map(|layer| optical(self.scene.plate(layer)) - optical(network.plate)).sum();
        let carrier = narrow(Complex64::cis(TAU * (ambient * longer - bypassed) / wavelength));
        let (gain, trains) =
            (carrier * (1.0 - self.split(skip)), self.trained(Parameter::Split(skip)));
        let reflected = self.push(arrived, Action::Scale { gain, slope: -carrier, trains });
        let kept = self.pass_splitter(main, skip);
        self.push(kept, Action::Add(reflected))
    }
}
