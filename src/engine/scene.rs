//! A design with one draw of errors, and the graph of steps that it becomes.

use super::graph::{Action, Graph, Mask, Port, Step};
use super::hop::Hop;
use super::surface::{Surface, repeat};
use crate::design::errors::Draw;
use crate::design::{Activation, Design, Parameter};
use crate::optics::{Medium, Path, Simulator, Window, narrow};
use crate::process::{Body, Plate, Substance};
use ndarray::Array2;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::f64::consts::TAU;

/// What to simulate.
#[derive(Clone)]
pub struct Scene<'a> {
    pub design: &'a Design,
    pub draw: Draw,
    pub simulator: Simulator,
    /// Whether to cross each relief slice by slice instead of taking it as thin. Such a relief
    /// has no tilt, no roughness and no error that moves a pixel's edges.
    pub thick: bool,
    /// This batch's slope for [`Activation::Rrelu`].
    pub random_slope: Option<f32>,
}

impl<'a> Scene<'a> {
    /// The design as its profile describes it, built without errors.
    pub fn nominal(design: &'a Design) -> Self {
        Self::with(design, Draw::none(&design.network))
    }

    pub fn with(design: &'a Design, draw: Draw) -> Self {
        Self { design, draw, simulator: Simulator::default(), thick: false, random_slope: None }
    }

    pub(super) fn wavelength(&self) -> f64 {
        self.design.network.wavelength() + self.draw.wavelength
    }

    /// What `layer` is made of in this build.
    pub(super) fn plate(&self, layer: usize) -> Plate {
        let (plate, draw) = (self.design.network.plate, &self.draw.layers[layer]);
        let substance = plate.substance.map(|substance| Substance {
            index: substance.index + draw.index + substance.dispersion * self.draw.wavelength,
            ..substance
        });
        let body = plate.body.map(|body| match body {
            Body::Printed(base) => Body::Printed(base + draw.base),
            Body::Wafer(wafer) => Body::Wafer(wafer + draw.base),
        });
        Plate { wavelength: self.wavelength(), substance, body, ..plate }
    }

