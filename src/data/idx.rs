//! The IDX files of MNIST and its relatives.

use super::{Images, Split};
use crate::error::{InFile, Result};
use flate2::read::GzDecoder;
use ndarray::Array3;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub fn load(folder: &Path, split: Split, count: usize) -> Result<Images> {
    let open = |kind: &str| -> Result<Box<dyn Read>> {
        let path = folder.join(format!("{}-{kind}-ubyte", split.pick("train", "t10k")));
        Ok(match File::open(path.with_extension("gz")) {
            Ok(file) => Box::new(GzDecoder::new(file)),
            Err(_) => Box::new(File::open(&path).in_file(&path)?),
        })
    };
    images(open("images-idx3")?, open("labels-idx1")?, count).in_file(folder)
}

pub fn images(images: impl Read, labels: impl Read, count: usize) -> io::Result<Images> {
    let (shape, pixels) = read::<3>(images, count)?;
    let (_, labels) = read::<1>(labels, usize::MAX)?;
    let pixels = pixels.iter().map(|&byte| f32::from(byte) / 255.0).collect();
    Ok(Images {
        pixels: Array3::from_shape_vec(shape, pixels).map_err(io::Error::other)?,
        labels: labels.iter().take(count).map(|&label| label.into()).collect(),
        class_names: (0..=labels.iter().copied().max().unwrap_or(0))
            .map(|c| c.to_string())
            .collect(),
    })
}

fn read<const N: usize>(mut file: impl Read, count: usize) -> io::Result<([usize; N], Vec<u8>)> {
    let (mut word, mut shape, mut bytes) = ([0; 4], [0; N], Vec::new());
    file.read_exact(&mut word)?;
    if word != [0, 0, 8, N as u8] {
        return Err(io::Error::other("not an IDX file of bytes"));
    }
    for length in &mut shape {
        file.read_exact(&mut word)?;
        *length = u32::from_be_bytes(word) as usize;
    }
    shape[0] = shape[0].min(count);
    let size = shape.iter().fold(1u64, |size, &length| size.saturating_mul(length as u64));
    file.take(size).read_to_end(&mut bytes)?;
    Ok((shape, bytes))
}
