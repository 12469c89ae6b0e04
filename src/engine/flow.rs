//! How long each field of a graph is needed, on the way there and on the way back.

use super::graph::{Action, Graph, Port};

/// Each list is by port.
pub struct Flow {
    /// The last step that reads it.
    pub last_read: Vec<usize>,
    /// Whether the way back needs it again.
    pub remembered: Vec<bool>,
    /// Whether it depends on any parameter.
    pub differentiable: Vec<bool>,
}

impl Flow {
    pub fn new(graph: &Graph) -> Self {
        let ports = graph.windows.len();
        let (mut last_read, mut remembered, mut differentiable) =
            (vec![0; ports], vec![false; ports], vec![false; ports]);
        for (index, step) in graph.steps.iter().enumerate() {
            let trained = graph.trains(step).is_some();
            step.inputs().for_each(|port| last_read[port] = index);
            remembered[step.from] |= trained || matches!(step.action, Action::Activate { .. });
            differentiable[index + 1] = trained || step.inputs().any(|port| differentiable[port]);
        }
        Self { last_read, remembered, differentiable }
    }

    /// Whether nothing needs `port` after `step`. With `remember`, the way back is to follow.
    pub fn is_spent(&self, port: Port, step: usize, remember: bool) -> bool {
        self.last_read[port] == step && !(remember && self.remembered[port])
    }
}
