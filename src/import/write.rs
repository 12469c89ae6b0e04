//! Masks for other people's programs.

use crate::arrays::write_matlab;
use crate::design::Design;
use crate::error::Result;
use crate::files::{write_atomically, write_csv, write_npy};
use ndarray::Array2;
use std::path::Path;

/// Writes each of the design's arrays as `phase_1.npy`, `phase_1.csv` and so on, and all of them
/// with the geometry in metres as `masks.mat`.
pub fn write_masks(design: &Design, dir: &Path) -> Result<()> {
    let network = &design.network;
    let row = |values: &[f64]| Array2::from_shape_fn([1, values.len()], |(_, at)| values[at]);
    let mut matrices = vec![
        ("wavelength".to_owned(), row(&[network.wavelength()])),
        ("pitch".to_owned(), row(&[network.pitch])),
        ("gaps".to_owned(), row(&network.gaps)),
    ];
    for (name, array) in &design.parameters.0 {
        write_npy(&dir.join(format!("{name}.npy")), array)?;
        let rows = array.rows().into_iter().map(|row| row.iter().map(f32::to_string).collect());
        write_csv(&dir.join(format!("{name}.csv")), rows)?;
        matrices.push((name.to_string(), array.mapv(f64::from)));
    }
    write_atomically(&dir.join("masks.mat"), |out| Ok(write_matlab(out, &matrices)?))
}
