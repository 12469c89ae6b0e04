//! The impulse responses that hops share.

use super::cache::Cache;
use super::graph::{Graph, Lattice};
use super::hop::Hop;
use crate::optics::{Impulse, Path, Shape};
use num_complex::Complex32;
use std::sync::Arc;

#[derive(Default)]
pub struct Impulses(Cache<(Path, Shape, Lattice), Impulse>);

impl Impulses {
    /// The response of the anchor of `hop`, at every lag that the hop reads.
    pub fn of(&self, graph: &Graph, hop: &Hop) -> Arc<Impulse> {
        let lattice @ (spacing, aperture, simulator) = graph.lattice();
        let reach = hop.reach(hop.periods(), aperture);
        let bytes = reach[0] * reach[1] * size_of::<Complex32>();
        self.0.get((hop.anchor.clone(), reach, lattice), bytes, || {
            Impulse::new(&hop.anchor, spacing, reach, aperture, simulator)
        })
    }
}
