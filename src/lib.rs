//! Takes a diffractive optical neural network from masks to the workshop.
//!
//! Inside the library lengths are metres and angles radians. Arrays are `[row, column]`, with x
//! along the columns and y along the rows. A wave travels as `exp(+ikz)` and a layer multiplies
//! it by `exp(+iφ)`.
//!
//! A [`profile::Profile`] describes a job, and a [`pipeline::Pipeline`] runs its stages as the
//! command line does. Below them, an [`engine::Engine`] simulates any [`design::Design`] in memory.
//!
//! ```
//! use d2fab::pipeline::{Existing, Pipeline};
//! use d2fab::{engine::Engine, profile::Profile, progress::Silent};
//!
//! let small = ["data.train_images=600", "tolerance.trials=4", "tolerance.budget=false"];
//! let profile = Profile::load("quickstart".as_ref(), &small.map(String::from))?;
//! let out = tempfile::tempdir()?;
//! let engine = Engine::default();
//! let pipeline = Pipeline::new(profile, out.path(), Existing::MustMatch, engine, &Silent)?;
//!
//! let study = pipeline.tolerance()?.monte_carlo;
//! assert!(study.mean_accuracy > 0.5);
//! pipeline.export()?;
//! assert!(out.path().join("fab/layer_1.stl").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module uses only those above it.
pub mod error;

pub mod files;
pub mod progress;
pub mod random;
pub mod stats;
pub mod table;
pub mod units;

pub mod optics;

pub mod process;

pub mod design;

pub mod engine;

pub mod arrays;

pub mod data;

pub mod import;

pub mod score;

pub mod train;

pub mod tolerance;

pub mod fab;

pub mod verify;

pub mod evaluate;

pub mod report;

pub mod profile;

pub mod pipeline;

pub mod cluster;

pub use error::{Error, Result};
