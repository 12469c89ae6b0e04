//! `mnist-sample`: 5,000 MNIST digits inside the program. `sample/README.md` credits them.

use super::{Images, Split, idx};
use crate::error::{InFile, Result};
use flate2::read::GzDecoder;
use std::path::Path;

const TRAIN: [&[u8]; 2] = [
    include_bytes!("sample/train-images-idx3-ubyte.gz"),
    include_bytes!("sample/train-labels-idx1-ubyte.gz"),
];
const TEST: [&[u8]; 2] = [
    include_bytes!("sample/t10k-images-idx3-ubyte.gz"),
    include_bytes!("sample/t10k-labels-idx1-ubyte.gz"),
];

pub fn load(split: Split, count: usize) -> Result<Images> {
    let [images, labels] = split.pick(TRAIN, TEST).map(GzDecoder::new);
    idx::images(images, labels, count).in_file(Path::new("mnist-sample"))
}
