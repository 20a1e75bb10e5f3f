//! What only a test does with a stage.

use super::Stage;
use crate::engine::trace::{Sighting, Tracer};
use crate::fields::Settle;
use crate::format::progress::Pass;
use crate::{At, Function};

impl Stage {
    /// Notes each message and its parents from now on. Without `hooks`, no start or stop hook is called.
    pub fn put_under_test(&mut self, hooks: bool) {
        (self.cx.tracer, self.cx.hooks) = (Some(Box::default()), hooks);
    }

    /// The messages of the batches that were kept since the last call.
    pub fn take_sightings(&mut self) -> Vec<Sighting> {
        self.cx.tracer.as_deref_mut().map(Tracer::take).unwrap_or_default()
    }

    /// Makes each visitor begin a pass that is overdue.
    pub fn make_visits_due(&mut self, now: i64) {
        for (node, plan) in self.nodes.iter_mut().zip(&self.plan.nodes) {
            if let Some((visitor, period)) = node.visitor().zip(plan.visit_every) {
                visitor.pass = Some(Pass { began: now.saturating_sub(period), ..Pass::default() });
            }
        }
    }

    /// Whether each batch weighs its state, because an epoch has lately failed on a value that was too large.
    pub fn is_measuring(&self, now: i64) -> bool {
        now < self.measure_until
    }

    /// Calls `look` with a node's function and a key, outside any batch, and takes back whatever it changes. For tests.
    pub fn inspect<F: Function, R>(
        &mut self,
        node: &str,
        key: &[u8],
        look: impl FnOnce(&mut F, At<'_>) -> R,
    ) -> Option<R> {
        self.cx.node = self.plan.nodes.iter().position(|plan| plan.id == node)?;
        self.begin_batch(0, None);
        let slot = self.cx.partition_slot().unwrap_or_else(|| self.cx.keys.slot(key, self.cx.batch));
        let function = self.nodes[self.cx.node].function().downcast_mut()?;
        let seen = look(function, At { turn: self.cx.upkeep_turn(slot), cx: &self.cx });
        self.settle(Settle::UndoBatch);
        Some(seen)
    }
}
