//! What a shop can make: the one way from phase to height, and the processes with their rules.

mod curve;
mod fabrication;
mod plate;
mod presets;

pub use curve::{Curve, read_points};
pub use fabrication::{Fabrication, Frame, Layout, Panel, Printing, Process, Tone};
pub use plate::{Body, Plate, Steps, Substance};
pub use presets::{Kind, Limits, PRESETS, Preset};
