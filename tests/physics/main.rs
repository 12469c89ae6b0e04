//! The simulator held against closed forms and against a slow model that shares no code with it.
//!
//! `cargo test --release --test physics -- --nocapture` prints each deviation beside its bound.

mod brute_force;
mod classifier;
mod rig;
mod slopes;

mod adjoints;
mod baseline;
mod budgets;
mod closed_forms;
mod compensators;
mod draws;
mod estimate;
mod frozen;
mod gradients;
mod ladder;
mod light;
mod light_budget;
mod noise;
mod placement;
mod plates;
mod propagation;
mod refusals;
mod resources;
mod routes;
mod studies;
mod surfaces;
mod thick_gradients;
mod thick_limits;
mod thick_power;
mod thick_reliefs;
mod tilt;
mod training;
