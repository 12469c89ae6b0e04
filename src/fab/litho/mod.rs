//! GDSII for lithography: masks, marks and the wafer, written and read back.

mod flatten;
mod marks;
mod masks;
mod polygons;
mod raster;
mod stream;

pub use marks::Die;
pub use masks::{Masks, WAFER_FILE, write_flat};
