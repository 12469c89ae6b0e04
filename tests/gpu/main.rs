//! The conformance suite: the GPU back end held against the processor's, which `physics` holds
//! against physics. It fails where there is no device; Mesa's software Vulkan will do.
//!
//! `cargo test --release --features gpu --test gpu -- --nocapture` prints each deviation.

#[allow(dead_code, reason = "shared with another suite")]
#[path = "../cli/desk.rs"]
mod desk;
#[allow(dead_code, reason = "shared with another suite")]
#[path = "../physics/rig.rs"]
mod rig;

mod both;

mod commands;
mod memory;
mod steps;
mod training;
