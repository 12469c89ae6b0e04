//! `mnist-sample`: 5,000 MNIST digits inside the program. `sample/README.md` credits them.

use super::catalogue::Catalogue;
use super::{Split, idx};
use crate::arrays::Fallible;
use std::path::Path;

const TRAIN: [&[u8]; 2] = [
    include_bytes!("sample/train-images-idx3-ubyte.gz"),
    include_bytes!("sample/train-labels-idx1-ubyte.gz"),
];
const TEST: [&[u8]; 2] = [
    include_bytes!("sample/t10k-images-idx3-ubyte.gz"),
    include_bytes!("sample/t10k-labels-idx1-ubyte.gz"),
];

pub(super) fn catalogue(split: Split) -> Fallible<Catalogue> {
    let open = |bytes| idx::File::new(bytes, Path::new("mnist-sample"));
    let parts = [TRAIN, TEST].map(|[images, labels]| Ok([open(images)?, open(labels)?]));
    idx::catalogue(parts.into_iter().collect::<Fallible<_>>()?, split)
}
