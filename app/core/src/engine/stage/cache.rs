//! A stage's cached state: its size, its checkpoints and its eviction.

use super::Stage;
use crate::engine::Fault;
use crate::engine::outbox::Checkpoint;

impl Stage {
    pub(in crate::engine) fn memory(&mut self) -> usize {
        let mut memory = self.cx.keys.memory();
        self.for_parts(|part, cx| memory += part.memory(cx));
        memory
    }

    pub(in crate::engine) fn checkpoint(&mut self, into: &mut Checkpoint) -> Result<(), Fault> {
        self.parts(|part, cx| part.checkpoint(cx, into)).map_err(|error| self.node_fault(error))?;
        self.saved = self.cx.batch;
        self.open_epoch(self.cx.epoch);
        Ok(())
    }

    /// Drops the keys that hold nothing, and the least recently used until only this share of the others is left.
    /// Only a key that no batch has used since the last checkpoint can go: the store has all that it holds.
    pub(in crate::engine) fn shrink(&mut self, keep: f64) {
        let mut used = vec![false; self.cx.keys.slots()];
        self.for_parts(|part, _| part.mark_used(&mut used));
        let (mut cold, empty): (Vec<_>, Vec<_>) =
            self.cx.keys.untouched_since(self.saved).partition(|(_, slot)| used[*slot as usize]);
        let excess = ((self.cx.keys.len() as f64 * (1.0 - keep)).ceil() as usize).saturating_sub(empty.len());
        if excess < cold.len() {
            cold.select_nth_unstable(excess);
            cold.truncate(excess);
        }
        let evicting = keep < 1.0;
        self.cx.has_evicted |= evicting;
        let mut slots: Vec<_> = cold.iter().chain(&empty).map(|(_, slot)| *slot).collect();
        slots.sort_unstable();
        self.for_parts(|part, _| part.forget(&slots, evicting));
        self.cx.keys.remove(&slots);
    }
}
