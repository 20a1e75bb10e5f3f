//! Counting and timing a stage. That costs two readings of the clock for each node and batch, and nothing for a message.

use std::sync::Arc;

use super::journey::Journeys;
use super::stamp::Origin;
use super::{Context, Counts, Edges, Stamp, Tracing};
use crate::fields::Settle;
use crate::plan::{Inlet, StagePlan};
use crate::system::Instant;

/// A stage's counts on their way to being committed. Time counts whatever becomes of the work.
pub(super) struct Meter {
    batch: Counts,
    open: Counts,
    closed: Counts,
    pub(super) committed: Counts,
    /// When the running node began, and how many origins the batch had then.
    entered: (Instant, usize),
    pub(super) journeys: Option<Journeys>,
}

impl Meter {
    pub(super) fn new(stage: &StagePlan, tracing: Option<Arc<dyn Tracing>>) -> Self {
        let [batch, open, closed, committed] = std::array::from_fn(|_| Counts::new(stage));
        Self { batch, open, closed, committed, entered: (Instant::now(), 0), journeys: tracing.map(Journeys::new) }
    }

    pub(super) fn begin_batch(&mut self, cx: &mut Context, stamps: &mut [Vec<Stamp>]) {
        self.batch.edges.iter_mut().zip(&*stamps).for_each(|(count, stamps)| *count = stamps.len() as u64);
        self.journeys.iter_mut().for_each(|journeys| journeys.begin_batch(cx, stamps));
    }

    pub(super) fn enter_node(&mut self, cx: &Context, edges: &Edges) {
        self.entered = (Instant::now(), cx.origins.len());
        self.journeys.iter_mut().for_each(|journeys| journeys.enter_node(cx, edges, self.entered.0));
    }

    pub(super) fn leave_node(&mut self, cx: &Context) {
        let (now, ports) = (Instant::now(), &cx.node().ports);
        let is_timer = |origin: &&Origin| match origin {
            Origin::Wake(wake) => {
                ports.get(wake.port as usize).is_some_and(|port| matches!(port.inlet, Inlet::Timer(_)))
            }
            Origin::Record { .. } => false,
        };
        self.batch.timers[cx.node] = cx.origins[self.entered.1..].iter().filter(is_timer).count() as u64;
        self.committed.time[cx.node] += now.saturating_duration_since(self.entered.0);
        self.journeys.iter_mut().for_each(|journeys| journeys.leave_node(cx, now));
    }

    /// Notes the edges that a node has filled, or with `None` the stage's inputs.
    pub(super) fn note_edges(&mut self, writer: Option<usize>, cx: &Context, edges: &Edges) {
        for edge in writer.into_iter().flat_map(|node| cx.plan.nodes[node].outputs()) {
            self.batch.edges[edge] = edges.0[edge].count() as u64;
        }
        self.journeys.iter_mut().for_each(|journeys| journeys.note_sends(writer, cx, edges));
    }

    pub(super) fn close_epoch(&mut self) {
        self.closed.absorb(&mut self.open);
        self.journeys.iter_mut().for_each(Journeys::close_epoch);
    }

    pub(super) fn settle(&mut self, how: Settle, stage: &StagePlan) {
        match how {
            Settle::KeepBatch => self.open.absorb(&mut self.batch),
            Settle::UndoBatch => self.batch.clear(),
            Settle::Confirm => self.committed.absorb(&mut self.closed),
            Settle::UndoEpochs => {
                [&mut self.batch, &mut self.open, &mut self.closed].into_iter().for_each(Counts::clear)
            }
        }
        self.journeys.iter_mut().for_each(|journeys| journeys.settle(how, stage));
    }
}