    pub(super) fn surfaces(&self) -> Vec<Surface<'a>> {
        let surface = |(layer, draw)| Surface::new(self.design, layer, draw, self.plate(layer));
        self.draw.layers.par_iter().enumerate().map(surface).collect()
    }

    /// The steps from the input to the `output` window, in pixels, of the detector plane.
    /// Without `surfaces`, the layers' masks are left empty.
    pub(super) fn graph(&self, surfaces: &[Surface], output: Window) -> Graph {
        let network = &self.design.network;
        let mut builder = Builder::new(self);
        let aperture = builder.aperture;
        let mut transmissions: Vec<_> = surfaces.par_iter().map(Surface::transmission).collect();
        transmissions.resize_with(network.layers.len(), Default::default);
        let mut at = builder.light();
        let mut bypasses = vec![0; network.skips.len()];
        // The air that the relief behind has already crossed.
        let mut crossed = 0.0;
        for (layer, values) in transmissions.into_iter().enumerate() {
            let depth =
                if self.thick { builder.relief_depth(layer, &surfaces[layer]) } else { 0.0 };
            let (before, after) =
                if network.layers[layer].reversed { (depth, 0.0) } else { (0.0, depth) };
            let window = aperture.widened(if depth > 0.0 { 0 } else { builder.tilt_margin(layer) });
            at = builder.cross_gap(at, layer, crossed + before, window);
            crossed = after;
            for (skip, _) in network.skips.iter().enumerate().filter(|(_, skip)| skip.to == layer) {
                at = builder.rejoin(at, bypasses[skip], skip);
            }
            at = if depth > 0.0 {
                builder.cross_relief(at, layer, &surfaces[layer])
            } else {
                let mask = builder.mask(values, Some(Parameter::Phase(layer)));
                builder.cross_layer(at, layer, mask)
            };
            at = builder.activate(at, layer);
            for (skip, _) in network.skips.iter().enumerate().filter(|(_, skip)| skip.from == layer)
            {
                bypasses[skip] = at;
                at = builder.pass_splitter(at, skip);
            }
        }
        builder.cross_gap(
            at,
            network.layers.len(),
            crossed,
            output.refined(network.samples_per_pixel),
        );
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
    fn new(scene: &'a Scene<'a>) -> Self {
        let network = &scene.design.network;
        let samples = network.samples_per_pixel;
        let graph = Graph {
            input: network.input.clone(),
            samples_per_pixel: samples,
            spacing: network.spacing(),
            simulator: scene.simulator,
            aperture: network.aperture(),
            windows: vec![network.input.lit_window(network.aperture()).refined(samples)],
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

    pub fn mask(&mut self, values: Array2<Complex32>, trains: Option<Parameter>) -> usize {
        self.graph.masks.push(Mask { values, trains });
        self.graph.masks.len() - 1
    }

    /// Multiplies by values that are not trained.
    pub fn multiply(&mut self, from: Port, values: Array2<Complex32>) -> Port {
        let mask = self.mask(values, None);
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

    /// The position `[x, y]` of each sample of `window` from the axis, through `value`.
    pub fn over<T>(&self, window: Window, value: impl Fn([f64; 2]) -> T) -> Array2<T> {
        let place = |axis: usize, cell: usize| {
            let centre = self.aperture.shape[axis] as f64 / 2.0;
            (window.corner[axis] as f64 + cell as f64 + 0.5 - centre) * self.graph.spacing
        };
        Array2::from_shape_fn(window.shape, |(row, column)| {
            value([place(1, column), place(0, row)])
        })
    }

    /// The beam's profile and direction.
    fn light(&mut self) -> Port {
        let (network, angle) = (&self.scene.design.network, self.scene.draw.beam_angle);
        if network.input.beam_waist.is_none() && angle == [0.0; 2] {
            return 0;
        }
        let slopes =
            angle.map(|angle| TAU * network.plate.ambient / self.scene.wavelength() * angle.sin());
        let beam = self.over(self.graph.windows[0], |[x, y]| {
            narrow(Complex64::from_polar(network.input.beam([x, y]), slopes[0] * x + slopes[1] * y))
        });
        self.multiply(0, beam)
    }

    /// From plane `gap` to the next, through the bases and all but `crossed` of the air.
    fn cross_gap(&mut self, from: Port, gap: usize, crossed: f64, to: Window) -> Port {
        let (network, draw) = (&self.scene.design.network, &self.scene.draw);
        let slab = |plate: Plate| {
            let substance = plate.substance.filter(|_| plate.base() > 0.0)?;
            Some(Medium {
                thickness: plate.base(),
                index: Complex64::new(substance.index, substance.extinction),
            })
        };
        let air = (network.air(gap) - crossed).max(0.0);
        let nominal = Path {
            slabs: network.bases_in(gap).filter_map(|_| slab(network.plate)).collect(),
            ..Path::open(network.wavelength(), air, network.plate.ambient)
        };
        let [x, y, z] = [0, 1, 2].map(|axis| draw.planes[gap + 1][axis] - draw.planes[gap][axis]);
        // A base that is too thick takes its excess from the air: the relief stays in place.
        let excess: f64 = network.bases_in(gap).map(|layer| draw.layers[layer].base).sum();
        let path = Path {
            slabs: network
                .bases_in(gap)
                .filter_map(|layer| slab(self.scene.plate(layer)))
                .collect(),
            ..Path::open(self.scene.wavelength(), air + z - excess, network.plate.ambient)
        };
        // A tilted base sets the light aside by t θ (1 − 1/n), towards its own normal.
        let aside = |axis: usize| -> f64 {
            let slabs = network.bases_in(gap).zip(&path.slabs);
            let lever =
                |slab: &Medium| slab.thickness * (1.0 - network.plate.ambient / slab.index.re);
            slabs.map(|(layer, slab)| draw.layers[layer].tilt[axis] * lever(slab)).sum()
        };
        let shift = [x + aside(0), y + aside(1)];
        self.hop(from, path, &nominal, shift, to)
    }

    /// The thin layer itself, with the part of its phase that follows the image.
    pub fn modulate(&mut self, from: Port, layer: usize, mask: usize) -> Port {
        let design = self.scene.design;
        let at = self.push(from, Action::Multiply(mask));
        let Some(scale) = design.parameters.get(Parameter::Scale(layer)) else { return at };
        let samples = design.network.samples_per_pixel * design.network.layers[layer].binning;
        let turns = repeat(scale.mapv(|radians| Complex32::from(radians / TAU as f32)), samples);
        let slopes = self.mask(turns, Some(Parameter::Scale(layer)));
        self.push(at, Action::Repeat(slopes))
    }

    fn activate(&mut self, from: Port, layer: usize) -> Port {
        let design = self.scene.design;
        let Some(kind) = design.network.layers[layer].activation else { return from };
        let name = Parameter::Activation(layer);
        let random = self.scene.random_slope.filter(|_| kind == Activation::Rrelu);
        let setting = design.parameters.scalar(name).or(random).unwrap_or(kind.setting());
        self.push(
            from,
            Action::Activate { kind, setting, trains: kind.is_trained().then_some(name) },
        )
    }

    fn split(&self, skip: usize) -> f32 {
        self.scene.design.parameters[Parameter::Split(skip)][[0, 0]]
    }

    /// The main path through a splitter or a combiner, which keeps √γ of the field.
    fn pass_splitter(&mut self, from: Port, skip: usize) -> Port {
        let kept = self.split(skip).sqrt();
        let slope = 0.5 / kept.max(1e-3);
        self.push(
            from,
            Action::Scale {
                gain: kept.into(),
                slope: slope.into(),
                trains: Parameter::Split(skip),
            },
        )
    }

    /// Adds a skip path, which is reflected twice with √(1 − γ). The combiner is a second splitter
    /// of the same ratio, so what does not go on leaves by its other port and no light is made.
    fn rejoin(&mut self, main: Port, bypass: Port, skip: usize) -> Port {
        let (network, draw) = (&self.scene.design.network, &self.scene.draw);
        let (ends, [off_x, off_y, longer]) = (network.skips[skip], draw.skips[skip]);
        let (ambient, wavelength) = (network.plate.ambient, self.scene.wavelength());
        let gaps = ends.from + 1..=ends.to;
        let length: f64 = network.gaps[gaps.clone()].iter().sum();
        let [x, y, z] =
            [0, 1, 2].map(|axis| draw.planes[ends.to + 1][axis] - draw.planes[ends.from + 1][axis]);
        let path = Path::open(wavelength, length + z + longer, ambient);
        let nominal = Path::open(network.wavelength(), length, ambient);
        let arrived =
            self.hop(bypass, path, &nominal, [x - off_x, y - off_y], self.graph.windows[main]);

        // Hops leave the carrier out, so what the two paths do not share is put back here.
        let optical =
            |plate: Plate| plate.substance.map_or(0.0, |s| (s.index - ambient) * plate.base());
        let bases = gaps.flat_map(|gap| network.bases_in(gap));
        let bypassed: f64 =
            bases.map(|layer| optical(self.scene.plate(layer)) - optical(network.plate)).sum();
        let carrier = narrow(Complex64::cis(TAU * (ambient * longer - bypassed) / wavelength));
        let gain = carrier * (1.0 - self.split(skip));
        let reflected = self
            .push(arrived, Action::Scale { gain, slope: -carrier, trains: Parameter::Split(skip) });
        let kept = self.pass_splitter(main, skip);
        self.push(kept, Action::Add(reflected))
    }
}
