//! Other people's masks.

use crate::design::{Network, Parameter, Parameters};
use crate::error::{Error, InFile, Result};
use ndarray::Array3;
use std::path::PathBuf;

/// The `[import]` section of a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportSettings {
    pub files: Vec<PathBuf>,
}

impl ImportSettings {
    /// Every file that the import reads.
    pub fn all_files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    /// Whether the masks come with amplitudes, so that the layers need `Layer::amplitude`.
    pub fn has_amplitude(&self) -> bool {
        false
    }
}

/// The parameters of `network` with the imported masks in them.
pub fn parameters(settings: &ImportSettings, network: &Network) -> Result<Parameters> {
    let mut parameters = Parameters::neutral(network);
    for path in &settings.files {
        let stack: Array3<f32> = ndarray_npy::read_npy(path).in_file(path)?;
        if stack.shape() != [network.layers.len(), network.pixels[0], network.pixels[1]] {
            return Err(Error::file(path, "its shape is not [layers, rows, columns]"));
        }
        for (layer, phase) in stack.outer_iter().enumerate() {
            parameters[Parameter::Phase(layer)] = phase.to_owned();
        }
    }
    Ok(parameters)
}
