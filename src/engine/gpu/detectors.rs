//! The detectors' powers on the device, and their adjoint.

use super::device::{Buffer, Device, for_each, grid, units};
use super::kernels::readout;
use crate::optics::{Shape, Window};
use cubecl::Runtime;
use ndarray::Array2;

pub struct Detectors<'a, R: Runtime> {
    device: &'a Device<R>,
    count: usize,
    areas: Buffer<u32>,
    /// Of the fields that they read.
    shape: Shape,
}

impl<'a, R: Runtime> Detectors<'a, R> {
    /// For fields that lie over `plane`.
    pub fn new(device: &'a Device<R>, detectors: &[Window], plane: Window) -> Self {
        let areas = device.upload_indices(detectors.iter().flat_map(|detector| {
            let [rows, columns] = detector.within(plane);
            [rows.start, columns.start, rows.len(), columns.len()]
        }));
        Self { device, count: detectors.len(), areas, shape: plane.shape }
    }

    /// `[image, detector]`.
    fn powers(&self, fields: &Buffer) -> Buffer<f32> {
        let [height, width] = self.shape;
        let images = fields.len / (height * width);
        let powers = self.device.empty(images * self.count);
        #[rustfmt::skip]
        readout::powers::launch(
            &self.device.client, grid(self.count, images), units(),
            fields.arg(), self.areas.arg(), powers.arg(), height, width,
        );
        powers
    }

    /// The powers of all `parts`, on the host.
    pub fn read(&self, parts: impl Iterator<Item = Buffer>) -> Array2<f32> {
        let powers =
            Vec::from_iter(parts.flat_map(|fields| self.device.read(&self.powers(&fields))));
        Array2::from_shape_vec([powers.len() / self.count, self.count], powers)
            .expect("the lengths match")
    }

    /// The gradient for `fields`, from the gradient for their powers.
    pub fn back(&self, fields: &Buffer, slopes: &[f32]) -> Buffer {
        let (slopes, gradient) = (self.device.upload(slopes), self.device.empty(fields.len));
        #[rustfmt::skip]
        for_each!(self.device, fields.len, readout::powers_back(
            fields.arg(), self.areas.arg(), slopes.arg(), gradient.arg(), self.shape[0], self.shape[1],
        ));
        gradient
    }
}
