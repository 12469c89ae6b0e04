//! The steps that a back end runs. Each takes a field and gives one, and each has an adjoint.

use super::hop::Hop;
use crate::design::{Activation, Input, Parameter};
use crate::optics::{Shape, Simulator, Window};
use ndarray::Array2;
use num_complex::Complex32;

/// Names a field: 0 leaves the input plane, and step n gives n + 1.
pub type Port = usize;

/// What an impulse response depends on besides its path: the spacing, the aperture, the simulator.
pub type Lattice = (f64, Shape, Simulator);

/// One build of a design. Windows are in samples.
pub struct Graph {
    pub input: Input,
    pub samples_per_pixel: usize,
    pub spacing: f64,
    pub simulator: Simulator,
    /// In pixels.
    pub aperture: Window,
    /// Where each field lies, by port. The last is the output.
    pub windows: Vec<Window>,
    pub steps: Vec<Step>,
    pub masks: Vec<Mask>,
}

pub struct Step {
    pub from: Port,
    pub action: Action,
}

/// A value for each sample, and the parameter that its gradient is for.
pub struct Mask {
    /// Empty where a device keeps that parameter, and so makes the values itself.
    pub values: Array2<Complex32>,
    pub trains: Option<Parameter>,
}

pub enum Action {
    Hop(Box<Hop>),
    /// The same field in another window, between planes in contact.
    Reframe,
    /// Multiplies by this mask.
    Multiply(usize),
    /// Multiplies by exp(2πi · S · image), with S the real part of this mask.
    Repeat(usize),
    Activate {
        kind: Activation,
        setting: f32,
        trains: Option<Parameter>,
    },
    /// Multiplies by `gain`, whose derivative by the parameter is `slope`.
    Scale {
        gain: Complex32,
        slope: Complex32,
        trains: Parameter,
    },
    Add(Port),
}

impl Step {
    /// The fields that this step reads.
    pub fn inputs(&self) -> impl Iterator<Item = Port> + use<> {
        std::iter::once(self.from).chain(if let Action::Add(other) = self.action {
            Some(other)
        } else {
            None
        })
    }
}

impl Graph {
    /// The parameter that `step` has a gradient for.
    pub fn trains(&self, step: &Step) -> Option<Parameter> {
        match step.action {
            Action::Multiply(mask) | Action::Repeat(mask) => self.masks[mask].trains,
            Action::Activate { trains, .. } => trains,
            Action::Scale { trains, .. } => Some(trains),
            Action::Hop(_) | Action::Reframe | Action::Add(_) => None,
        }
    }

    pub fn output(&self) -> Window {
        self.windows[self.steps.len()]
    }

    pub fn lattice(&self) -> Lattice {
        (self.spacing, self.aperture.refined(self.samples_per_pixel).shape, self.simulator)
    }

    /// The hops that differ, and for each step that hops, which of them it is.
    pub fn distinct_hops(&self) -> (Vec<&Hop>, Vec<Option<usize>>) {
        let (mut hops, mut numbers) = (Vec::<&Hop>::new(), Vec::new());
        for step in &self.steps {
            let hop = if let Action::Hop(hop) = &step.action { Some(&**hop) } else { None };
            numbers.push(hop.map(|hop| {
                hops.iter().position(|&known| known == hop).unwrap_or_else(|| {
                    hops.push(hop);
                    hops.len() - 1
                })
            }));
        }
        (hops, numbers)
    }

    pub fn repeats_image(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.action, Action::Repeat(_)))
    }

    /// Roughly the floating-point operations for one image.
    pub fn cost(&self) -> f64 {
        let of = |step: &Step| match &step.action {
            Action::Hop(hop) => {
                let points = hop.least_periods().iter().product::<usize>() as f64;
                7.5 * points * points.log2()
            }
            _ => 20.0 * self.windows[step.from].cells() as f64,
        };
        self.steps.iter().map(of).sum()
    }
}
