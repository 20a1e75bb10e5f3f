//! How much a stage has done.

use std::time::Duration;

use crate::plan::StagePlan;

/// The sums of one stage, in one task or in several.
#[derive(Debug, Clone)]
pub struct Counts {
    /// The messages on each edge. The first edges are the inputs.
    pub edges: Vec<u64>,
    /// The timers that each node got.
    pub timers: Vec<u64>,
    /// The time spent in each node.
    pub time: Vec<Duration>,
}

impl Counts {
    /// All zero.
    pub fn new(stage: &StagePlan) -> Self {
        let nodes = stage.nodes.len();
        Self { edges: vec![0; stage.edges.len()], timers: vec![0; nodes], time: vec![Duration::ZERO; nodes] }
    }

    /// The messages that a node got.
    pub fn node_inputs(&self, stage: &StagePlan, node: usize) -> u64 {
        stage.nodes[node].ports.iter().filter_map(|port| Some(self.edges[port.edge()?])).sum()
    }

    /// The messages written to topics, each with its topic's index.
    pub fn sent(&self, stage: &StagePlan) -> impl Iterator<Item = (usize, u64)> {
        stage.sinks.iter().map(|sink| (sink.topic, self.edges[sink.edge]))
    }

    /// Adds the other's sums to these, and leaves it at zero.
    pub(super) fn absorb(&mut self, other: &mut Self) {
        fn absorb<T: Default + std::ops::AddAssign>(sums: &mut [T], others: &mut [T]) {
            sums.iter_mut().zip(others).for_each(|(sum, other)| *sum += std::mem::take(other));
        }
        absorb(&mut self.edges, &mut other.edges);
        absorb(&mut self.timers, &mut other.timers);
        absorb(&mut self.time, &mut other.time);
    }

    pub(super) fn clear(&mut self) {
        self.edges.fill(0);
        self.timers.fill(0);
        self.time.fill(Duration::ZERO);
    }
}
