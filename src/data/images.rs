//! Labelled grey images in memory.

use crate::files::checksum;
use ndarray::{Array3, Axis};

/// Labelled grey images of one size.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Images {
    /// `[image, row, column]`, from 0 to 1.
    pub pixels: Array3<f32>,
    /// Indices into `class_names`.
    pub labels: Vec<usize>,
    pub class_names: Vec<String>,
}

impl Images {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    /// Tells these images and labels from any others.
    pub fn checksum(&self) -> String {
        let pixels = self.pixels.as_standard_layout();
        checksum(bytemuck::cast_slice(pixels.as_slice().unwrap_or_default()))
            + &checksum(bytemuck::cast_slice(&self.labels))
    }

    /// A copy of the images at `indices`, in that order.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let indices: Vec<usize> = indices.into_iter().collect();
        Self {
            pixels: self.pixels.select(Axis(0), &indices),
            labels: indices.iter().map(|&index| self.labels[index]).collect(),
            class_names: self.class_names.clone(),
        }
    }

    /// A copy of the first `count` images, or of all if there are fewer.
    pub fn first(&self, count: usize) -> Self {
        self.select(0..count.min(self.len()))
    }
}
