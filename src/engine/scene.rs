//! A design with one draw of errors.

use super::element::{Element, Slicing};
use crate::design::errors::Draw;
use crate::design::{Design, Parameter};
use crate::optics::Simulator;
use crate::process::{Body, Plate, Substance};

/// What to simulate.
#[derive(Clone)]
pub struct Scene<'a> {
    pub design: &'a Design,
    pub draw: Draw,
    pub simulator: Simulator,
    /// This batch's slope for [`Activation::Rrelu`](crate::design::Activation::Rrelu).
    pub random_slope: Option<f32>,
    /// The layers, counted from 0, whose parameters get no gradient.
    pub frozen: &'a [usize],
    /// The output plane lies just behind this layer, on the main path, in place of the detectors'.
    pub ends_after: Option<usize>,
}

impl<'a> Scene<'a> {
    /// The design as its profile describes it, built without errors.
    pub fn nominal(design: &'a Design) -> Self {
        Self::with(design, Draw::none(&design.network))
    }

    pub fn with(design: &'a Design, draw: Draw) -> Self {
        let simulator = Simulator::default();
        Self { design, draw, simulator, random_slope: None, frozen: &[], ends_after: None }
    }

    /// Whether `name` gets a gradient.
    pub(crate) fn trains(&self, name: Parameter) -> bool {
        name.layer(&self.design.network).is_none_or(|layer| !self.frozen.contains(&layer))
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

    /// `None` for a thin layer.
    pub(super) fn slicing(&self, layer: usize) -> Option<Slicing> {
        Slicing::new(&self.design.network, &self.draw.layers[layer], &self.plate(layer))
    }

    pub(super) fn element(&self, layer: usize) -> Element<'a> {
        Element::new(self.design, layer, &self.draw.layers[layer], self.plate(layer))
    }
}
