//! Image sets.

mod images;

pub use images::Images;
