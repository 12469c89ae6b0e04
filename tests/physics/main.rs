//! The simulator held against closed forms and against a slow model that shares no code with it.
//!
//! `cargo test --release --test physics -- --nocapture` prints each deviation beside its bound.

mod brute_force;
mod classifier;
mod rig;

mod budgets;
mod closed_forms;
mod compensators;
mod draws;
mod gradients;
mod ladder;
mod light;
mod noise;
mod placement;
mod plates;
mod propagation;
mod routes;
mod studies;
mod surfaces;
mod tilt;
mod training;
