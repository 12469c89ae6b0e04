//! Takes a diffractive optical neural network from phase masks to the workshop: it trains or
//! imports masks, finds how well they must be made and aligned, writes STL or GDSII, and simulates
//! what those files hold.
//!
//! | To | Start at |
//! |---|---|
//! | Describe a job, from TOML or a built-in profile | [`profile::Profile`] |
//! | Run its stages into a folder, as the `d2fab` command does | [`pipeline::Pipeline`] |
//! | See the Fresnel numbers, the shop's rules and the cost first | [`pipeline::check()`] |
//! | Put several designs under the same errors | [`pipeline::Contest`] |
//! | Read the results | [`report::Verdict`], [`tolerance::Findings`], [`fab::Assembly`] |
//! | [Simulate masks in memory](#simulate-in-memory) | [`design::Design`], [`engine::Engine`] |
//!
//! Lengths are metres, angles radians, and shares run from 0 to 1. Arrays are `[row, column]`,
//! with x along the columns and y along the rows, and layers are counted from 0. A wave travels as
//! `exp(+ikz)` and a layer multiplies it by `exp(+iφ)`. The library never prints: long work reports
//! to a [`progress::Progress`], and every failure is an [`Error`] that names its remedy.
//!
//! The three programs below shrink a built-in profile, so that each runs in seconds with no
//! download. The keys that they set are in the manual, under `docs/` in the package.
//!
//! # Print a terahertz stack
//!
//! `cargo run --release --example print_terahertz`
//!
#![doc = concat!("```no_run\n", include_str!("../docs/examples/print_terahertz.rs"), "```")]
//!
//! # Order masks for 10.6 µm
//!
//! `cargo run --release --example order_masks`
//!
#![doc = concat!("```no_run\n", include_str!("../docs/examples/order_masks.rs"), "```")]
//!
//! # Compare MDUNet with a cascade
//!
//! `cargo run --release --example compare_mdunet`
//!
#![doc = concat!("```no_run\n", include_str!("../docs/examples/compare_mdunet.rs"), "```")]
//!
//! # Simulate in memory
//!
//! Below the pipeline, nothing needs a folder. Here a single layer is made a lens.
//!
//! ```
//! use d2fab::design::{Design, Parameter, Parameters};
//! use d2fab::engine::{Engine, Scene, Stimuli};
//! use d2fab::profile::Profile;
//! use std::f64::consts::TAU;
//!
//! let one_spot = ["optics.layers=1", "material=", "fabrication=", "detectors.corners=[[30, 30]]"];
//! let network = Profile::built_in("quickstart")?.with(&one_spot)?.network;
//! let mut design = Design { parameters: Parameters::neutral(&network), network: network.clone() };
//!
//! let (engine, beam) = (Engine::default(), Stimuli::beam(&network));
//! let on_detector = |design: &Design| engine.detect(&Scene::nominal(design), &beam)[[0, 0]];
//! let flat = on_detector(&design);
//!
//! for ((row, column), phase) in design.parameters[Parameter::Phase(0)].indexed_iter_mut() {
//!     let radius = network.pitch * f64::hypot(row as f64 - 32.0, column as f64 - 32.0);
//!     *phase = (-TAU * radius.hypot(network.gaps[1]) / network.wavelength()) as f32;
//! }
//! assert!(on_detector(&design) > 20.0 * flat);
//! # Ok::<(), d2fab::Error>(())
//! ```

#![warn(unnameable_types)]

// Each module uses only those above it. The hidden ones serve the command and the tests.
pub mod error;

#[doc(hidden)]
pub mod files;
mod memory;
pub mod progress;
#[doc(hidden)]
pub mod random;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod table;
pub mod units;

#[doc(hidden)]
pub mod arrays;

pub mod optics;

pub mod process;

pub mod design;

pub mod engine;

pub mod objective;

pub mod data;

pub mod import;

pub mod score;

pub mod train;

pub mod tolerance;

pub mod fab;

pub mod verify;

pub mod evaluate;

pub mod light_budget;

pub mod report;

pub mod profile;

pub mod pipeline;

#[doc(hidden)]
pub mod cluster;

pub use error::{Error, Result};
